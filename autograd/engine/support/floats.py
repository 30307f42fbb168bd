"""A fast path for graphs of nothing but Python floats, such as those of `nn.scalar`.

Such graphs have tens of thousands of nodes, each worth a few nanoseconds of arithmetic, so the
engine's bookkeeping would take twenty times as long as this does. Here an op on one or two floats
makes no Record. Its tracked inputs (`_left`, `_right`) and their data (`_x`, `_y`) sit in the
node's own slots, and `sweep` reads them there. The derivatives are still the ops' own. The
slots `_record` and `_exposed` stay empty, as each full one is more work for the garbage collector.

This is only an addition. `install` puts a shortcut in front of some of Value's methods, and each
shortcut hands anything but floats on to the method itself. Set the environment variable
GRADWALK_FLOAT_PATH to 0 to leave it out, and step through the engine with a debugger.

Two more slots order the backward pass without a topological sort. `_once` is None for a result
that nothing has used, True after one use, and then False. `_depth` is the length of the longest
path to a leaf. It is 0 for a node that `sweep` cannot go through, and None until `_adopt` has
looked at a node that the engine made.
"""

import functools
import heapq
import itertools
from collections.abc import Callable
from typing import Any

from numpy import ndarray

from autograd import ops
from autograd.engine.backprop import Record, contribution, topological_order
from autograd.engine.op import Elementwise
from autograd.engine.support.arrays import quiet_context
from autograd.engine.support.scope import current_scope
from autograd.engine.support.storage import Storage, blank
from autograd.engine.value import Value

Method = Callable[..., Any]

OPERATORS = {"add": ops.add, "sub": ops.subtract, "mul": ops.multiply, "truediv": ops.divide}
METHODS = {"__pow__": ops.power, "__neg__": ops.negative, "__abs__": ops.absolute} | {
    name: getattr(ops, name)
    for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "sigmoid", "relu")
}
_arrivals = itertools.count()  # breaks ties in depth, the same way on every run
# `blank(Value)`, without packing the argument anew for each node.
_blank_value = itertools.starmap(blank, itertools.repeat((Value,))).__next__


def install() -> None:
    def put(name: str, shortcut: Callable[..., Method], *how: Any) -> None:
        general = getattr(Value, name)
        setattr(Value, name, functools.wraps(general)(shortcut(general, *how)))

    for name, op in OPERATORS.items():
        put(f"__{name}__", _forward, op)
        put(f"__r{name}__", _forward, op, True)
    for name, op in METHODS.items():
        put(name, _forward, op)
    put("backward", _backward)
    Storage._unset = _record_of


# The forward pass


def _forward(general: Method, op: Elementwise, reflected: bool = False) -> Method:
    compute = op.on_floats or (lambda *data: op.compute(data, {}, data))
    unary = len(op.rules) == 1

    def method(self: Any, other: Any) -> Any:
        x = self._data
        if type(x) is float and (scope := current_scope()).eager and self.requires_grad:
            if (depth := self._depth) is None:
                depth = _adopt(self)
            if isinstance(other, Value) and type(y := other._data) is float and other.requires_grad:
                if (other_depth := other._depth) is None:
                    other_depth = _adopt(other)
                if other_depth > depth:
                    depth = other_depth
                other._once = other._once is None
            elif unary:
                y = None
            elif type(other) is float or type(other) is int:
                other, y = None, float(other)
            else:
                return general(self, other)
            self._once = self._once is None
            if reflected:
                self, other, x, y = other, self, y, x
            node: Any = _blank_value()
            try:
                node._data = compute(x) if unary else compute(x, y)
            except ArithmeticError:
                node._data = op.compute((x,) if unary else (x, y), {}, ())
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
        if type(x) is ndarray or not (unary or isinstance(other, (Value, float, int))):
            return general(self) if unary else general(self, other)
        return current_scope().quickly(general, *((self,) if unary else (self, other)))

    return (lambda self: method(self, None)) if unary else method


def _record_of(node: Any) -> Record[Value]:
    """The Record that the engine would have made, for whatever else reads the graph."""
    left, right, x, y = node._left, node._right, node._x, node._y
    if y is None:
        return Record(node.op, (left,), (x,), {}, node._data, {0: left})
    if left is None:
        return Record(node.op, (x, right), (x, y), {}, node._data, {1: right})
    if right is None:
        return Record(node.op, (left, y), (x, y), {}, node._data, {0: left})
    return Record(node.op, (left, right), (x, y), {}, node._data, {0: left, 1: right})


def _adopt(root: Any) -> int:
    """Fill in the slots of a node that the engine made, and of those behind it. Gives its depth."""
    for node in topological_order(root, _new_inputs) if root.op else [root]:
        if record := _float_record(node):
            node._left, node._right = record.tracked.get(0), record.tracked.get(1)
            node._x, node._y = (*record.saved, None)[:2]
            node._once, node._depth = None, 1 + max([x._depth for x in record.tracked.values()])
            for source in record.tracked.values():
                source._once = source._once is None
        else:
            node._once, node._depth = False, 0
    return int(root._depth)


def _new_inputs(node: Any) -> list[Any]:
    record = _float_record(node)
    return [x for x in record.tracked.values() if x._depth is None] if record else []


def _float_record(node: Any) -> Record[Any] | None:
    """A node's record, if it is that of an elementwise op on one or two floats."""
    record = node._record
    if type(record) is not Record or not isinstance(record.op, Elementwise) or record.settings:
        return None
    is_floats = len(record.saved) <= 2 and {type(record.out), *map(type, record.saved)} == {float}
    return record if is_floats and node._data is record.out else None


# The backward pass


def _backward(general: Method) -> Method:
    def backward(self: Any, gradient: Any = None, retain_graph: bool = False) -> None:
        if type(self._data) is not float or not _swept(self, gradient):
            current_scope().quickly(general, self, gradient, retain_graph)

    return backward


def _swept(root: Any, gradient: Any) -> bool:
    """Run the backward pass here, if it can be."""
    if root._depth is None and root.op and root.op.is_elementwise:
        _adopt(root)
    if not root._depth or current_scope().trace:
        return False
    seed = 1.0 if gradient is None and root.requires_grad else root._seed(gradient)
    leaves = quiet_context().run(sweep, root, seed)
    for leaf, g in (leaves or {}).items():
        leaf._grad = g if leaf._grad is None else leaf._grad + g
    return leaves is not None


def sweep(root: Any, seed: float) -> dict[Any, float] | None:
    """Give each result its gradient, and return those of the leaves. None if not all are floats.

    A result that was used once is ready as soon as that use is done. The others wait until
    nothing is ready, and then go deepest first.
    """
    add = ops.add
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
            if type(both) is not float or both != both:  # the engine knows what to do about these
                to_left = 0.0 if left is None else float(contribution(node.record, 0, g))
                to_right = 0.0 if right is None else float(contribution(node.record, 1, g))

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
    """Start the sum of a node's gradients. False if `sweep` cannot go on through that node."""
    totals[source] = part
    if source._depth:
        heapq.heappush(waiting, (-source._depth, next(_arrivals), source))
    return bool(source._depth) or (source.op is None and type(source._data) is float)
