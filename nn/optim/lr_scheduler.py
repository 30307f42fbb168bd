"""Learning-rate schedules. Each changes the rate that it finds, so schedules can be combined."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any

from autograd.engine.value import Value
from autograd.errors import DataError
from nn.checks import number, one_of, whole
from nn.optim.optimizer import Optimizer


class LRScheduler:
    """Call `step()` after each epoch. Subclasses write `next_lr`."""

    def __init__(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            raise DataError(f"a schedule takes an optimizer, not a {type(optimizer).__name__}")
        self.optimizer = optimizer
        self.base_lrs = self.get_last_lr()
        self.last_epoch = 0

    def next_lr(self, lr: float, position: int) -> float:
        """The rate in epoch `last_epoch` for the group at `position`, whose rate has been `lr`."""
        raise NotImplementedError

    def get_last_lr(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def step(self) -> None:
        self._start_epoch()
        self._set_rates()

    def _start_epoch(self) -> None:
        self.base_lrs += self.get_last_lr()[len(self.base_lrs) :]  # groups added since
        self.last_epoch += 1

    def _set_rates(self) -> None:
        for position, group in enumerate(self.optimizer.param_groups):
            group["lr"] = self.next_lr(group["lr"], position)

    def state_dict(self) -> dict[str, Any]:
        """Everything but the rates themselves, which are in the optimizer's `state_dict`."""
        return {name: copy.copy(x) for name, x in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        own = self.state_dict()
        if not isinstance(state_dict, Mapping) or state_dict.keys() != own.keys():
            raise DataError(f"the state_dict of {type(self).__name__} has the keys {list(own)}")
        for name, x in state_dict.items():
            kinds = (int, float, type(None))
            if not isinstance(x, kinds if isinstance(own[name], kinds) else type(own[name])):
                raise DataError(f"{name!r} in the state_dict cannot be {x!r:.40}")
        vars(self).update(copy.deepcopy(dict(state_dict)))


class StepLR(LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1) -> None:
        super().__init__(optimizer)
        self.step_size = whole("step_size", step_size)
        self.gamma = number("gamma", gamma)

    def next_lr(self, lr: float, position: int) -> float:
        return lr if self.last_epoch % self.step_size else lr * self.gamma


class ExponentialLR(StepLR):
    """Multiplies the rate by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float) -> None:
        super().__init__(optimizer, 1, gamma)


class CosineAnnealingLR(LRScheduler):
    """Takes the rate down to `eta_min` along half a cosine of `T_max` epochs, then up again."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0) -> None:
        super().__init__(optimizer)
        self.T_max = whole("T_max", T_max)
        self.eta_min = number("eta_min", eta_min)

    def _height(self, epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2

    def next_lr(self, lr: float, position: int) -> float:
        before, now = self._height(self.last_epoch - 1), self._height(self.last_epoch)
        if before == 0:  # at the bottom, there is nothing left to scale
            return lr + (self.base_lrs[position] - self.eta_min) * now
        return max(0.0, self.eta_min + (lr - self.eta_min) * now / before)


class ReduceLROnPlateau(LRScheduler):
    """Multiplies the rate by `factor` after more than `patience` epochs with no improvement."""

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float | Sequence[float] = 0.0,
        eps: float = 1e-8,
    ) -> None:
        super().__init__(optimizer)
        self.mode = one_of("mode", mode, ("min", "max"))
        self.factor = number("factor", factor, 0, 1, "[)")
        self.patience = whole("patience", patience, 0)
        self.threshold = number("threshold", threshold)
        self.threshold_mode = one_of("threshold_mode", threshold_mode, ("rel", "abs"))
        self.cooldown = whole("cooldown", cooldown, 0)
        floors = min_lr if isinstance(min_lr, Sequence) else [min_lr] * len(self.base_lrs)
        if len(floors) != len(self.base_lrs):
            raise DataError(f"min_lr has {len(floors)} rates for {len(self.base_lrs)} groups")
        self.min_lrs = [number("min_lr", floor) for floor in floors]
        self.eps = number("eps", eps)
        self.best: float | None = None
        self.num_bad_epochs = 0
        self.cooldown_counter = 0

    def _improves(self, metric: float) -> bool:
        if self.best is None:
            return math.isfinite(metric)
        margin = self.threshold * (abs(self.best) if self.threshold_mode == "rel" else 1)
        return metric < self.best - margin if self.mode == "min" else metric > self.best + margin

    def step(self, metrics: Any = None) -> None:
        """`metrics` is the number to watch, such as the validation loss."""
        if metrics is None:
            raise DataError("ReduceLROnPlateau needs the number to watch: step(validation_loss)")
        metric = metrics.item() if isinstance(metrics, Value) else float(metrics)
        self._start_epoch()
        if self._improves(metric):
            self.best, self.num_bad_epochs = metric, 0
        else:
            self.num_bad_epochs += 1
        if self.cooldown_counter:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        if self.num_bad_epochs > self.patience:
            self._set_rates()
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0

    def next_lr(self, lr: float, position: int) -> float:
        lower = max(lr * self.factor, self.min_lrs[min(position, len(self.min_lrs) - 1)])
        return lower if lr - lower > self.eps else lr
