"""scikit-learn's MLPClassifier, in float32."""

import itertools
import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from worker import Trial, measured, timed
from workloads import Table

warnings.simplefilter("ignore", ConvergenceWarning)


def fits(table: Table, widths: list[int], epochs: int) -> Trial:
    """With no penalty and no early stop."""
    x, y = table.data()

    def fit(seed: int, width: int) -> MLPClassifier:
        options = {"max_iter": epochs, "n_iter_no_change": epochs, "random_state": seed}
        return MLPClassifier([width], alpha=0, batch_size=table.batch, **options).fit(x, y)

    MLPClassifier([3], max_iter=1).fit(x, y)
    seconds, models = timed(lambda: [fit(*job) for job in enumerate(widths)])
    return measured(seconds, [sum(model.score(x, y) for model in models) / len(models)])


def search(table: Table, kind: type[MLPClassifier] = MLPClassifier) -> Trial:
    x, y = table.data()
    grid = itertools.product([1e-5, 1e-4, 1e-3, 1e-2, 1e-1], [0.001, 0.002])
    models = [kind(alpha=alpha, learning_rate_init=rate, random_state=0) for alpha, rate in grid]
    kind([3], max_iter=1).fit(x, y)
    seconds, _ = timed(lambda: [model.fit(x, y) for model in models])
    return measured(seconds, [sum(model.score(x, y) for model in models) / len(models)])
