"""What losses share: pairing predictions with targets, and the mean or sum inside their node."""

import math
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from autograd.engine.op import Op, times
from autograd.engine.support.arrays import Numeric, Settings, Shape, Tensor, shape_of
from autograd.engine.support.declarations import Rule
from autograd.engine.value import Value
from autograd.errors import ShapeError, describe
from autograd.ops.reductions import total
from nn.checks import one_of
from nn.functional.inputs import as_input, as_value

REDUCTIONS = ("mean", "sum", "none")


def check_reduction(name: str, x: Tensor, reduction: str) -> None:
    if reduction not in REDUCTIONS:
        one_of("reduction", reduction, REDUCTIONS)
    if reduction == "mean" and 0 in x.shape:
        raise ShapeError(f"{name} of {describe(x)}: an empty batch has no mean")


def warn_if_squashed(name: str, x: Value, squash: Op) -> None:
    """Warn if x has been through `squash`, which the loss applies again. That trains, but badly."""
    if x.op is squash:
        message = f"{name} applies {squash} itself, and got the result of one: pass the raw scores"
        warnings.warn(message, stacklevel=3)


def reduced(losses: Numeric, reduction: str) -> Any:
    shape = shape_of(losses)
    if reduction == "none" or not shape:
        return losses
    summed = total(losses, tuple(range(len(shape))), keepdims=False)
    return summed / math.prod(shape) if reduction == "mean" else summed


def share(g: Numeric, count: int, reduction: str) -> Any:
    """The gradient of each of `count` losses, from that of their reduction."""
    return g / count if reduction == "mean" and count != 1 else g


class Pointwise(Op):
    """A loss on each element, then its reduction. It is declared by one derivative per input.

    It may be called with one operand more than it declares: a weight for each element's loss.
    """

    def __init__(self, name: str, loss: Rule, *derivatives: Rule | None) -> None:
        count = len(derivatives)

        def weighted(function: Rule, operands: Sequence[Numeric], settings: Settings) -> Any:
            each = function(*operands[:count], **settings)
            return times(operands[count], each) if len(operands) > count else each

        def forward(*operands: Numeric, reduction: str, **settings: float) -> Any:
            return reduced(weighted(loss, operands, settings), reduction)

        def rule(
            derivative: Rule, g: Numeric, out: Numeric, *xs: Numeric, reduction: str, **how: float
        ) -> Any:
            g = share(g, math.prod(shape_of(xs[0])), reduction)
            return times(g, weighted(derivative, xs, how))

        rules = [derivative and partial(rule, derivative) for derivative in derivatives]
        super().__init__(name, forward, [*rules, None], composite=True)


def paired(name: str, input: ArrayLike, target: ArrayLike, reduction: str) -> tuple[Value, Any]:
    """The prediction, and the target in its shape. They are never broadcast against each other."""
    x = as_value(input)
    y = as_input(target, x.dtype)
    check_reduction(name, x, reduction)
    shape = x.shape
    if y.shape == shape or not y.shape:
        return x, y
    if _without_last_ones(y.shape) != _without_last_ones(shape):
        raise ShapeError(
            f"{name} got a prediction of shape {shape} and a target of shape {y.shape}: "
            "it needs one target for each prediction"
        )
    return x, y.reshape(shape)


def _without_last_ones(shape: Shape) -> Shape:
    return _without_last_ones(shape[:-1]) if shape[-1:] == (1,) else shape
