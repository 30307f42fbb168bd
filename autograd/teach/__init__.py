"""Backprop explained: a pass as steps, the outputs that show them, and a diagnosis."""

from autograd.teach.diagnosis import Diagnosis, Finding, diagnose
from autograd.teach.explanation import explain
from autograd.teach.steps.step import Step
from autograd.teach.walkthrough import Walkthrough

__all__ = ["Diagnosis", "Finding", "Step", "Walkthrough", "diagnose", "explain"]
