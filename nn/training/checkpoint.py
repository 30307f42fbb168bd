"""The file that `fit` writes after each epoch, and carries on from."""

import copy
import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from autograd import DataError, atomic
from autograd.atomic import PathLike
from autograd.errors import GradwalkError
from autograd.nests import leaves_by_path
from nn import files
from nn.errors import FileError
from nn.modules.module import Module
from nn.training.hidden import Attributes, Generators
from nn.training.history import History
from nn.training.run import Best, Run

REQUIRED = {"model", "others", "optimizer", "scheduler", "random", "loader", "history", "best"}
_HIDDEN = "generators", "attributes"
State = dict[str, Any]


class Checkpoint:
    """`users` are the loss, the callback and the like, by name: they may draw random numbers."""

    def __init__(self, path: PathLike, run: Run, resume: bool, users: dict[str, object]) -> None:
        self.path, self.run = path, run
        self.generators = Generators(
            {"model": run.model, "optimizer": run.optimizer, "loader": run.loader, **users}
        )
        self.others = Module()  # what is trained beside the model
        vars(self.others)["values"] = run.others
        self.attributes = Attributes(run.model, run.loss_module)
        self.settings = {"optimizer": run.optimizer.defaults, "scheduler": self._schedule()}
        self.start = self._state(everything=True)  # or empty, if that of a resumed run is not known
        self._undo = run.undoer()
        if atomic.destination(path).exists():
            if not resume:
                raise FileExistsError(
                    f"{path} exists: pass resume=True to carry on from it, or delete it"
                )
            self._resume(files.load(path))

    def _schedule(self) -> dict[str, Any]:
        """The arguments that the scheduler was made with."""
        if not (scheduler := self.run.scheduler):
            return {}
        arguments = inspect.signature(type(scheduler)).parameters.keys() - {"last_epoch"}
        return {name: x for name, x in scheduler.state_dict().items() if name in arguments}

    def _state(self, everything: bool = False) -> State:
        """Generators and attributes that have not changed are left out, but for `everything`."""
        run = self.run
        return {
            "model": run.model.state_dict(),
            "others": self.others.state_dict(),
            **run.snapshot(),
            "scheduler": run.scheduler and run.scheduler.state_dict(),
            "epoch": run.history.epochs,
            "history": copy.deepcopy(dict(run.history)),
            "best": dict(vars(run.best)),
            "generators": self.generators.state_dict(everything),
            "new_generators": self.generators.new_places(),
            "attributes": self.attributes.state_dict(everything),
        }

    def save(self, with_start: bool) -> None:
        state = self._state() | {"settings": self.settings, "effort": self.run.earlier_effort}
        if with_start and self.start:
            state["start"] = _as_far_as_changed(self.start, state)
        files.save(state, self.path)

    def _load(self, state: State) -> None:
        run = self.run
        run.model.load_state_dict(state["model"])
        self.others.load_state_dict(state["others"])
        run.restore(state)
        if run.scheduler:
            run.scheduler.load_state_dict(state["scheduler"])

    def _load_the_rest(self, state: State) -> None:
        """The parts that fit any run."""
        self.generators.make(state.get("new_generators", {}), state.get("generators", {}))
        self.generators.load_state_dict(state.get("generators", {}))
        self.attributes.load_state_dict(state.get("attributes", {}))
        self.run.history = History(copy.deepcopy(state["history"]))
        self.run.best = Best(**state["best"])

    def _resume(self, state: Any) -> None:
        """If the file belongs to another kind of run, change nothing."""
        if not isinstance(state, dict) or not state.keys() >= REQUIRED:
            raise FileError(
                f"{self.path} is not a checkpoint that nn.fit wrote: to start from saved weights, "
                "call model.load_state_dict(nn.load(path))"
            )
        run, first = self.run, state.get("settings", {})
        schedule = run.scheduler and run.scheduler.state_dict()
        try:
            if bool(state["scheduler"]) != bool(run.scheduler):
                raise DataError("only one of the two has a scheduler")
            if bool(state["loader"]) != bool(run.loader.generator):
                raise DataError("only one of the two has a loader with a seed of its own")
            self._load(state)
            self._keep_new_settings(first.get("optimizer", {}))
            if run.scheduler:
                self._check_schedule(state["scheduler"], first.get("scheduler", {}))
        except ValueError as error:
            if run.scheduler and schedule:
                run.scheduler.load_state_dict(schedule)
            self._undo()
            raise FileError(f"the checkpoint {self.path} does not fit this run: {error}") from None
        self._load_the_rest(state)
        run.earlier_effort = state.get("effort", 0)
        own, self.start = self.start, state.get("start", {})
        for part in _HIDDEN if self.start else ():  # what had not changed is as it is here
            self.start[part] = own[part] | self.start[part]

    def compile_earlier_epochs(self, train: Callable[[int, bool | None], Iterable[object]]) -> None:
        """Make a short run that has turned into a long one the same as if it had begun as that.

        It ran eagerly, and so rounded differently. Its few epochs are done again, compiled, and
        the result is kept if doing them once more, eagerly, gives what was saved. That fails if the
        data or a setting is new, or if a callback changed the run, and then the run goes on from
        the file as it is. The check comes last, so it also fails if training changes something that
        cannot be put back, such as a count in a closure.
        """
        epochs = self.run.history.epochs
        if not (epochs and self.start):
            return
        saved = chosen = self._state()
        generators = {part: saved[part] for part in ("generators", "new_generators")}

        def redone(compile: bool | None) -> State:
            self._go_back_to(_as_far_as_changed(self.start, saved))
            list(train(epochs, compile))
            return self._state() | generators  # a callback may have drawn from them

        try:
            with suppress(GradwalkError):
                compiled = redone(None)
                if compiled["epoch"] == epochs and _are_equal(redone(False), saved):
                    chosen = compiled
        finally:
            self._go_back_to(chosen)

    def _go_back_to(self, state: State) -> None:
        self._undo()  # which also takes away the attributes that training has added
        self._load(state)
        self._load_the_rest(state)

    def _keep_new_settings(self, saved: dict[str, Any]) -> None:
        """Where the optimizer's arguments differ from the `saved` ones, the new ones win."""
        optimizer = self.run.optimizer
        for name, old in saved.items():
            if (new := optimizer.defaults.get(name, old)) == old:
                continue
            if name == "lr" and self.run.scheduler:
                raise DataError(_another_schedule(name, old, new))
            for group in optimizer.param_groups:
                if group[name] == old or len(optimizer.param_groups) == 1:  # else it has its own
                    group[name] = new

    def _check_schedule(self, latest: dict[str, Any], first: dict[str, Any]) -> None:
        for name, new in self.settings["scheduler"].items():
            if name in latest and new not in (latest[name], first.get(name, latest[name])):
                raise DataError(_another_schedule(name, latest[name], new))
        self.settings["scheduler"] = first or self.settings["scheduler"]


def _another_schedule(name: str, old: Any, new: Any) -> str:
    return (
        f"its schedule has {name}={old!r}, and this one has {name}={new!r}. A schedule cannot "
        f"change part of the way: resume with {name}={old!r}, or start a new one from the saved "
        'weights, with model.load_state_dict(nn.load(path)["model"]) and another checkpoint file'
    )


def _as_far_as_changed(start: State, latest: State) -> State:
    """`start`, with only those generators and attributes that have changed since."""
    return start | {
        part: {key: x for key, x in start[part].items() if key in latest[part]} for part in _HIDDEN
    }


def _are_equal(x: State, y: State) -> bool:
    ours, theirs = leaves_by_path(x), leaves_by_path(y)
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[k], theirs[k]) for k in ours)
