import copy
import gc
import itertools
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

import autograd
import nn
from autograd import DataError, GradientError, ShapeError, Value

X, Y = np.random.default_rng(0).normal(size=(6, 3)), np.array([0, 1, 1, 0, 1, 0])


def small_net():
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.GELU(), nn.Linear(4, 2))


def step(net, opt):
    loss = nn.functional.cross_entropy(net(X), Y)
    opt.zero_grad()
    loss.backward()
    opt.step()
    return loss.item()


def test_layers_in_plain_containers_are_found():
    class Net(nn.Module):
        def __init__(self):
            self.listed = [nn.Linear(1, 1, False), [nn.Linear(1, 1, False)]]
            self.paired = (nn.Dropout(), nn.Linear(1, 1, False))
            self.named = {"head": nn.Linear(1, 1, False), "size": 3}
            self.scale = Value(2.0)
            self.last_result = self.scale * 2
            self.listed.append(self.listed)

    net = Net().eval()
    names = ["listed.0", "listed.1.0", "paired.1", "named.head"]
    assert list(net.state_dict()) == [f"{name}.weight" for name in names] + ["scale"]
    assert not net.paired[0].training
    assert len(net.requires_grad_(False).parameters()) == 5


def test_a_child_may_refer_to_its_parent():
    net = small_net()
    net[0].owner = net
    assert len(net.parameters()) == 6
    assert not net.eval()[3].training
    assert "Linear" in repr(net)


def test_a_layer_used_twice_is_listed_and_updated_once():
    layer = nn.Linear(1, 1, bias=False)
    nn.init.constant_(layer.weight, 3)
    net = nn.Sequential(layer, layer)
    assert len(net.parameters()) == 1
    net([[1.0]]).backward()
    nn.optim.SGD([*net.parameters(), layer.weight], lr=0.25).step()
    assert layer.weight.item() == 3 - 0.25 * 6


def test_a_state_dict_is_a_snapshot():
    net = small_net()
    state = net.state_dict()
    before = copy.deepcopy(state)
    step(net, nn.optim.SGD(net.parameters(), lr=1))
    np.testing.assert_equal(state, before)
    net.load_state_dict(state)
    state["0.weight"][:] = 0
    np.testing.assert_equal(net.state_dict(), before)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"3.bias": np.zeros(3)}, r"'3.bias' has shape \(3,\) in the state_dict, but \(2,\)"),
        ({"3.bias": 0.0}, "3.bias"),
        ({"3.bias": ["a", "b"]}, "3.bias.*text"),
        ({"4.bias": np.zeros(2)}, "unexpected keys.*4.bias"),
    ],
)
def test_a_failed_load_leaves_the_model_untouched(change, message):
    net = small_net()
    before = net.state_dict()
    with pytest.raises(ValueError, match=message):
        net.load_state_dict(small_net().state_dict() | change)
    np.testing.assert_equal(net.state_dict(), before)


def test_a_load_that_is_not_strict_reports_the_other_keys():
    layer = nn.Linear(1, 1)
    assert layer.load_state_dict({"bias": [2], "x": 1}, strict=False) == (["weight"], ["x"])
    assert layer.bias.item() == 2


def test_a_frozen_layer_stands_still():
    net = small_net()
    opt = nn.optim.AdamW(net.parameters())
    step(net, opt)
    before = net.state_dict()
    net[0].requires_grad_(False)
    step(net, opt)
    np.testing.assert_equal(net[0].weight.data, before["0.weight"])
    assert (net[3].weight.data != before["3.weight"]).all()


def test_the_dtype_can_change_in_mid_training():
    net = small_net()
    opt = nn.optim.Adam(net.parameters())
    step(net, opt)
    assert net(X).dtype == np.float32
    step(net.double(), opt)
    assert net(X.astype(np.float32)).dtype == next(net.parameters()).dtype == np.float64
    assert {(s["step"], s["exp_avg"].dtype.name) for s in opt.state.values()} == {(2, "float64")}
    with pytest.raises(DataError, match="float32 or float64"):
        net.to(np.int32)


def test_apply_visits_children_first_and_once():
    shared, visited = nn.ReLU(), []
    net = nn.Sequential(nn.Sequential(shared), shared)
    assert net.apply(visited.append) is net
    assert visited == [shared, net[0], net]


def test_updating_a_parameter_in_place_shows_the_right_spelling():
    weight = nn.Linear(1, 1).weight
    with pytest.raises(GradientError, match=r"p.data -= x"):
        weight -= 1


def test_sequential_is_a_list_of_layers():
    net = small_net().append(autograd.tanh)
    assert [len(net), len(net[1:]), net[-1]] == [5, 4, autograd.tanh]
    assert next(iter(net[1:].state_dict())) == "1.weight"
    net[2] = nn.Identity()
    np.testing.assert_equal(net(X).data, np.tanh(net[3](net[1](net[0](X))).data))
    with pytest.raises(DataError, match=r"write ReLU\("):
        nn.Sequential(nn.ReLU)
    with pytest.raises(DataError, match="unpack"):
        nn.Sequential([nn.ReLU()])


def test_the_summary_has_shapes_and_counts_and_changes_nothing():
    net = small_net()
    net[0].requires_grad_(False)
    before = net.state_dict()
    summary = net.summary(X)
    rows = [(row.weights, row.output) for row in summary.rows]
    assert rows == [(16, (6, 4)), (8, (6, 4)), (0, (6, 4)), (10, (6, 2))]
    assert "weight (4, 3)" in str(summary) and "34 parameters, 18 trainable" in str(summary)
    assert net.training
    np.testing.assert_equal(net.state_dict(), before)


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: pickle.loads(cloudpickle.dumps(x)),
    ],
)
def test_a_copy_trains_on_as_the_original_does(duplicate):
    net = small_net()
    opt = nn.optim.Adam(net.parameters(), lr=0.1)
    schedule = nn.optim.ExponentialLR(opt, 0.5)
    step(net, opt)

    def run(net, opt, schedule):
        return [(step(net, opt), schedule.step()) for _ in range(3)]

    twins = duplicate((net, opt, schedule))
    assert run(*twins) == run(net, opt, schedule)
    assert type(twins[0][0].weight) is nn.Parameter


def test_training_leaves_no_garbage():
    net = small_net()
    opt = nn.optim.Adam(net.parameters())
    step(net, opt)
    while gc.collect():  # freeing other tests' garbage can make more
        pass
    gc.disable()
    try:
        for _ in range(50):
            step(net, opt)
            net.zero_grad()
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "layer, x, message",
    [
        (nn.Linear(3, 2), np.ones((5, 4)), "takes 3 features, but got 4"),
        (nn.Linear(6, 2), np.ones((5, 2, 3)), "Flatten"),
        (nn.Linear(1, 2), np.ones(5), "column"),
        (nn.LayerNorm(3), np.ones((5, 4)), r"shape \(3,\)"),
        (nn.BatchNorm1d(3), np.ones((5, 4)), "3 features"),
        (nn.BatchNorm1d(3), np.ones((1, 3)), "more than one sample"),
    ],
)
def test_a_wrong_shape_is_named_and_changes_nothing(layer, x, message):
    before = layer.state_dict()
    with pytest.raises(ShapeError, match=message):
        layer(x)
    np.testing.assert_equal(layer.state_dict(), before)


@pytest.mark.parametrize(
    "left, found",
    [("autograd/__init__.py", "another"), ("autograd/op.py", "nothing"), ("other/x.py", "nothing")],
)
def test_import_says_when_another_autograd_has_taken_the_name(tmp_path, left, found):
    (tmp_path / left).parent.mkdir()
    (tmp_path / left).touch()
    shutil.copytree(Path(nn.__file__).parent, tmp_path / "nn")
    command = [sys.executable, "-ES", "-c", "import nn"]  # out of sight of the installed engine
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f"found {found}" in result.stderr
    assert "HIPS" in result.stderr and "pip uninstall autograd gradwalk" in result.stderr


def test_every_public_name_loads():
    assert all(getattr(nn, name) for name in nn.__all__)
    assert callable(nn.fit)


def test_shared_parts_have_every_name_but_a_cycle_adds_none():
    net, block = nn.Module(), [nn.Linear(1, 1, bias=False)]
    net.blocks, block[0].owner = [block, block], net
    assert list(net.state_dict()) == ["blocks.0.0.weight", "blocks.1.0.weight"]
    assert [name for name, _ in net.named_parameters()] == ["blocks.0.0.weight"]


def test_a_long_chain_of_modules_is_searched():
    layers = [nn.Linear(1, 1) for _ in range(150)]
    for layer, following in itertools.pairwise(layers):
        layer.following = [following]
    assert len(layers[0].parameters()) == 300
