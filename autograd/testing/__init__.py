"""Checks of derivatives: the engine's, your own ops', and those worked out by hand."""

from autograd.testing.claims import check_backward, check_derivative
from autograd.testing.gradients import check_gradients
from autograd.testing.report import GradientMismatch, Report

__all__ = [
    "GradientMismatch",
    "Report",
    "check_backward",
    "check_derivative",
    "check_gradients",
]
