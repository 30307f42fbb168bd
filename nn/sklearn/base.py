"""Fitting and predicting, as far as they are the same for classes and for numbers."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from nn.errors import DivergenceError
from nn.modules.containers import Sequential
from nn.optim import Optimizer
from nn.sklearn import network
from nn.sklearn.batches import Batches
from nn.sklearn.monitor import Monitor
from nn.sklearn.network import Objective, Weights
from nn.sklearn.settings import Settings
from nn.tables import Array
from nn.training import fit

FLOATS = (np.float64, np.float32)  # any other table becomes the first
AUTO_BATCH_SIZE = 200


class BaseMLP(Settings, BaseEstimator):  # type: ignore[misc]
    """`coefs_` and `intercepts_` are the weights. Each fit copies them into a Module, and back."""

    coefs_: list[Array]
    intercepts_: list[Array]
    loss_: float
    # Either the first is None, or with no early stopping the other two are.
    best_loss_: Any
    best_validation_score_: Any
    validation_scores_: Any

    def _targets(self, y: Any, is_first: bool, is_partial: bool, classes: Any) -> Array:
        """`y` as the loss takes it: a vector of class numbers, or a column for each output."""
        raise NotImplementedError

    def _output_layer(self, targets: Array) -> tuple[int, str]:
        """Its width and its activation."""
        raise NotImplementedError

    def _scorer(self, targets: Array, sample_weight: Array | None) -> Callable[[Array], float]:
        """`score`, as a function of the raw scores. It runs each epoch, so it checks nothing."""
        raise NotImplementedError

    def _strata(self, targets: Array) -> Array | None:
        """The groups that the validation set takes its share of."""
        return None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train until the loss or the validation score settles, or for `max_iter` epochs."""
        return self._fit(X, y, sample_weight, is_partial=False)

    def to_module(self) -> Sequential:
        """A copy of the network, to draw or explain. It stops short of `out_activation_`."""
        check_is_fitted(self)
        return network.network_of(self._weights(), self.activation)

    def _weights(self) -> Weights:
        """As arrays of one float type, which weights that were set by hand may not be."""
        dtype = np.result_type(np.asarray(self.coefs_[0]), np.float32)
        coefs = [np.asarray(coef, dtype) for coef in self.coefs_]
        return coefs, [np.asarray(intercept, dtype) for intercept in self.intercepts_]

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self)
        x = validate_data(self, X, accept_sparse=("csr", "csc"), reset=False)
        scores = network.raw_scores(x, self._weights(), self.activation)
        return network.FUNCTIONS[self.out_activation_](scores)  # type: ignore[no-any-return]

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, is_partial: bool, classes: Any = None
    ) -> Self:
        self._check_settings()
        if is_partial and self.early_stopping:
            raise ValueError("partial_fit does not support early_stopping=True: turn it off")
        is_first = not (hasattr(self, "coefs_") and (is_partial or self.warm_start))
        random = check_random_state(self.random_state)
        with _restored_on_error(self):
            dtype = FLOATS if is_first else self._weights()[0][0].dtype
            x, y = validate_data(
                self, X, y, reset=is_first, accept_sparse="csr", dtype=dtype, multi_output=True
            )
            y = column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y
            targets = self._targets(y, is_first, is_partial, classes)
            targets = targets.astype(x.dtype) if targets.ndim == 2 else targets
            sample_weight = _checked_weights(sample_weight, x)
            self._prepare(x, targets, random, is_first)
            self._train(x, targets, sample_weight, random, is_partial)
        return self

    def _prepare(self, x: Any, y: Array, random: np.random.RandomState, is_first: bool) -> None:
        """Start the weights and the records, or check that those of the last fit can go on."""
        self.n_outputs_, self.out_activation_ = self._output_layer(y)
        widths = [x.shape[1], *self._hidden_widths(), self.n_outputs_]
        if is_first:
            weights = network.starting_weights(widths, self.activation, x.dtype, random)
            self.coefs_, self.intercepts_ = weights
            self.t_, self.n_layers_, self._made_for = 0, len(widths), None
        elif widths[1:] != (fitted := [len(intercept) for intercept in self.intercepts_]):
            raise ValueError(
                f"the fitted layers have widths {fitted}, but hidden_layer_sizes and y call for "
                f"{widths[1:]}: to start afresh, call fit with warm_start=False"
            )
        self.n_iter_ = 0
        # The lists are copied, so that a fit that fails leaves the old ones as they were.
        self.loss_curve_: list[float] = [] if is_first else list(self.loss_curve_)
        if is_first or self.early_stopping != (self.best_loss_ is None):
            self._stale_epochs = 0
            records: Any = (None, -math.inf, []) if self.early_stopping else (math.inf, None, None)
            self.best_loss_, self.best_validation_score_, self.validation_scores_ = records
        elif self.early_stopping:
            self.validation_scores_ = list(self.validation_scores_)

    def _trainer(self, is_partial: bool) -> tuple[Objective, Optimizer]:
        """`partial_fit` goes on with the last optimizer, unless its settings have changed."""
        solver, defaults = self._solver()
        made_for: Any = solver, defaults, self.activation, self.out_activation_
        if is_partial and made_for == self._made_for:
            self._objective.load(self._weights())
        else:
            self._objective: Objective = Objective(self.to_module(), self.out_activation_)
            self._optimizer = solver(self._objective.network.parameters(), defaults)
            self._made_for = made_for
        self._objective.alpha.data = float(self.alpha)
        return self._objective, self._optimizer

    def _train(
        self, x: Any, y: Array, w: Array | None, random: np.random.RandomState, is_partial: bool
    ) -> None:
        validate = None
        if self.early_stopping:
            kept, held_out = train_test_split(
                np.arange(len(y)),
                test_size=self.validation_fraction,
                random_state=random,
                stratify=self._strata(y),
            )
            validate = self._validator(x[held_out], y[held_out], _at(w, held_out))
            x, y, w = x[kept], y[kept], _at(w, kept)
        batches = Batches(x, y, w, self._batch_size(len(y)), random if self.shuffle else None)
        objective, optimizer = self._trainer(is_partial)
        monitor = Monitor(self, objective, optimizer, len(y), validate)
        options: dict[str, Any] = {"callback": monitor, "accuracy": False, "verbose": False}
        epochs = 1 if is_partial else self.max_iter
        try:
            fit(objective, network.as_it_is, optimizer, batches, epochs=epochs, **options)
        except KeyboardInterrupt:
            warnings.warn("Training interrupted by user.", stacklevel=4)
        except DivergenceError as error:
            raise DivergenceError(
                f"training met non-finite numbers in epoch {error.history.epochs + 1}: scale the "
                f"data, as StandardScaler does, or lower learning_rate_init"
            ) from error
        self.coefs_, self.intercepts_ = monitor.best_weights or objective.weights()
        if self.n_iter_ == self.max_iter and not (is_partial or monitor.has_converged):
            message = (  # it starts as scikit-learn's does, for the filters that match on that
                f"Stochastic Optimizer: Maximum iterations ({self.max_iter}) reached before "
                "training converged. Raise max_iter, or scale the data."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _validator(self, x: Any, y: Array, w: Array | None) -> Callable[[Weights], float]:
        if len(y) < 2:
            raise ValueError(
                "The validation set is too small, with one sample: raise validation_fraction"
            )
        if w is not None and not w.any():
            raise ValueError(
                "every sample_weight in the validation set is zero: give more a weight"
            )
        score = self._scorer(y, w)
        return lambda weights: score(network.raw_scores(x, weights, self.activation))

    def _batch_size(self, samples: int) -> int:
        if isinstance(self.batch_size, str):
            return min(AUTO_BATCH_SIZE, samples)
        if self.batch_size > samples:
            message = f"batch_size={self.batch_size} is clipped to the {samples} samples"
            warnings.warn(message, stacklevel=5)
        return min(self.batch_size, samples)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@contextmanager
def _restored_on_error(estimator: BaseMLP) -> Iterator[None]:
    before = vars(estimator).copy()
    try:
        yield
    except Exception as error:
        if not isinstance(error, ConvergenceWarning):  # made an error by a filter, after the fit
            estimator.__dict__ = before
        raise


def _checked_weights(sample_weight: Any, x: Any) -> Array | None:
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(x.shape[0], sample_weight)
    w: Array = check_array(
        sample_weight, ensure_2d=False, dtype=x.dtype, input_name="sample_weight"
    )
    if w.shape != x.shape[:1]:
        raise ValueError(f"sample_weight has shape {w.shape}, but X has {x.shape[0]} samples")
    if not w.any():
        raise ValueError("every sample_weight is zero, so there is nothing to learn from")
    return w


def _at(sample_weight: Array | None, rows: Array) -> Array | None:
    return None if sample_weight is None else sample_weight[rows]
