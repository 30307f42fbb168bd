"""What a traced function holds in place of plain arrays and numbers.

A symbol does whatever its example would, because each call is first made on the examples. That
gives the result's type, or the very exception. The engine's op of the same name is recorded if it
agrees, and otherwise the call itself, for NumPy to repeat.
"""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.nodes import Traced
from autograd.errors import CompileError
from autograd.nests import leaves, map_nest
from autograd.op import PYTHON_NUMBERS, Op, Operand, Settings
from autograd.ops.indexing import getitem_op
from autograd.ops.shapes import reshape_op, transpose_op

_MAY_RAISE = (operator.truediv, operator.floordiv, operator.mod, operator.pow)  # on Python numbers
_MAY_OVERFLOW = (operator.mul, operator.lshift)
_OWN = {"item", "tolist", "fill", "shape", "dtype", "ndim", "size", "T", "mT"}
_NO_WRITE = (
    "a compiled function can write into a Value's .data or .grad, or into an array computed from "
    "its inputs, but not into an argument, a view or any other array: write `a = a + b` instead "
    "of `a += b`, and use `where` instead of `a[i] = b`"
)


def _operator(real: Any, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Symbol, *others: Any) -> Any:
        if any(isinstance(x, Operand) and x.priority > self.priority for x in others):
            return NotImplemented  # a Value will answer
        return self._call(
            real.__name__, real, real, (*others, self) if reflected else (self, *others)
        )

    return method


def _in_place(real: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Symbol, other: Any) -> Any:
        if type(self.example) is not np.ndarray:
            return real(self, other)
        self[...] = real(self, other)
        return self

    return method


def _three(real: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    return _operator(real), _operator(real, reflected=True), _in_place(real)


class Symbol(Traced):
    """A variable that holds a node. Unlike a node, an array's symbol can be written into."""

    __slots__ = ("_base", "_node", "_thread", "_writable")
    priority = 1

    def __init__(self, node: Traced, writable: bool = True, base: Symbol | None = None) -> None:
        self._node, self.example, self.graph = node, node.example, node.graph
        self._writable = writable and base is None
        self._base = None if base is None else (base, base._node)  # of a view, as it was
        self._thread = threading.get_ident()

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # so `isinstance(x, np.ndarray)` takes the branch it would eagerly
        return type(self.example)

    def frozen(self) -> Traced:
        if self._base is not None and self._base[0].frozen() is not self._base[1]:
            raise CompileError(
                "the function uses a slice, reshape or transpose of an array after writing into "
                "that array: take it after the write, or copy it before"
            )
        return self._node

    def peek(self) -> Any:
        return super().peek() if self._thread == threading.get_ident() else self.example

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        node = super().apply(op, operands, settings)
        is_view = op in (reshape_op, transpose_op, getitem_op)
        return _symbol_for(node, node.example, operands[:1] if is_view else ())

    def _call(self, name: str, real: Any, ours: Any, args: Any, options: Any = None) -> Any:
        given = (args, options or {})
        if any(isinstance(x, Operand) and x.priority > self.priority for x in leaves(given)):
            return NotImplemented
        plain = map_nest(lambda x: x.example if isinstance(x, Traced) else x, given)
        try:
            expected = real(*plain[0], **plain[1])
        except (ArithmeticError, IndexError, ValueError) as error:
            if "read-only" in str(error):  # as every example is
                raise CompileError(_NO_WRITE) from None
            _rely_on(given)  # should the function catch this, it has branched on these numbers
            raise
        if "raise" in np.geterr().values():
            _rely_on(given)
        if self._thread != threading.get_ident():
            return expected  # it stands in a global, which another thread has read meanwhile
        if expected is None:
            raise CompileError(_NO_WRITE)
        args, options = map_nest(lambda x: x.frozen() if isinstance(x, Traced) else x, given)
        needs_python = _needs_pythons_integers(real, args, expected)
        result = None if needs_python else self._agreeing(ours, args, options, expected)
        if result is None:
            result = self._node._without_rule(name, real, args, options)
        elif real in _MAY_RAISE and type(expected) in PYTHON_NUMBERS and isinstance(result, Traced):
            bool(ops.isfinite(result))  # where Python would raise, this check fails
        examples = iter(leaves(expected))
        return map_nest(lambda x: _symbol_for(x, next(examples), leaves(given)), result)

    def _agreeing(self, ours: Any, args: Any, options: Any, expected: Any) -> Any:
        """What the engine's own op gives, unless that is not what NumPy or Python does."""
        graph, complaint = self.graph, self.graph.complaint
        try:
            result = ours(*args, **options)
            pairs = list(zip(leaves(result), leaves(expected), strict=True))
        except (TypeError, ValueError, IndexError, AttributeError, CompileError):
            return None
        finally:
            has_peeked, graph.complaint = graph.complaint != complaint, complaint
        nodes = [(x, y) for x, y in pairs if isinstance(x, Traced)]
        if has_peeked or any(
            (x.shape, x.dtype) != (np.shape(y), np.result_type(y)) for x, y in nodes
        ):
            return None
        examples = iter(leaves(expected))

        def fitted(x: Any) -> Any:
            example = next(examples)
            return graph.retyped(x, example) if isinstance(x, (Traced, np.ndarray)) else x

        return map_nest(fitted, result)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        def ours(*args: Any, **options: Any) -> Any:
            return self._node.__array_function__(function, types, args, options)

        return self._into(
            options, lambda: self._call(function.__name__, function, ours, args, options)
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "at":  # which ignores that an array is read-only
            raise CompileError(_NO_WRITE)
        real = getattr(ufunc, method)
        return self._into(options, lambda: self._call(ufunc.__name__, real, real, inputs, options))

    def _into(self, options: dict[str, Any], compute: Callable[[], Any]) -> Any:
        (out, *_) = leaves(options.pop("out", None))
        if out is None:
            return compute()
        if type(out) is not Symbol:
            raise CompileError(_NO_WRITE)
        out[...] = compute()
        return out

    def __getattribute__(self, name: str) -> Any:
        kind = type(object.__getattribute__(self, "example"))
        if name.startswith("_") or name in _OWN or not hasattr(kind, name):
            return object.__getattribute__(self, name)
        real = getattr(kind, name)
        if not callable(real):
            if name in ("real", "imag"):
                return self._call(name, operator.attrgetter(name), None, (self,))
            return getattr(self.example if name in ("itemsize", "nbytes") else self.peek(), name)

        def ours(node: Traced, *args: Any, **options: Any) -> Any:
            return getattr(node, name)(*args, **options)

        return lambda *args, **options: self._call(name, real, ours, (self, *args), options)

    def __setitem__(self, index: Any, new: Any) -> None:  # type: ignore[override]
        if not self._writable or type(self.example) is not np.ndarray:
            raise CompileError(_NO_WRITE)
        if index is ... or (type(index) is slice and index == slice(None)):
            written = ops.broadcast_to(ops.astype(new, self.dtype), self.shape)
        else:
            written = self._call("setitem", _with_item, None, (self, index, new))
        self._node = self.graph.retyped(written, np.asarray(self.graph.node(written).example))
        self.example = self._node.example

    def fill(self, number: Any) -> None:
        self[...] = number

    def __hash__(self) -> int:
        return hash(self.peek())

    def __copy__(self) -> Symbol:
        return Symbol(self.frozen())

    def __deepcopy__(self, memo: object) -> Symbol:
        return Symbol(self.frozen())

    __add__, __radd__, __iadd__ = _three(operator.add)
    __sub__, __rsub__, __isub__ = _three(operator.sub)
    __mul__, __rmul__, __imul__ = _three(operator.mul)
    __truediv__, __rtruediv__, __itruediv__ = _three(operator.truediv)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _three(operator.floordiv)
    __mod__, __rmod__, __imod__ = _three(operator.mod)
    __pow__, __rpow__, __ipow__ = _three(operator.pow)
    __matmul__, __rmatmul__, __imatmul__ = _three(operator.matmul)
    __and__, __rand__, __iand__ = _three(operator.and_)
    __or__, __ror__, __ior__ = _three(operator.or_)
    __xor__, __rxor__, __ixor__ = _three(operator.xor)
    __lshift__, __rlshift__, __ilshift__ = _three(operator.lshift)
    __rshift__, __rrshift__, __irshift__ = _three(operator.rshift)
    __lt__, __le__, __eq__ = map(_operator, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__, __ne__ = map(_operator, (operator.gt, operator.ge, operator.ne))
    __neg__, __invert__, __abs__ = map(_operator, (operator.neg, operator.invert, abs))
    __getitem__, __divmod__ = map(_operator, (operator.getitem, divmod))

    def __round__(self, decimals: int | None = None) -> Any:
        return self._call("round", round, None, (self, decimals))


def _needs_pythons_integers(real: Any, args: Any, expected: Any) -> bool:
    """Whether native code could wrap around, where Python or NumPy would widen or raise."""
    if type(expected) is int:
        return real in _MAY_RAISE + _MAY_OVERFLOW
    dtypes = [x.dtype for x in args if isinstance(x, (Traced, np.ndarray, np.generic))]
    is_narrow = any(dtype.kind in "iu" and dtype != np.int64 for dtype in dtypes)
    return is_narrow and any(isinstance(x, Traced) and type(x.example) is int for x in args)


def _rely_on(arguments: Any) -> None:
    for x in leaves(arguments):
        if type(x) is Symbol:
            x.peek()


def _with_item(array: Any, index: Any, new: Any) -> Any:
    copy = array.copy()
    copy[index] = new
    return copy


def _symbol_for(x: Any, example: Any, operands: Any) -> Any:
    if not isinstance(x, Traced):
        return x
    arrays = (y for y in operands if type(y) is Symbol and type(example) is np.ndarray)
    return Symbol(
        x, base=next((y for y in arrays if np.may_share_memory(y.example, example)), None)
    )
