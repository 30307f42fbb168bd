"""scikit-learn's `MLPClassifier` and `MLPRegressor`, trained by `nn.fit`."""

from autograd.extras import require

require("sklearn", "sklearn")

from nn.sklearn.estimators import MLPClassifier, MLPRegressor  # noqa: E402

__all__ = ["MLPClassifier", "MLPRegressor"]
