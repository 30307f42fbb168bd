"""The file that `fit` writes after each epoch, and carries on from."""

import inspect
from typing import Any

from autograd import DataError, atomic
from autograd.atomic import PathLike
from nn import files
from nn.errors import FileError
from nn.modules.module import Module
from nn.training.hidden import Attributes, Generators
from nn.training.history import History
from nn.training.run import Best, Run

REQUIRED = {"model", "others", "optimizer", "scheduler", "random", "loader", "history", "best"}


class Checkpoint:
    """`users` are the loss, the callback and the like, by name: they may draw random numbers."""

    def __init__(self, path: PathLike, run: Run, resume: bool, users: dict[str, object]) -> None:
        self.path, self.run = path, run
        self.generators = Generators(
            {"model": run.model, "optimizer": run.optimizer, "loader": run.loader, **users}
        )
        self.others = Module()  # what is trained beside the model
        vars(self.others)["values"] = run.others
        self.attributes = Attributes(run.model)
        self.settings = {"optimizer": run.optimizer.defaults, "scheduler": self._schedule()}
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

    def save(self) -> None:
        run = self.run
        state = {
            "model": run.model.state_dict(),
            "others": self.others.state_dict(),
            **run.snapshot(),
            "scheduler": run.scheduler and run.scheduler.state_dict(),
            "epoch": run.history.epochs,
            "history": run.history,
            "best": vars(run.best),
            "generators": self.generators.state_dict(),
            "attributes": self.attributes.state_dict(),
            "settings": self.settings,
        }
        files.save(state, self.path)

    def _resume(self, state: Any) -> None:
        """If the file belongs to another kind of run, change nothing."""
        if not isinstance(state, dict) or not state.keys() >= REQUIRED:
            raise FileError(
                f"{self.path} is not a checkpoint that nn.fit wrote: to start from saved weights, "
                "call model.load_state_dict(nn.load(path))"
            )
        run, undo = self.run, self.run.undoer()
        try:
            if bool(state["scheduler"]) != bool(run.scheduler):
                raise DataError("only one of the two has a scheduler")
            if bool(state["loader"]) != bool(run.loader.generator):
                raise DataError("only one of the two has a loader with a seed of its own")
            run.model.load_state_dict(state["model"])
            self.others.load_state_dict(state["others"])
            run.restore(state)
            first = state.get("settings", {})
            self._keep_new_settings(first.get("optimizer", {}))
            if run.scheduler:
                self._check_schedule(state["scheduler"], first.get("scheduler", {}))
                run.scheduler.load_state_dict(state["scheduler"])
        except ValueError as error:
            undo()
            raise FileError(f"the checkpoint {self.path} does not fit this run: {error}") from None
        self.generators.load_state_dict(state.get("generators", {}))
        self.attributes.load_state_dict(state.get("attributes", {}))
        run.history, run.best = History(state["history"]), Best(**state["best"])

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
