"""What a formula is read into, and the limits on it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from autograd.errors import GradwalkError
from autograd.teach.typed.names import key

MAX_LENGTH = 10_000
MAX_NESTING = 100
MAX_STEPS = 30_000  # with every use of the user's own functions written out
MAX_ENTRIES = 10_000
Result = TypeVar("Result")


class FormulaError(GradwalkError, ValueError):
    """A typed formula or value cannot be understood. The message is one line."""


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise FormulaError(f"the formula is nested too deeply: the limit is {MAX_NESTING}")


class Instruction(NamedTuple):
    """One step of a formula. In postfix order, a long formula needs a stack and no recursion.

    `what` is the number, the name, the sign, or the function: a built-in's name or a Statement.
    """

    action: str  # "number", "load", "list", "index", "entries", "operator", "call" or "derivative"
    what: Any = None
    operands: int = 0
    options: Mapping[str, int] = {}  # of a call: axis and keepdims


def evaluate(
    steps: list[Instruction], run: Callable[[Instruction, list[Result]], Result]
) -> Result:
    """What the last step gives, when each is `run` on what its operands gave."""
    stack: list[Result] = []
    for step in steps:
        operands = [stack.pop() for _ in range(step.operands)][::-1]
        stack.append(run(step, operands))
    return stack[-1]


class Statement:
    """`name = steps`, `name(parameters) = steps`, or a formula with no name."""

    def __init__(self, name: str, parameters: list[str], steps: list[Instruction]) -> None:
        self.name, self.parameters, self.steps = name, parameters, steps
        called = [step.what for step in steps if isinstance(step.what, Statement)]
        self.cost: int = sum(map(_cost, steps))
        self.depth: int = max((function.depth + 1 for function in called), default=0)
        check_nesting(self.depth)
        check_cost(self.cost)
        # The names that it uses, by key, and those of them that are not its own parameters.
        self.uses: dict[str, str] = {}
        for step in steps:
            inside = step.what.reads.values() if isinstance(step.what, Statement) else []
            for used in [step.what] if step.action == "load" else inside:
                self.uses.setdefault(key(used), used)
        own = set(map(key, parameters))
        self.reads: dict[str, str] = {k: x for k, x in self.uses.items() if k not in own}


def _cost(step: Instruction) -> int:
    inside = step.what.cost if isinstance(step.what, Statement) else 0
    return (1 + inside) * (5 if step.action == "derivative" else 1)  # a backward pass adds steps


def check_cost(steps: int) -> None:
    if steps > MAX_STEPS:
        raise FormulaError(f"the formula takes too many steps: the limit is {MAX_STEPS:,}")
