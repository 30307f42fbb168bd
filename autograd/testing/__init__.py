"""Checks of derivatives: the engine's, your own ops', and those worked out by hand.

Every check turns its function and inputs into a `Subject` (inputs.py, subject.py). From there:

- `check_gradients` (gradients.py) compares the engine with finite differences (comparison.py,
  differences.py), and looks for the op at fault (blame.py).
- `check_derivative` and `check_backward` (claims.py) run a claim beside the engine (trials.py) and
  decide whether a difference matters (judge.py).
- Their points are random (points.py), or lie beside a kink (pieces.py, roots.py, kinks.py).
"""

import importlib
from types import ModuleType

from autograd.testing.claims import check_backward, check_derivative
from autograd.testing.exercises import exercise
from autograd.testing.gradients import check_gradients
from autograd.testing.properties import check_property
from autograd.testing.report import GradientMismatch, Report

__all__ = [
    "GradientMismatch",
    "Report",
    "check_backward",
    "check_derivative",
    "check_gradients",
    "check_property",
    "exercise",
]


def __getattr__(name: str) -> ModuleType:
    if name != "strategies":  # it needs Hypothesis, so it loads on first use
        raise AttributeError(f"module 'autograd.testing' has no attribute {name!r}")
    return importlib.import_module("autograd.testing.strategies")
