"""The live part of a stepper page: `Workings` and its members in scripts/types.d.ts."""

import importlib.util
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from autograd.engine.value import Value
from autograd.errors import CompileError, DataError, describe
from autograd.notation import Data, count, first_few, norm
from autograd.notation.dialects import text
from autograd.notation.equations import is_arithmetic
from autograd.notation.evaluation import evaluate
from autograd.notation.live import Live, Sheet, as_number, reading
from autograd.notation.tree import FORMS, Line, Math, bare, make, numbers, subformulas
from autograd.state import without_branches
from autograd.teach.pages import questions
from autograd.teach.pages.live.checks import Checks
from autograd.teach.pages.live.templates import MathMLTemplate, Parts, SpeechTemplate
from autograd.teach.pages.writing import gradients_written, spoken, step_text
from autograd.teach.passes import Pass
from autograd.teach.steps.forward import MOST_GIVEN
from autograd.teach.steps.step import Step, Story
from autograd.teach.steps.update import moved_weights
from autograd.teach.steps.vocabulary import Vocabulary
from autograd.view.formats.figure import Figure
from autograd.view.live import Givens
from autograd.view.picture import Picture
from autograd.view.recording import Recording

MOST_VALUES, MOST_NUMBERS = 1000, 50_000
USUAL_RATE = 0.1
# Tells the story of a picture again, given the live data of its Values and a live rate.
Retell = Callable[[Picture, Mapping[Value, Data], float], Story]


class LiveLevel(NamedTuple):
    """One story, told on symbols."""

    svg: str  # with placeholders for its numbers, like the next
    gradients: list[dict[str, bool | str]]
    description: dict[str, object]  # a `LiveLevel` of scripts/types.d.ts


class LiveLesson:
    """The stories of one page, on one sheet. A GradwalkError says why they cannot be live."""

    def __init__(
        self, stories: Sequence[Story], retell: Retell, whole: Recording, rate: float | None
    ) -> None:
        _check_size(whole)
        if not importlib.util.find_spec("llvmlite"):
            raise CompileError("it was made where llvmlite is not installed")
        self.sheet, self.parts, self.retell = Sheet(), Parts(), retell
        self.checks = Checks(self.sheet, stories[0].graph.cards[-1].digits)
        self.givens = Givens(self.sheet, whole)
        self.rate = self.sheet.input(USUAL_RATE if rate is None else float(rate))
        self.shared = len(self.sheet)  # later givens belong to one level only
        # The page fills these in: a given's move, and the result and gradient from before it.
        self.nudged = {x: self.sheet.input(0.0) for x in ("from", "to", "before", "slope")}
        self.caveat = _caveat(whole, stories[0].graph)
        with without_branches(), np.errstate(all="ignore"):
            try:
                self.levels = [self._level(story) for story in stories]
            except CompileError:
                raise
            except Exception as error:  # a user's rule may do anything that works on numbers
                raise CompileError("the rule of an op here works only on plain numbers") from error

    def workings(self, outside: Sequence[Value]) -> dict[str, object]:
        """`outside` are the givens that a message to the page can set."""
        from autograd.compiler.wasm import export  # which would double the time to import `explain`

        settable: list[int | None] = []
        for x in outside:
            if x.op:
                raise DataError(f"{describe(x)} is computed, so it cannot be set")
            symbol = self.givens.symbols.get(x)  # None if the result does not depend on it
            settable += [None] * x.size if symbol is None else self._slots(symbol)
        sheets = {"this graph": self.sheet, "a formula": self.checks.calculator}
        sheets = {name: sheet for name, sheet in sheets.items() if sheet.results}
        givens = self.sheet.inputs.keys() - set(self.nudged.values())
        return {
            "machine": export({name: sheet.program() for name, sheet in sheets.items()}),
            "sheets": [_layout(name, sheet) for name, sheet in sheets.items()],
            "numerals": self.sheet.numerals,
            "parts": list(self.parts),
            "equations": self.checks.equations,
            "givens": sorted(slot for x in givens for slot in self._slots(x)),
            "rate": self.sheet.slot(self.rate),
            "shared": self.shared,
            "nudged": {name: self.sheet.slot(x) for name, x in self.nudged.items()},
            "outside": settable,
        }

    def _slots(self, x: Data | Live) -> list[int]:
        return list(map(int, self.sheet.slots(x).flat))

    def _level(self, recorded: Story) -> LiveLevel:
        data, records = self.givens.replayed(recorded.graph)
        with reading(records):
            story = self.retell(recorded.graph, data, self.rate)
            story = replace(story, graph=story.graph.with_digits(self.checks.places))
            words = Vocabulary(story.graph)
            backward = Pass("explain", words.root) if words.root.size == 1 else None
            moved = {}
            if backward and not story.tangents:
                moved = moved_weights(story.graph, backward, self.rate)
            svg = Figure(story.graph).svg()
        known: dict[Math, Math] = {}
        steps = []
        for step in story.steps:
            steps.append(self._step(step, known))
            known.update(questions.findings(step))
        locals_ = ((edge.id, edge.local) for edge in story.graph.edges)
        gradients = list(gradients_written(story))
        description: dict[str, object] = {
            "steps": steps,
            "givens": list(self._givens(words, data, backward.gradients if backward else {})),
            "moves": [
                pair
                for x, new in moved.items()
                for pair in zip(self._slots(data[x]), self._slots(new), strict=True)
            ],
            "locals": {id: self.sheet.slot(x) for id, x in locals_ if isinstance(x, Live)},
            "result": backward and self._result(words.name(words.root), data[words.root]),
        }
        return LiveLevel(svg, gradients, description)

    def _givens(
        self, words: Vocabulary, data: Mapping[Value, Data], gradients: Mapping[Value, Data]
    ) -> Iterator[dict[str, object]]:
        """The numbers that the reader can change. Those with gradients come first."""
        names = {x: text(words.graph.names.term(x)) for x in data if x.op is None}
        for leaf in sorted(names, key=lambda x: (x not in gradients, len(names[x]), names[x])):
            if isinstance(x := data[leaf], Live) and x.size <= MOST_GIVEN:
                slopes = self._slots(gradients[leaf]) if leaf in gradients else [None] * x.size
                for index, slot, slope in zip(
                    np.ndindex(x.shape), self._slots(x), slopes, strict=True
                ):
                    entry = str(list(index)) if index else ""
                    yield {"name": names[leaf] + entry, "slot": slot, "slope": slope}

    def _result(self, name: Math, data: Data) -> dict[str, object]:
        """The result, and how a nudge has changed it."""
        start, end, before, slope = self.nudged.values()
        after, move = as_number(data), end - start
        change = make("subtract", numbers(after), numbers(before))
        real = make("equals", change, numbers(after - before)).inked("target")
        product = make("times", numbers(slope).inked("upstream"), numbers(move))
        predicted = make("equals", product, numbers(slope * move).inked("target"))
        lines: dict[str, Line] = {
            "value": (make("equals", name, numbers(after, 4)),),
            "real": ("Real change in ", name, ": ", real, "."),
            "predicted": ("Predicted by the old gradient: ", predicted, "."),
        }
        first, markup, speech = len(self.checks.equations), *self._dialects()
        lines = {key: self.checks.line(line) for key, line in lines.items()}
        return {
            "slot": self.sheet.slot(after),
            "equations": list(range(first, len(self.checks.equations))),
            **{key: (markup.line(line), speech.line(line)) for key, line in lines.items()},
        }

    def _dialects(self) -> tuple[MathMLTemplate, SpeechTemplate]:
        return MathMLTemplate(self.parts), SpeechTemplate(self.parts)

    def _step(self, step: Step, known: Mapping[Math, Math]) -> dict[str, object]:
        first = len(self.checks.equations)
        checked = self.checks.step(step)
        watched = None if step.result is None else norm(step.result)
        return step_text(checked, *self._dialects()) | {
            "equations": list(range(first, len(self.checks.equations))),
            "size": None if watched is None else self.sheet.slot(watched),
            "question": self._question(step, checked, known),
        }

    def _question(
        self, step: Step, checked: Step, known: Mapping[Math, Math]
    ) -> dict[str, object] | None:
        if (asked := questions.asked(step)) is None:
            return None
        question: dict[str, object] = {
            "prompt": MathMLTemplate(self.parts).line(asked.prompt),
            "spoken": spoken(SpeechTemplate(self.parts, "blank"), checked, [asked.prompt]),
            "shape": asked.shape,
        }
        if asked.shape is not None:
            return question
        # A reader may work from the numbers in a side, or from the cards that its names stand for.
        sides = (self.checks.numbered(_filled_in(x.parts[0], known)) for x in step.formula[1:-1])
        leaves = (x for side in step.formula for x in subformulas(side) if x.form == "live")
        symbols = {bare(x): self.sheet[x.parts[0]] for x in leaves}
        question["answer"] = {
            "shown": self.checks.result_of(checked, step.result),
            "readings": [self.checks.side(side) for side in sides if is_arithmetic(side)],
            "change": self.sheet.slot(questions.change_in(step, lambda x: evaluate(x, symbols))),
            "total": self.sheet.slot(step.total) if step.received > 1 else None,
        }
        return question


def _filled_in(x: Math, known: Mapping[Math, Math]) -> Math:
    """`x`, with a number in place of each name that an earlier step has worked out."""
    if (number := known.get(bare(x))) is not None:
        return number
    return Math(x.form, tuple(_filled_in(y, known) for y in x.parts)) if x.form in FORMS else x


def _layout(name: str, sheet: Sheet) -> dict[str, object]:
    inputs, results = list(sheet.inputs.values()), [slot for _, slot in sheet.results]
    return {"name": name, "size": len(sheet), "inputs": inputs, "results": results}


def _check_size(whole: Recording) -> None:
    sizes = (len(whole.values), MOST_VALUES, "Value")
    entries = (sum(x.size for x in whole.values), MOST_NUMBERS, "number")
    for found, most, noun in (sizes, entries):
        if found > most:
            raise CompileError(f"its graph has {count(found, noun)}, and the limit is {most:,}")


def _caveat(whole: Recording, graph: Picture) -> str:
    """What to say if Python took a decision from some numbers, since the page cannot."""
    steered = [x for x in whole.values[:-1] if x.steered]
    if not steered:
        return ""
    names = first_few([name for x in steered if (name := graph.names.given(x))], 3)
    return (
        f"The Python code compared or detached {names or 'a Value'}. Whatever the numbers, this "
        "page keeps the branch, mask or copy that was recorded."
    )
