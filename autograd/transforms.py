"""Derivatives as functions. They nest to any order, and never touch `.grad`.

A result is plain numbers and arrays, unless it still depends on a tracked Value: an argument, or
one that the function closes over. Then it is a Value too, so that no gradient is lost.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.backprop import Record, Tape, backpropagate, topological_order
from autograd.engine.support.arrays import shape_of
from autograd.engine.support.dtypes import as_result, owned
from autograd.engine.support.expr import Expr
from autograd.engine.support.scope import current_scope, enable_grad
from autograd.engine.support.storage import blank
from autograd.engine.value import Value, constant, tracked_inputs
from autograd.errors import DataError, GradientError, ShapeError, describe
from autograd.lifting import guarded
from autograd.nests import leaves, leaves_like, map_nest, refill
from autograd.ops.shapes import cast

Function = Callable[..., Any]
ArgNums = int | Sequence[int]
TALL = 16  # a Jacobian with this many rows for each column is found column by column


class _Recording:
    """One call of a function, on stand-ins for the arguments that it is differentiated by."""

    def __init__(self, function: Function, arguments: Any) -> None:
        self.recording = current_scope().recording
        self.given_values = any(isinstance(x, Value) for x in leaves(arguments))
        self.arguments = map_nest(self._stand_in, arguments)
        self.sources = leaves(self.arguments)
        with enable_grad():
            self.result = map_nest(_as_output, function(self.arguments))
        self.outputs: list[Value] = leaves(self.result)
        stops = set(self.sources)
        tapes = [tape_back_to(stops, y) if y.requires_grad else {} for y in self.outputs]
        reached = {node for tape in tapes for node, record in tape.items() if record is None}
        # Open: the derivative may be differentiated in turn, so it needs a graph of its own.
        self.open = self.recording and (self.given_values or bool(reached - stops))
        self.tapes = [leading_to(stops, tape) for tape in tapes]

    def _stand_in(self, x: Any) -> Value:
        if isinstance(x, Value) and x.requires_grad and self.recording:
            return ops.positive(x)  # a node of its own, so f(x, x) can tell its arguments apart
        return Value(x.raw, label=x.label) if isinstance(x, Value) else Value(x)

    def vjp(self, seeds: Sequence[Any]) -> list[Any]:
        """The gradient of each source, given that of each output. None stands for zeros."""
        recorded = self.open or any(isinstance(seed, Value) for seed in seeds)
        totals: list[Any] = [None] * len(self.sources)
        for tape, seed in zip(self.tapes, seeds, strict=True):
            if tape and seed is not None:
                with np.errstate(all="ignore"):
                    gradients = backpropagate(on_values(tape) if recorded else tape, seed)
                for i, source in enumerate(self.sources):
                    if (g := gradients.get(source)) is not None:
                        totals[i] = g if totals[i] is None else ops.add(totals[i], g)
        pairs = zip(totals, self.sources, strict=True)
        return [_filled(x, 0) if g is None else g for g, x in pairs]

    def transposed(self) -> _Recording:
        """The pullback is linear in its seeds, so pulling back through it pushes forward."""
        reverse = _Recording(self.vjp, [_filled(y, 1) for y in self.outputs])
        reverse.open = self.open
        return reverse

    def returned(self, nest: Any) -> Any:
        def one(x: Any) -> Any:
            return (
                constant(x)
                if self.open or isinstance(x, Value)
                else _handed_out(as_result(owned(x)))
            )

        return map_nest(one, nest)

    def value(self) -> Any:
        return (
            self.result if self.open else map_nest(lambda y: _handed_out(owned(y.raw)), self.result)
        )


def _handed_out(x: Any) -> Any:
    """While compiling, only what `.data` gives behaves as an array does when it is written into."""
    return Value(x).data if isinstance(x, Expr) else x


def _as_output(y: Any) -> Value:
    if y is None:
        raise DataError("the function returned None, which has no derivative: is a return missing?")
    return constant(y)


def _filled(like: Value, number: float) -> Any:
    return like._in_own_shape("a seed", float(number))


def tape_back_to(stop: Container[Value], root: Value) -> Tape[Value]:
    """The tape of `root`, with the Values in `stop` taken to be leaves."""
    order = topological_order(root, lambda node: () if node in stop else tracked_inputs(node))
    return {node: None if node in stop else node.record for node in order}


def leading_to(sources: set[Value], tape: Tape[Value]) -> Tape[Value]:
    """`tape` without the nodes and edges that depend on no source."""
    kept: Tape[Value] = {}
    for node, record in tape.items():
        if node in sources:
            kept[node] = None
        elif record and (tracked := {i: x for i, x in record.tracked.items() if x in kept}):
            is_whole = len(tracked) == len(record.tracked)
            kept[node] = record if is_whole else dataclasses.replace(record, tracked=tracked)
    return kept


def on_values(tape: Tape[Value]) -> Tape[Value]:
    """`tape` with Values for the saved data, so that backprop records a graph of its own."""

    def lifted(node: Value, record: Record[Value]) -> Record[Value]:
        saved = list(record.saved)
        for position, source in (node.record or record).tracked.items():  # pruned edges too
            saved[position] = _as_it_ran(source, saved[position])
        return dataclasses.replace(guarded(record), saved=saved, out=_as_it_ran(node, record.out))

    return {node: record and lifted(node, record) for node, record in tape.items()}


def _as_it_ran(value: Value, saved: Any) -> Value:
    """`value`, or if its data has been changed since, a node that holds the old data."""
    now = value.raw
    if now is saved or (not isinstance(now, Expr) and np.array_equal(now, saved, equal_nan=True)):
        return value
    return blank(Value)._start(
        saved, Record(ops.positive, (value,), (saved,), {}, saved, {0: value})
    )


def _record(function: Function, argnums: ArgNums, args: Any, kwargs: Any) -> _Recording:
    positions = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-len(args) <= position < len(args) for position in positions):
        raise DataError(f"argnums is {argnums}, but the call has {len(args)} positional arguments")
    if len({position % len(args) for position in positions}) < len(positions):
        raise DataError(f"argnums is {argnums}, which names an argument twice")

    def of_chosen(chosen: Any) -> Any:
        full = list(args)
        for position, x in zip(
            positions, [chosen] if isinstance(argnums, int) else chosen, strict=True
        ):
            full[position] = x
        return function(*full, **kwargs)

    chosen = tuple(args[position] for position in positions)
    return _Recording(of_chosen, chosen[0] if isinstance(argnums, int) else chosen)


def _matching(name: str, like: Any, given: Any) -> list[Any]:
    """The leaves of `given`, with the shapes and dtypes of the Values in `like`."""
    matched = []
    for value, x in zip(leaves(like), leaves_like(like, given), strict=True):
        x = ops.astype(x, value.dtype) if isinstance(x, Value) else owned(x, value.dtype)
        if shape_of(x) != value.shape:
            raise ShapeError(f"{name}: got shape {shape_of(x)} to go with {describe(value)}")
        matched.append(x)
    return matched


def _wraps(function: Function) -> Callable[[Function], Function]:
    """Keep the name and signature, but none of the attributes of a module or an op."""
    if not callable(function):
        raise DataError(
            f"expected a function to differentiate, but got {describe(function)}: "
            "write grad(f)(x), or call .backward() on a result"
        )
    return functools.wraps(function, updated=())


def value_and_grad(function: Function, argnums: ArgNums = 0) -> Function:
    """A function that gives `function`'s result, one number, and its gradient."""

    @_wraps(function)
    def with_gradient(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        call = _record(function, argnums, args, kwargs)
        if not isinstance(call.result, Value) or call.result.size != 1:
            raise GradientError(
                f"grad needs a function that returns one number, but it returned "
                f"{describe(call.result)}: sum the result, or use jacobian or vjp"
            )
        gradients = call.vjp([_filled(call.result, 1)])
        return call.value(), call.returned(refill(call.arguments, gradients))

    return with_gradient


def grad(function: Function, argnums: ArgNums = 0) -> Function:
    """The gradient of `function` with respect to the arguments at `argnums`, nested as they are.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    """
    both = value_and_grad(function, argnums)

    @_wraps(function)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        return both(*args, **kwargs)[1]

    return gradient


def vjp(function: Function, *primals: Any) -> tuple[Any, Function]:
    """The result, and a function from its gradient to a tuple of the arguments' gradients."""
    call = _Recording(lambda arguments: function(*arguments), primals)

    def pullback(cotangent: Any) -> Any:
        gradients = call.vjp(_matching("vjp", call.result, cotangent))
        return call.returned(refill(call.arguments, gradients))

    return call.value(), pullback


def jvp(function: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    """The result, and how it changes as the arguments `primals` move along `tangents`."""
    if not isinstance(primals, (tuple, list)) or not isinstance(tangents, (tuple, list)):
        raise DataError("jvp takes one tuple of arguments and one of tangents: jvp(f, (x,), (v,))")
    call = _Recording(lambda arguments: function(*arguments), tuple(primals))
    directions = _matching("jvp", call.arguments, tangents)
    return call.value(), call.returned(refill(call.result, call.transposed().vjp(directions)))


def jacobian(function: Function, argnums: ArgNums = 0) -> Function:
    """Every derivative of every result: for each pair, an array of shape `y.shape + x.shape`."""

    @_wraps(function)
    def derivatives(*args: Any, **kwargs: Any) -> Any:
        call = _record(function, argnums, args, kwargs)
        blocks = (refill(call.arguments, row) for row in _blocks(call))
        return call.returned(refill(call.result, blocks))

    return derivatives


def _blocks(call: _Recording) -> list[list[Any]]:
    """For each output, its derivatives by each source. A sweep gives one row, or one column."""
    rows, columns = (sum(x.size for x in side) for side in (call.outputs, call.sources))
    if rows > TALL * columns > 0:
        with contextlib.suppress(GradientError):  # a user's rule may not run on Values
            reverse = call.transposed()
            by_source = [_rows(reverse, i) for i in range(len(call.sources))]
            return [
                [
                    _axes_last(row[i], x.ndim, x.dtype)
                    for row, x in zip(by_source, call.sources, strict=True)
                ]
                for i in range(len(call.outputs))
            ]
    return [_rows(call, i) for i in range(len(call.outputs))]


def _rows(call: _Recording, output: int) -> list[Any]:
    y, rows = call.outputs[output], []
    seeds: list[Any] = [None] * len(call.outputs)
    for index in range(y.size):
        seed = np.zeros(y.shape, y.dtype)
        seed.flat[index] = 1
        seeds[output] = as_result(seed)
        rows.append(call.vjp(seeds))
    return [
        ops.stack(row[i] for row in rows).reshape(y.shape + x.shape)
        if rows
        else np.zeros(y.shape + x.shape, x.dtype)
        for i, x in enumerate(call.sources)
    ]


def _axes_last(block: Any, count: int, dtype: Any) -> Any:
    return cast(ops.moveaxis(block, range(count), range(-count, 0)), dtype)


def hessian(function: Function, argnums: ArgNums = 0) -> Function:
    """The second derivatives: the Jacobian of the Jacobian."""
    return jacobian(jacobian(function, argnums), argnums)
