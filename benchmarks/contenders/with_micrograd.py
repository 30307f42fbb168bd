"""micrograd, on its own demo."""

from micrograd.engine import Value
from micrograd.nn import MLP
from worker import Trial

from contenders import scalar_demo


def scalar_steps() -> Trial:
    return scalar_demo.steps(scalar_demo.training_step(MLP(*scalar_demo.LAYERS), Value))


def scalar_memory() -> Trial:
    return scalar_demo.peak_memory(scalar_demo.training_step(MLP(*scalar_demo.LAYERS), Value))
