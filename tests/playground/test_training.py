"""The page's engine, run by node, gives what Python gives."""

import base64
import json
import shutil
import subprocess
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playground import models
from playground.models import CLOSE, assert_same_weights, train

import nn


@pytest.fixture
def in_page(tmp_path, monkeypatch):
    # These tests need no stepper, and it is slow to make.
    monkeypatch.setattr(import_module("nn.playground.walk"), "MOST_WEIGHTS", 0)
    if not shutil.which("node"):
        pytest.skip("node is not installed")

    def run(page, batches=(), **options):
        job = json.dumps({"setup": page._setup, "batches": batches, **options})
        command = ["node", Path(__file__).with_name("run_trainer.js")]
        outcome = json.loads(subprocess.check_output(command, input=job, text=True))
        (file := tmp_path / "weights.safetensors").write_bytes(base64.b64decode(outcome["file"]))
        return SimpleNamespace(**outcome, weights=nn.load(file))

    return run


def some_batches(examples, count):
    rng, batches = np.random.default_rng(0), []
    while len(batches) < count:
        order = rng.permutation(examples).tolist()
        batches += [order[i : i + 32] for i in range(0, examples, 32)]
    return batches[:count]


@pytest.mark.parametrize("make", models.MODELS)
def test_100_steps_match_python(in_page, make):
    net, criterion, optimizer, data = models.seeded(make)
    page = nn.playground(net, criterion, optimizer, data)
    batches = some_batches(len(data[0]), 100)
    found = in_page(page, batches)
    train(net, criterion, optimizer, data, batches)
    assert_same_weights(found.weights, net)
    for name, expected in nn.evaluate(net, criterion, data).items():
        assert_allclose(found.training[name], expected, **CLOSE)
    sizes = [np.linalg.norm(p.grad) for p in net.parameters()]
    assert_allclose(np.linalg.norm(found.gradients), np.linalg.norm(sizes), **CLOSE)


def test_it_carries_on_from_a_trained_optimizer_with_clipping_and_validation(in_page):
    net, criterion, optimizer, data = models.seeded(models.tanh)
    train(net, criterion, optimizer, data, batches := some_batches(200, 10))
    held_out = models.moons(30)
    page = nn.playground(net, criterion, optimizer, data, validation=held_out, max_grad_norm=0.05)
    found = in_page(page, batches)
    train(net, criterion, optimizer, data, batches, max_norm=0.05)
    assert_same_weights(found.weights, net)
    assert found.validation == pytest.approx(nn.evaluate(net, criterion, held_out), rel=1e-3)
    layers = [np.hypot(*(np.linalg.norm(p.grad) for p in x.parameters())) for x in net[::2]]
    assert_allclose(found.gradients, layers, **CLOSE)


def test_a_new_rate_keeps_the_ratio_between_groups(in_page):
    net, criterion, optimizer, data = models.seeded(models.own_loss)
    batches = some_batches(100, 10)
    found = in_page(nn.playground(net, criterion, optimizer, data), batches, rate=0.8)
    optimizer.param_groups[0]["lr"], optimizer.param_groups[1]["lr"] = 0.8, 0.2
    train(net, criterion, optimizer, data, batches)
    assert_same_weights(found.weights, net)


def test_each_epoch_uses_every_example_once_in_a_new_order(in_page):
    batches = in_page(nn.playground(*models.own_layer())).ownBatches
    assert [len(rows) for rows in batches] == [32, 32, 32, 4] * 2
    first, second = np.concatenate(batches).reshape(2, 100).tolist()
    assert first != second
    assert sorted(first) == sorted(second) == list(range(100))


def test_new_weights_keep_the_scale_and_leave_constants_and_frozen_weights(in_page):
    net = nn.Sequential(nn.Linear(2, 30), nn.LayerNorm(30), nn.Linear(30, 30), nn.Linear(30, 1))
    nn.init.normal_(net[2].weight, std=3.0)
    net[0].requires_grad_(False)
    page = nn.playground(net, nn.MSELoss(), nn.optim.SGD(net.parameters(), 0.1), models.moons())
    new, old = in_page(page, renew=True).weights, net.state_dict()
    changed = {name for name in old if not np.array_equal(new[name], old[name])}
    assert changed == {"2.weight", "2.bias", "3.weight", "3.bias"}
    assert new["2.weight"].std() == pytest.approx(3, rel=0.2)


def test_new_weights_of_a_tiny_layer_take_both_signs(in_page):
    net = nn.Sequential(*(nn.Linear(2, 2, bias=False) for _ in range(8)), nn.Linear(2, 1))
    for layer in net[:-1]:
        layer.weight.data = [[0.5, 0.51], [0.52, 0.53]]
    page = nn.playground(net, nn.MSELoss(), nn.optim.SGD(net.parameters(), 0.1), models.moons())
    new = np.array([*in_page(page, renew=True).weights.values()][:8])
    assert new.min() < 0 < new.max() < 1


def test_the_units_and_weights_of_matrices_written_by_hand(in_page):
    net, *rest = models.matrices()
    units = in_page(nn.playground(net, *rest)).units
    assert_allclose(units["weights 1"], net.W.data.T.ravel())
    assert_allclose(units["weights 2"], net.v.data)


def test_a_unit_is_drawn_wherever_it_is_defined(in_page):
    net, x = nn.Sequential(np.log, nn.Linear(1, 1)), np.linspace(0.01, 3, 20).reshape(-1, 1)
    found = in_page(nn.playground(net, nn.MSELoss(), nn.optim.SGD(net.parameters(), 0.1), (x, x)))
    is_drawn = [y is not None for y in found.units["units 1"]]
    assert is_drawn == [x > 0 for x in found.predictions["xs"]]


def test_the_plane_shows_the_classes_and_the_units_row_by_row_from_the_top(in_page):
    net, *rest = models.seeded(models.dropout)
    found = in_page(page := nn.playground(net, *rest))

    def middles(cells):
        (left, right), (bottom, top) = page._setup["scene"]["ranges"]
        shares = (np.arange(side := round(cells**0.5)) + 0.5) / side
        return [
            [left + x * (right - left), top - y * (top - bottom)] for y in shares for x in shares
        ]

    colours = found.predictions["colours"]
    assert np.mean(colours == nn.predict(net, middles(len(colours))).argmax(1)) > 0.999
    units = np.reshape(found.units["units 1"], (8, -1))
    expected = nn.predict(net[:2], middles(units.shape[1])).T[:8]
    assert_allclose(units, expected / abs(expected).max(1, keepdims=True), **CLOSE)
    assert_allclose(found.units["weights 2"], net[3].weight.data[:, :8].ravel())


def test_the_fitted_curve(in_page):
    net, *rest = models.own_optimizer()
    curve = in_page(nn.playground(net, *rest)).predictions
    assert_allclose(curve["ys"], nn.predict(net, np.c_[curve["xs"]]).ravel(), **CLOSE)


def test_predictions_against_targets(in_page):
    net, criterion, optimizer, (X, y) = models.normalization()
    page = nn.playground(net, criterion, optimizer, (X, y))
    assert_allclose(page._setup["scene"]["points"]["x"], y.ravel(), **CLOSE)
    assert_allclose(in_page(page).predictions["ys"], nn.predict(net, X).ravel(), **CLOSE)


def test_the_confusion_matrix_counts_the_validation_data(in_page):
    net, criterion, optimizer, (X, y) = models.seeded(models.embedding)
    page = nn.playground(net, criterion, optimizer, (X, y), validation=(X[:40], y[:40]))
    expected = np.zeros((4, 4))
    np.add.at(expected, (y[:40], nn.predict(net, X[:40]).argmax(1)), 1)
    assert in_page(page).predictions["counts"] == expected.ravel().tolist()
