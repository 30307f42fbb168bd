"""A Value is a node of the computation graph: data, its gradient, and a record of its origin."""

from __future__ import annotations

from collections.abc import Reversible
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.backprop import Record, Tape, backpropagate, topological_order
from autograd.engine.op import Op
from autograd.engine.operators import Operators
from autograd.engine.support.arrays import Settings
from autograd.engine.support.conversions import Conversions
from autograd.engine.support.dtypes import owned
from autograd.engine.support.inplace import InPlaceHints
from autograd.engine.support.memory import release_older
from autograd.engine.support.pickling import Pickling
from autograd.engine.support.scope import current_scope
from autograd.engine.support.snapshots import result_data, snapshot
from autograd.engine.support.storage import Storage, blank, mark_steered, untracked_data
from autograd.errors import GradientError, describe
from autograd.ops.spellings import Spellings


class Value(Conversions, InPlaceHints, Pickling, Spellings, Storage, Operators):
    """A number or an array that remembers how it was computed.

    >>> a, b = Value([1.0, 2.0]), Value([3.0, 4.0])
    >>> (a * b).sum().backward()
    >>> a.grad
    array([3., 4.])

    `data` is its numbers, and `grad` the gradient that `backward` has found for them. A Value that
    you make is a leaf. A result that needs a gradient has the `op` that made it, and its `record`.

    Its arithmetic comes from `Operators`. `Storage` has the fields: `_start(data, record)` fills
    them in, and `raw` and `raw_grad` are `data` and `grad` without the copy that makes those safe
    to write into. The other base classes add conveniences.
    """

    __slots__ = ()

    def __init__(
        self,
        data: Any,
        *,
        label: str | None = None,
        requires_grad: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        self._start(owned(untracked_data(data), dtype), record=None)  # a float copy of its own
        self.label = label
        self.requires_grad = requires_grad

    # The forward pass

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        """Run `op` on the data of `operands`, and record that in a new Value.

        This is where the graph is built: the result's record points to the operands, whose records
        point to theirs, and so on down to the leaves.

        `scope.compute` is `Op.compute`, unless a function is being compiled. `result_data` makes
        the result floats, and `blank` makes a Value without copying them as `__init__` would.
        """
        scope = current_scope()
        if not op.rules:  # a comparison, say: it has no gradient, and gives plain data
            mark_steered(*operands)  # so that pages know that Python may have branched on them
            return scope.compute(op, snapshot(op, operands, settings, ()), settings, operands)

        tracked = {}  # the operands that a gradient should flow back to; none under `no_grad`
        for position, x in enumerate(operands if scope.recording else ()):
            if isinstance(x, Value) and x.requires_grad and op.has_rule(position, settings):
                tracked[position] = x
        saved = snapshot(op, operands, settings, tracked)  # the data of each operand, as it is now
        out = result_data(scope.compute(op, saved, settings, operands), operands, saved)
        if not tracked:
            return blank(Value)._start_constant(out, operands)
        return blank(Value)._start(out, Record(op, operands, saved, settings, out, tracked))

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The Values that this one was computed from, in order, but no plain numbers or arrays."""
        record = self.record
        return tuple(x for x in record.operands if isinstance(x, Value)) if record else ()

    def detach(self) -> Value:
        """The same data, with no graph and no gradient."""
        mark_steered(self)
        return Value(self.raw, label=self.label, requires_grad=False)

    # The backward pass

    @np.errstate(all="ignore")  # infinities and NaNs are results here, not warnings
    def backward(self, gradient: Any = None, retain_graph: bool = False) -> None:
        """Find the gradient of this result with respect to everything it was computed from.

        A result that is not one number needs `gradient`: the gradient of some final number with
        respect to it. To save memory, a large graph is released once three more of them have run
        backward, unless `retain_graph` is set.
        """
        seed, tape = self._seed(gradient), tape_of(self)
        for node, g in backpropagate(tape, seed).items():
            # A leaf accumulates over calls of `backward`. A result keeps only the latest gradient.
            earlier = node.raw_grad if node.op is None else None
            node.raw_grad = g if earlier is None else earlier + g
        release_older(tape, retain_graph)

    def _seed(self, gradient: Any) -> Any:
        """Where the backward pass starts: the derivative of a number by itself is 1."""
        if not self.requires_grad:
            raise GradientError(
                f"backward() on {describe(self)}, which has no graph: it was computed under "
                "no_grad, or only from constants, detached Values and frozen parameters"
            )
        if gradient is None and self.shape and self.size != 1:
            raise GradientError(
                f"backward() on {describe(self)} needs a single number: call .sum() or .mean() "
                "first, or pass the gradient of that shape"
            )
        return self._in_own_shape("backward()", 1.0 if gradient is None else gradient)


def tape_of(root: Value) -> Tape[Value]:
    """Every Value that a gradient from `root` reaches, with its record, in topological order."""
    return {node: node.record for node in topological_order(root, tracked_inputs)}


def tracked_inputs(node: Value) -> Reversible[Value]:
    return record.tracked.values() if (record := node.record) else ()


def constant(data: Any, dtype: DTypeLike | None = None) -> Value:
    """`data` as a Value. One that is a Value already stays as it is; any other has no gradient."""
    return data if isinstance(data, Value) else Value(data, requires_grad=False, dtype=dtype)
