"""The losses as modules. `nn.functional` has the formulas."""

from typing import Any

from numpy.typing import ArrayLike

from autograd.engine.value import Value
from nn import functional as F
from nn.checks import number, one_of
from nn.functional.inputs import plain
from nn.functional.reduction import REDUCTIONS
from nn.modules.module import Module
from nn.modules.parameter import Buffer


class Loss(Module):
    def __init__(self, *, reduction: str = "mean") -> None:
        self.reduction = one_of("reduction", reduction, REDUCTIONS)

    def extra_repr(self) -> str:
        return self._shown("reduction")


def _buffer(name: str, weight: Any) -> Buffer | None:
    return None if weight is None else Buffer(plain(name, weight))


class MSELoss(Loss):
    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.mse_loss(input, target, reduction=self.reduction)


class SquaredErrorLoss(Loss):
    """½ Σ (z − t)², the textbook form."""

    def __init__(self, *, reduction: str = "sum") -> None:
        super().__init__(reduction=reduction)

    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.squared_error(input, target, reduction=self.reduction)


class L1Loss(Loss):
    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.l1_loss(input, target, reduction=self.reduction)


class HuberLoss(Loss):
    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction=reduction)
        self.delta = number("delta", delta, ends="()")

    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.huber_loss(input, target, self.reduction, self.delta)


class HingeLoss(Loss):
    """max(0, margin − y s), for scores s and labels y of ±1."""

    def __init__(self, margin: float = 1.0, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.margin = number("margin", margin)

    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.hinge_loss(input, target, self.margin, self.reduction)


class PerceptronLoss(Loss):
    """−Σ y s over the points with y s ≤ 0, for scores s and labels y of ±1."""

    def __init__(self, reduction: str = "sum") -> None:
        super().__init__(reduction=reduction)

    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.perceptron_loss(input, target, self.reduction)


class BCELoss(Loss):
    def __init__(self, weight: ArrayLike | None = None, *, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.weight = _buffer("weight", weight)

    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.binary_cross_entropy(input, target, self.weight, reduction=self.reduction)


class BCEWithLogitsLoss(Loss):
    def __init__(
        self,
        weight: ArrayLike | None = None,
        *,
        reduction: str = "mean",
        pos_weight: ArrayLike | None = None,
    ) -> None:
        super().__init__(reduction=reduction)
        self.weight = _buffer("weight", weight)
        self.pos_weight = _buffer("pos_weight", pos_weight)

    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.binary_cross_entropy_with_logits(
            input, target, self.weight, reduction=self.reduction, pos_weight=self.pos_weight
        )


class NLLLoss(Loss):
    def __init__(
        self, weight: ArrayLike | None = None, *, ignore_index: int = -100, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction=reduction)
        self.weight = _buffer("class weights", weight)
        self.ignore_index = ignore_index

    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.nll_loss(
            input, target, self.weight, ignore_index=self.ignore_index, reduction=self.reduction
        )


class CrossEntropyLoss(Loss):
    def __init__(
        self,
        weight: ArrayLike | None = None,
        *,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(reduction=reduction)
        self.weight = _buffer("class weights", weight)
        self.ignore_index = ignore_index
        self.label_smoothing = number("label_smoothing", label_smoothing, 0, 1)

    def forward(self, input: ArrayLike, target: ArrayLike) -> Value:
        return F.cross_entropy(
            input,
            target,
            self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            label_smoothing=self.label_smoothing,
        )
