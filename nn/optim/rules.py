"""The update rules, with PyTorch's arguments and defaults."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from autograd.errors import DataError
from autograd.state import may_flush_to_zero
from nn.optim.bundle import Bundle, Numbers
from nn.optim.fusion import fusible
from nn.optim.group import Group
from nn.optim.optimizer import Optimizer, Params


def _decayed(g: Numbers, bundle: Bundle, group: Group) -> Numbers:
    """The gradient, with that of the penalty ½ λ w² added."""
    decay = group["weight_decay"]
    return g + decay * bundle.weights() if decay else g


def _accumulate(bundle: Bundle, name: str, keep: float, term: Numbers, group: Group) -> Numbers:
    """m ← keep m + term, for the moment m called `name`. Gives the new m."""
    moment = bundle.moment(name)
    total: Numbers = moment.data
    total *= keep
    total += term
    moment.data = total
    # Fed zeros, it would stick at a subnormal number. Beside such an eps, that is lost in rounding.
    if "eps" not in group or group["eps"] >= 1e-12:
        may_flush_to_zero(moment)
    return total


def _average(bundle: Bundle, name: str, x: Numbers, keep: float, group: Group) -> Numbers:
    """Move a running average a little towards x."""
    return _accumulate(bundle, name, keep, (1 - keep) * x, group)


def _over_root(x: Numbers, square: Numbers, eps: float) -> Any:
    """x / (√square + eps), with one new array in place of three."""
    root = np.sqrt(square)
    root += eps
    return np.divide(x, root, out=root) if type(root) is np.ndarray else x / root


class SGD(Optimizer):
    """Gradient descent: w ← w − lr g."""

    moments = ("momentum_buffer",)

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        if nesterov and (not momentum or dampening):
            raise DataError("nesterov=True needs a momentum above 0, and no dampening")
        settings = {"lr": lr, "momentum": momentum, "dampening": dampening}
        settings |= {"weight_decay": weight_decay, "nesterov": nesterov}
        super().__init__(params, settings, maximize=maximize)

    def worth_bundling(self, group: Group) -> bool:
        return bool(group["momentum"] or group["weight_decay"])

    @fusible
    def update(self, g: Numbers, bundle: Bundle, lr: float, group: Group) -> Any:
        g = _decayed(g, bundle, group)
        if momentum := group["momentum"]:
            push = g
            if dampening := group["dampening"]:  # but the first gradient is taken whole
                has_moved = "momentum_buffer" in bundle.state  # PyTorch's state has no step count
                push = (1 - dampening * (bundle.count(float(has_moved)) > 1)) * g
            velocity = _accumulate(bundle, "momentum_buffer", momentum, push, group)
            g = g + momentum * velocity if group["nesterov"] else velocity
        return lr * g


class Adagrad(Optimizer):
    """Divides each gradient by the root of the sum of its squares so far."""

    moments = ("sum",)

    def __init__(
        self,
        params: Params,
        lr: float = 1e-2,
        lr_decay: float = 0.0,
        weight_decay: float = 0.0,
        initial_accumulator_value: float = 0.0,
        eps: float = 1e-10,
        *,
        maximize: bool = False,
    ) -> None:
        settings = {"lr": lr, "lr_decay": lr_decay, "weight_decay": weight_decay, "eps": eps}
        settings["initial_accumulator_value"] = initial_accumulator_value
        super().__init__(params, settings, maximize=maximize)

    def worth_bundling(self, group: Group) -> bool:
        return True

    @fusible
    def update(self, g: Numbers, bundle: Bundle, lr: float, group: Group) -> Any:
        g = _decayed(g, bundle, group)
        squares = bundle.moment("sum", group["initial_accumulator_value"])
        squares.data += g * g
        rate = lr / (1 + (bundle.count() - 1) * group["lr_decay"])
        return _over_root(g, squares.raw, group["eps"]) * rate


class RMSprop(Optimizer):
    """Divides each gradient by the root of a running average of its square."""

    moments = ("square_avg", "grad_avg", "momentum_buffer")

    def __init__(
        self,
        params: Params,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        momentum: float = 0.0,
        centered: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        settings = {"lr": lr, "alpha": alpha, "eps": eps, "weight_decay": weight_decay}
        settings |= {"momentum": momentum, "centered": centered}
        super().__init__(params, settings, maximize=maximize)

    def worth_bundling(self, group: Group) -> bool:
        return True

    @fusible
    def update(self, g: Numbers, bundle: Bundle, lr: float, group: Group) -> Any:
        g = _decayed(g, bundle, group)
        square = _average(bundle, "square_avg", g * g, group["alpha"], group)
        if group["centered"]:
            mean = _average(bundle, "grad_avg", g, group["alpha"], group)
            square = np.maximum(square - mean * mean, 0.0)  # rounding can take it below zero
        direction = _over_root(g, square, group["eps"])
        if momentum := group["momentum"]:
            direction = _accumulate(bundle, "momentum_buffer", momentum, direction, group)
        return lr * direction


def _adapted(g: Numbers, bundle: Bundle, lr: float, group: Group) -> Any:
    """Adam's step, without any weight decay."""
    beta1, beta2 = group["betas"]
    mean = _average(bundle, "exp_avg", g, beta1, group)
    square = _average(bundle, "exp_avg_sq", g * g, beta2, group)
    if group["amsgrad"]:
        largest = bundle.moment("max_exp_avg_sq")
        largest.data = square = np.maximum(largest.raw, square)
    # Both averages start at 0, and so are short by a factor of 1 − βᵗ.
    t = bundle.count()
    short1, short2 = 1 - beta1**t, (1 - beta2**t) ** 0.5
    return _over_root(mean, square, group["eps"] * short2) * (lr * short2 / short1)


class Adam(Optimizer):
    """A running average of the gradient, over the root of a running average of its square."""

    moments = ("exp_avg", "exp_avg_sq", "max_exp_avg_sq")

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        decoupled_weight_decay: bool = False,
    ) -> None:
        settings = {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
        settings |= {"amsgrad": amsgrad, "decoupled_weight_decay": decoupled_weight_decay}
        super().__init__(params, settings, maximize=maximize)

    def worth_bundling(self, group: Group) -> bool:
        return True

    @fusible
    def update(self, g: Numbers, bundle: Bundle, lr: float, group: Group) -> Any:
        if group["decoupled_weight_decay"]:
            shrinkage = lr * group["weight_decay"] * bundle.weights()
            return _adapted(g, bundle, lr, group) + shrinkage
        return _adapted(_decayed(g, bundle, group), bundle, lr, group)


class AdamW(Adam):
    """Adam, with the weights shrunk directly instead of through their gradient."""

    def __init__(
        self,
        params: Params,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        settings = lr, betas, eps, weight_decay, amsgrad
        super().__init__(params, *settings, maximize=maximize, decoupled_weight_decay=True)

    def _saved_settings(self, saved: Mapping[str, Any]) -> Group:
        return super()._saved_settings({**saved, "decoupled_weight_decay": True})
