"""Everything that training changes, gathered so that it can be undone, saved and restored."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd import DataError, Value, random
from nn.data import DataLoader
from nn.modules.module import Module
from nn.modules.parameter import UninitializedParameter
from nn.optim import LRScheduler, Optimizer
from nn.tables import Array, is_finite
from nn.training.effort import effort_of_epoch
from nn.training.evaluation import rehearse
from nn.training.history import History


@dataclass
class Best:
    """The epoch with the lowest loss so far, for early stopping."""

    epoch: int = 0
    loss: float = math.inf
    model: dict[str, Array] | None = None


@dataclass
class Run:
    model: Module
    optimizer: Optimizer
    scheduler: LRScheduler | None
    loader: DataLoader
    criterion: object = None
    earlier_effort: int = 0  # of the runs before this one, with the same optimizer
    history: History = field(default_factory=History)
    best: Best = field(default_factory=Best)

    def __post_init__(self) -> None:
        if any(isinstance(p, UninitializedParameter) for p in self.model.parameters()):
            rehearse(self.model, self.loader)
        self.modules, self.values = self.model._contents()
        own, trained = set(self.values.values()), self.optimizer._params()
        if own.isdisjoint(trained):
            raise DataError(
                "the optimizer holds none of this model's parameters, so nothing would be learnt: "
                "make it from this model's .parameters()"
            )
        self.others = [p for p in trained if p not in own]  # such as a loss's own weights
        self.values |= {f"values.{i}": p for i, p in enumerate(self.others)}
        self.weights = list(self.values.values())
        # A loss may have state too, such as a count of steps for a warm-up.
        self.loss_module = self.criterion if isinstance(self.criterion, Module) else Module()
        for name, value in self.not_finite().items():
            if value.requires_grad:
                raise DataError(f"the weight {name} holds NaN or infinity before any training")
            del self.values[name]  # a mask may hold infinities on purpose
        self.size = sum(x.size for x in self.values.values())
        batches = len(self.loader)
        examples = min(batches * self.loader.batch_size, len(self.loader.dataset))
        self._effort_of_epoch = effort_of_epoch(batches, examples, self.size)

    def effort_after(self, epochs: int) -> int:
        return self.earlier_effort + epochs * self._effort_of_epoch

    def not_finite(self) -> dict[str, Value]:
        return {name: x for name, x in self.values.items() if not is_finite(x.raw)}

    def snapshot(self) -> dict[str, Any]:
        """What steps change, apart from the weights."""
        generator = self.loader.generator
        return {
            "optimizer": self.optimizer.state_dict(),
            "random": random.get_state(),
            "loader": generator and generator.bit_generator.state,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.optimizer.load_state_dict(state["optimizer"])
        random.set_state(state["random"])
        if self.loader.generator:
            self.loader.generator.bit_generator.state = state["loader"]

    def undoer(self) -> Callable[[], None]:
        """A function that puts the run back as it is now, plain attributes and history included."""
        state, epochs = self.snapshot(), self.history.epochs
        if epochs:  # a callback or a lazy layer may have added some since
            self.modules, values = self.model._contents()
            self.weights = [*values.values(), *self.others]
        loss_modules, loss_values = self.loss_module._contents()
        weights = [(x, np.array(x.raw)) for x in {*self.weights, *loss_values.values()}]
        attributes = [(vars(x), vars(x).copy()) for x in (*self.modules, *loss_modules)]

        def undo() -> None:
            for now, then in attributes:
                now.clear()
                now.update(then)
            for value, data in weights:
                value.data = data
            self.restore(state)
            for series in self.history.values():
                del series[epochs:]

        return undo
