"""Forward mode: the tangent of every Value, which is how fast it moves as one input does.

An op declares only its VJP. That is linear in the gradient, and its transpose pushes a tangent
forward, so no op needs a second rule.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from autograd.engine.backprop import contribution
from autograd.engine.op import Elementwise
from autograd.engine.support.arrays import shape_of
from autograd.engine.support.rules import run_vjp
from autograd.engine.value import Value, tape_of
from autograd.errors import DataError, GradientError, ShapeError, describe
from autograd.lifting import guarded
from autograd.notation import Data, first_few
from autograd.notation.jvp import transposed
from autograd.notation.live import Live, record_of
from autograd.notation.variables import Variables
from autograd.ops.indexing import getitem_op
from autograd.transforms import vjp
from autograd.view.builder import check_uncompiled, picture_of
from autograd.view.options import Chosen, listed
from autograd.view.picture import Picture
from autograd.view.recording import Recording
from autograd.view.uses import Use, tracked_uses

LONGEST_MARK = 6  # characters of a name that is repeated on every card
MODES = ("reverse", "forward")
Direction: TypeAlias = Mapping[Any, ArrayLike]  # for each Value or name that moves, its tangent
_ENTRY = re.compile(r"(.+)\[(-?\d+(?:, *-?\d+)*)\]")  # W[0, 1]


class Tangents:
    """One pass of forward mode. No Value's gradient is read or changed.

    `wrt` is a Value, one entry of one, or a direction. Of an array, the pass follows the first
    entry. With no `wrt`, it follows the first input that was used.
    """

    def __init__(self, result: Value, wrt: Chosen | Direction, variables: Variables) -> None:
        check_uncompiled("follow", result)
        if not result.requires_grad:
            raise GradientError(f"{describe(result)} has no graph, and so no tangent")
        self.result, self.variables = result, variables
        self.tape = tape_of(result)
        self.inputs = [x for x, record in self.tape.items() if record is None]
        self.recording = Recording.of(result)
        self.names = self.recording.names(variables)
        self.entry: tuple[int, ...] | None = None  # None where the pass follows a direction
        self.seeds = self._direction(wrt) if isinstance(wrt, Mapping) else self._one_entry(wrt)
        self.values = self.sweep({})

    @np.errstate(all="ignore")
    def sweep(self, given: Mapping[Value, Data]) -> dict[Value, Data]:
        """Every tangent. Where one is `given`, such as a student's, the next are worked from it."""
        values = {x: self.seeds.get(x, _zeros(x)) for x in self.tape}
        for use, operand in tracked_uses(self.tape).items():
            tangent = given.get(operand, values[operand])
            if isinstance(tangent, Live) or np.any(tangent):
                values[use.result] = values[use.result] + pushed(use, tangent)
        return values

    def _find(self, choice: object) -> Value:
        for value in self.names.find(choice, self.tape):
            return value
        name = self.names.given(choice) if isinstance(choice, Value) else choice
        raise DataError(
            "wrt takes a tracked Value that the result was computed from, its name, one entry of "
            f"it, or a direction as in {{x: [1, 0]}}; got {name or choice!r:.60}"
        )

    def _one_entry(self, wrt: Chosen) -> dict[Value, Data]:
        choice, *others = listed(wrt) or [next(iter(tracked_uses(self.tape).values()), self.result)]
        if others:
            raise DataError(
                "one pass of forward mode follows one input: choose one, or move several at once "
                "along a direction, as in wrt={x1: 1, x2: 0.5}"
            )
        key: Any = None
        if not self.names.find(choice, self.tape):
            if isinstance(choice, str) and (entry := _ENTRY.fullmatch(choice)):
                choice, key = entry[1], tuple(map(int, entry[2].split(",")))
            elif isinstance(choice, Value) and choice.op is getitem_op:
                choice, key = choice.inputs[0], record_of(choice).settings["key"]
        x = self._find(choice)
        seed = np.zeros(x.shape, x.dtype)
        try:
            seed[(0,) * x.ndim if key is None else key] = 1
            (self.entry,) = map(tuple, np.argwhere(seed).tolist())
        except (IndexError, ValueError):
            raise DataError(f"wrt does not pick one entry of {describe(x)}") from None
        return {x: seed[()]}

    def _direction(self, wrt: Direction) -> dict[Value, Data]:
        seeds = {}
        for choice, given in wrt.items():
            if (x := self._find(choice)).op:
                raise DataError(f"a direction moves inputs, but {self.names[x]} is computed")
            seeds[x] = Value(given.raw if isinstance(given, Value) else given, dtype=x.dtype).raw
            if (shape := shape_of(seeds[x])) != x.shape:
                raise ShapeError(f"wrt: got a direction of shape {shape} for {describe(x)}")
        if not seeds:
            raise DataError("wrt is an empty direction: say what moves, as in {x: 1}")
        return seeds

    def variable(self, graph: Picture) -> str:
        """What the tangents are derivatives by: an input, an entry, or a distance moved."""
        if self.entry is None:
            taken = {self.names.given(x) for x in self.tape}
            return next((x for x in "sεταλ" if x not in taken), "distance")
        (x,) = self.seeds
        for copy, origin in graph.wiring.origins.items() if graph.wiring else ():
            if origin[0] is x and origin[1] == self.entry and copy in graph.card_of:
                return graph.names[copy]  # in a network, each entry has a name of its own
        return self._name(x, graph) + (str(list(self.entry)) if self.entry else "")

    def _name(self, x: Value, graph: Picture) -> str:
        return (graph.names if x in graph.card_of else self.names)[x]

    def picture(self, **options: Any) -> Picture:
        """The graph, with tangents in the place of gradients. `options` are as for `draw`."""
        # What comes before an intermediate plays no part in its tangents.
        options["focus"] = options.get("focus") or [x for x in self.seeds if x.op] or None
        options |= {"network": False, "recording": self.recording}
        graph = picture_of(self.result, gradients=self.values, variables=self.variables, **options)
        variable = self.variable(graph)
        mark = f"∂/∂{variable} =" if len(variable) <= LONGEST_MARK else "tangent ="
        cards = tuple(replace(card, mark=mark) for card in graph.cards)
        note = f"Each tangent is a derivative by {variable}."
        if self.entry is None:
            moving = first_few([self._name(x, graph) for x in self.seeds], 3)
            note += f" {variable} is the distance moved along the direction given for {moving}."
        return replace(graph, cards=cards, note=f"{note} {graph.note}".strip())


def _zeros(like: Value) -> Data:
    return np.zeros(like.shape, like.dtype) if like.shape else 0.0


def _transposed(use: Use, tangent: Data) -> Data | None:
    """The JVP by backprop through the VJP, unless that is a user's and needs plain arrays."""
    rule = partial(contribution, guarded(use.record), use.position)
    try:
        (part,) = vjp(rule, _zeros(use.result))[1](tangent)
    except Exception:
        return None
    return np.asarray(part)


def pushed(use: Use, tangent: Data) -> Data:
    """The Jacobian-vector product, or JVP: what an operand's tangent adds to its result's."""
    result, zeros = use.result, _zeros(use.result)
    record = use.record
    op, out = record.op, record.out
    if isinstance(op, Elementwise):  # its Jacobian is diagonal: its own transpose
        part: Data = zeros + run_vjp(op, use.position, tangent, out, record.saved, record.settings)
        return part
    if isinstance(out, Live):
        g: Any = Live(out.sheet, np.zeros_like(out)[()])
        total: Data = zeros + transposed(use.contribution(g), g, tangent)
        return total
    if result.size > 1 and (whole := _transposed(use, tangent)) is not None:
        return whole
    rows = np.zeros(result.shape, result.dtype)
    for index in np.ndindex(result.shape):
        one = np.zeros_like(rows)
        one[index] = 1
        rows[index] = np.sum(use.contribution(one[()]) * tangent)
    return rows[()]
