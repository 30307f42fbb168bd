"""Checking what `playground` is given, and putting the page together."""

from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from autograd import CompileError, DataError, Value, atomic, enable_grad
from autograd.compiler.wasm import export
from autograd.teach.pages import bundle
from autograd.view.options import writer_for
from nn.data import DataLoader
from nn.data.sets import columns_of
from nn.modules.module import Module
from nn.optim import Optimizer
from nn.playground import layers, units
from nn.playground.functions import evaluating, functions
from nn.playground.scenes import Arrays, Scene, Task, scene_for
from nn.playground.walk import walk_for
from nn.training.evaluation import every_batch, outputs_of, parts_of
from nn.training.loop import batches_for, check_kinds
from nn.training.measures import Accuracy, Criterion, Measures, mean_loss
from nn.training.modes import train_mode
from nn.training.run import Run
from nn.training.step import LossNotFinite, TrainingStep

# Within these, a page stays quick to load and to answer.
MOST_WEIGHTS, MOST_TENSORS = 20_000, 500
MOST_EXAMPLES, MOST_NUMBERS = 5_000, 250_000
FRAME_HEIGHT = 720  # pixels


@dataclass(frozen=True, repr=False)
class Playground:
    """A page on which a model trains. It displays in a notebook, and saves as one file."""

    title: str
    _setup: dict[str, Any]  # a `Setup` of scripts/types.d.ts

    def html(self) -> str:
        template = Path(__file__).with_name("playground.html")
        return bundle.page(template, self._setup, runs_wasm=True, title=escape(self.title))

    def save(self, path: atomic.PathLike) -> Path:
        """Write an .html file. If that fails, an existing file is kept."""
        write = writer_for(path, dict.fromkeys((".html", ".htm"), self.html))
        atomic.write(path, write())
        return Path(path)

    def _repr_html_(self) -> str:
        return bundle.framed(self.html(), "Playground", FRAME_HEIGHT, "train here", self.title)

    def __repr__(self) -> str:
        return f'<{self.title}: open it with .save("playground.html")>'


def build(
    model: Module,
    criterion: Criterion,
    optimizer: Optimizer,
    data: Any,
    batch_size: int | None,
    shuffle: bool | None,
    validation: Any,
    accuracy: Accuracy | bool,
    max_grad_norm: float | None,
) -> Playground:
    check_kinds(model, criterion, optimizer, None)
    loader, validation = batches_for(model, data, validation, batch_size, shuffle)
    run = Run(model, optimizer, None, loader)
    _check_size("weights", sum(x.size for x in set(run.weights)), MOST_WEIGHTS)
    _check_size("separate parameters", len(set(run.weights)), MOST_TENSORS)
    step = TrainingStep(model, criterion, optimizer, accuracy, max_grad_norm, compile=False)
    undo = run.undoer()  # not a copy: a criterion may refer to the model's own weights
    try:
        # The plane and the curve reach past the data, and perhaps out of the model's domain.
        with train_mode(run.modules), enable_grad(), np.errstate(all="ignore"):
            setup = _setup(run, step, _scene(run, step, _examples(loader, validation)))
    except LossNotFinite:
        raise DataError("the loss is not finite before any training: check the data") from None
    except CompileError as error:
        raise CompileError(
            f"this model cannot train in a page, though nn.fit may: {error}"
        ) from None
    finally:
        undo()
    return Playground(f"Playground for {type(model).__name__}", setup)


def _check_size(what: str, count: int, most: int) -> None:
    if count > most:
        raise DataError(
            f"a playground takes at most {most:,} {what}, but got {count:,}: use fewer, or train "
            "with nn.fit"
        )


def _examples(loader: DataLoader, validation: Any) -> Arrays:
    """The training examples, and after them those for validation."""
    if type(loader).__iter__ is not DataLoader.__iter__:
        raise DataError(
            f"a page cannot run {type(loader).__name__}'s own way of making batches: pass its "
            "data set, or a plain DataLoader"
        )
    sources = [x for x in (loader, validation) if x is not None]
    count = sum(len(x.dataset if isinstance(x, DataLoader) else x) for x in sources)
    _check_size("examples", count, MOST_EXAMPLES)
    columns = columns_of(loader.dataset)
    batches = [parts_of(batch) for x in sources for batch in every_batch(x, columns)]
    _check_size("numbers of data", sum(x.size for batch in batches for x in batch), MOST_NUMBERS)
    shapes = list(dict.fromkeys(tuple(x.shape[1:] for x in batch) for batch in batches))
    if len(shapes) > 1:
        raise DataError(
            f"a playground needs all examples, those for validation too, in the same shapes, but "
            f"got {shapes[0]} and {shapes[1]}"
        )
    return tuple(np.concatenate(part, dtype=part[0].dtype) for part in zip(*batches, strict=True))


def _scene(run: Run, step: TrainingStep, arrays: Arrays) -> Scene:
    names = next(iter(columns_of(run.loader.dataset)), None)
    with evaluating(run):
        output = outputs_of(run.model, *arrays[:-1])
        loss = mean_loss(step.criterion, output, arrays[-1])
        if not np.isfinite(loss.raw):
            raise LossNotFinite(loss, arrays)
        task = Task(
            run.model,
            Measures(step.criterion, step.accuracy),
            arrays,
            trained=len(run.loader.dataset),
            features=tuple(map(str, names or ())),
            output=output if isinstance(output, Value) else None,
        )
        try:
            scene = scene_for(task)
            outputs_of(run.model, *scene.probes)
            outputs_of(run.model, *(x[:2] + 0.5 for x in arrays[:-1]))
        except (ValueError, TypeError, IndexError):  # as an embedding raises for a fraction
            return scene_for(replace(task, takes_fractions=False))
        return scene


def _setup(run: Run, step: TrainingStep, scene: Scene) -> dict[str, Any]:
    trained = layers.trained_layers(run.model, run.optimizer._params())
    with evaluating(run):
        columns = units.columns(run.model, scene.probes)
        results = {"units": [*units.drawn(run.model, scene.probes)]}
        results["predictions"] = [*scene.predictions(*scene.inputs)]
    state, groups = run.model._state(), run.optimizer.param_groups
    values = {f"state {name}": x for name, x in state.items()}
    values |= {f"rate {i}": group.rate for i, group in enumerate(groups)}
    machine = export(functions(run, step, scene, trained), values)
    with evaluating(run):  # after the export, since it may draw random numbers
        walk = walk_for(run, step.criterion, scene.task)
    return {
        "machine": machine,
        "worker": bundle.script(Path(__file__).parent / "scripts" / "worker.js"),
        "results": results,
        "state": [*state],
        "optimizer": type(run.optimizer).__name__,
        "rates": [group["lr"] for group in groups],
        "examples": scene.task.trained,
        "batchSize": run.loader.batch_size,
        "batches": len(run.loader),
        "shuffle": bool(run.loader.shuffle),
        "layers": [*trained],
        "columns": [column.description() for column in columns],
        "scene": scene.description(),
        "walk": walk,
    }
