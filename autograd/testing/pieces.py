"""Which smooth piece of a function a point lies in.

An op that can make a kink has a margin: a number that passes through zero at the kink, such as
`x - 10` for `x > 10`. The signs of all the margins tell one piece from another.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple

import numpy as np

from autograd import ops
from autograd.op import Elementwise, Op, Settings
from autograd.ops import elementwise, reductions
from autograd.scope import switched
from autograd.testing.subject import Floats, NotRecordable, Point, Subject, is_users
from autograd.value import Value

Margins = Callable[..., Sequence[Any]]


def _from_extreme(extreme: Callable[..., Any]) -> Margins:
    return lambda x, axis, **_: [x - extreme(x, axis, keepdims=True)]


def _between_neighbours(x: Value, axis: int) -> list[Value]:
    ranked = ops.moveaxis(ops.sort(x, axis), axis, 0)
    return [ranked[1:] - ranked[:-1]]


def _of_power(x: Any, y: Any) -> list[Any]:
    is_whole = not isinstance(y, Value) and np.all(np.mod(y, 1) == 0)
    return [] if is_whole else [x]


_KINKS: list[tuple[Sequence[Op], Margins]] = [
    ((ops.less, ops.less_equal, ops.greater, ops.greater_equal), lambda x, y: [x - y]),
    ((ops.maximum, ops.minimum), lambda x, y: [x - y]),
    ((ops.relu, ops.absolute, ops.sign), lambda x: [x]),
    ((elementwise.clamp,), lambda x, low, high: [x - low, x - high]),
    ((ops.floor, ops.ceil, ops.trunc), lambda x: [ops.sin(math.pi * x)]),
    ((ops.rint,), lambda x: [ops.cos(math.pi * x)]),
    ((ops.remainder, ops.floor_divide), lambda x, y: [ops.sin(math.pi * x / y)]),
    ((reductions.max_op, reductions.argmax_op), _from_extreme(ops.max)),
    ((reductions.min_op, reductions.argmin_op), _from_extreme(ops.min)),
    ((reductions.sort_op, reductions.argsort_op), _between_neighbours),
    # These bend where their input touches the end of their domain, as in sqrt(x²) = |x|.
    ((ops.sqrt, reductions.norm_op, ops.hypot, ops.arctan2), lambda *xs, **_: xs),
    ((ops.power,), _of_power),
    ((ops.arcsin, ops.arccos, ops.arccosh), lambda x: [1 - x * x]),
]
KINKS = {op: margins for group, margins in _KINKS for op in group}
# These are smooth, but far from an input of 0 they can flatten a later margin, which then does not
# point to its kink: exp(-(x - 50)²) > 0.5, seen from x = 0.
LANDMARKS = (ops.square, ops.power, ops.exp, ops.tanh, ops.sigmoid)


class Switch(NamedTuple):
    """Names one array of margins, the same way at every point."""

    op: Op
    occurrence: int
    is_kink: bool


class Piece(NamedTuple):
    """A point, and what the function did there."""

    point: Point
    margins: dict[Switch, Value]
    signs: dict[Switch, Floats]  # flat
    path: int  # a hash of the ops and their constants, which shows a branch taken on `.data`
    ops: int
    elements: int

    @property
    def signature(self) -> int:
        return hash((self.path, *(signs.tobytes() for signs in self.signs.values())))


class _Call(NamedTuple):
    op: Op
    operands: Sequence[Any]
    settings: Settings


class _TooLong(BaseException):
    """Stops a loop that a huge input would keep going, whatever the function catches."""


class _Watcher:
    """A tracer that changes nothing. It sees the comparisons, which leave no node in the graph."""

    def __init__(self, max_ops: float) -> None:
        self.calls: list[_Call] = []
        self.max_ops = max_ops

    def apply(self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]) -> Any:
        if len(self.calls) > self.max_ops:
            raise _TooLong
        self.calls.append(_Call(op, named, settings))
        with self.paused():
            return op.compute(data, settings, named)

    def paused(self) -> AbstractContextManager[None]:
        return switched(trace=None)

    def read(self, value: Value, field: str) -> Any:
        with self.paused():
            return value.raw if field == "data" else value.raw_grad

    def lend(self, value: Value, field: str) -> Any:
        with self.paused():
            return getattr(value, field)

    def write(self, value: Value, field: str, data: Any) -> None:
        with self.paused():
            setattr(value, field, data)

    def number(self, holder: Mapping[str, Any], key: str) -> Any:
        return holder[key]


def piece_at(subject: Subject, point: Point, max_ops: float = math.inf) -> Piece | None:
    """Run the function at `point`. None if it refuses to, or needs more than `max_ops` ops."""
    watcher = _Watcher(max_ops)
    with subject.at(point):
        try:
            with switched(trace=watcher):
                subject.result()
        except NotRecordable:
            raise
        except (Exception, _TooLong):
            return None
        path = hash(tuple((call.op.name, *map(_constant, call.operands)) for call in watcher.calls))
        calls = [inner for call in watcher.calls for inner in _opened(call)]
        margins = dict(_margins(calls))
        signs = {switch: np.sign(np.ravel(margin.raw)) for switch, margin in margins.items()}
    elements = sum(x.size for call in calls for x in call.operands if isinstance(x, Value))
    return Piece(point, margins, signs, path, len(calls), elements)


def _constant(x: object) -> bytes | None:
    return None if isinstance(x, Value) else np.asarray(x).tobytes()


def _is_tracked(x: object) -> bool:
    return isinstance(x, Value) and x.requires_grad


def _opened(call: _Call) -> list[_Call]:
    """The call, and the ops inside an activation or inside a user's op and its rules."""
    op, operands, settings = call
    if not any(map(_is_tracked, operands)):
        return []
    if op in KINKS or op in LANDMARKS:
        return [call]
    watcher = _Watcher(math.inf)
    # An op need not be written in ops. One that is not stays closed.
    if is_users(op) or (op.composite and isinstance(op, Elementwise)):
        with suppress(Exception), switched(trace=watcher):
            op.forward(*operands, **settings)
    if is_users(op):
        out = op(*operands, **settings)
        for position in range(len(operands)):
            with suppress(Exception), switched(trace=watcher):
                op.pull(position, np.ones(out.shape), out, operands, settings)
    return [call, *watcher.calls]


def _margins(calls: Sequence[_Call]) -> Iterator[tuple[Switch, Value]]:
    occurrences: Counter[Op] = Counter()
    for op, operands, settings in calls:
        kinks = KINKS[op](*operands, **settings) if op in KINKS else []
        for margin in kinks or (operands[:1] if op in LANDMARKS else []):
            occurrences[op] += 1
            if _is_tracked(margin) and margin.size:
                yield Switch(op, occurrences[op], is_kink=bool(kinks)), margin
