"""What a traced function holds in place of plain arrays and numbers.

A symbol does whatever its example would, because each call is first made on the examples. That
gives the result's type, or the very exception. The engine's op of the same name is recorded if it
agrees, and otherwise the call itself, for NumPy to repeat.
"""

from __future__ import annotations

import functools
import operator
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.symbolic.fidelity import (
    MAY_RAISE,
    is_borderline,
    is_like,
    needs_original,
)
from autograd.compiler.capture.symbolic.recorder import Traced
from autograd.compiler.capture.symbolic.views import Alias, alias_among
from autograd.engine.op import Op, Operand
from autograd.engine.support.arrays import PYTHON_NUMBERS, Settings, dtype_of, shape_of
from autograd.engine.support.storage import untracked_data
from autograd.errors import CompileError
from autograd.nests import leaves, map_nest, refill
from autograd.ops.arguments import is_value
from autograd.ops.indexing import getitem_op
from autograd.ops.shapes import reshape_op, transpose_op
from autograd.ops.windows import windows_op

_OWN = {"item", "tolist", "fill", "shape", "dtype", "ndim", "size", "T", "mT"}
# What writes into its first argument, and returns None.
_EDITS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}
_EDITS |= {np.ndarray.sort, np.ndarray.put, np.ndarray.partition}
_ARITHMETIC = {id(x) for x in vars(np).values() if type(x) is np.ufunc}
_ARITHMETIC |= {id(x) for x in (*vars(operator).values(), abs, np.where)}
_NO_WRITE = (
    "a compiled function can write into a Value's .data or .grad, or into an array computed from "
    "its inputs, but not into an argument or any other array: write `a = a + b` instead "
    "of `a += b`, and use `where` instead of `a[i] = b`"
)


def _operator(real: Any, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Symbol, *others: Any) -> Any:
        if any(isinstance(x, Operand) and x.priority > self.priority for x in others):
            return NotImplemented  # a Value will answer
        repeats = real is operator.mul and isinstance(others[0], (list, tuple, str, bytes))
        if repeats and isinstance(self.example, (int, np.integer)):
            return others[0] * self.peek()  # no graph could say how long the result is
        return self._call(
            real.__name__, real, real, (*others, self) if reflected else (self, *others)
        )

    return method


def _in_place(real: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Symbol, other: Any) -> Any:
        if type(self.example) is not np.ndarray:
            return real(self, other)
        result = real(self, other := _plain(other))
        if (result.shape, result.dtype.kind) != (self.shape, self.dtype.kind):
            # NumPy may refuse to store this, as it does floats in an array of integers.
            self._edit(getattr(operator, f"__i{real.__name__.rstrip('_')}__"), other)
        else:
            self[...] = result
        return self

    return method


def _three(real: Callable[..., Any]) -> tuple[Callable[..., Any], ...]:
    return _operator(real), _operator(real, reflected=True), _in_place(real)


class Symbol(Traced):
    """A variable that holds a node. Unlike a node, an array's symbol can be written into."""

    __slots__ = ("_alias", "_node", "_row_major", "_thread", "_writable")
    priority = 1

    def __new__(cls, node: Traced, writable: bool = True) -> Symbol:
        return object.__new__(Symbol if type(node.example) is np.ndarray else Number)

    def __init__(self, node: Traced, writable: bool = True) -> None:
        self._node, self.example, self.builder = node, node.example, node.builder
        self._writable = writable
        self._row_major = writable  # sure to be so on every call, as a Value's own arrays are
        self._alias: Alias | None = None  # of a view
        self._thread = threading.get_ident()

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # so `isinstance(x, np.ndarray)` takes the branch it would eagerly
        return type(self.example)

    def frozen(self) -> Traced:
        if self._alias is not None and self._alias.is_stale():
            self._node = self._alias.read()
            self.example = self._node.example
        return self._node

    def peek(self) -> Any:
        return super().peek() if self._thread == threading.get_ident() else self.example

    def _recorded(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        node = super()._recorded(op, operands, settings)
        if op not in (reshape_op, transpose_op, getitem_op, windows_op):
            return _symbol_for(node, None)
        view = functools.partial(op.forward, **settings)
        given: Any = (operands, {})
        expected = op.forward(*_examples(operands), **_examples(settings))
        return _symbol_for(node, alias_among(op.name, view, given, expected, 0))

    def _call(self, name: str, real: Any, ours: Any, args: Any, options: Any = None) -> Any:
        """Record `real(*args, **options)`, as `ours` if that gives the same."""
        runs_no_users_code = id(real) in _ARITHMETIC and not options and all(map(_is_simple, args))
        if runs_no_users_code and self._thread == threading.get_ident():
            return self.builder.quickly(self._record_call, name, real, ours, (args, {}))
        return self._record_call(name, real, ours, (args, options or {}))

    def _record_call(self, name: str, real: Any, ours: Any, given: Any) -> Any:
        args = given[0]
        if any(isinstance(x, Operand) and x.priority > self.priority for x in leaves(given)):
            return NotImplemented
        if real in _EDITS and args and type(args[0]) is Symbol:
            return args[0]._edit(real, *args[1:], **given[1])
        plain = _examples(given)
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
        if type(expected) is int and abs(expected) >= 2**63:
            _rely_on(given)  # no node can hold it, so it is built in
            return expected
        result = None
        if not needs_original(name, real, args, options, expected):
            result = self._agreeing(ours, args, options, expected)
        if isinstance(result, Traced) and is_borderline(name, result):
            result = None
        if result is None:
            result = self._node._without_rule(name, real, args, options)
        elif real in MAY_RAISE and type(expected) in PYTHON_NUMBERS and isinstance(result, Traced):
            bool(ops.isfinite(result))  # where Python would raise, this check fails
        symbols = [
            _symbol_for(x, alias_among(name, real, given, example, position))
            for position, (x, example) in enumerate(
                zip(leaves(result), leaves(expected), strict=True)
            )
        ]
        return refill(result, symbols)

    def _agreeing(self, ours: Any, args: Any, options: Any, expected: Any) -> Any:
        """What the engine's own op gives, unless that is not what NumPy or Python does."""
        graph, complaint = self.builder, self.builder.complaint
        try:
            result = ours(*args, **options)
            pairs = list(zip(leaves(result), leaves(expected), strict=True))
        except (TypeError, ValueError, IndexError, OverflowError, AttributeError, CompileError):
            return None
        finally:
            has_peeked, graph.complaint = graph.complaint != complaint, complaint
        if has_peeked or not all(is_like(x, y) for x, y in pairs):
            return None
        examples = iter(leaves(expected))

        def fitted(x: Any) -> Any:
            example = next(examples)
            return graph.retyped(x, example) if isinstance(x, (Traced, np.ndarray)) else x

        return map_nest(fitted, result)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        def ours(*args: Any, **options: Any) -> Any:
            node = next(x for x in leaves((args, options)) if isinstance(x, Traced))
            return node.__array_function__(function, types, args, options)

        return self._into(function.__name__, function, ours, args, options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        real = ufunc if method == "__call__" else getattr(ufunc, method)
        if method == "at":  # which ignores that an array is read-only
            return _writable(inputs[0])._edit(real, *inputs[1:])
        return self._into(ufunc.__name__, real, real, inputs, options)

    def _into(self, name: str, real: Any, ours: Any, args: Any, options: dict[str, Any]) -> Any:
        """A call that may have an `out`."""
        (out, *more) = leaves(options.pop("out", None))
        if out is None and not more:
            return self._call(name, real, ours, args, options)
        out, args = _writable(None if more else out), _plain(args)
        if not options.keys() & {"where", "casting"}:
            result = self._call(name, real, ours, args, options)
            if (shape_of(result), dtype_of(result)) == (out.shape, out.dtype):
                out[...] = result
                return out
        out._edit(lambda array, *args, **how: real(*args, out=array, **how), *args, **options)
        return out

    def __getattribute__(self, name: str) -> Any:
        kind = type(object.__getattribute__(self, "example"))
        if not hasattr(kind, name):
            # Only the engine sees what makes this a symbol, so `hasattr` answers as eagerly.
            if sys._getframe(1).f_globals.get("__name__", "").startswith(("autograd.", "nn.")):
                return object.__getattribute__(self, name)
            if name == "__array_struct__":  # how NumPy reads a number that has no __array__
                return np.asarray(self.peek()).__array_struct__
            raise AttributeError(f"{kind.__name__!r} object has no attribute {name!r}")
        if name.startswith("_") or name in _OWN:
            return object.__getattribute__(self if hasattr(type(self), name) else self.peek(), name)
        real = getattr(kind, name)
        if not callable(real):
            if name in ("real", "imag"):
                return self._call(name, operator.attrgetter(name), None, (self,))
            if name in ("itemsize", "nbytes"):
                return self.example.itemsize * (self.size if name == "nbytes" else 1)
            return getattr(self.peek(), name)

        def ours(node: Traced, *args: Any, **options: Any) -> Any:
            return getattr(node, name)(*args, **options)

        return lambda *args, **options: self._into(name, real, ours, (self, *args), options)

    def __getitem__(self, index: Any) -> Any:
        if type(self) is Symbol and _is_all(index, self):
            return self
        return self._call("getitem", operator.getitem, operator.getitem, (self, index))

    def __setitem__(self, index: Any, new: Any) -> None:  # type: ignore[override]
        new = _plain(new)
        if _is_all(index, _writable(self)) and np.ndim(new) <= self.ndim and self.dtype.kind == "f":
            self._become(ops.broadcast_to(ops.astype(new, self.dtype), self.shape))
        else:
            self._edit(operator.setitem, index, new)

    def _edit(self, write: Callable[..., Any], *args: Any, **options: Any) -> None:
        """Have NumPy repeat `write(self, ...)`, which changes its first argument."""

        def edited(array: Any, *args: Any, **options: Any) -> Any:
            copy = array.copy()
            write(copy, *args, **options)
            return copy

        self._become(self._call("write", edited, None, (_writable(self), *_plain(args)), options))

    def _become(self, new: Any) -> None:
        node = self.builder.node(new)
        node = self.builder.retyped(node, np.asarray(node.example))
        if self._alias is not None:
            self._alias.write(node)
        self._node, self.example = node, node.example

    def fill(self, number: Any) -> None:
        self[...] = number

    __hash__ = None  # type: ignore[assignment]

    def __copy__(self) -> Any:
        return _symbol_for(self.frozen(), None)

    def __deepcopy__(self, memo: object) -> Any:
        return _symbol_for(self.frozen(), None)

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
    __neg__, __pos__, __abs__ = map(_operator, (operator.neg, operator.pos, abs))
    __invert__, __divmod__ = map(_operator, (operator.invert, divmod))
    __rdivmod__ = _operator(divmod, reflected=True)

    def __contains__(self, item: Any) -> bool:
        return bool(self._call("contains", operator.contains, None, (self, item)))

    def __round__(self, decimals: int | None = None) -> Any:
        return self._call("round", round, None, (self, decimals))


class Number(Symbol):
    """The symbol of a single number, which `isinstance(x, Iterable)` must not take for an array."""

    __slots__ = ()
    __iter__ = __len__ = __contains__ = None  # type: ignore[assignment]

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self.peek())


def _is_simple(x: object) -> bool:
    return type(x) in (Symbol, Number, Traced, float, int)


def _examples(nest: Any) -> Any:
    return map_nest(lambda x: x.frozen().example if isinstance(x, Traced) else x, nest)


def _plain(nest: Any) -> Any:
    """What is written into an array. A Value gives its data, unless that would lose a gradient."""
    return map_nest(
        lambda x: untracked_data(x, "writing into an array") if is_value(x) else x, nest
    )


def _is_all(index: Any, x: Symbol) -> bool:
    return index is ... or (type(index) is slice and index == slice(None) and x.ndim > 0)


def _rely_on(arguments: Any) -> None:
    for x in leaves(arguments):
        if isinstance(x, Symbol):
            x.peek()


def _writable(x: Any) -> Symbol:
    if type(x) is not Symbol or not x._writable:
        raise CompileError(_NO_WRITE)
    return x


def _symbol_for(x: Any, alias: Alias | None) -> Any:
    """The symbol of a result, whose layout in memory follows that of the arguments."""
    if not isinstance(x, Traced):
        return x
    symbol = Symbol(x)
    symbol._alias, symbol._row_major = alias, False
    if alias is not None:
        symbol._writable = alias.base._writable
    return symbol
