"""Read a formula's statements, and run them on Values."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation import Data, dialects
from autograd.notation.tree import numbers
from autograd.teach.typed import shown
from autograd.teach.typed.functions import FUNCTIONS
from autograd.teach.typed.names import CONSTANTS, key
from autograd.teach.typed.operators import IMPLIED, Quantity, QuantityOrRow, bare, operate, resolved
from autograd.teach.typed.parser import Parser
from autograd.teach.typed.refusals import no_value
from autograd.teach.typed.spelling import plain
from autograd.teach.typed.syntax import (
    MAX_ENTRIES,
    FormulaError,
    Instruction,
    Statement,
    check_cost,
    evaluate,
)
from autograd.teach.typed.tokens import head, statements, symbols
from autograd.transforms import grad

Known = dict[str, Quantity]  # by key
_ALGEBRA = ("trace", "det", "inv", "·", IMPLIED)


def read(text: str, given: Iterable[str] = ()) -> "TypedFormula":
    """The formula in `text`. The names that are `given` values tell `wx` from w·x.

    >>> formula = read("z = wx; 3z² − 1", ["w", "x"])
    >>> formula.run({"w": 2.0, "x": 1.0})[0].item()
    11.0
    >>> print(formula)
    z = w·x; 3·z² − 1
    """
    return TypedFormula(statements(plain(text)), given)


class TypedFormula:
    """Statements, ready to run. They may use all that an `earlier` formula has and defines."""

    def __init__(
        self,
        lines: list[str],
        given: Iterable[str] = (),
        likely: Iterable[str] = (),
        earlier: "TypedFormula | None" = None,
    ) -> None:
        if not lines:
            raise FormulaError("the formula is empty")
        heads = list(map(head, lines))
        if not all(name for name, _, _ in heads[:-1]):
            Parser(next(x for name, _, x in heads if not name), set(), set(), {}).parse()
            raise FormulaError("only the last formula may go without a name, as in z = ...")
        self.functions: dict[str, Statement] = dict(earlier.functions) if earlier else {}
        variables = {*map(key, given), *([*earlier.inputs, *earlier.defined] if earlier else [])}
        likely = {*likely, *symbols(";".join(lines)), *(key(name) for name, _, _ in heads)}
        self.statements: list[Statement] = []
        for name, parameters, right in heads:
            own = set(map(key, parameters))
            functions = {k: f for k, f in self.functions.items() if k not in own}
            steps = Parser(right, variables | own, likely, functions).parse()
            self.statements.append(Statement(name, parameters, steps))
            if parameters:
                self.functions[key(name)] = self.statements[-1]
            else:
                self.functions.pop(key(name), None)
                variables.add(key(name))
        check_cost(sum(statement.cost for statement in self.statements))
        if not earlier:
            _check_last_line(self.statements)
        self._find_inputs()
        self.operations: dict[int, str] = {}  # what each sign last stood for, by its step's id

    def _find_inputs(self) -> None:
        """Find the statements to run, and the names that they read before any defines them.

        f(x) = ... only defines a function, unless it is the last line or a later one uses plain f.
        """
        self.computed: list[Statement] = []
        wanted: set[str] = set()
        for statement in reversed(self.statements):
            if not (statement.parameters and self.computed) or key(statement.name) in wanted:
                self.computed.insert(0, statement)
                wanted |= {*statement.uses, *map(key, statement.parameters)}
        self.inputs: dict[str, str] = {}  # read before they are defined: key, and spelling
        self.defined: set[str] = set()
        for statement in self.computed:
            for k in statement.uses:
                if k not in self.defined:
                    self.inputs.setdefault(k, statement.uses[k])
            self.defined.add(key(statement.name))
        self.defined.discard("")

    def __str__(self) -> str:
        """The formula as it was understood. Once it has run, ⊙ tells the products apart."""
        return shown.text(self.statements, self.operations)

    def run(
        self, values: Mapping[str, Quantity], nudges: Mapping[str, Quantity] | None = None
    ) -> tuple[Quantity, Known]:
        """The result, and everything that has a name by then.

        A nudge is added to an intermediate, so that it can be differentiated by like an input.
        """
        self._check_given(values)
        run = _Interpreter({**CONSTANTS, **values}, self.operations, nudges or {})
        for statement in self.computed:
            result = run.steps(statement.steps, run.known)
            if statement.name:
                result = run.nudged(result, statement.name)
                result = run.known[key(statement.name)] = _named(result, statement.name)
        for name, value in run.results.items():
            if key(name) not in run.known:
                run.known[key(name)] = _named(value, name)
        return result, run.known

    def sources(self, name: str) -> set[str]:
        """The keys of the inputs that an intermediate is computed from."""
        found = {key(name)}
        for statement in reversed(self.statements):
            if key(statement.name) in found:
                found |= statement.uses.keys()
        return found & self.inputs.keys()

    @property
    def transposes(self) -> bool:
        return any(step.what in ("ᵀ", ".T") for x in self.statements for step in x.steps)

    def bind(self, values: Mapping[str, Value]) -> None:
        """Label each of the `values` as the formula spells it."""
        for k, value in values.items():
            if k in self.defined - self.inputs.keys():
                raise FormulaError(f"{value.label} is given a value, but the formula computes it")
            value.label = self.inputs.get(k, value.label)

    def _check_given(self, values: Mapping[str, Quantity]) -> None:
        missing = [name for k, name in self.inputs.items() if k not in {*values, *CONSTANTS}]
        if missing:
            raise no_value(missing, values.keys(), self.defined)


class _Interpreter:
    def __init__(
        self, known: Known, operations: dict[int, str], nudges: Mapping[str, Quantity]
    ) -> None:
        self.known, self.operations, self.nudges = known, operations, nudges
        self.results: Known = {}  # h(x), for a function that was defined as h(x) = ...
        self.powers: dict[int, QuantityOrRow] = {}  # of the entries of square matrices, by id

    def check_powers(self, step: Instruction, operands: list[QuantityOrRow]) -> None:
        """W² squares each entry, as in Σ W². In trace(W²) or W²x, it may well mean W·W."""
        is_algebra = step.what in _ALGEBRA and all(shape_of(bare(x)) for x in operands)
        if is_algebra and any(id(x) in self.powers for x in operands):
            raise FormulaError(
                "this power of a matrix is ambiguous: write A@A for the matrix product, or A**2 "
                "to square each entry"
            )

    def nudged(self, result: Quantity, name: str) -> Quantity:
        return ops.add(result, self.nudges[key(name)]) if key(name) in self.nudges else result

    def steps(self, steps: list[Instruction], scope: Known) -> Quantity:
        def run(step: Instruction, operands: list[QuantityOrRow]) -> QuantityOrRow:
            self.check_powers(step, operands)
            if step.action == "operator":
                operation = self.operations[id(step)] = resolved(step.what, operands)
                result = operate(operation, operands)
                if step.what == operation == "^" and _is_square(operands[0]):
                    self.powers[id(result)] = result
            else:
                result = self.step(step, list(map(bare, operands)), scope)
            shape = shape_of(bare(result))
            if len(shape) > 2 or math.prod(shape) > MAX_ENTRIES:
                raise FormulaError(
                    f"an array of shape {shape} is too large: the limit is a matrix of "
                    f"{MAX_ENTRIES:,} entries"
                )
            return result

        return bare(evaluate(steps, run))

    def step(self, step: Instruction, operands: list[Quantity], scope: Known) -> Any:
        action, what, count, options = step
        if action == "number":
            return what
        if action == "load":
            return scope[key(what)]
        if action == "list":
            if len(set(map(shape_of, operands))) > 1:
                raise FormulaError("the rows of a matrix must be equally long")
            return ops.stack(operands)
        if action == "index":
            return _indexed(operands[0], what)
        if action == "entries":  # a second operand is the upper limit of the Σ
            shape, limits = shape_of(operands[0]), [_data(x) + what for x in operands[1:]]
            if len(shape) != 1 or np.any(np.not_equal(limits, shape[0])):
                length = f" of {dialects.text(numbers(limits[0]))} entries" if limits else ""
                raise FormulaError(f"an index under Σ needs a vector{length}, not shape {shape}")
            return operands[0]
        function = FUNCTIONS[what, count] if isinstance(what, str) else self.function(what)
        if action == "derivative":
            return grad(lambda x: ops.sum(function(x)))(*operands)
        return function(*operands, **options)

    def function(self, definition: Statement) -> Callable[..., Quantity]:
        def call(*arguments: Quantity) -> Quantity:
            own = dict(zip(map(key, definition.parameters), arguments, strict=True))
            result = self.steps(definition.steps, {**self.known, **own})
            if all(self.known.get(k) is x for k, x in own.items()):
                result = self.results[definition.name] = self.nudged(result, definition.name)
            return result

        return call


def _check_last_line(statements: list[Statement]) -> None:
    """A last line with no name, that ignores the line above, may be the rest of that line."""
    above, last = statements[-2:][0], statements[-1]
    if above.name and not (last.name or above.parameters or key(above.name) in last.reads):
        raise FormulaError(
            f"the last formula does not use {above.name:.40}: join the two lines if they are one "
            "formula, or give the last a name, as in L = ..."
        )


def _data(x: Quantity) -> Data:
    return x.raw if isinstance(x, Value) else x


def _indexed(x: Any, index: tuple[int | slice, ...]) -> Any:
    try:
        np.empty(shape_of(x))[index]
    except (IndexError, ValueError) as error:
        raise FormulaError(
            f"there is no entry with that index in shape {shape_of(x)}: entries count from 0, and "
            "a product needs *"
        ) from error
    return x[index]


def _is_square(x: QuantityOrRow) -> bool:
    shape = shape_of(bare(x))
    return len(shape) == 2 and shape[0] == shape[1]


def _named(result: Quantity, name: str) -> Value:
    """`result` as a Value with this label. One that has a label already keeps it."""
    if not isinstance(result, Value):
        return Value(result, label=name)
    result.label = result.label or name
    return result
