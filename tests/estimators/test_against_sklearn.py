"""With the same seed, a fit follows scikit-learn's own, epoch by epoch."""

import inspect

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets, neural_network
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import nn.sklearn
from nn.sklearn import MLPClassifier, MLPRegressor, batches

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
# scikit-learn's own MLP has had sample weights and `loss` since 1.7.
IS_RECENT = "loss" in neural_network.MLPRegressor().get_params()
recent = pytest.mark.skipif(not IS_RECENT, reason="needs scikit-learn 1.7 to compare with")

rng = np.random.default_rng(0)
X = rng.normal(size=(70, 5))
Z = X @ rng.normal(size=(5, 3))
WEIGHTS = rng.uniform(0, 3, 70)
TARGETS = {
    "binary": np.where(Z[:, 0] > 0, 5, 2),
    "multiclass": np.array([7, -1, 3])[Z.argmax(1)],
    "multilabel": (Z > 0).astype(int),
    "number": Z[:, 0],
    "numbers": Z,
}
RECORDS = "loss_curve_ loss_ best_loss_ validation_scores_ best_validation_score_"
FACTS = "n_iter_ t_ n_layers_ n_outputs_ out_activation_ n_features_in_"


def pair(kind, **settings):
    name = "MLPRegressor" if kind.startswith("number") else "MLPClassifier"
    usual = {"hidden_layer_sizes": (6, 4), "max_iter": 8, "batch_size": 32, "alpha": 0.1}
    settings = usual | {"random_state": 0, "learning_rate_init": 0.01} | settings
    return [getattr(home, name)(**settings) for home in (nn.sklearn, neural_network)]


def assert_same(ours, theirs, x=X, rel=1e-6):
    for name in FACTS.split():
        assert getattr(ours, name) == getattr(theirs, name), name
    for name in RECORDS.split():
        expected = getattr(theirs, name)
        assert getattr(ours, name) == (expected and pytest.approx(expected, rel=rel)), name
    for a, b in zip(
        ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True
    ):
        np.testing.assert_allclose(a, b, rtol=rel, atol=rel, strict=True)
    if isinstance(ours, MLPClassifier):
        np.testing.assert_array_equal(ours.classes_, theirs.classes_, strict=True)
        np.testing.assert_array_equal(ours.predict(x), theirs.predict(x), strict=True)
    method = "predict_log_proba" if isinstance(ours, MLPClassifier) else "predict"
    a, b = getattr(ours, method)(x), getattr(theirs, method)(x)
    np.testing.assert_allclose(a, b, rtol=rel, atol=rel, strict=True)


@recent
@pytest.mark.parametrize("name", ["MLPClassifier", "MLPRegressor"])
def test_the_arguments_and_defaults_are_the_same(name):
    def described(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    ours, theirs = getattr(nn.sklearn, name), getattr(neural_network, name)
    for method in ("__init__", "fit", "partial_fit", "predict"):
        assert described(getattr(ours, method)) == described(getattr(theirs, method))


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize("weighted", [False, pytest.param(True, marks=recent)])
def test_each_kind_of_target(kind, early_stopping, weighted):
    options = {"sample_weight": WEIGHTS} if weighted else {}
    both = pair(kind, early_stopping=early_stopping, validation_fraction=0.3, n_iter_no_change=3)
    assert_same(*(x.fit(X, TARGETS[kind], **options) for x in both))


SETTINGS = [
    {"activation": "tanh", "beta_1": 0.5, "beta_2": 0.9, "epsilon": 0.01},
    {"activation": "logistic", "hidden_layer_sizes": 5, "shuffle": False},
    {"activation": "identity", "batch_size": "auto", "n_iter_no_change": np.inf},
    {"hidden_layer_sizes": (), "learning_rate": "adaptive", "tol": 0.1, "n_iter_no_change": 2},
    {"solver": "sgd"},
    {"solver": "sgd", "momentum": 0},
    {"solver": "sgd", "nesterovs_momentum": False, "learning_rate": "invscaling", "power_t": 0.2},
    {
        "solver": "sgd",
        "learning_rate": "adaptive",
        "tol": 0.1,
        "n_iter_no_change": 1,
        "max_iter": 40,
    },
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_each_setting(settings):
    assert_same(*(x.fit(X, TARGETS["multiclass"]) for x in pair("multiclass", **settings)))


@pytest.mark.parametrize(
    ("kind", "settings", "weighted"),
    [
        ("multiclass", {"tol": 0.003}, False),
        *(
            pytest.param(*case, marks=[pytest.mark.slow, recent])
            for case in [
                ("binary", {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.01}, False),
                ("multiclass", {"solver": "sgd", "learning_rate": "invscaling"}, True),
                ("multilabel", {"early_stopping": True}, True),
                ("numbers", {"solver": "sgd", "nesterovs_momentum": False, "tol": 0.01}, True),
                ("number", {"loss": "poisson", "tol": 0.003}, False),
            ]
        ),
    ],
    ids=str,
)
def test_a_compiled_fit_stops_in_the_same_epoch(kind, settings, weighted, histories):
    y = abs(TARGETS[kind]).round() if "loss" in settings else TARGETS[kind]
    options = {"sample_weight": WEIGHTS} if weighted else {}
    ours, theirs = (x.fit(X, y, **options) for x in pair(kind, max_iter=500, **settings))
    assert histories[0].compiled and ours.n_iter_ < 500
    assert_same(ours, theirs)


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_text_labels(kind):
    assert_same(*(x.fit(X, TARGETS[kind].astype(str)) for x in pair(kind)))


def test_sparse_labels_give_sparse_predictions():
    y = sparse.csr_matrix(TARGETS["multilabel"])
    ours, theirs = (x.fit(X, y).predict(X) for x in pair("multilabel"))
    assert np.array_equal(ours.toarray(), theirs.toarray())


@recent
def test_poisson():
    both = pair("numbers", loss="poisson", early_stopping=True)
    assert_same(*(x.fit(X, abs(Z).round(), WEIGHTS) for x in both))


def test_float32_stays_float32():
    x = X.astype(np.float32)
    assert_same(*(m.fit(x, TARGETS["multiclass"]) for m in pair("multiclass")), x, rel=1e-4)


@pytest.mark.parametrize("cells", [0, 10**6])
def test_sparse_tables(cells, monkeypatch):
    monkeypatch.setattr(batches, "MOST_DENSE_CELLS", cells)
    x = sparse.csc_matrix(X * (X > 0))
    assert_same(*(m.fit(x, TARGETS["binary"]) for m in pair("binary", early_stopping=True)), x)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_warm_start(early_stopping):
    both = pair("number", warm_start=True, early_stopping=early_stopping)
    assert_same(*(x.fit(X, Z[:, 0]).set_params(alpha=1).fit(X, Z[:, 1]) for x in both))


@pytest.mark.parametrize("kind", TARGETS)
@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_partial_fit(kind, solver):
    y, both = (
        TARGETS[kind],
        pair(kind, solver=solver, learning_rate="invscaling", batch_size="auto"),
    )
    classes = np.arange(3) if kind == "multilabel" else np.unique(y)
    for model in both:
        model.partial_fit(X[:2], y[:2], **({} if "number" in kind else {"classes": classes}))
        for rows in (slice(2, 30), slice(30, 31), slice(31, 70)):
            model.partial_fit(X[rows], y[rows])
    assert_same(*both)


@pytest.mark.slow
def test_many_calls_of_partial_fit_come_to_be_compiled(histories):
    both = pair("number", batch_size=5)
    for call in range(40):
        for model in both:
            model.set_params(alpha=call / 100).partial_fit(X[call % 3 :], Z[call % 3 :, 0])
    assert histories[-1].compiled and not histories[0].compiled
    assert_same(*both)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_scores_on_the_bundled_data_sets(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    kind, y = ("MLPRegressor", scale(y)) if name == "diabetes" else ("MLPClassifier", y)
    x, x_test, y, y_test = train_test_split(scale(x), y, random_state=0)
    ours, theirs = (
        [
            getattr(home, kind)(random_state=seed).fit(x, y).score(x_test, y_test)
            for seed in range(3)
        ]
        for home in (nn.sklearn, neural_network)
    )
    assert min(theirs) - 1e-6 <= np.mean(ours) <= max(theirs) + 1e-6


@pytest.mark.slow
@parametrize_with_checks([MLPClassifier(max_iter=100), MLPRegressor(max_iter=100)])
def test_the_estimator_checks(estimator, check):
    check(estimator)
