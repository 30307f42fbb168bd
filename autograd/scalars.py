"""The same engine, with less bookkeeping, for graphs of nothing but floats.

Such graphs have tens of thousands of nodes, each worth a few nanoseconds of arithmetic. So an op
on one or two floats gets no Record: its tracked inputs (`_left`, `_right`) and their data (`_x`,
`_y`) sit in the node's own slots, and a sweep of their own reads them. The derivatives are the
ops' own. Nothing here is needed to understand the rest.
"""

import heapq
import itertools
from collections.abc import Callable
from typing import Any

from autograd.backprop import Record, pull
from autograd.op import Elementwise
from autograd.ops.elementwise import add
from autograd.scope import current_scope

# `_once` is None for a result that nothing has used, True after one use, and then False.
# `_depth` is the length of the longest path to a leaf.
SLOTS = ("_left", "_right", "_x", "_y", "_once", "_depth")
_arrivals = itertools.count()  # breaks ties in depth, the same way on every run
_new = object.__new__
_Value: Any = None


def use_class(value: type) -> None:
    """Say what to make nodes of. That class is built from this module, so it cannot be imported."""
    global _Value
    _Value = value


def method_for(op: Elementwise, reflected: bool = False) -> Callable[..., Any]:
    """An operator or method that makes the node itself if it can, and else leaves it to `apply`."""
    compute = op.on_floats or (lambda *data: op.compute(data, {}, data))
    unary = len(op.rules) == 1

    def method(self: Any, other: Any = None) -> Any:
        x, scope = self._data, current_scope()
        if type(x) is float and scope.eager and self.requires_grad:
            depth = self._depth
            if (
                isinstance(other, _Value)
                and type(y := other._data) is float
                and other.requires_grad
            ):
                other._once = other._once is None
                if other._depth > depth:
                    depth = other._depth
            elif unary:
                y = None
            elif type(other) is float or type(other) is int:
                other, y = None, float(other)
            else:
                return op(other, self) if reflected else op(self, other)
            self._once = self._once is None
            if reflected:
                self, other, x, y = other, self, y, x
            node = _new(_Value)
            try:
                node._data = compute(x) if unary else compute(x, y)
            except ArithmeticError:
                node._data = op.compute((x, y), {}, ())
            node.op = op
            node._left = self
            node._right = other
            node._x = x
            node._y = y
            node._depth = depth + 1
            node._once = node._grad = node.label = None
            node.scope = scope
            node.requires_grad = True
            return node
        operands = (self,) if unary else (other, self) if reflected else (self, other)
        if scope.trace and (unary or isinstance(other, (_Value, float, int))):
            return scope.trace.quickly(self.apply, op, operands, {})
        return self.apply(op, operands, {})

    return method


def adopt(node: Any, record: Record) -> None:
    """Let the sweep below go through a node that `apply` made, if it is of the same kind."""
    saved, sources = record.saved, dict(record.tracked)
    if not isinstance(record.op, Elementwise) or record.settings or len(saved) > 2:
        return
    for position, x in enumerate(record.operands):
        if type(saved[position]) is not float or not (
            position in sources or type(x) in (float, int)
        ):
            return
    node._left, node._right = sources.get(0), sources.get(1)
    node._x, node._y = saved[0], saved[1] if len(saved) == 2 else None
    node._once, node._depth = None, 1 + max(x._depth for x in sources.values())
    for source in sources.values():
        source._once = source._once is None


def record_of(node: Any) -> Record:
    left, right, x, y = node._left, node._right, node._x, node._y
    operands = (x if left is None else left, y if right is None else right)
    tracked = [pair for pair in ((0, left), (1, right)) if pair[1] is not None]
    count = 1 if y is None else 2
    return Record(node.op, operands[:count], (x, y)[:count], {}, node._data, tracked)


def sweep(root: Any, seed: float) -> dict[Any, float] | None:
    """Give each result its gradient, and return those of the leaves. None if not all are floats.

    A result that was used once is ready as soon as that use is done. The others wait until
    nothing is ready, and then go deepest first, which no sorting of the whole graph is needed for.
    """
    node, root._grad = root, seed
    ready: list[Any] = []
    waiting: list[tuple[int, int, Any]] = []
    totals: dict[Any, float] = {}
    while True:
        left, right, g = node._left, node._right, node._grad
        to_left = to_right = g
        if g and (op := node.op) is not add:  # half of most graphs, and it just hands g on
            out, x, y, rules = node._data, node._x, node._y, op.rules
            try:
                if left is not None:
                    to_left = g * (rules[0](out, x) if y is None else rules[0](out, x, y))
                if right is not None:
                    to_right = g * rules[1](out, x, y)
                both = to_left + to_right
            except (ArithmeticError, AttributeError, TypeError):
                both = None
            if type(both) is not float or both != both:
                to_left, to_right = _careful(node, 0), _careful(node, 1)

        if left is not None:
            if left._once:
                left._grad = to_left
                ready.append(left)
            elif left in totals:
                totals[left] += to_left
            elif not _wait(left, to_left, totals, waiting):
                return None
        if right is not None:  # written out again, as a loop is slower
            if right._once:
                right._grad = to_right
                ready.append(right)
            elif right in totals:
                totals[right] += to_right
            elif not _wait(right, to_right, totals, waiting):
                return None

        if ready:
            node = ready.pop()
        elif waiting:
            node = heapq.heappop(waiting)[-1]
            node._grad = totals.pop(node)
        else:
            return totals


def _wait(source: Any, part: float, totals: dict[Any, float], waiting: list[Any]) -> bool:
    totals[source] = part
    if source._x is not None:
        heapq.heappush(waiting, (-source._depth, next(_arrivals), source))
    return source._x is not None or source.op is None


def _careful(node: Any, position: int) -> float:
    """The general rule, which knows about NaNs, gates and division by zero."""
    record = record_of(node)
    if position not in dict(record.tracked):
        return 0.0
    return float(pull(record.op, position, node._grad, record.out, record.saved, {}))
