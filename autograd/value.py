"""The graph node: some data, its gradient, and a record of the op that made it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy import ndarray
from numpy.typing import DTypeLike

from autograd import ops, scalars
from autograd.backprop import Record, backward_order, sweep
from autograd.copying import reduce_value
from autograd.data import FLOATS, Lent, as_constant, as_result, as_setting, owned
from autograd.errors import GradientError, ShapeError
from autograd.expr import Expr
from autograd.memory import release_older
from autograd.op import (
    FLOAT64,
    Op,
    Settings,
    Shape,
    describe,
    dtype_of,
    quiet_context,
    shape_of,
)
from autograd.operators import Operators, replaced
from autograd.scope import WEIGHTS, Scope, current_scope

SMALL = 1024  # an input up to this size gets a snapshot even if no rule reads it, for pictures
_PLAIN = frozenset({bool, int, float, str, tuple, type(None)})
# No gradient flows through the answers of these NumPy functions, so none can be lost.
_QUESTIONS = {"allclose", "isclose", "array_equal", "count_nonzero", "nonzero", "argwhere"}
_new = object.__new__
_quick: Callable[..., Callable[[Value, Any], Value]] = scalars.method_for
_quick_unary: Callable[..., Callable[[Value], Value]] = scalars.method_for


class Value(Operators):
    """A number or an array that remembers how it was computed.

    >>> x = Value(3.0)
    >>> (x * x + 1).backward()
    >>> x.grad
    6.0
    """

    __slots__ = (
        *("_data", "_grad", "op", "_record", "scope", "label", "requires_grad"),
        # True while no user holds the array, so that graphs can share it without a snapshot.
        "_sealed",
        "__weakref__",
        *scalars.SLOTS,
    )
    priority = 2

    op: Op | None
    scope: Scope
    label: str | None
    requires_grad: bool
    _data: Any
    _grad: Any
    _record: Record | str | None  # text says why there is no graph any more
    _sealed: bool
    _x: float | None  # None unless `scalars` made this node
    _once: bool | None
    _depth: int

    def __init__(
        self,
        data: Any,
        *,
        label: str | None = None,
        requires_grad: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        if type(data) is not float or dtype is not None:
            data = owned(_untracked(data), dtype)
        self._start(data, None)
        self.label = label
        self.requires_grad = requires_grad

    def _start(self, data: Any, record: Record | None) -> Self:
        self._data = data
        self._record = record
        self.op = record.op if record else None
        self.requires_grad = record is not None
        self.scope = current_scope()
        self._grad = self.label = self._x = None
        self._sealed = True
        self._once = False
        self._depth = 0
        return self

    # Forward

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        scope = current_scope()
        trace, recording = scope.trace, scope.recording and op.rules
        saved = list(operands)
        tracked: list[tuple[int, Value]] = []
        exposed: list[int] = []  # large arrays that their owners could still change
        for position, x in enumerate(operands):
            if isinstance(x, Value):
                data = saved[position] = x._data if trace is None else trace.read(x, "data")
                if x.requires_grad and recording and op.has_rule(position, settings):
                    tracked.append((position, x))
                if type(data) is not ndarray or x._sealed:
                    continue
            elif type(data := x) is not ndarray or x.dtype not in FLOATS:
                data = saved[position] = as_constant(op, operands, position, settings, self._data)
                if type(data) is not ndarray:
                    continue
            if recording and data.size <= SMALL:
                saved[position] = data.copy("K")
            else:
                exposed.append(position)

        for position in exposed:
            if op.is_read(position, tracked, settings):
                saved[position] = saved[position].copy("K")  # the rules get this snapshot

        if settings and not _PLAIN.issuperset(map(type, settings.values())):
            settings = {name: as_setting(op, name, x) for name, x in settings.items()}
        if trace is None:
            out = op.compute(saved, settings, operands)
        else:
            out = trace.apply(op, saved, settings, operands)
        if not op.rules:
            return out
        if type(out) is not ndarray or not out.ndim or out.dtype not in FLOATS:
            out = as_result(out)
        elif exposed and (out.base is not None or id(out) in map(id, saved)):
            out = out.copy("K")
        if not tracked:
            return _new(Value)._start(out, None)
        record = Record(op, operands, saved, settings, out, tracked)
        node = _new(Value)._start(out, record)
        if type(out) is float:
            scalars.adopt(node, record)
        return node

    # On floats these skip `apply`. They stand for the methods of the same names in Operators.
    __add__, __radd__ = _quick(ops.add), _quick(ops.add, reflected=True)
    __sub__, __rsub__ = _quick(ops.subtract), _quick(ops.subtract, reflected=True)
    __mul__, __rmul__ = _quick(ops.multiply), _quick(ops.multiply, reflected=True)
    __truediv__, __rtruediv__ = _quick(ops.divide), _quick(ops.divide, reflected=True)
    __pow__ = _quick(ops.power)
    __neg__, exp, log = map(_quick_unary, (ops.negative, ops.exp, ops.log))
    relu, tanh, sigmoid = map(_quick_unary, (ops.relu, ops.tanh, ops.sigmoid))

    @property
    def record(self) -> Record | None:
        """The op that made this Value, as it ran. None for a leaf."""
        if self._x is not None:
            return scalars.record_of(self)
        if isinstance(self._record, str):
            raise GradientError(f"{describe(self)} has no graph: {self._record}")
        return self._record

    @property
    def has_graph(self) -> bool:
        return self._x is not None or isinstance(self._record, Record)

    def forget_graph(self, reason: str) -> None:
        """Let go of what this was computed from. Whatever then needs the graph gets `reason`."""
        self._record = reason

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The Values that this one was computed from, in order. Constants are left out."""
        record = self.record
        return tuple(x for x in record.operands if isinstance(x, Value)) if record else ()

    # Backward

    def backward(self, gradient: Any = None, retain_graph: bool = False) -> None:
        """Find the gradient of this result with respect to everything it was computed from.

        Leaves add it to what they hold. A result that is not one number needs `gradient`: the
        gradient of some final number with respect to it. A large graph is released a few passes
        later, unless `retain_graph` is set.
        """
        seed, scope = self._seed(gradient), current_scope()
        quietly = scope.trace.quickly if scope.trace else quiet_context().run
        gradients: Any = None
        if self._x is not None and scope.trace is None:
            gradients = quietly(scalars.sweep, self, seed)
        if gradients is None:
            order = quietly(backward_order, self)
            gradients = quietly(sweep, order, seed)
            if not retain_graph and scope.trace is None:
                release_older(order)
        for node, g in gradients.items():
            if node.op is None and (earlier := node.raw_grad) is not None:
                g = quietly(operator.add, earlier, g)
            if type(g) is not ndarray or not g.ndim:
                g = as_result(g)
            if scope.trace is None:
                node._grad = g
            else:
                scope.trace.write(node, "grad", g)

    def _seed(self, gradient: Any) -> Any:
        if not self.requires_grad:
            raise GradientError(
                f"backward() on {describe(self)}, which has no graph: it was computed under "
                "no_grad, or only from constants, detached Values and frozen parameters"
            )
        if gradient is None and type(self._data) in (float, np.float32):
            return type(self._data)(1)
        if gradient is None and self.size != 1:
            raise GradientError(
                f"backward() on {describe(self)} needs a single number: call .sum() or .mean() "
                "first, or pass the gradient of that shape"
            )
        return self._like("backward()", 1.0 if gradient is None else gradient)

    # Data and gradient

    @property
    def raw(self) -> Any:
        """`data`, without the copy that makes it safe to write into. Only read it."""
        trace = current_scope().trace
        return self._data if trace is None else trace.read(self, "data")

    @property
    def raw_grad(self) -> Any:
        """`grad` likewise, or None where no gradient has arrived."""
        trace = current_scope().trace
        if trace is not None:
            return trace.read(self, "grad")
        return self._grad.current() if type(self._grad) is Lent else self._grad

    @property
    def data(self) -> Any:
        """A float, or this Value's own array. Changing it never changes a pass that has run."""
        if trace := current_scope().trace:
            return trace.lend(self, "data")
        if type(self._data) is ndarray and self._sealed:
            self._data, self._sealed = self._data.copy(), False
        return self._data

    @data.setter
    def data(self, new: Any) -> None:
        if trace := current_scope().trace:
            trace.write(self, "data", self._like(".data", new))
        elif type(new) is float is type(self._data) and self.op is None:
            self._data = new
        elif new is not self._data:  # `p.data -= step` hands back the same array
            self.reset(self._like(".data", new))

    def reset(self, data: Any) -> None:
        """Hold `data` from now on, whatever its shape and dtype. It must be nobody else's."""
        if self._x is not None:
            self._record, self._x, self._once = self.record, None, False
        if self._grad is not None and (shape_of(data), dtype_of(data)) != (self.shape, self.dtype):
            self._grad = None
        self._data, self._sealed = data, False

    @property
    def grad(self) -> Any:
        """The gradient, with the shape and dtype of `data`. Zero until one arrives."""
        if trace := current_scope().trace:
            return trace.lend(self, "grad")
        grad = self._grad
        if type(self._data) is not ndarray:
            return type(self._data)(0) if grad is None else grad
        if type(grad) is not Lent:  # the sweep's arrays may be shared between nodes
            array = np.zeros_like(self._data) if grad is None else np.array(grad, order="C")
            grad = self._grad = Lent(array, arrived=grad is not None)
        return grad.array

    @grad.setter
    def grad(self, new: Any) -> None:
        if trace := current_scope().trace:
            trace.write(self, "grad", None if new is None else self._like(".grad", new))
        elif type(self._grad) is Lent and new is self._grad.array:
            pass
        else:
            self._grad = None if new is None else self._like(".grad", new)

    def _like(self, purpose: str, new: Any) -> Any:
        """A copy of `new` with this Value's shape and dtype."""
        if type(self._data) is float and type(new) in (float, int):
            return float(new)
        new = owned(_untracked(new), self.dtype)
        if shape_of(new) not in ((), self.shape):
            raise ShapeError(f"{purpose} of {describe(self)} cannot take shape {shape_of(new)}")
        if shape_of(new) != self.shape:
            return ops.broadcast_to(new, self.shape)
        if isinstance(new, Expr) or self.shape:
            return new
        return np.asarray(new) if type(self._data) is ndarray else as_result(new)

    @property
    def shape(self) -> Shape:
        return getattr(self._data, "shape", ())

    @property
    def dtype(self) -> np.dtype[Any]:
        return getattr(self._data, "dtype", FLOAT64)

    # Leaving the graph

    def detach(self) -> Value:
        """The same data, with no graph and no gradient."""
        return Value(self.raw, label=self.label, requires_grad=False)

    def peek(self) -> Any:
        data = self.raw
        return data.peek() if isinstance(data, Expr) else data

    def item(self) -> float:
        if self.size != 1:
            raise ShapeError(f"item() of {describe(self)}: it is not a single number; use .data")
        data = self.peek()
        return float(data.item() if type(data) is ndarray else data)

    def tolist(self) -> Any:
        return np.asarray(self.peek()).tolist()

    def _check_untracked(self, what: str, instead: str) -> None:
        if self.requires_grad:
            raise GradientError(f"{what} would drop the gradient of {describe(self)}: {instead}")

    def __float__(self) -> float:
        self._check_untracked(
            "float() or a `math` function",
            "use .item() for the number, or a differentiable function such as autograd.exp",
        )
        return self.item()

    def __int__(self) -> int:
        return int(float(self))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        self._check_untracked(
            "making a NumPy array",
            "use .data or .detach() for the numbers, or autograd.stack to join a list of Values",
        )
        return np.array(self.peek(), dtype)

    def _writing_out(self, function: Any, inputs: Any, options: Any) -> Any:
        if any(isinstance(out, Value) for out in options["out"]):
            self[...] = inputs  # raises, with advice
        advice = "write `a = a + b` for `a += b`, or use `b.data`"
        inputs = replaced(inputs, lambda x: _untracked(x, "writing into a NumPy array", advice))
        return function(*inputs, **options)

    def _without_rule(self, name: str, function: Any, args: Any, options: Any) -> Any:
        def untracked(x: Any) -> Any:
            if not isinstance(x, Value):
                return x
            if name not in _QUESTIONS:
                x._check_untracked(
                    f"np.{name}, which has no derivative rule,",
                    "pass .data, or declare it as an autograd.Op",
                )
            return x.data

        return function(*replaced(args, untracked), **replaced(options, untracked))

    def __bool__(self) -> bool:
        return bool(self.raw)

    # `a += b` makes a new node, which is never what an update of a weight means.

    def _is_weight(self) -> bool:
        is_leaf = self.op is None and self.requires_grad
        return self.scope is WEIGHTS or (is_leaf and not current_scope().recording)

    def _is_update(self, step: Any) -> bool:
        """Whether this leaf has a gradient, and `step` is a constant or is made from that."""
        if self.op is not None or (grad := self.raw_grad) is None:
            return False
        return not (isinstance(step, Value) and step.requires_grad) or _made_from(step, grad)

    def _not_in_place(self, symbol: str, other: Any) -> Any:
        if self._is_weight() or self._is_update(other):
            raise GradientError(
                f"`p {symbol} x` would rebind p to a new Value and leave {describe(self)} as it "
                f"was: write `p.data {symbol} x` to update it, or `q = p {symbol[:-1]} x`"
            )
        return NotImplemented  # so Python goes on to `a = a + b`

    # fmt: off
    def __iadd__(self, other: Any) -> Any: return self._not_in_place("+=", other)
    def __isub__(self, other: Any) -> Any: return self._not_in_place("-=", other)
    def __imul__(self, other: Any) -> Any: return self._not_in_place("*=", other)
    def __itruediv__(self, other: Any) -> Any: return self._not_in_place("/=", other)
    def __ipow__(self, other: Any) -> Any: return self._not_in_place("**=", other)
    def __imatmul__(self, other: Any) -> Any: return self._not_in_place("@=", other)
    # fmt: on

    def __reduce__(self) -> Any:
        return reduce_value(self)

    def __format__(self, spec: str) -> str:
        if not spec:
            return repr(self)
        if self.size == 1:
            return format(self.item(), spec)
        return np.array2string(self.peek(), formatter={"float_kind": lambda x: format(x, spec)})

    def __repr__(self) -> str:
        parts = [f"data={self.raw!r}" if self.shape else f"data={self.raw}"]
        if self.requires_grad and not self.shape:
            parts.append(f"grad={self.grad}")
        if self.label is not None:
            parts.append(f"label={self.label!r}")
        if not self.requires_grad:
            parts.append("requires_grad=False")
        return f"{type(self).__name__}({', '.join(parts)})"


def _made_from(x: Any, constant: Any, depth: int = 3) -> bool:
    record = x.record if depth and isinstance(x, Value) and x.has_graph else None
    if record is None:
        return x is constant
    return any(_made_from(y, constant, depth - 1) for y in (*record.operands, *record.saved))


def _untracked(x: Any, what: str = "copying", instead: str = "use .data or .detach()") -> Any:
    """The data of a Value, where taking it loses no gradient. Anything else stays as it is."""
    if not isinstance(x, Value):
        return x
    if current_scope().recording:
        x._check_untracked(what, instead)
    return x.raw


scalars.use_class(Value)
# The input of a result whose graph was not kept, and which could therefore depend on anything.
UNKNOWN = Value(0.0)


def constant(data: Any, dtype: DTypeLike | None = None) -> Value:
    """`data` as a Value. One that is a Value already stays as it is; any other has no gradient."""
    return data if isinstance(data, Value) else Value(data, requires_grad=False, dtype=dtype)
