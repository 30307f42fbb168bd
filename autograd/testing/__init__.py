"""Checks of derivatives: the engine's, your own ops', and those worked out by hand."""

import importlib
from types import ModuleType

from autograd.testing.claims.check import check_backward, check_derivative
from autograd.testing.exercises import exercise
from autograd.testing.gradients.check import check_gradients
from autograd.testing.homework.grading import Grade, grade
from autograd.testing.homework.variants import variants
from autograd.testing.properties import check_property
from autograd.testing.report import GradientMismatch, Report

__all__ = [
    "Grade",
    "GradientMismatch",
    "Report",
    "check_backward",
    "check_derivative",
    "check_gradients",
    "check_property",
    "exercise",
    "grade",
    "variants",
]


def __getattr__(name: str) -> ModuleType:
    if name != "strategies":  # it needs Hypothesis, so it loads on first use
        raise AttributeError(f"module 'autograd.testing' has no attribute {name!r}")
    return importlib.import_module("autograd.testing.strategies")
