"""The graph of a trace. Each op is simplified, and sorted by how it will run, as it is added."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.guarding.trust import is_ours
from autograd.compiler.graph.nodes import Kind, Traced
from autograd.compiler.graph.rewrites import REWRITES, rows_first
from autograd.compiler.native import maps
from autograd.compiler.native.steps import DType
from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import FLOAT64, PYTHON_NUMBERS, Settings
from autograd.engine.support.expr import Expr
from autograd.errors import CompileError
from autograd.ops.indexing import getitem_op
from autograd.ops.linalg import solve_op

MAX_ARRAY_OPS = 20_000
MAX_OPS = 5_000_000
LIBRARY_UP_TO = 32  # elements
_NO_SETTINGS: Settings = {}
_new = object.__new__
_MAP = Kind.MAP


class Graph:
    def __init__(self, as_when_run: Callable[[Op], AbstractContextManager[None]]) -> None:
        self.as_when_run = as_when_run  # what a user's forward function is to see
        self.nodes: list[Traced] = []  # each after its operands
        self.checks: list[Traced] = []
        self.fallible: list[Traced] = []  # these run even if unused, as they could raise eagerly
        self.settable: set[Traced] = set()  # inputs that are single numbers, not data
        self.complaint: str | None = None
        self.open = True
        self._known: dict[Any, Traced] = {}
        self._array_ops = 0

    def add(
        self,
        kind: Kind,
        example: Any,
        op: Op | None = None,
        operands: Sequence[Any] = (),
        settings: Settings = _NO_SETTINGS,
    ) -> Traced:
        node = _new(Traced)
        node.example = example
        node.op = op
        node.operands = tuple(operands)
        node.settings = settings
        node.name = node.layout = None
        node.graph = self
        node.kind = kind
        self.nodes.append(node)
        if len(self.nodes) > MAX_OPS:
            raise CompileError(f"a compiled function can run at most {MAX_OPS:,} operations")
        return node

    def node(self, x: Any) -> Traced:
        """`x` as a node: a constant one, unless it is traced."""
        if isinstance(x, Traced):
            return x.frozen()  # type: ignore[return-value]
        if type(x) in PYTHON_NUMBERS or isinstance(x, np.generic):
            return self.add(Kind.CONSTANT, x)
        array = np.array(x, order="C")
        array.flags.writeable = False
        key = (array.dtype, array.shape, array.tobytes()) if array.size <= 1024 else id(array)
        if key not in self._known:
            self._known[key] = self.add(Kind.CONSTANT, array)
        return self._known[key]

    def fresh_copy(self, x: Any) -> Traced:
        """A copy that shares its buffer with nothing, so that the plan can put it anywhere."""
        x = self.node(x)
        return self.add(Kind.MAP, x.example, maps.copy_op, [rows_first(x)])

    def apply(self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]) -> Any:
        """`op` of `data`. An error names `named`, which that data came from."""
        if op in _ON_FLOATS and self.open:  # the short way, for graphs of many single numbers
            x, y = data
            first = x.example if type(x) is Traced and x.graph is self else x
            second = y.example if type(y) is Traced and y.graph is self else y
            is_traced = x is not first or y is not second
            if is_traced and type(first) is float is type(second) and not settings:
                return self.add(_MAP, _ON_FLOATS[op](first, second), op, data)
        if not any(isinstance(x, Expr) for x in data):
            return op.compute(data, settings, named)
        operands = [self._operand(x) for x in data]
        settings = {name: _settled(setting) for name, setting in settings.items()}
        examples = [x.example if type(x) is Traced else x for x in operands]
        key = _key(op, operands, settings)
        if key not in self._known:
            with nullcontext() if op.composite or is_ours(op.__module__) else self.as_when_run(op):
                example = op.compute(examples, settings, named)
            self._known[key] = self._simplified(op, operands, settings, example)
        return self._known[key]

    def _operand(self, x: Any) -> Any:
        if not isinstance(x, Traced):
            is_number = isinstance(x, (int, float, complex, np.generic))
            return x if is_number else self.node(x)
        if not (self.open and x.graph is self):
            raise CompileError(
                "this was computed while a function was being compiled, and holds no data: "
                "return it from that function instead of storing it"
            )
        x = self.node(x)
        return x.example if x.kind is Kind.CONSTANT and type(x.example) is not np.ndarray else x

    def _simplified(self, op: Op, operands: list[Any], settings: Settings, example: Any) -> Traced:
        if isinstance(example, Expr) or not isinstance(
            example, (np.ndarray, np.generic, float, int)
        ):
            raise CompileError(f"{op} gave a {type(example).__name__}: only arrays can be compiled")
        if type(example) is np.ndarray:
            example = example.view()
            example.flags.writeable = False  # so a NumPy function cannot write into it unseen
            self._array_ops += 1
            if self._array_ops > MAX_ARRAY_OPS:
                raise CompileError(
                    f"a compiled function can run at most {MAX_ARRAY_OPS:,} operations on arrays: "
                    "compile the body of the loop, not the loop"
                )
        nodes = [x for x in operands if type(x) is Traced]
        is_rerun = not (op.composite or is_ours(op.__module__))  # so what it reads has no guard
        if all(x.kind is Kind.CONSTANT for x in nodes) and not is_rerun:
            return self.node(example)
        if np.size(example) and all(x.size and is_native(x.dtype) for x in nodes):
            call = self.add(Kind.CALL, example, op, operands, settings)
            better = self._native(call, op) if is_native(call.dtype) else None
            if better is not None:
                return self.retyped(better, example)
        else:
            call = self.add(Kind.CALL, example, op, operands, settings)
        if op is getitem_op or not _is_known(op):
            # The data may decide its shape, which Python can read even if nothing uses an element.
            self.checks.append(call)
        elif op in (ops.inv, solve_op) or any(x.dtype.kind in "iu" for x in nodes):
            self.fallible.append(call)  # a singular matrix, an index, an integer out of range
        return call

    def _native(self, node: Traced, op: Op) -> Any:
        """A node that computes what `node` does without NumPy, if there is one."""
        if op in REWRITES and (rewritten := REWRITES[op](node, *node.operands)) is not None:
            return rewritten
        dtype = computed_in(node)
        if op in maps.MAPS[dtype.kind] and _fits_natively(node, dtype):
            operands = [rows_first(x) if type(x) is Traced else x for x in node.operands]
            return self.add(Kind.MAP, node.example, op, operands)
        return op.forward(*node.operands, **node.settings) if op.composite else None

    def retyped(self, given: Any, example: Any) -> Traced:
        """A node of the very type of `example`: a Python float mixes differently from NumPy's."""
        x = self.node(given)
        if (type(x.example), x.dtype) == (type(example), np.result_type(example)):
            return x
        if type(example) is np.ndarray:
            example = np.broadcast_to(example, example.shape)  # which is read-only
        return self.add(Kind.MAP, example, ops.positive, [x])

    def decide(self, condition: Any) -> bool:
        """The branch that the example takes. The program checks that each later call takes it."""
        outcome = bool(condition.example)
        if condition.kind is not Kind.CONSTANT and self.open:
            test = condition if condition.dtype == bool else condition != 0
            self.checks.append(self.add(Kind.CHECK, outcome, None, [test]))
        return outcome

    def peek(self, node: Any) -> Any:
        """The example, for Python code that needs numbers. That is only sound for settings."""
        inputs = [x for x in reachable([node]) if x.kind is Kind.INPUT] if self.open else []
        if inputs and self.settable.issuperset(inputs):
            same = (node == node.example) & (1 / node == np.divide(1, node.example))  # -0 is not 0
            self.decide(ops.all(same))
        elif inputs and self.complaint is None:
            # Not raised yet: the function may only be wording an error of its own.
            self.complaint = (
                f"{_users_line()} takes plain numbers out of data that changes between calls, as "
                ".item(), float(), print, np.asarray or indexing a NumPy array do. Return the "
                "Value and read it outside; choose with `where`; look up with `autograd.take`"
            )
        return node.example

    def close(self) -> None:
        self.open = False
        del self.as_when_run
        self.nodes, self.checks, self.fallible = [], [], []
        self.settable, self._known = set(), {}


_ON_FLOATS: dict[Op, Any] = {
    ops.add: float.__add__,
    ops.subtract: float.__sub__,
    ops.multiply: float.__mul__,
    chain: lambda upstream, local: upstream and upstream * local,
}


def reachable(roots: Sequence[Traced]) -> set[Traced]:
    found, waiting = set(roots), list(roots)
    while waiting:
        for x in waiting.pop().operands:
            if type(x) is Traced and x not in found:
                found.add(x)
                waiting.append(x)
    return found


def is_native(dtype: DType) -> bool:
    return dtype.isnative and (dtype.kind in "biu" or dtype.char in "fd")


def computed_in(node: Traced) -> DType:
    """The dtype that an elementwise op converts its operands to."""
    if type(node.example) is float:
        return FLOAT64
    if node.op in maps.COMPARISONS or node.op in maps.TESTS:
        return np.result_type(*(x.example if type(x) is Traced else x for x in node.operands))
    return node.dtype


def _fits_natively(node: Traced, dtype: DType) -> bool:
    if node.op in maps.LIBRARY:
        return node.size <= LIBRARY_UP_TO
    if node.op is ops.right_shift:
        return type(bits := node.operands[1]) is int and 0 <= bits < 8 * dtype.itemsize
    nodes = [x for x in node.operands if type(x) is Traced]
    if dtype.kind not in "iu":  # NumPy compares int64 with uint64 exactly, not as floats
        return node.op not in maps.COMPARISONS or {x.dtype.kind for x in nodes} != {"i", "u"}
    if dtype != np.int64 and any(type(x.example) is int for x in nodes):
        return False  # the next call's integer may not fit
    numbers = [x for x in node.operands if type(x) is int]
    return all(np.iinfo(dtype).min <= x <= np.iinfo(dtype).max for x in numbers)


def _settled(setting: Any) -> Any:
    if type(setting) is slice:
        return slice(*_settled((setting.start, setting.stop, setting.step)))
    if type(setting) in (tuple, list):
        return type(setting)(map(_settled, setting))
    return setting.peek() if isinstance(setting, Traced) else setting


def _is_known(op: Op) -> bool:
    """Whether it is one of our ops, and neither a user's nor any NumPy function."""
    return is_ours(op.__module__) and op.__module__ != Traced.__module__


def _key(op: Op, operands: Sequence[Any], settings: Settings) -> Any:
    """Equal for two applications only if they are sure to give the same."""
    if not _is_known(op):
        return object()
    if any(isinstance(setting, np.ndarray) for setting in settings.values()):
        return object()
    return op, *[id(x) if type(x) is Traced else repr(x) for x in operands], repr(settings)


def _users_line() -> str:
    frame: Any = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(
        ("autograd.", "nn.", "numpy")
    ):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}, line {frame.f_lineno},"
