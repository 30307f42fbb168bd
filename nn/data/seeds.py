"""Where shuffling and generated data get their random numbers."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from autograd import random
from nn.checks import whole

Seed: TypeAlias = "int | np.random.Generator | None"


def generator_for(seed: Seed) -> np.random.Generator:
    """With no seed, the generator that `autograd.manual_seed` resets."""
    if seed is None:
        return random.generator()
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(whole("seed", seed, least=0))
