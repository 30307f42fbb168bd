"""Stand-ins for `len` and for the functions of NumPy that take or give only plain lengths."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.capture.lengths.length import Length, VaryingShape
from autograd.compiler.capture.symbolic.symbols import Symbol
from autograd.engine.operators import Operators
from autograd.engine.support.arrays import shape_of
from autograd.nests import leaves
from autograd.ops.arguments import as_shape
from autograd.ops.shapes import broadcast_op


def _len(real: Any, x: Any, /) -> Any:
    """`len` itself would turn a `Length` into a plain integer."""
    return x.__len__() if isinstance(shape_of(x), VaryingShape) else real(x)


def _arange(real: Any, *args: Any, **options: Any) -> Any:
    if not args or args[1:] or type(args[0]) is not Length or options.keys() - {"dtype"}:
        return real(*args, **options)
    return Symbol(args[0].arange(real(0, **options).dtype))


def _filled(real: Any, *args: Any, **options: Any) -> Any:
    """As `np.zeros`, `np.ones` and `np.full`."""
    shape: Any = as_shape(args[0]) if args and type(args[0]) is not np.ndarray else ()
    length = next((n for n in shape if type(n) is Length), None)
    if length is None or args[2:] or options.keys() - {"dtype"} or not _are_numbers(args[1:]):
        return real(*args, **options)
    filler = length.builder.node(real((), *args[1:], **options))
    return Symbol(broadcast_op(filler, shape=shape))


def _are_numbers(args: tuple[Any, ...]) -> bool:
    """Or dtypes, but neither arrays nor symbols."""
    return not any(isinstance(x, (Operators, np.ndarray, list, tuple)) for x in args)


def _filled_like(real: Any, *args: Any, **options: Any) -> Any:
    """As `np.zeros_like` and `np.ones_like`."""
    if not _is_one_batch(args) or options.keys() - {"dtype"}:
        return real(*args, **options)
    filler = real(np.zeros((), args[0].dtype), **options)
    return _filled(np.full, args[0].shape, filler[()])


def _attribute(real: Any, *args: Any, **options: Any) -> Any:
    """As `np.shape` and `np.size`."""
    if _is_one_batch(args) and not options:
        return getattr(args[0], real.__name__)
    return real(*args, **options)


def _broadcast_shapes(real: Any, *shapes: Any) -> Any:
    if not any(type(n) is Length for n in leaves(shapes)):
        return real(*shapes)
    common = []
    for lengths in itertools.zip_longest(*(as_shape(x)[::-1] for x in shapes), fillvalue=1):
        first, *others = [n for n in lengths if n != 1] or [1]
        if first < 0 or any(n != first for n in others):
            return real(*shapes)
        common.append(first)
    return VaryingShape(common[::-1])


def _is_one_batch(args: tuple[Any, ...]) -> bool:
    return len(args) == 1 and isinstance(args[0], Operators) and type(args[0].shape) is VaryingShape


_REPLACED: dict[Callable[..., Any], list[Any]] = {
    _len: [len],
    _arange: [np.arange],
    _filled: [np.zeros, np.ones, np.full],
    _filled_like: [np.zeros_like, np.ones_like],
    _attribute: [np.shape, np.size],
    _broadcast_shapes: [np.broadcast_shapes],
}
_STAND_INS = {id(x): functools.partial(ours, x) for ours, xs in _REPLACED.items() for x in xs}


def stand_in_for(function: Any) -> Callable[..., Any] | None:
    """What does the same as `function`, but takes or gives a `Length` too."""
    return _STAND_INS.get(id(function))
