"""What happens between epochs: the records, the learning rate's schedule, and stopping."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from nn.optim import Optimizer
from nn.sklearn.network import Objective, Weights
from nn.training import History

if TYPE_CHECKING:
    from nn.sklearn.base import BaseMLP

# The adaptive schedule divides the rate by the first, until it is no more than the second.
RATE_DIVISOR, SMALLEST_RATE = 5, 1e-6


class Monitor:
    """The callback of `nn.fit`. It keeps the estimator's fitted attributes up to date."""

    def __init__(
        self,
        estimator: BaseMLP,
        objective: Objective,
        optimizer: Optimizer,
        samples: int,
        validate: Callable[[Weights], float] | None,
    ) -> None:
        self.estimator, self.objective, self.optimizer = estimator, objective, optimizer
        self.samples, self.validate = samples, validate
        self.schedule = estimator.learning_rate if estimator.solver == "sgd" else "constant"
        self.has_converged = False
        self.best_weights: Weights | None = None  # if a validation score has set a record

    @property
    def epochs_at_once(self) -> int:
        """How many epochs may run in one go, since nothing can be decided before the last."""
        mlp = self.estimator
        if self.validate or self.schedule == "invscaling":
            return 1
        patience = int(min(mlp.n_iter_no_change, mlp.max_iter + mlp._stale_epochs))
        return max(1, patience + 1 - mlp._stale_epochs)

    def __call__(self, history: History) -> bool:
        mlp = self.estimator
        for loss in history.loss[mlp.n_iter_ :]:
            mlp.n_iter_ += 1
            mlp.t_ += self.samples
            mlp.loss_ = loss
            mlp.loss_curve_.append(loss)
            self._say(f"Iteration {mlp.n_iter_}, loss = {loss:.8f}")
            gain = self._gain_in_score(self.validate) if self.validate else self._gain_in_loss()
            mlp._stale_epochs = 0 if gain >= mlp.tol else mlp._stale_epochs + 1
        if self.schedule == "invscaling":
            self.optimizer.lr = mlp.learning_rate_init / (mlp.t_ + 1) ** mlp.power_t
        if mlp._stale_epochs > mlp.n_iter_no_change:
            self._on_plateau()
        return self.has_converged

    def _gain_in_loss(self) -> float:
        mlp = self.estimator
        gain: float = mlp.best_loss_ - mlp.loss_
        mlp.best_loss_ = min(mlp.best_loss_, mlp.loss_)
        return gain

    def _gain_in_score(self, validate: Callable[[Weights], float]) -> float:
        mlp, weights = self.estimator, self.objective.weights()
        mlp.validation_scores_.append(score := validate(weights))
        self._say(f"Validation score: {score:f}")
        gain: float = score - mlp.best_validation_score_
        if gain > 0:
            mlp.best_validation_score_, self.best_weights = score, weights
        return gain

    def _on_plateau(self) -> None:
        mlp = self.estimator
        watched = "validation score" if self.validate else "training loss"
        news = f"The {watched} has gained less than tol={mlp.tol:g} for {mlp._stale_epochs} epochs."
        if self.schedule == "adaptive" and self.optimizer.lr > SMALLEST_RATE:
            self.optimizer.lr /= RATE_DIVISOR
            mlp._stale_epochs = 0
            self._say(f"{news} The learning rate is now {self.optimizer.lr:g}.")
        else:
            self.has_converged = True
            self._say(f"{news} Stopping.")

    def _say(self, news: str) -> None:
        if self.estimator.verbose:
            print(news)
