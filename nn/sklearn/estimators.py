"""The classifier and the regressor: what their targets mean, and how they are scored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils import check_array

from nn.checks import one_of
from nn.sklearn.base import FLOATS, BaseMLP
from nn.sklearn.network import FUNCTIONS
from nn.tables import Array


def _dense(y: Any) -> Array:
    return np.asarray(y.toarray() if sparse.issparse(y) else y)


class MLPClassifier(ClassifierMixin, BaseMLP):  # type: ignore[misc]
    """`sklearn.neural_network.MLPClassifier`, for the solvers "adam" and "sgd"."""

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        """Train for one epoch. The first call must list all the `classes`."""
        return self._fit(X, y, sample_weight, is_partial=True, classes=classes)

    def predict(self, X: Any) -> Any:
        outputs = self._outputs(X)
        return self._binarizer.inverse_transform(outputs)

    def predict_proba(self, X: Any) -> Array:
        """A column for each of `classes_`."""
        p = self._outputs(X)
        return np.hstack([1 - p, p]) if self.n_outputs_ == 1 else p

    def predict_log_proba(self, X: Any) -> Any:
        return np.log(self.predict_proba(X))

    def _targets(self, y: Array, is_first: bool, is_partial: bool, classes: Any) -> Array:
        if is_first:
            if is_partial and classes is None:
                raise ValueError("the first call of partial_fit needs classes, to list every label")
            is_listed = is_partial and y.ndim == 1
            self._binarizer = LabelBinarizer().fit(classes if is_listed else y)
            self.classes_ = self._binarizer.classes_
        known = self.classes_
        if classes is not None and not np.array_equal(np.unique(classes), known):
            raise ValueError(f"classes is {classes}, but this classifier's are {known}")
        if (y.ndim == 2) != (self._binarizer.y_type_ == "multilabel-indicator"):
            raise ValueError(f"y has shape {y.shape}, but the last was {self._binarizer.y_type_}")
        if y.ndim == 2:
            return _dense(self._binarizer.transform(y)) > 0
        found, places = np.unique(y, return_inverse=True)
        numbers = {label: number for number, label in enumerate(known.tolist())}
        if not numbers.keys() >= set(found.tolist()):
            raise ValueError(f"y has classes that are not in classes_: {found}, against {known}")
        if not is_partial and len(found) < len(known):
            raise ValueError(f"warm_start needs the same classes, {known}, but y has only {found}")
        labels: Array = np.array([numbers[label] for label in found.tolist()])[places]
        return labels if len(known) > 2 else labels[:, None]

    def _output_layer(self, targets: Array) -> tuple[int, str]:
        if targets.ndim == 1:
            return len(self.classes_), "softmax"
        return targets.shape[1], "logistic"

    def _strata(self, targets: Array) -> Array | None:
        return targets if self.n_outputs_ == 1 else None

    def _scorer(self, targets: Array, sample_weight: Array | None) -> Callable[[Array], float]:
        def accuracy(z: Array) -> float:
            right = z.argmax(1) == targets if targets.ndim == 1 else ((z > 0) == targets).all(1)
            return float(np.average(right, weights=sample_weight))

        return accuracy

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@dataclass(repr=False, eq=False)
class _Loss:
    """As the last base class, this puts `loss` first among the arguments, as scikit-learn does."""

    loss: str = "squared_error"


@dataclass(repr=False, eq=False)
class MLPRegressor(RegressorMixin, BaseMLP, _Loss):  # type: ignore[misc]
    """`sklearn.neural_network.MLPRegressor`, for the solvers "adam" and "sgd"."""

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train for one epoch."""
        return self._fit(X, y, sample_weight, is_partial=True)

    def predict(self, X: Any) -> Array:
        outputs = self._outputs(X)
        return outputs[:, 0] if self.n_outputs_ == 1 else outputs

    def _check_settings(self) -> None:
        if not isinstance(self.loss, str):
            raise ValueError(
                f"the first argument is loss, but got {self.loss!r:.40}: give the sizes by name, "
                "as in hidden_layer_sizes=(100,)"
            )
        one_of("loss", self.loss, ("squared_error", "poisson"))
        super()._check_settings()

    def _targets(self, y: Array, is_first: bool, is_partial: bool, classes: Any) -> Array:
        y = check_array(_dense(y).reshape(y.shape[0], -1), dtype=FLOATS, input_name="y")
        if self.loss == "poisson" and y.min() < 0:
            raise ValueError(f"loss='poisson' takes no negative targets, but y has {y.min():g}")
        return y

    def _output_layer(self, targets: Array) -> tuple[int, str]:
        return targets.shape[1], "exp" if self.loss == "poisson" else "identity"

    def _scorer(self, targets: Array, sample_weight: Array | None) -> Callable[[Array], float]:
        def mean(x: Array) -> Any:
            return np.average(x, 0, sample_weight)

        targets = targets.astype(np.float64)
        variance = mean((targets - mean(targets)) ** 2)

        @np.errstate(all="ignore")
        def r2(z: Array) -> float:
            error = mean((FUNCTIONS[self.out_activation_](z) - targets) ** 2)
            # A constant target scores 1 if it is met exactly, and otherwise 0.
            return float(np.where(variance > 0, 1 - error / variance, error == 0).mean())

        return r2
