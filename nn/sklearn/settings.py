"""The arguments that both estimators take, with scikit-learn's defaults, and their checks."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any

import numpy as np

from nn.checks import number, one_of, whole
from nn.optim import Optimizer
from nn.sklearn.network import LAYERS
from nn.sklearn.solvers import SGD, Adam


@dataclass(repr=False, eq=False)
class Settings:
    hidden_layer_sizes: Iterable[int] | int = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 0.001
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: int | np.random.RandomState | None = None
    tol: float = 0.0001
    verbose: bool | int = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: int | float = 10
    max_fun: int = 15000

    def _check_settings(self) -> None:
        if self.solver == "lbfgs" or self.max_fun != Settings.max_fun:
            raise ValueError(
                "solver='lbfgs', and the max_fun that limits it, are not supported: use "
                "solver='adam' or 'sgd' with max_iter, or the estimator in sklearn.neural_network"
            )
        one_of("solver", self.solver, ("adam", "sgd"))
        one_of("activation", self.activation, LAYERS)
        one_of("learning_rate", self.learning_rate, ("constant", "invscaling", "adaptive"))
        for name in ("alpha", "power_t", "tol"):
            number(name, getattr(self, name))
        for name in ("learning_rate_init", "epsilon"):
            number(name, getattr(self, name), ends="()")
        for name in ("validation_fraction", "beta_1", "beta_2"):
            number(name, getattr(self, name), 0, 1, "[)")
        if self.early_stopping and not self.validation_fraction:
            raise ValueError("early_stopping needs a validation_fraction above 0")
        number("momentum", self.momentum, 0, 1)
        whole("max_iter", self.max_iter)
        if self.batch_size != "auto":
            whole("batch_size, unless it is 'auto',", self.batch_size)
        if self.n_iter_no_change != math.inf:
            whole("n_iter_no_change", self.n_iter_no_change)
        for name in ("shuffle", "warm_start", "nesterovs_momentum", "early_stopping", "verbose"):
            kinds = (Integral if name == "verbose" else bool, np.bool_)
            if not isinstance(flag := getattr(self, name), kinds):
                raise ValueError(f"{name} must be True or False, but got {flag!r:.40}")

    def _hidden_widths(self) -> list[int]:
        sizes = self.hidden_layer_sizes
        sizes = sizes if isinstance(sizes, Iterable) else [sizes]
        return [whole("each of hidden_layer_sizes", size) for size in sizes]

    def _solver(self) -> tuple[type[Optimizer], dict[str, Any]]:
        """The class of the optimizer, and its defaults."""
        rate = {"lr": self.learning_rate_init}
        if self.solver == "sgd":
            return SGD, rate | {"momentum": self.momentum, "nesterov": self.nesterovs_momentum}
        return Adam, rate | {"betas": (self.beta_1, self.beta_2), "eps": self.epsilon}
