"""What settings of `fit` and the data sets mean, on problems small enough to work by hand."""

import numpy as np
import pytest

import nn
from nn import functional as F


def fit(criterion, data, lr=0.0, schedule=None, **settings):
    """Train the model y = w x, from w = 1."""
    net = nn.Linear(1, 1, bias=False)
    net.weight.data = 1
    opt = nn.optim.SGD(net.parameters(), lr)
    scheduler = schedule and schedule(opt)
    return nn.fit(net, criterion, opt, data, scheduler=scheduler, compile=False, **settings)


def test_batches_hold_32_examples_and_the_validation_fraction_is_held_out():
    sizes = []

    def criterion(outputs, targets):
        sizes.append(len(targets))
        return F.mse_loss(outputs, targets)

    fit(criterion, (np.ones((100, 1)), np.ones(100)), epochs=1, validation=0.2)
    assert sizes == [32, 32, 16, 20]


@pytest.mark.parametrize("min_delta, best", [(0.1, 3), (0.5, 2), (0.8, 1)])
def test_a_gain_of_less_than_min_delta_is_no_progress(min_delta, best):
    # Each step halves w, so the losses are 1, 1/4, 1/16 and so on.
    history = fit(F.mse_loss, ([[1.0]], [0.0]), 0.25, patience=1, min_delta=min_delta)
    assert (history.best_epoch, history.epochs) == (best, best + 1)


def test_a_plateau_in_mode_max_watches_the_validation_accuracy():
    # w falls from 1, and its second step takes it below 0. Training measures before each step.
    data = [[1.0]], [0]
    history = fit(
        *(nn.BCEWithLogitsLoss(), data, 1.0),
        schedule=lambda opt: nn.optim.ReduceLROnPlateau(opt, "max", patience=0),
        validation=data,
        epochs=4,
    )
    assert (history.accuracy, history.val_accuracy) == ([0, 0, 1, 1], [0, 1, 1, 1])
    assert history.lr == pytest.approx([1, 1, 1, 0.1])


@pytest.mark.parametrize("criterion, output", [(nn.BCELoss(), 0.5), (nn.BCEWithLogitsLoss(), 0.0)])
def test_an_output_on_the_threshold_is_the_positive_class(criterion, output):
    assert fit(criterion, ([[output]], [1]), epochs=1).accuracy == [1]


def test_a_spiral_winds_as_often_as_it_is_told_to():
    points, _ = nn.datasets.spirals(3, classes=1, noise=0, turns=0.5)
    np.testing.assert_allclose(points, [[0.1, 0], [0, 0.55], [-1, 0]], atol=1e-6)
