"""Sort the cards of a network into columns: the inputs, each layer, and then the loss."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from autograd import ops
from autograd.engine.value import Value
from autograd.notation.live import record_of
from autograd.notation.numerals import on_card, typed_digits
from autograd.view.network.neurons import FoundNeuron
from autograd.view.network.unrolling import Origin
from autograd.view.picture import Card, Picture, Unit, Wiring
from autograd.view.uses import uses_in


def wiring_of(
    graph: Picture,
    inputs: Iterable[Value],
    layers: Sequence[Sequence[FoundNeuron]],
    result: Value,
    origins: Mapping[Value, Origin],
) -> Wiring:
    """`result` is the user's own Value, as it was before its arrays were taken apart."""
    ids = {card.outputs[0]: card.id for card in graph.cards}
    columns = [[Unit(ids[x]) for x in inputs]]
    columns += ([_unit(neuron, ids) for neuron in layer] for layer in layers)
    outputs = columns[-1]
    columns += _loss_columns(graph, columns)
    cards = {card.id: card for card in graph.cards}
    if (label := _class_label(result, len(outputs))) is not None:
        columns[-1][0] = columns[-1][0]._replace(note=f"target: {cards[outputs[label].id].name}")
    return Wiring(tuple(map(tuple, columns)), cards, origins)


def _class_label(loss: Value, classes: int) -> int | None:
    """The right class, if this is a classifier's loss on one sample."""
    record = record_of(loss)
    if record.op.name not in ("cross_entropy", "nll_loss"):
        return None
    scores, labels = record.saved[:2]
    return int(np.ravel(labels)[0]) if (np.size(scores), np.size(labels)) == (classes, 1) else None


def _unit(neuron: FoundNeuron, ids: dict[Value, str]) -> Unit:
    wires, bias, total, output, activation = neuron
    note = "threshold subtracted" if total.op is ops.subtract else ""
    return Unit(
        ids[output],
        tuple((ids[wire.input.operand], ids[wire.weight]) for wire in wires),
        before=(ids[bias],) if isinstance(bias, Value) else (),
        after=(ids[total],) if total in ids and total is not output else (),
        activation=activation,
        total=float(record_of(total).out),
        summed=total,
        note=f"bias {_as_typed(bias)}" if isinstance(bias, float) else note,
    )


def _as_typed(x: float) -> str:
    return on_card(x, typed=typed_digits(x))


def _loss_columns(graph: Picture, layers: list[list[Unit]]) -> Iterator[list[Unit]]:
    """The cards after the last layer, each with the targets that it is the first to read."""
    units = [unit for layer in layers for unit in layer]
    placed = {id for u in units for id in (u.id, *u.before, *u.after, *(w for _, w in u.wires))}
    outputs = {card.outputs[0] for card in graph.cards if card.id in {u.id for u in layers[-1]}}
    leaves = {card.id for card in graph.cards if card.is_leaf}
    depths: dict[str, int] = {}
    columns: dict[int, list[Unit]] = defaultdict(list)
    for card in graph.cards:
        if card.id not in placed and not card.is_leaf:
            sources = [edge.source for edge in graph.edges if edge.target == card.id]
            targets = [id for id in dict.fromkeys(sources) if id in leaves - placed]
            placed.update(targets)
            depths[card.id] = 1 + max(depths.get(id, 0) for id in sources)
            unit = Unit(card.id, after=tuple(targets), note=_plain_targets(card, outputs))
            columns[depths[card.id]].append(unit)
    yield from (columns[depth] for depth in sorted(columns))


def _plain_targets(card: Card, outputs: Collection[Value]) -> str:
    """The plain numbers that a loss takes the outputs' distance from."""
    readers = Counter(x for value in card.values for x in set(value.inputs))
    gaps = (x for x in card.values if x.op is ops.subtract and len(x.inputs) == 1)
    # An output that is read twice is the p of log(p) and log(1 − p), where 1 is no target.
    errors = (x for x in gaps if x.inputs[0] in outputs and readers[x.inputs[0]] == 1)
    uses = (use for error in errors for use in uses_in(error))
    targets = [_as_typed(u.data) for u in uses if not isinstance(u.operand, Value)]
    return f"target{'s' * (len(targets) > 1)} {', '.join(targets)}" if targets else ""
