"""Backprop for one example: a live stepper, whose givens the playground's page sets."""

import copy
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import numpy as np

from autograd import DataError, GradwalkError, Value, enable_grad, explain
from autograd.engine.value import tape_of
from autograd.nests import leaves
from autograd.state import without_branches
from nn import functional as F
from nn.modules.losses import CrossEntropyLoss
from nn.modules.module import Module
from nn.playground.scenes import Arrays, Task
from nn.tables import Array
from nn.training.evaluation import outputs_of
from nn.training.measures import Criterion, mean_loss
from nn.training.run import Run

MOST_WEIGHTS, MOST_FEATURES = 60, 16


def walk_for(run: Run, criterion: Criterion, task: Task) -> dict[str, object] | str:
    """A `Walk` of scripts/types.d.ts, or a line that says why there can be none."""
    try:
        _check(run, task)
        with enable_grad(), without_branches():
            return _walk(run, criterion, _as_floats(task))
    except GradwalkError as error:
        reason = str(error)
    except Exception as error:  # the user's code may need a whole batch, or integers
        reason = f"one example, given as Values of floats, raises {error!r}"
    return f"There is no walk through backprop here: {reason}."


def _check(run: Run, task: Task) -> None:
    weights = sum(p.size for p in run.model.parameters())
    features = sum(x[0].size for x in task.arrays[:-1])
    if weights > MOST_WEIGHTS:
        raise DataError(f"it takes at most {MOST_WEIGHTS} weights, and the model has {weights:,}")
    if features > MOST_FEATURES:
        raise DataError(f"it takes at most {MOST_FEATURES} features, and the data has {features:,}")
    if not task.takes_fractions:
        raise DataError("the model's inputs are indices, which the stepper cannot change")
    if run.others:
        raise DataError("the optimizer trains weights outside the model")
    if _has_plain_state(run.model, task.arrays[:-1]):
        raise DataError("training changes numbers that are neither Parameters nor Buffers")


def _has_plain_state(original: Module, inputs: Arrays) -> bool:
    """Whether a forward pass in training changes the predictions, with `state_dict` put back."""
    model = copy.deepcopy(original)

    def predictions() -> list[bytes]:
        return [x.raw.tobytes() for x in leaves(outputs_of(model.eval(), *inputs))]

    before = predictions()
    outputs_of(model.train(), *inputs)
    model.load_state_dict(original.state_dict())
    return predictions() != before


def _as_floats(task: Task) -> Arrays:
    """The examples as the stepper can change them, so with class labels as one-hot rows."""
    *inputs, targets = task.arrays
    measures, output = task.measures, task.output
    if measures.has_labels and output is not None and targets.shape != output.shape:
        labels = targets.ravel()
        is_plain = measures._is(CrossEntropyLoss, F.cross_entropy) and output.ndim == 2
        if not is_plain or measures._setting("weight", None) is not None:
            raise DataError("with class labels, it needs CrossEntropyLoss without class weights")
        if (labels == measures._setting("ignore_index", -100)).any():
            raise DataError("some labels are ignored")
        targets = F.one_hot(labels, task.classes)
    elif output is not None and output.shape == (*targets.shape, 1):
        targets = targets[..., None]  # as the loss would, in a step that teaches nothing
    floats = np.float32 if output is None else output.dtype
    return tuple(x if x.dtype.kind == "f" else x.astype(floats) for x in (*inputs, targets))


def _walk(run: Run, criterion: Criterion, arrays: Arrays) -> dict[str, object]:
    names = ["x"] if len(arrays) == 2 else [f"x{i}" for i in range(1, len(arrays))]
    *inputs, target = (
        Value(x[:1], label=name, requires_grad=False)
        for x, name in zip(arrays, [*names, "t"], strict=True)
    )
    givens = [*run.model._state().values(), *inputs, target]
    weights = [p for p in givens if p.requires_grad]

    def loss() -> Value:
        return mean_loss(criterion, outputs_of(run.model, *inputs), target)

    # The page can only rerun a graph, so that must be the same whatever the givens are. An op on
    # constants alone is left out of the graph, so track more givens until none is.
    for tracked in [], inputs, [target], givens:
        with _tracked(tracked):
            with closing(_varied(givens, arrays)) as trials:
                outlines = {_outline(loss(), givens) for _ in trials}
            if len(outlines) == 1:
                page = explain(loss(), parameters=weights).embedded(givens)
                return {"page": page, "examples": _rows(arrays).tolist()}
    raise DataError("the code uses .data, a comparison or an `if`, which no graph records")


def _varied(givens: list[Value], arrays: Arrays) -> Generator[None, None, None]:
    """Yield with the givens as they are, then all changed, then at each extreme example."""
    originals, rows = [x.raw for x in givens], _rows(arrays)
    try:
        yield
        for x in givens:  # a probability, a one-hot row or a variance is still one afterwards
            x.data = 0.9 * x.raw + 0.1 / max(x.size, 2)
        yield
        for row in {*rows.argmin(0), *rows.argmax(0)}:
            for x, array in zip(givens[-len(arrays) :], arrays, strict=True):
                x.data = array[row : row + 1]
            yield
    finally:
        for x, data in zip(givens, originals, strict=True):
            x.data = data


def _rows(arrays: Arrays) -> Array:
    return np.concatenate([x.reshape(len(x), -1) for x in arrays], axis=1)


def _outline(result: Value, givens: list[Value]) -> tuple[object, ...]:
    """Each op, and the bytes of each operand that is neither a given nor a recorded result."""
    outline: list[object] = []
    known = {id(x) for x in givens}
    for record in filter(None, tape_of(result).values()):
        outline.append(record.op)
        for at, (operand, data) in enumerate(zip(record.operands, record.saved, strict=True)):
            if at not in record.tracked and id(operand) not in known:
                outline.append(np.asarray(data).tobytes())
    return tuple(outline)


@contextmanager
def _tracked(values: list[Value]) -> Iterator[None]:
    constants = [x for x in values if not x.requires_grad]
    try:
        for x in constants:
            x.requires_grad = True
        yield
    finally:
        for x in constants:
            x.requires_grad = False
