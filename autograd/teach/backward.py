"""The steps of the backward pass: one for each edge, in the order that the gradient flows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from autograd.backprop import broadcast_axes, fitted, pull
from autograd.op import Shape, shape_of
from autograd.teach import maths
from autograd.teach.dialects import Text
from autograd.teach.formulas import Symbol, Unwritable, product, written
from autograd.teach.forward import folded_note, is_leaf
from autograd.teach.maths import Line, Math, make, numbers
from autograd.teach.steps import Step
from autograd.teach.vocabulary import Use, Vocabulary, equals, listed, source_of
from autograd.value import Value
from autograd.view import Card, Edge, notation
from autograd.view.derivatives import local_derivative

Gradients = Mapping[Value, Any]

GLOSSARY: dict[str, Line] = {
    "test": ("A test in [ ] is 1 where it holds, and 0 where it does not.",),
    "step": ("step(a, b) is 1 where a > b, 0 where a < b, and ½ at a tie.",),
    "broadcast": ("broadcast hands each entry to every element that went into it.",),
    "scatter": ("scatter adds the gradient into zeros, at the places that were read.",),
}


def pulled(use: Use, upstream: Any) -> Any:
    """What a gradient contributes to one operand, before the sum over any broadcast."""
    record: Any = use[0].record
    return pull(record.op, use[1], upstream, record.out, record.saved, record.settings)


def contribution(use: Use, upstream: Any) -> Any:
    return fitted(pulled(use, upstream), use[0].record, use[1])


class Flow(NamedTuple):
    """The gradient that one step sends back along an edge."""

    card: Card
    edge: Edge
    uses: tuple[Use, ...]
    sources: list[Value]


class Backward:
    def __init__(self, words: Vocabulary, gradients: Gradients) -> None:
        self.words = words
        self.gradients = gradients
        self.flows = [flow for card in reversed(words.graph.cards) for flow in self._flows(card)]
        self.expected = Counter(x for flow in self.flows for x in flow.sources)
        self.received: Counter[Value] = Counter()
        self.totals: dict[Value, Any] = {}
        self.titles: dict[Card, Line] = {}
        self.operands: Counter[tuple[Card, Value]] = Counter(
            (flow.card, flow.sources[0]) for flow in self.flows
        )

    def _flows(self, card: Card) -> Iterator[Flow]:
        if is_leaf(card):
            return
        edge_of = self.words.edge_of
        tracked = {
            (x, position): source
            for x in card.values
            if x in self.gradients
            for position, source in x.record.tracked
        }
        if card.kind == "folded":
            bundles = [edge.uses for edge in self.words.edges_into[card.id]]
        else:
            bundles = [(use,) for use in self.words.uses(card) if use in edge_of]
        for bundle in bundles:
            if uses := tuple(use for use in bundle if use in tracked):
                sources = list(dict.fromkeys(tracked[use] for use in uses))
                yield Flow(card, edge_of[uses[0]], uses, sources)

    def steps(self) -> Iterator[Step]:
        yield self._seed()
        for flow in self.flows:
            if flow.card not in self.titles:
                self.titles[flow.card] = ("Back through ", self.words.equation(flow.card))
            yield from self._folded(flow) if flow.card.kind == "folded" else self._operation(flow)
        if self.flows:
            yield self._summary()

    def _seed(self) -> Step:
        words, card = self.words, self.words.graph.cards[-1]
        gradient = words.gradient(words.name(words.root)).inked("target")
        return Step(
            "backward",
            "seed",
            ("Start at the result",),
            tuple(equals(gradient, numbers(card.grad).inked("target").ask())),
            (("From here, each step is the chain rule: upstream gradient × local derivative.",),),
            card.grad,
            words.root,
            total=card.grad,
            received=1,
            expected=1,
            cards=(card.id,),
        )

    def _summary(self) -> Step:
        words = self.words
        cards = [x for x in words.graph.cards if not words.edges_into[x.id] and x.grad is not None]
        found = [
            make("equals", words.gradient(words.card_name(card)), numbers(card.grad).ask())
            for card in cards
        ]
        ids = tuple(card.id for card in cards)
        return Step("backward", "gradients", ("The gradients",), listed(found), cards=ids)

    def _step(self, flow: Flow, kind: str, formula: list[Math], notes: list[Line], x: Any) -> Step:
        card = flow.card
        return Step(
            "backward",
            kind,
            self.titles[card],
            tuple(formula),
            tuple(notes),
            x,
            flow.sources[0] if len(flow.sources) == 1 else None,
            card.outputs[0] if len(card.outputs) == 1 else None,
            card.grad,
            cards=(flow.edge.source,),
            via=card.id,
            edges=(flow.edge.id,),
        )

    def _added(self, flow: Flow, name: Math, *sides: Math, result: Any) -> list[Math]:
        """`∂L/∂x += ...`, or `=` for a matrix rule that is the whole gradient, as books have it."""
        is_whole = np.ndim(result) and all(self.expected[x] == 1 for x in flow.sources)
        first, *rest = equals(*sides, numbers(result).inked("target").ask())
        gradient = self.words.gradient(name).inked("target")
        return [gradient, make("=" if is_whole else "+=", first), *rest]

    def _operation(self, flow: Flow) -> Iterator[Step]:
        (use,), (source,) = flow.uses, flow.sources
        name = self.words.name(source)
        wide = pulled(use, self.gradients[use[0]])
        part = fitted(wide, use[0].record, use[1])
        is_wider = np.size(wide) > np.size(part)
        is_scalar = not shape_of(wide) and self.words.formulas(use[0]).has_local
        sides, notes = self._scalar_rule(flow) if is_scalar else self._array_rule(flow, wide)
        if not is_wider:
            kind = "rule"
            if _is_sum_of_upstream(sides[0]):  # a rule that undoes broadcasting by itself
                kind, notes = "broadcast", [*notes, _repeated(name, use[0].shape)]
            step = self._step(flow, kind, self._added(flow, name, *sides, result=part), notes, part)
            local = local_derivative(*use) if is_scalar else None
            yield self._tallied(replace(step, local=local), name, {source: part})
            return

        copies = self.words.gradient(maths.call("copies", name))
        formula = equals(copies.inked("target"), *sides, numbers(wide).inked("target").ask())
        yield self._step(flow, "rule", formula, notes, wide)
        axes = broadcast_axes(wide.shape, shape_of(part))
        along = make("words", f"axis={axes[0] if len(axes) == 1 else axes}")
        summed = maths.call("sum", copies.inked("upstream"), *[along] * bool(shape_of(part))).ask()
        formula = self._added(flow, name, summed, result=part)
        step = self._step(flow, "broadcast", formula, [_repeated(name, wide.shape)], part)
        yield self._tallied(step, name, {source: part})

    def _scalar_rule(self, flow: Flow) -> tuple[list[Math], list[Line]]:
        words, (use,) = self.words, flow.uses
        out, slope = words.card_name(flow.card), local_derivative(*use)
        partial = make("partial", out, words.name(flow.sources[0]))
        try:
            rule = words.formulas(use[0]).local(use[1])
            local, worked = written(rule), [written(rule, numeric=True)]
        except Unwritable:
            local, worked = partial, []
        is_repeated = self.operands[flow.card, flow.sources[0]] > 1
        label = [f"Local derivative{' of this use: ' if is_repeated else ': '}"]
        sides = [partial] * (not is_repeated) + [local, *worked, numbers(slope)]
        sides = [x for x, after in zip(sides, [*sides[1:], None], strict=True) if x != after]
        notes: list[Line] = [(*label, make("equals", *sides).inked("local")), *_glossary(local)]
        if 0 in (slope, flow.card.grad) and not np.isfinite([slope, flow.card.grad]).all():
            notes.append(("A zero upstream, or a closed gate, wins over ∞ and NaN.",))
        return self._chain(flow, local, slope), notes

    def _chain(self, flow: Flow, local: Math, slope: Any) -> list[Math]:
        upstream = self.words.gradient(self.words.card_name(flow.card)).inked("upstream")
        factors = numbers(flow.card.grad).inked("upstream"), numbers(slope).inked("local")
        return [
            make("chain", upstream, local.inked("local").ask()),
            make("times", *(factor.ask() for factor in factors)),
        ]

    def _array_rule(self, flow: Flow, wide: Any) -> tuple[list[Math], list[Line]]:
        words, ((result, position),) = self.words, flow.uses
        formulas, g = words.formulas(result), self.gradients[result]
        out = words.card_name(flow.card)
        gradient = delta = words.gradient(out).inked("upstream")
        note: Line = ()
        shapes = f"Shape: {_shape(wide)}" if shape_of(wide) else ""
        if shape_of(g) and make("name", "δ") not in (out, *(x.math for x in formulas.inputs)):
            delta = make("name", "δ").inked("upstream")
            note = ("Upstream: ", make("equals", delta, gradient), ". ")
        try:
            if formulas.has_local:
                local = formulas.local(position)
                form = "entrywise" if shape_of(g) and shape_of(local) else "dot"
                rule = product(delta, written(local), form)
            else:
                expression = formulas.pulled(position, Symbol(g, delta))
                rule = written(expression)
                if rule.form == "dot" and str(expression.op) == "matmul":
                    left, right, both = (_shape(x) for x in (*expression.operands, wide))
                    shapes = f"Shapes: ({left})·({right}) → {both}"
        except Unwritable:
            rule = _jacobian_product(out, words.name(flow.sources[0]), delta)
        return [rule.inked("local").ask()], [(*note, shapes), *_glossary(rule)]

    def _folded(self, flow: Flow) -> Iterator[Step]:
        words, source = self.words, self.words.cards[flow.edge.source]
        parts: dict[Value, Any] = {}
        for use in flow.uses:
            x, part = source_of(use), contribution(use, self.gradients[use[0]])
            parts[x] = parts[x] + part if x in parts else part
        name = words.name(flow.sources[0]) if len(parts) == 1 else words.card_name(source)
        out, result = words.card_name(flow.card), _joined(parts, source)
        if flow.edge.local is None:
            sides = [_jacobian_product(out, name, words.gradient(out).inked("upstream")).ask()]
        else:
            sides = self._chain(flow, make("partial", out, name), flow.edge.local)
        formula = self._added(flow, name, *sides, result=result)
        step = self._step(flow, "fold", formula, [folded_note(flow.card)], result)
        yield self._tallied(replace(step, local=flow.edge.local), name, parts)

    def _tallied(self, step: Step, name: Math, parts: Mapping[Value, Any]) -> Step:
        """`step`, with the running sum that it adds to."""
        before = self.totals.get(next(iter(parts)))
        for x, part in parts.items():
            self.totals[x] = self.totals[x] + part if x in self.totals else part
            self.received[x] += 1
        last = max(parts, key=lambda x: (self.expected[x] - self.received[x], self.expected[x]))
        received, expected = self.received[last], self.expected[last]
        total = _joined({x: self.totals[x] for x in parts}, self.words.cards[step.cards[0]])
        notes = step.notes
        if expected > 1:
            sides = [self.words.gradient(name), numbers(total)]
            if before is not None and not np.ndim(total):
                sides.insert(1, make("add", numbers(before), numbers(step.result)))
            running = make("equals", *sides).inked("target")
            note: Line = (f"{received} of {expected} received: ", running)
            if received < expected:
                note += (" so far. ", name, " waits for the rest.") if last.op else (" so far.",)
            notes += (note,)
        return replace(step, notes=notes, total=total, received=received, expected=expected)


def _joined(parts: Mapping[Value, Any], card: Card) -> Any:
    """One Value's gradient as it is; several as one vector, in the order of their card."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    return np.concatenate([np.ravel(parts.get(x, np.zeros(x.shape))) for x in card.outputs])


def _is_sum_of_upstream(rule: Math) -> bool:
    return Text().formula(rule).startswith("sum(δ, axis=") and rule.form == "apply"


def _repeated(name: Math, shape: Shape) -> Line:
    filled = notation.shape(shape)
    return name, f" was broadcast to {filled}, so its gradient is the sum over the copies."


def _shape(x: Any) -> str:
    return "×".join(map(str, shape_of(x)))


def _jacobian_product(out: Math, operand: Math, upstream: Math) -> Math:
    jacobian = make("transpose", make("partial", out, operand)).inked("local")
    return make("chain", jacobian, upstream)


def _glossary(formula: Math) -> list[Line]:
    """What the less usual signs in a rule mean."""
    found, stack = {}, [formula]
    while stack:
        x = stack.pop()
        if x.form == "square brackets" and x.parts[0].form != "commas":
            found["test"] = GLOSSARY["test"]
        elif x.form == "function" and x.parts[0] in GLOSSARY:
            found[x.parts[0]] = GLOSSARY[x.parts[0]]
        stack += [part for part in x.parts if isinstance(part, Math)]
    return list(found.values())
