"""The things that go wrong with gradients, and how to tell each from a healthy pass."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from autograd.engine.backprop import Record
from autograd.engine.op import Elementwise
from autograd.engine.value import Value
from autograd.notation import Data, count, first_few, norm, number
from autograd.notation.dialects import brief
from autograd.notation.live import record_of
from autograd.notation.numerals import Array
from autograd.notation.operations import operation
from autograd.notation.tree import numbers
from autograd.teach.diagnosis.evidence import Evidence, Finding, LayerGradient

SQUASHERS = ("sigmoid", "tanh")
UNSQUASHERS = ("log", "binary_cross_entropy")  # their steep slope makes up for a flat one
FLAT = 0.02  # of the steepest slope
MOSTLY_FLAT, MOSTLY_DEAD, SOME_BURIED = 0.5, 0.8, 0.25  # shares of a layer
ENOUGH_SAMPLES = 8  # with fewer, a healthy ReLU is often off for all of them
BURIED = 5  # times the usual size of the live units' inputs
COMPOUNDED, REPEATS = 1e3, 3  # a gradient scaled this much, by an op met this often
HUGE = 1e5


def not_finite(evidence: Evidence) -> Iterator[Finding]:
    """Where a NaN or an infinity began, if it reaches the loss or a gradient. A mask's does not."""
    if not _is_finite(evidence.loss.raw):
        yield _forward_origin(evidence, evidence.loss)
        return
    leaves = (leaf for layer in evidence.layers for leaf in layer.leaves)
    spoilt = next((leaf for leaf in leaves if not _is_finite(evidence.gradients[leaf])), None)
    if spoilt is None:
        return
    path = evidence.main_path(spoilt)
    use = next(use for use, _, _ in path if _is_finite(evidence.gradients[use.result]))
    value, record = use.result, record_of(use.result)
    if not all(map(_is_finite, (record.out, *record.saved))):
        yield _forward_origin(evidence, value)
        return
    part = use.contribution(evidence.gradients[value])
    if _is_finite(part):
        place = evidence.place(use.operand)
        message = (
            f"An infinity first arose in the backward pass: the gradient of {place} overflows."
        )
        yield Finding("infinite", place, message)
        return
    (kind, word), place, at = _kind(part), evidence.place(value), _inputs_at(record, part)
    yield Finding(
        kind,
        place,
        f"{word} first arose in the backward pass, in the derivative of {place}{at}, and reaches "
        f"the gradient of {evidence.names[spoilt]}. Keep the input away from where the slope is "
        "infinite, for example by adding a small number.",
    )


def _forward_origin(evidence: Evidence, value: Value) -> Finding:
    first_nan = None
    while record := value.record:
        first_nan = value if np.isnan(record.out).any() else first_nan
        spoilt = [i for i, x in enumerate(record.saved) if not _is_harmless(x, record.out)]
        if not spoilt:
            break
        position = max(spoilt, key=lambda i: np.isnan(record.saved[i]).any())
        if not isinstance(x := record.operands[position], Value):
            kind, word = _kind(record.saved[position])
            place = evidence.place(value)
            data = f"the data {name}" if (name := evidence.names.array(x)) else "the data"
            return Finding(kind, place, f"{word} is already in {data}, which goes into {place}.")
        value = x
    kind, word = _kind(evidence.recording.data(value))
    place = evidence.place(value)
    if record is None:
        advice = "Clean the data; if it is a weight, an earlier update was too large."
        return Finding(kind, place, f"{word} is already in {place}, before any operation. {advice}")
    message = f"{word} first arose in the forward pass, in {place}{_inputs_at(record, record.out)}."
    if first_nan is not None and first_nan is not value:
        at = _inputs_at(record_of(first_nan), record_of(first_nan).out)
        kind, message = "nan", f"{message} It became NaN in {evidence.place(first_nan)}{at}."
    return Finding(kind, place, message)


def _is_finite(x: Data) -> bool:
    return bool(np.isfinite(x).all())


def _is_harmless(x: Data, out: Data) -> bool:
    """Whether an operand is finite, at least in the places where its result is not."""
    return _is_finite(x) or (
        np.shape(x) == np.shape(out) != () and _is_finite(np.asarray(x)[~np.isfinite(out)])
    )


def _kind(x: Data) -> tuple[str, str]:
    return ("nan", "NaN") if np.isnan(x).any() else ("infinite", "An infinity")


def _inputs_at(record: Record[Value], spoilt: Data) -> str:
    """The operands of an elementwise op, at the first place where `spoilt` is not finite."""
    if not isinstance(record.op, Elementwise) or np.shape(spoilt) != np.shape(record.out):
        return ""
    first = np.argmin(np.isfinite(spoilt))
    inputs = [np.broadcast_to(x, np.shape(spoilt)).flat[first] for x in record.saved]
    at = operation(record.op, [numbers(x) for x in inputs], record.settings, "dot")
    return f", at {brief(at)}"


def activations(evidence: Evidence) -> Iterator[Finding]:
    for values in _activation_layers(evidence):
        finding = _dead if str(values[0].op) == "relu" else _saturated
        place = evidence.place(values[0])
        module = evidence.layer_of(values[0])
        if module is not None and type(module).__name__.lower() == str(values[0].op):
            place = f"Layer {evidence.layer_name(module)}"
        elif module is None and len(values) > 1:
            place += f" and {count(len(values) - 1, 'other')} beside it"
        yield from finding(evidence, values, place)


def _activation_layers(evidence: Evidence) -> Iterable[list[Value]]:
    """Scalar units make a layer with the others of their module, or else of their depth."""
    depths: dict[Value, int] = {}
    layers: dict[object, list[Value]] = defaultdict(list)
    for value in evidence.forward:
        depths[value] = max((depths.get(x, 0) for x in value.inputs), default=0)
        if str(value.op) in (*SQUASHERS, "relu") and value.size:
            depths[value] += 1
            key = value if value.shape else (value.op, id(evidence.layer_of(value)), depths[value])
            layers[key].append(value)
    return layers.values()


def _table(evidence: Evidence, values: list[Value], entries: list[Data]) -> Array:
    """One row for each sample, and one column for each unit."""
    if values[0].shape:
        return np.reshape(entries[0], (-1, values[0].shape[-1]))
    units: dict[int, list[Data]] = defaultdict(list)
    for value, x in zip(values, entries, strict=True):
        module = value.scope.module
        is_own_unit = module is None or module is evidence.layer_of(value)
        units[id(value if is_own_unit else module)].append(x)
    if len(set(map(len, units.values()))) > 1:
        return np.array([entries])
    return np.array(list(units.values())).T


def _saturated(evidence: Evidence, values: list[Value], place: str) -> Iterator[Finding]:
    records = list(map(record_of, values))
    op = records[0].op
    assert isinstance(op, Elementwise)
    inputs = _table(evidence, values, [record.saved[0] for record in records])
    outputs = _table(evidence, values, [record.out for record in records])
    slopes, steepest = op.local(0, outputs, [inputs], {}), op.local(0, op(0.0), [0.0], {})
    flat = slopes < FLAT * steepest
    if flat.mean() < MOSTLY_FLAT or (evidence.is_solved and np.abs(outputs).max() > 0.5):
        return
    if any(str(user.op) in UNSQUASHERS for user, _ in evidence.users[values[0]]):
        return
    # A classifier's outputs saturate on both sides when it is right: the loss only pulls them on.
    pulls = (_table(evidence, values, [evidence.gradients[x] for x in values]) * inputs)[flat]
    is_two_sided = inputs[flat].min() < 0 < inputs[flat].max() and pulls.size >= ENOUGH_SAMPLES
    if is_two_sided and (pulls < 0).sum() > 10 * (pulls > 0).sum():
        return
    share = f"{flat.mean():.0%} of its outputs are" if flat.size > 1 else "it is"
    yield Finding(
        "saturated",
        place,
        f"{place} is saturated: {share} on the flat part of {op}, at inputs of size "
        f"{number(np.median(np.abs(inputs[flat])))}, where the local derivative is "
        f"{number(np.median(slopes[flat]))} instead of up to {number(steepest)}. Start with "
        "smaller weights, or scale the inputs down.",
    )


def _dead(evidence: Evidence, values: list[Value], place: str) -> Iterator[Finding]:
    inputs = _table(evidence, values, [record_of(value).saved[0] for value in values])
    samples, units = inputs.shape
    highest = inputs.max(axis=0)
    dead = highest <= 0
    is_likely = dead.all() or (samples >= ENOUGH_SAMPLES <= units and dead.mean() >= MOSTLY_DEAD)
    if not is_likely and inputs.size >= 2 * ENOUGH_SAMPLES:
        buried = highest < -BURIED * np.abs(inputs[:, ~dead]).mean()
        is_likely = buried.mean() >= SOME_BURIED
    if not is_likely or (evidence.is_solved and (not dead.all() or _is_hinge(evidence, values[0]))):
        return
    share = f"{dead.sum():,} of {units:,} units output" if units > 1 else "it outputs"
    yield Finding(
        "dead",
        place,
        f"{place} has dead ReLUs: {share} 0 for {'every sample' if samples > 1 else 'this input'}, "
        "and no gradient gets through. Lower the learning rate, raise the bias, or use LeakyReLU "
        "or ELU.",
    )


def _is_hinge(evidence: Evidence, value: Value) -> bool:
    """Whether a ReLU is the loss itself, as in relu(1 − margin), where off means right."""
    source = value.inputs[0]
    return (
        source.op is not None and source.op.name in ("add", "subtract") and len(source.inputs) == 1
    )


def unreached(evidence: Evidence, parameters: dict[Value, str]) -> Iterator[Finding]:
    missed = [
        name for x, name in parameters.items() if x.requires_grad and x not in evidence.gradients
    ]
    advice = "Look for a layer that is never called, or for .detach(), .data, .item() or no_grad."
    if missed:
        some = first_few(missed, 8)
        yield Finding("unreached", some, f"The loss never reaches {some}: no gradient. {advice}")
    elif not evidence.loss.requires_grad:
        yield Finding("unreached", "the loss", f"The loss never reaches any parameter. {advice}")


def blocked(evidence: Evidence) -> Iterator[Finding]:
    """A layer whose whole gradient is 0. For one weight that is healthy: its input may be 0."""
    layers = [x for x in evidence.layers if x.norm == 0 and x.size]
    if len(layers) < len(evidence.layers):
        layers = [layer for layer in layers if layer.size > 1]
    if not layers:
        return
    value = next(use.result for use, _, got in evidence.main_path(layers[-1].leaves[0]) if got)
    if evidence.is_solved and str(value.op) not in ("sign", "floor", "ceil", "rint", "threshold"):
        return
    place = evidence.place(value)
    yield Finding(
        "blocked",
        place,
        f"The gradient of {layers[-1].in_words} is exactly 0, "
        f"because {place} passes none of it back. "
        "Look for a step function, for weights or inputs that are all 0, or for a flat point.",
    )


def scaled(evidence: Evidence) -> Iterator[Finding]:
    layers = [layer for layer in evidence.layers if layer.norm > 0]
    if not layers:
        return
    smallest, largest = (pick(layers, key=lambda layer: layer.norm) for pick in (min, max))
    top = largest.norm
    # Where many layers are huge, the one furthest from the loss shows what compounds.
    largest = next((layer for layer in layers if layer.norm > min(top / 2, HUGE)), largest)
    total, repeats, blame = _gains(evidence, largest, max)
    if top > HUGE or (min(total, largest.norm) > COMPOUNDED and repeats >= REPEATS):
        yield Finding(
            "exploding",
            largest.name,
            f"The gradient explodes: at {largest.in_words} it is huge, "
            f"of norm {number(largest.norm)}. "
            f"{blame} Use smaller weights, scale the inputs, or clip the gradient.",
        )
        return
    total, repeats, blame = _gains(evidence, smallest, min)
    is_outweighed = smallest.norm * COMPOUNDED < max(top, 0.01)
    if is_outweighed and total * COMPOUNDED < 1 and repeats >= REPEATS:
        yield Finding(
            "vanishing",
            smallest.name,
            f"The gradient vanishes: at {smallest.in_words} it is tiny, of norm "
            f"{number(smallest.norm)}. {blame} Use fewer layers, ReLU, an initialization that "
            "keeps the scale, or skip connections.",
        )


def _gains(
    evidence: Evidence, layer: LayerGradient, pick: Callable[..., str]
) -> tuple[float, int, str]:
    """How much the way back to `layer` scales the gradient, and which op does most of that."""
    leaf = max(layer.leaves, key=lambda leaf: norm(evidence.gradients[leaf]))
    logs: dict[str, list[tuple[float, Value]]] = defaultdict(list)
    for (value, _), passed, got in evidence.main_path(leaf):
        if passed and got:
            logs[str(value.op)].append((math.log(passed) - math.log(got), value))
    totals = {op: sum(gain for gain, _ in gains) for op, gains in logs.items()}
    op = pick(totals, key=totals.get)
    mean = totals[op] / len(logs[op])
    strong = [value for gain, value in logs[op] if gain * mean >= mean * mean / 4]
    blame = f"The main factor is {evidence.place(strong[0])}, which multiplies it by "
    if len(strong) > 1:
        blame = f"The main factor is {op}, met {len(strong)} times on the way back, and each time "
        blame += "multiplying it by about "
    blame += f"{number(np.exp(totals[op] / len(strong)))}."
    return float(np.exp(sum(totals.values()))), len(strong), blame
