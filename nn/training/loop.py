"""`fit`: the whole training loop."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from autograd import DataError, enable_grad
from autograd.atomic import PathLike
from autograd.errors import refuse_foreign
from nn.checks import number, whole
from nn.data import DataLoader, random_split
from nn.data.sets import columns_of, with_columns, with_targets
from nn.modules.layers import BatchNorm1d
from nn.modules.module import Module
from nn.optim import LRScheduler, Optimizer, ReduceLROnPlateau
from nn.progress import Progress
from nn.training.effort import WORTH_COMPILING, Kept
from nn.training.epochs import MOST_EPOCHS, Epochs
from nn.training.evaluation import fitted_columns
from nn.training.history import History
from nn.training.interrupts import Interrupts
from nn.training.measures import Accuracy, Criterion
from nn.training.modes import call_back, train_mode
from nn.training.run import Best, Run
from nn.training.step import TrainingStep


def fit(
    model: Module,
    criterion: Criterion,
    optimizer: Optimizer,
    data: Any,
    *,
    epochs: int = 10,
    batch_size: int | None = None,
    shuffle: bool | None = None,
    validation: Any = None,
    accuracy: Accuracy | bool = True,
    scheduler: LRScheduler | None = None,
    max_grad_norm: float | None = None,
    patience: int | None = None,
    min_delta: float = 0.0,
    callback: Callable[[History], object] | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    compile: bool | None = None,
    verbose: bool = True,
) -> History:
    """Train `model` on `data`: `(inputs, targets)`, a data set, or a DataLoader.

    Args:
        batch_size, shuffle: 32 and True by default. A DataLoader brings its own.
        validation: data to evaluate after each epoch, or a fraction of `data` to hold out.
        accuracy: True measures it if the loss is one for classes. It can also be a function of
            plain outputs and targets that says which are right.
        scheduler: stepped after each epoch.
        max_grad_norm: clip the gradients to this norm.
        patience: stop after this many epochs that did not lower the validation loss (else the
            training loss) by over `min_delta`, and keep the weights of the best epoch.
        callback: gets the history after each epoch, and returns True to stop. If it has an
            attribute `epochs_at_once`, up to that many may run before its next call.
        checkpoint: a file to write after each epoch. With `resume`, carry on from it if it exists.
        compile: by default, unless the job is short or cannot be. True insists, False declines.
        verbose: show a progress bar in a terminal or a notebook.

    An error in an epoch puts the model and the optimizer back as they were before that epoch.
    Ctrl-C stops after a whole step.
    """
    check_kinds(model, criterion, optimizer, scheduler)
    epochs, min_delta = whole("epochs", epochs, 0), number("min_delta", min_delta)
    stale_epochs = math.inf if patience is None else whole("patience", patience)
    if resume and checkpoint is None:
        raise DataError("resume=True needs the file to resume from: pass checkpoint=path")
    loader, validation = batches_for(model, data, validation, batch_size, shuffle)
    kept = Kept.on(optimizer)
    run = Run(model, optimizer, scheduler, loader, criterion, kept.effort)
    must_pause = any(x is not None for x in (scheduler, patience, checkpoint))
    interrupts, bar = Interrupts(), Progress(verbose)

    def train(until: int, compile: bool | None) -> Iterator[History]:
        """Train up to the epoch `until`, with a pause after each epoch or group of them."""
        history, kept.effort = run.history, run.effort_after(run.history.epochs)
        step = TrainingStep(model, criterion, optimizer, accuracy, max_grad_norm, compile)
        trainer = Epochs(run, step, validation, interrupts)
        while history.epochs < until and history.epochs - run.best.epoch < stale_epochs:
            interrupts.deliver()
            allowed = 1 if must_pause else _epochs_at_once(callback)
            trainer.advance(at_most=min(allowed, until - history.epochs))
            kept.effort = run.effort_after(history.epochs)
            watched = (history.val_loss or history.loss)[-1]
            if patience and watched < run.best.loss - min_delta:
                run.best = Best(history.epochs, watched, model.state_dict())
            if isinstance(scheduler, ReduceLROnPlateau):
                scheduler.step(_accuracy(history) if scheduler.mode == "max" else watched)
            elif scheduler:
                scheduler.step()
            yield history

    with interrupts, bar, train_mode(run.modules), enable_grad():
        file = None
        if checkpoint is not None:
            from nn.training.checkpoint import Checkpoint  # slow to import, with safetensors

            users = {"criterion": criterion, "validation": validation, "callback": callback}
            file = Checkpoint(checkpoint, run, resume, users)
        is_short = compile is None and run.effort_after(epochs) < WORTH_COMPILING
        if file and compile is None and not is_short:
            file.compile_earlier_epochs(train)
        _remember_columns(model, loader)  # only now, as doing epochs again resets the attributes
        for history in train(epochs, False if is_short else compile):
            answer = callback and interrupts.interruptibly(call_back, model, callback, history)
            if file:
                file.save(with_start=is_short)
            if bar.stream:
                bar.show(history.epochs, epochs, f"{history.epochs}/{epochs}  {history.latest()}")
            if answer is True or answer is np.True_:
                break

        if patience and run.best.model:
            model.load_state_dict(run.best.model)
            run.history.best_epoch = run.best.epoch
    return run.history


def check_kinds(model: Any, criterion: Any, optimizer: Any, scheduler: Any) -> None:
    refuse_foreign("fit", model, criterion, optimizer, scheduler)
    if isinstance(criterion, type):
        raise DataError(f"the criterion is a class: make one, as in {criterion.__name__}()")
    if not (isinstance(model, Module) and callable(criterion) and isinstance(optimizer, Optimizer)):
        kinds = ", ".join(type(x).__name__ for x in (model, criterion, optimizer))
        raise DataError(f"fit takes a model, a criterion and an optimizer, but got {kinds}")
    if scheduler is not None and getattr(scheduler, "optimizer", None) is not optimizer:
        raise DataError("the scheduler was not made for this optimizer, so it would do nothing")


def batches_for(
    model: Module, data: Any, validation: Any, batch_size: int | None, shuffle: bool | None
) -> tuple[DataLoader, Any]:
    """The loader to train on, and the data to validate on."""
    if isinstance(data, DataLoader):
        if batch_size is not None or shuffle is not None or isinstance(validation, Real):
            raise DataError(
                "a DataLoader has its own examples, batch_size and shuffle: to set those here, "
                "or to hold out a fraction, pass its data set instead"
            )
        loader = data
    else:
        data = with_targets(data)
        if isinstance(validation, Real):
            share = number("the validation fraction", validation, 0, 1, "()")
            # A fixed seed, so that a second or a resumed run never trains on these examples.
            data, validation = random_split(data, [1 - share, share], seed=0)
        size = 32 if batch_size is None else batch_size
        loader = DataLoader(data, size, shuffle is None or shuffle)
        if len(loader) > 1 and len(loader.dataset) % size == 1:  # one row has no batch statistics
            loader.drop_last = any(isinstance(x, BatchNorm1d) for x in model.modules())
    with suppress(DataError):  # frames with other names are a new task, with an order of its own
        if (dataset := with_columns(loader.dataset, fitted_columns(model))) is not loader.dataset:
            loader = copy.copy(loader)
            loader.dataset = dataset
    if validation is None or isinstance(validation, DataLoader):
        return loader, validation
    try:
        return loader, with_columns(with_targets(validation), columns_of(loader.dataset))
    except ValueError as error:
        raise type(error)(f"in the validation data, {error}") from None


def _epochs_at_once(callback: object) -> int:
    if callback is None:
        return MOST_EPOCHS
    return whole("epochs_at_once", getattr(callback, "epochs_at_once", 1))


def _remember_columns(model: Module, loader: DataLoader) -> None:
    """So that `predict`, `evaluate` and the next `fit` can match frames by name."""
    if any(columns := columns_of(loader.dataset)) and columns != fitted_columns(model):
        vars(model)["_fitted_columns"] = columns


def _accuracy(history: History) -> float:
    if not history.accuracy:
        raise DataError('a plateau schedule in mode "max" watches the accuracy, and there is none')
    return (history.val_accuracy or history.accuracy)[-1]
