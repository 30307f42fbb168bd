"""What an exercise asks for: gradients, from the result back, or tangents, from an input on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from autograd.engine.backprop import Tape, backpropagate
from autograd.engine.value import Value
from autograd.errors import GradwalkError
from autograd.notation import Data
from autograd.teach.passes import Pass
from autograd.testing.gradients import mistakes
from autograd.testing.report import Mistake
from autograd.view.tangents import Tangents, pushed
from autograd.view.uses import tracked_uses

Derivatives = Mapping[Value, Data]


class Link(NamedTuple):
    """One step of the chain rule: what the derivative of `source` adds to that of `target`."""

    source: Value
    target: Value
    carry: Callable[[Data], Data]


class Reverse:
    noun, variable = "gradient", None

    def __init__(self, result: Value, names: Mapping[Value, str]) -> None:
        backward = Pass("grade", result)
        self.result, self.names = result, names
        self.tape, self.exact = backward.tape, backward.gradients
        self.order, self.seeded = list(reversed(self.tape)), {result}
        self.links = [
            Link(u.result, x, u.contribution) for u, x in tracked_uses(self.order).items()
        ]

    def fraction(self, x: Value) -> tuple[str, str]:
        return self.names[self.result], self.names[x]

    def sweep(self, given: Derivatives, tape: Tape[Value] | None = None) -> Derivatives:
        """Backprop, going on from the `given` gradient wherever there is one."""
        altered = dict(tape or self.tape)
        for x, g in given.items():
            if record := altered[x]:
                altered[x] = mistakes.with_upstream(record, g)
        return backpropagate(altered, self.exact[self.result])

    def slips(self, given: Derivatives) -> Iterator[tuple[Mistake, Derivatives]]:
        """The same sweep, once for each way to get one step wrong."""
        for mistake, tape in mistakes.slips(self.tape, self.names.get):
            with suppress(GradwalkError):  # with this slip, the shapes would not even fit
                yield mistake, self.sweep(given, tape)


class Forward:
    noun = "tangent"

    def __init__(self, tangents: Tangents, variable: str, names: Mapping[Value, str]) -> None:
        self.variable, self.names = variable, names
        self.exact, self.sweep = tangents.values, tangents.sweep
        self.order, self.seeded = list(tangents.tape), {*tangents.inputs, *tangents.seeds}
        uses = tracked_uses(self.order).items()
        self.links = [Link(x, use.result, partial(pushed, use)) for use, x in uses]

    def fraction(self, x: Value) -> tuple[str, str]:
        return self.names[x], self.variable

    def slips(self, given: Derivatives) -> Iterator[tuple[Mistake, Derivatives]]:
        """None: those that `mistakes` knows are slips of a backward pass."""
        return iter(())
