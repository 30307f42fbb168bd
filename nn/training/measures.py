"""The loss and the accuracy of a batch, in a form that adds up over batches."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograd import DataError, ShapeError, Value
from autograd.engine.value import constant
from autograd.nests import leaves
from nn import functional as F
from nn.modules import losses
from nn.tables import Array

Criterion = Callable[[Any, Any], Value]
Accuracy = Callable[[Any, Any], Any]
_WIDE = np.float64(1)  # makes a product float64, which a large loss cannot overflow


def mean_loss(criterion: Criterion, outputs: Any, targets: Any) -> Value:
    loss = criterion(outputs, targets)
    if not isinstance(loss, Value):
        raise DataError(
            f"the criterion must give a Value, but gave {type(loss).__name__}: pass a loss that "
            "has been made, such as nn.MSELoss(), or a function of outputs and targets"
        )
    return loss.mean() if loss.shape else loss


def _largest_wins(scores: Any, targets: Any) -> Any:
    winners = scores.argmax(1)
    if _are_probabilities(scores, targets):
        return winners == targets.argmax(1)
    return winners == targets.reshape(winners.shape)


def _are_probabilities(scores: Any, targets: Any) -> bool:
    return bool(targets.shape == scores.shape)


def _same_side(scores: Any, targets: Any, threshold: float) -> Any:
    return (scores >= threshold) == (targets.reshape(scores.shape) > 0.5)


class Measures:
    """What `criterion` and `accuracy` say to measure.

    Batches differ in size and in how many of their labels count, so their means cannot simply be
    averaged. Each measure is a fraction instead, whose numerator and denominator are summed.
    """

    def __init__(self, criterion: Criterion, accuracy: Accuracy | bool) -> None:
        self.loss = criterion.func if isinstance(criterion, partial) else criterion
        self.keywords = criterion.keywords if isinstance(criterion, partial) else {}
        self.has_labels = self._is(
            losses.CrossEntropyLoss, losses.NLLLoss, F.cross_entropy, F.nll_loss
        )
        self.usual_reduction = "sum" if self._is(F.squared_error, F.perceptron_loss) else "mean"
        self.threshold = self._threshold()
        self.is_right: Accuracy | None = None
        if accuracy:
            self.is_right = accuracy if callable(accuracy) else self._usual_accuracy()

    def _is(self, *kinds: Any) -> bool:
        return any(kind is self.loss or kind in type(self.loss).__mro__ for kind in kinds)

    def _setting(self, name: str, default: Any) -> Any:
        return self.keywords[name] if name in self.keywords else getattr(self.loss, name, default)

    def _threshold(self) -> float | None:
        """For a loss that is meant for two classes, the output that divides them."""
        if self._is(losses.BCELoss, F.binary_cross_entropy):
            return 0.5
        if self._is(
            *(losses.BCEWithLogitsLoss, losses.HingeLoss, losses.PerceptronLoss),
            *(F.binary_cross_entropy_with_logits, F.hinge_loss, F.perceptron_loss),
        ):
            return 0.0
        return None

    def _usual_accuracy(self) -> Accuracy | None:
        """A loss that is meant for classes also says how to read a class from the outputs."""
        if self.has_labels:
            return _largest_wins
        return None if self.threshold is None else partial(_same_side, threshold=self.threshold)

    def of_batch(self, loss: Any, scores: Any, targets: Any) -> tuple[Any, ...]:
        """The numerator and the denominator of the loss, then those of the accuracy."""
        counted, count = None, len(targets)
        if self.has_labels and not _are_probabilities(scores, targets):
            counted = targets != self._setting("ignore_index", -100)
            count = counted.sum()
        fractions = self._loss_fraction(loss, targets, counted, count)
        if not self.is_right:
            return fractions
        right = self.is_right(scores, targets)
        if not hasattr(right, "shape"):
            right = np.asarray(right)
        size = math.prod(right.shape)
        is_square = len(targets) > 1 and right.shape[:2] == (len(targets),) * 2
        if is_square and all(size > math.prod(x.shape) for x in leaves((scores, targets))):
            raise ShapeError(
                f"accuracy gave shape {right.shape} for targets of shape {targets.shape}: it "
                "compared each row with every other. Reshape one side to match the other"
            )
        if counted is None:
            return *fractions, right.sum() * (count / size), count
        if size == math.prod(counted.shape):
            return *fractions, (right.reshape(counted.shape) * counted).sum(), count
        return *fractions, right.mean() * count, count

    def _loss_fraction(self, loss: Any, targets: Any, counted: Any, count: Any) -> tuple[Any, Any]:
        reduction = self._setting("reduction", self.usual_reduction)
        if reduction == "sum":  # per example, so that sets of different sizes can be compared
            if counted is not None and len(counted.shape) > 1:
                count = counted.reshape(len(counted), -1).any(1).sum()
            return loss, count
        if counted is None:
            return loss * _WIDE * count, count
        if reduction == "none":  # its mean took in a zero for each ignored label
            return loss * _WIDE * math.prod(counted.shape), count
        if (weight := self._setting("weight", None)) is not None:
            labels = (targets * counted).astype(np.int64)
            count = (constant(weight)[labels].raw * counted).sum().astype(np.float64)
        return loss * count, count


def averages(sums: Array) -> dict[str, Any]:
    """The measures, from the sums of what `of_batch` gave. Where no label counted, they are 0."""
    numerators, denominators = sums[::2], sums[1::2]
    ratios = numerators / np.where(denominators, denominators, 1)
    return dict(zip(("loss", "accuracy"), ratios.tolist(), strict=False))
