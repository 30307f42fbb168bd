"""scikit-learn's MLPClassifier, with no penalty and no early stop, in float32."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from worker import Trial, measured, timed
from workloads import Table

warnings.simplefilter("ignore", ConvergenceWarning)


def fits(table: Table, widths: list[int], epochs: int) -> Trial:
    x, y = table.data()

    def fit(seed: int, width: int) -> MLPClassifier:
        options = {"max_iter": epochs, "n_iter_no_change": epochs, "random_state": seed}
        return MLPClassifier([width], alpha=0, batch_size=table.batch, **options).fit(x, y)

    MLPClassifier([3], max_iter=1).fit(x, y)
    seconds, models = timed(lambda: [fit(*job) for job in enumerate(widths)])
    return measured(seconds, [sum(model.score(x, y) for model in models) / len(models)])
