"""scikit-learn's update rules, which differ a little from PyTorch's."""

from typing import Any

from nn.optim import Optimizer
from nn.optim.bundle import Bundle, Numbers
from nn.optim.fusion import fusible
from nn.optim.group import Group
from nn.optim.rules import _accumulate, _average, _over_root


class SGD(Optimizer):
    """The velocity sums steps, not gradients, so a new rate takes hold gradually."""

    moments = ("velocity",)

    def worth_bundling(self, group: Group) -> bool:
        return True

    @fusible
    def update(self, g: Numbers, bundle: Bundle, lr: float, group: Group) -> Any:
        step, momentum = lr * g, group["momentum"]
        velocity = _accumulate(bundle, "velocity", momentum, step, group)
        return step + momentum * velocity if group["nesterov"] else velocity


class Adam(Optimizer):
    """The correction for starting at 0 scales the rate, and so does not reach `eps`."""

    moments = ("exp_avg", "exp_avg_sq")

    def worth_bundling(self, group: Group) -> bool:
        return True

    @fusible
    def update(self, g: Numbers, bundle: Bundle, lr: float, group: Group) -> Any:
        beta1, beta2 = group["betas"]
        mean = _average(bundle, "exp_avg", g, beta1, group)
        square = _average(bundle, "exp_avg_sq", g * g, beta2, group)
        t = bundle.count()
        rate = lr * (1 - beta2**t) ** 0.5 / (1 - beta1**t)
        return _over_root(mean, square, group["eps"]) * rate
