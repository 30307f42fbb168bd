"""What a check says: a report when it passes, an exception when it fails."""

from dataclasses import dataclass, field
from typing import NamedTuple

from autograd.engine.support.arrays import Shape
from autograd.errors import GradwalkError

NOTES_SHOWN = 5


class Mistake(NamedTuple):
    """A likely cause: its kind, a sentence about it, and the op and factor where there is one."""

    kind: str
    explanation: str
    op: str | None = None
    factor: float | None = None

    def __str__(self) -> str:
        return f"{self.kind}: {self.explanation}"


@dataclass(repr=False)
class Report:
    """A check that passed, and the places where it could not simply compare two numbers."""

    summary: str = ""
    kinks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    depends_on: list[str] = field(default_factory=list)  # held inputs whose values a claim needs

    def __repr__(self) -> str:
        remarks = list(dict.fromkeys([*self.kinks, *self.notes]))
        more = [f"and {len(remarks) - NOTES_SHOWN} more"] if len(remarks) > NOTES_SHOWN else []
        return "\n  ".join([self.summary, *remarks[:NOTES_SHOWN], *more])


class GradientMismatch(GradwalkError, AssertionError):
    """A derivative is wrong. The attributes hold what the message says, or None where unknown."""

    def __init__(
        self,
        problem: str,
        input: str | None = None,
        index: Shape | None = None,
        got: float | None = None,
        expected: float | None = None,
        op: str | None = None,
        mistake: Mistake | None = None,
    ) -> None:
        super().__init__(problem)
        self.input = input
        self.index = index
        self.got = got
        self.expected = expected
        self.op = op or (mistake.op if mistake else None)
        self.mistake = mistake.kind if mistake else None
        self.factor = mistake.factor if mistake else None
        self.explanation = mistake.explanation if mistake else None
        self.inputs: tuple[object, ...] | None = None  # the smallest that `check_property` found

    def __str__(self) -> str:
        lines = [self.args[0]]
        if self.op:
            lines.append(f"first op at fault: {self.op}")
        if self.mistake:
            lines.append(f"likely mistake: {self.mistake}: {self.explanation}")
        if self.inputs is not None:
            lines.append(f"smallest failing input: {', '.join(map(repr, self.inputs))}")
        return "\n  ".join(lines)


def element(name: str, index: Shape) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name
