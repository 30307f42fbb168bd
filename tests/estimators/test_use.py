"""The estimators in scikit-learn's tools, on bad input, and beside the rest of gradwalk."""

import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import autograd
import nn
from autograd.compiler import reuse
from nn.sklearn import MLPClassifier, MLPRegressor, batches

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, Y = load_iris(return_X_y=True)


def small(kind=MLPClassifier, **settings):
    return kind(**{"hidden_layer_sizes": (5,), "max_iter": 3, "random_state": 0} | settings)


def test_nn_does_not_import_scikit_learn_and_says_how_to_get_it():
    code = "import sys, nn; assert 'sklearn' not in sys.modules; sys.modules['sklearn'] = None\n"
    ran = subprocess.run([sys.executable, "-c", code + "import nn.sklearn"], capture_output=True)
    assert b"gradwalk's 'sklearn' extra" in ran.stderr


@pytest.mark.parametrize(
    "setting",
    [
        *({"solver": "lbfgs"}, {"max_fun": 10}, {"activation": "gelu"}, {"alpha": -1}),
        *({"hidden_layer_sizes": (5, 0)}, {"batch_size": "all"}, {"shuffle": "False"}),
        *({"learning_rate": 0.1}, {"learning_rate_init": 0}, {"loss": "huber"}, {"loss": (5,)}),
    ],
    ids=str,
)
def test_a_bad_or_unsupported_argument_is_refused_by_name(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        small(MLPRegressor, **setting).fit(X, Y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit(X[:, :2], Y + 0.5), "Unknown label type"),
        (lambda m: m.fit(X, Y, np.zeros(150)), "every sample_weight is zero"),
        (lambda m: m.set_params(early_stopping=True).fit(X, Y, np.eye(150)[3]), "validation set"),
        (lambda m: m.set_params(early_stopping=True, validation_fraction=0).fit(X, Y), "above 0"),
        (lambda m: m.fit(X, Y, np.ones(3)), "150 samples"),
        (lambda m: m.set_params(learning_rate_init=1e300).fit(X, Y), "non-finite"),
        (lambda m: m.partial_fit(X, Y + 1), "not in classes_"),
        (lambda m: m.partial_fit(X, Y, classes=[0, 1]), "this classifier's are"),
        (lambda m: m.partial_fit(X, np.eye(3)[Y]), "multiclass"),
        (lambda m: m.set_params(early_stopping=True).partial_fit(X, Y), "early_stopping"),
        (lambda m: m.set_params(warm_start=True).fit(X, Y % 2), "same classes"),
        (lambda m: m.set_params(warm_start=True, hidden_layer_sizes=9).fit(X, Y), "widths"),
    ],
)
def test_a_fit_that_fails_leaves_the_last_one_whole(call, message):
    model = small().fit(X, Y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match=message):
        call(model)
    assert np.array_equal(model.predict_proba(X), before)
    assert (model.n_iter_, len(model.loss_curve_), model.t_) == (3, 3, 450)


def test_poisson_refuses_negative_targets():
    with pytest.raises(ValueError, match="negative"):
        small(MLPRegressor, loss="poisson").fit(X, Y - 1)


def test_samples_of_weight_zero_count_for_nothing():
    weights = np.arange(150) >= 50  # so that the whole first batch has none
    fits = [
        small(MLPRegressor, batch_size=50, shuffle=False).fit(X, y, weights).predict(X)
        for y in (Y, np.where(weights, Y, 1000))
    ]
    assert np.array_equal(*fits)


def test_the_warning_and_the_progress_lines(capsys):
    with pytest.warns(ConvergenceWarning, match=r"Maximum iterations \(3\)") as caught:
        model = small(verbose=True).fit(X, Y)
    assert caught[0].filename == __file__
    assert capsys.readouterr().out.endswith(f"Iteration 3, loss = {model.loss_:.8f}\n")


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_ctrl_c_keeps_the_epochs_so_far(monkeypatch):
    monkeypatch.setattr(batches.Batches, "order", interrupting(batches.Batches.order))
    with pytest.warns(UserWarning, match="interrupted"):
        model = small().fit(X, Y)
    monkeypatch.undo()
    assert np.array_equal(model.coefs_[0], small(max_iter=1).fit(X, Y).coefs_[0])


def interrupting(function):
    return lambda *args: signal.raise_signal(signal.SIGINT) or function(*args)


def test_column_names_are_checked():
    frame, names = pd.DataFrame(X, columns=[*"abcd"]), pd.Series([*"xyz"], dtype="category")[Y]
    model = small().fit(frame, names)
    assert [*model.feature_names_in_] == [*"abcd"] and [*model.classes_] == [*"xyz"]
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[[*"bacd"]])


def test_a_grid_search_compiles_once_repeats_and_leaves_the_global_generators(histories):
    reuse._templates.clear()
    before = np.random.get_state()[1:3], autograd.random.get_state()
    model = small(max_iter=200, batch_size=50)
    first = model.fit(X, Y).loss_curve_
    assert model.set_params(alpha=1, learning_rate_init=0.1).fit(X, Y).loss_curve_ != first
    assert small(max_iter=200, batch_size=50).fit(X, Y).loss_curve_ == first
    assert all(history.compiled for history in histories) and len(reuse._templates) == 1
    np.testing.assert_equal((np.random.get_state()[1:3], autograd.random.get_state()), before)


@pytest.mark.slow
def test_a_pipeline_in_a_grid_search_with_several_jobs():
    pipeline = make_pipeline(StandardScaler(), MLPClassifier(random_state=0))
    grid = {"mlpclassifier__alpha": [1e-4, 100]}
    one, two = (GridSearchCV(pipeline, grid, cv=3, n_jobs=n).fit(X, Y) for n in (1, 2))
    assert np.array_equal(*(x.cv_results_["mean_test_score"] for x in (one, two)))
    assert two.best_score_ > 0.9 and two.best_params_ == {"mlpclassifier__alpha": 1e-4}


def test_a_pickle_goes_on_training_as_the_original_does():
    model = small().fit(X, Y)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.partial_fit(X, Y).partial_fit(X, Y).loss_ == (
        model.partial_fit(X, Y).partial_fit(X, Y).loss_
    )


def test_weights_that_are_set_by_hand_are_used():
    model = small(MLPRegressor).fit(X, Y)
    model.coefs_ = [np.zeros_like(coef) for coef in model.coefs_]
    model.intercepts_[1][:] = 1
    assert np.all(model.predict(X) == 1)
    assert model.partial_fit(X, Y).loss_ == pytest.approx(1 / 3)  # the mean of ½ (y − 1)²


def test_partial_fit_obeys_a_new_rate():
    model = small().fit(X, Y)
    before = model.coefs_[1]
    model.set_params(learning_rate_init=0.5).partial_fit(X, Y)
    assert abs(model.coefs_[1] - before).max() == pytest.approx(0.5)  # Adam's first step


def test_the_module_can_be_run_drawn_and_explained():
    with pytest.raises(NotFittedError):
        small().to_module()
    model = small().fit(X, Y)
    net = model.to_module()
    np.testing.assert_allclose(softmax(nn.predict(net, X), axis=1), model.predict_proba(X))
    loss = nn.CrossEntropyLoss()(net(X[:1]), Y[:1])
    assert f"{model.coefs_[0][0, 0]:.3g}".lstrip("-") in autograd.draw(loss).dot()
    assert "∂loss/∂W⁽¹⁾₁₁" in str(autograd.explain(loss))
