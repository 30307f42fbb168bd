"""Which smooth piece of a function a point lies in.

An op that can make a kink has a margin: a number that passes through zero at the kink, such as
`x - 10` for `x > 10`. The signs of all the margins tell one piece from another.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple

import numpy as np

from autograd import ops
from autograd.engine.op import Elementwise, Op
from autograd.engine.support.arrays import Numeric, Settings, shape_of
from autograd.engine.support.scope import Field, Tracer, switched
from autograd.engine.value import Value
from autograd.notation.numerals import Array
from autograd.ops import elementwise, reductions
from autograd.testing.running.subject import NotRecordable, Point, Subject, is_users

Margins = Callable[..., Sequence[object]]


def _from_extreme(extreme: Callable[..., object]) -> Margins:
    return lambda x, axis, **_: [x - extreme(x, axis, keepdims=True)]


def _between_neighbours(x: Value, axis: int) -> list[Value]:
    ranked = ops.moveaxis(ops.sort(x, axis), axis, 0)
    return [ranked[1:] - ranked[:-1]]


def _of_power(x: Value | Array, y: Value | Array) -> list[object]:
    is_whole = not isinstance(y, Value) and np.all(np.mod(y, 1) == 0)
    return [] if is_whole else [x]


_KINKS: list[tuple[Sequence[Op], Margins]] = [
    ((ops.less, ops.less_equal, ops.greater, ops.greater_equal), lambda x, y: [x - y]),
    ((ops.equal, ops.not_equal, ops.maximum, ops.minimum), lambda x, y: [x - y]),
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
    """One array of margins, such as the third ReLU's. It is the same key at every point."""

    op: Op
    occurrence: int
    size: int
    is_kink: bool


class Region(NamedTuple):
    """One run of the function. The signs of its margins say which smooth piece it lies in."""

    point: Point
    nodes: dict[Switch, Value]  # the margins, with their graphs
    margins: dict[Switch, Array]  # their numbers, flattened
    path: int  # a hash of the ops and their constants, which shows a branch taken on `.item()`
    ops: int
    elements: int
    hidden: set[str]  # the places where it may have branched unseen

    @property
    def cost(self) -> float:
        """The work of running it, in ops, which unlike seconds are the same on every machine."""
        return 20 + self.ops + self.elements / 200

    @property
    def signature(self) -> int:
        return hash((self.path, *(np.sign(x).tobytes() for x in self.margins.values())))

    def margin(self, switch: Switch, element: int) -> float:
        """NaN if the function took a branch that does not have it."""
        return float(self.margins[switch][element]) if switch in self.margins else math.nan


class _Call(NamedTuple):
    op: Op
    operands: Sequence[object]
    settings: Settings


class _TooLong(BaseException):
    """Stops a loop that a huge input would keep going, whatever the function catches."""


class _Watcher(Tracer):
    """A tracer that changes nothing. It sees the comparisons, which leave no node in the graph."""

    def __init__(self, max_ops: float = math.inf, follows_data: bool = False) -> None:
        self.calls: list[_Call] = []
        self.hidden: set[str] = set()
        self.max_ops, self.follows_data = max_ops, follows_data

    def apply(
        self, op: Op, data: Sequence[Numeric], settings: Settings, named: Sequence[object]
    ) -> object:
        if len(self.calls) > self.max_ops:
            raise _TooLong
        self.calls.append(_Call(op, named, settings))
        with self.paused():
            return op.compute(data, settings, named)

    def quickly(self, function: Callable[..., object], *args: object) -> object:
        return function(*args)

    def trusting(self, is_trusted: object) -> AbstractContextManager[None]:
        return nullcontext()

    def paused(self) -> AbstractContextManager[None]:
        return switched(trace=None)

    def read(self, value: Value, field: Field) -> object:
        # Ops read data too. Only `peek`, which calls `raw`, turns it into Python's own numbers.
        if value.requires_grad and sys._getframe(2).f_code is Value.peek.__code__:
            self.hidden.add("behind .item() or .tolist()")
        with self.paused():
            return value.raw if field == "data" else value.raw_grad

    def lend(self, value: Value, field: Field) -> object:
        if field == "data" and value.requires_grad:
            if self.follows_data:
                return value  # so that `x.data > 10` is a comparison that can be seen
            self.hidden.add("behind .data")
        with self.paused():
            return getattr(value, field)

    def write(self, value: Value, field: Field, data: object) -> None:
        with self.paused():
            setattr(value, field, data)


def piece_at(subject: Subject, point: Point, max_ops: float = math.inf) -> Region | None:
    """Run the function at `point`. None if it refuses to, or needs more than `max_ops` ops."""
    with subject.at(point):
        if (watcher := _watched(subject, max_ops)) is None:
            return None
        path = hash(tuple((call.op.name, *map(_constant, call.operands)) for call in watcher.calls))
        calls = [inner for call in watcher.calls for inner in _opened(call, watcher.hidden)]
        nodes = dict(_margins(calls))
        margins = {switch: np.ravel(node.raw) for switch, node in nodes.items()}
    elements = sum(x.size for call in calls for x in call.operands if isinstance(x, Value))
    return Region(point, nodes, margins, path, len(calls), elements, watcher.hidden)


def _watched(subject: Subject, max_ops: float) -> _Watcher | None:
    """Watch the function run. It may need `.data` to be plain, so it gets two tries."""
    for follows_data in (True, False):
        watcher = _Watcher(max_ops, follows_data)
        try:
            with switched(trace=watcher):
                subject.result()
        except (Exception, _TooLong) as error:
            if isinstance(error, NotRecordable) and not follows_data:
                raise
        else:
            return watcher
    return None


def _constant(x: object) -> bytes | None:
    return None if isinstance(x, Value) else np.asarray(x).tobytes()


def _opened(call: _Call, hidden: set[str]) -> list[_Call]:
    """The call, and the ops inside it: those of its forward function, its rules, or both."""
    op, operands, settings = call
    if op in KINKS or op in LANDMARKS or not any(isinstance(x, Value) for x in operands):
        return [call]
    watcher = _Watcher()
    # An op that is not written in ops stays closed. The forward function of a softmax or a loss
    # takes a maximum only to avoid overflow, so there it is the rules that show the real kinks.
    if is_users(op) or (op.composite and isinstance(op, Elementwise)):
        try:
            with switched(trace=watcher):
                op.forward(*operands, **settings)
        except Exception:
            watcher.hidden.add("in its forward function")
    if op.rules and (is_users(op) or (op.composite and not isinstance(op, Elementwise))):
        out: Any = op(*operands, **settings)
        for position in range(len(operands)):
            with suppress(Exception), switched(trace=watcher):
                op.vjp(position, np.ones(shape_of(out)), out, operands, settings)
    if watcher.hidden and is_users(op):
        hidden.add(f"inside the op {op}")
    return [call, *watcher.calls]


def _margins(calls: Sequence[_Call]) -> Iterator[tuple[Switch, Value]]:
    occurrences: Counter[Op] = Counter()
    for op, operands, settings in calls:
        kinks = KINKS[op](*operands, **settings) if op in KINKS else []
        for margin in kinks or (operands[:1] if op in LANDMARKS else []):
            occurrences[op] += 1
            if isinstance(margin, Value) and margin.size:
                yield Switch(op, occurrences[op], margin.size, is_kink=bool(kinks)), margin
