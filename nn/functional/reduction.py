"""What losses share: pairing predictions with targets, and the mean or sum inside their node."""

import math
import warnings
from collections.abc import Callable
from typing import Any

from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape, shape_of
from autograd.engine.support.declarations import Rule
from autograd.engine.support.scope import untraced
from autograd.engine.value import Value
from autograd.errors import ShapeError, describe
from nn.checks import one_of
from nn.functional.inputs import as_input, as_value
from nn.functional.quick import times, total

REDUCTIONS = ("mean", "sum", "none")


def check_reduction(name: str, x: Any, reduction: str) -> None:
    if reduction not in REDUCTIONS:
        one_of("reduction", reduction, REDUCTIONS)
    if reduction == "mean" and 0 in x.shape:
        raise ShapeError(f"{name} of {describe(x)}: an empty batch has no mean")


def warn_if_squashed(name: str, x: Value, squash: Op) -> None:
    """Such a network still trains, but badly, so nothing else would show the mistake."""
    if x.op is squash:
        message = f"{name} applies {squash} itself, and got the result of one: pass the raw scores"
        with untraced():
            warnings.warn(message, stacklevel=3)


def reduced(losses: Any, reduction: str) -> Any:
    shape = shape_of(losses)
    if reduction == "none" or not shape:
        return losses
    summed = total(losses, tuple(range(len(shape))))
    return summed / math.prod(shape) if reduction == "mean" else summed


def share(g: Any, count: int, reduction: str) -> Any:
    """The gradient of each of `count` losses, from that of their reduction."""
    return g / count if reduction == "mean" and count != 1 else g


class Pointwise(Op):
    """A loss on each element, then its reduction. It is declared by one derivative per input."""

    def __init__(self, name: str, loss: Callable[..., Any], *derivatives: Rule | None) -> None:
        def forward(*inputs: Any, reduction: str, **settings: Any) -> Any:
            return reduced(loss(*inputs, **settings), reduction)

        super().__init__(name, forward, [d and _rule(d) for d in derivatives], composite=True)


def _rule(derivative: Rule) -> Rule:
    def rule(g: Any, out: Any, *inputs: Any, reduction: str, **settings: Any) -> Any:
        count = math.prod(shape_of(inputs[0]))
        return times(share(g, count, reduction), derivative(*inputs, **settings))

    return rule


def paired(name: str, input: Any, target: Any, reduction: str) -> tuple[Value, Any]:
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
