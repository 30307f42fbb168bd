import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import autograd
import nn

HERE = Path(__file__).parent
FIXTURE = HERE / "version1.safetensors"
X, Y = nn.datasets.spirals(60, seed=0)


def network(layers=nn, width=8):
    hidden = layers.Linear(2, width), layers.BatchNorm1d(width), layers.ReLU(), layers.Dropout(0.2)
    return layers.Sequential(*hidden, layers.Linear(width, 3))


def train(checkpoint, net=None, epochs=6, data=(X, Y), **options):
    """A run that uses every kind of state. Its first three epochs made the fixture."""
    net = net or network()
    optimizer = nn.optim.AdamW(net.parameters(), lr=0.05)
    options = {"scheduler": nn.optim.CosineAnnealingLR(optimizer, 6), "compile": False, **options}
    options |= {"epochs": epochs, "validation": (X[::3], Y[::3]), "patience": 5}
    criterion = nn.CrossEntropyLoss()
    history = nn.fit(net, criterion, optimizer, data, checkpoint=checkpoint, resume=True, **options)
    return net.state_dict(), optimizer.state_dict(), history, autograd.random.get_state()


KILLED_RUN = """
import os, signal, sys, autograd
from test_checkpoints import train
autograd.manual_seed(0)
kill = lambda history: history.epochs == 4 and os.kill(os.getpid(), signal.SIGKILL)
train(sys.argv[1], callback=kill, compile=sys.argv[2] == "True")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("compile", [False, True], ids=["eager", "compiled"])
def test_a_killed_run_resumes_bit_for_bit(compile, tmp_path, monkeypatch):
    unbroken, broken = tmp_path / "unbroken.safetensors", tmp_path / "broken.safetensors"
    expected = train(unbroken, compile=compile)
    monkeypatch.setenv("PYTHONPATH", f"{HERE}:{HERE.parents[1]}")
    run = subprocess.run([sys.executable, "-c", KILLED_RUN, broken, str(compile)])
    assert (run.returncode, nn.load(broken)["epoch"]) == (-9, 3)
    autograd.manual_seed(99)
    np.testing.assert_equal(train(broken, compile=compile), expected)
    assert broken.read_bytes() == unbroken.read_bytes()


def test_a_loader_with_its_own_seed_resumes_too(tmp_path):
    def loader():
        return nn.data.DataLoader((X, Y), 20, shuffle=True, seed=7)

    expected = train(tmp_path / "a", data=loader())
    autograd.manual_seed(0)
    train(tmp_path / "b", data=loader(), epochs=2)
    np.testing.assert_equal(train(tmp_path / "b", data=loader()), expected)


def test_weights_outside_the_model_resume_too(tmp_path):
    def run(path, epochs):
        autograd.manual_seed(0)
        net, scale = nn.Linear(2, 1), autograd.Value(1.0)
        optimizer = nn.optim.SGD([*net.parameters(), scale], lr=0.1)
        options = {"epochs": epochs, "checkpoint": path, "resume": True, "compile": False}
        nn.fit(net, lambda z, t: (scale * z[:, 0] - t) ** 2, optimizer, (X, Y), **options)
        return scale.item()

    run(tmp_path / "a", 2)
    assert run(tmp_path / "a", 4) == run(tmp_path / "b", 4) != 1


def test_the_version_1_checkpoint_still_resumes(tmp_path):
    saved = nn.load(FIXTURE)
    plain = safetensors.numpy.load_file(FIXTURE)
    assert saved["epoch"] == 3
    assert saved["optimizer"]["param_groups"][0]["lr"] == pytest.approx(0.025)
    np.testing.assert_array_equal(saved["model"]["0.weight"], plain["model.0.weight"])
    (tmp_path / "run").write_bytes(FIXTURE.read_bytes())
    history = train(tmp_path / "run")[2]
    assert history.loss[:3] == saved["history"]["loss"]
    assert history.lr == pytest.approx(0.025 * (1 + np.cos(np.arange(6) * np.pi / 6)))
    assert history.val_loss[3] == pytest.approx(history.val_loss[2], rel=0.1)
    by_version_0_1_0 = [1.0441701, 1.0638353, 1.0756529]  # resuming from the same file
    assert history.loss[3:] == pytest.approx(by_version_0_1_0, rel=1e-4)


def test_a_checkpoint_is_never_overwritten_by_accident(tmp_path):
    path, net = tmp_path / "run.safetensors", network()
    train(path, epochs=1)
    with pytest.raises(FileExistsError, match="resume=True"):
        nn.fit(net, nn.CrossEntropyLoss(), nn.optim.SGD(net.parameters()), (X, Y), checkpoint=path)
    with pytest.raises(FileNotFoundError, match="folder"):
        train(tmp_path / "missing" / "run.safetensors")


def test_a_checkpoint_of_another_run_changes_nothing(tmp_path):
    path, net = tmp_path / "run.safetensors", network()
    before = net.state_dict()
    train(path, epochs=1)
    with pytest.raises(nn.FileError, match=r"does not fit.*0\.weight"):
        train(path, network(width=9))
    with pytest.raises(nn.FileError, match="scheduler"):
        train(path, net, scheduler=None)
    optimizer = nn.optim.SGD(net.parameters())
    options = {"checkpoint": path, "resume": True, "scheduler": nn.optim.StepLR(optimizer, 1)}
    with pytest.raises(nn.FileError, match="SGD"):
        nn.fit(net, nn.CrossEntropyLoss(), optimizer, (X, Y), **options)
    nn.save(network().state_dict(), path)
    with pytest.raises(nn.FileError, match="load_state_dict"):
        train(path, net)
    np.testing.assert_equal(net.state_dict(), before)


def test_a_model_is_saved_by_its_state_dict(tmp_path):
    with pytest.raises(autograd.DataError, match=r"state_dict\(\)"):
        nn.save(network(), tmp_path / "net.safetensors")


@pytest.mark.peer
def test_weights_go_to_pytorch_and_come_back(tmp_path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import load_file, save_file

    ours, theirs, path = network(), network(torch.nn), tmp_path / "net.safetensors"
    points = torch.tensor(X)
    train(tmp_path / "run", ours)
    nn.save(ours.state_dict(), path)
    theirs.load_state_dict(load_file(path))
    np.testing.assert_allclose(nn.predict(ours, X), theirs.eval()(points).detach(), atol=1e-5)

    save_file(theirs.state_dict(), path)
    (back := network()).load_state_dict(nn.load(path))
    np.testing.assert_array_equal(nn.predict(back, X), nn.predict(ours, X))

    theirs.train()(points).square().mean().backward()
    torch.optim.SGD(theirs.parameters(), lr=0.1).step()
    save_file(theirs.state_dict(), path)
    back.load_state_dict(nn.load(path))
    np.testing.assert_allclose(nn.predict(back, X), theirs.eval()(points).detach(), atol=1e-5)

    torch.save(theirs.state_dict(), path)
    with pytest.raises(nn.FileError, match=r"torch\.save"):
        nn.load(path)


RNG = np.random.default_rng()


class Noisy(nn.Linear):
    def __init__(self):
        super().__init__(2, 3)
        self.rng, self.calls, self.mean = random.Random(0), 0, np.zeros(3)

    def forward(self, x):
        out = super().forward(x)
        if self.training:
            self.calls += 1
            self.mean = 0.5 * self.mean + 0.5 * out.data.mean(0)
        noise = np.random.randn(3) * random.random() + RNG.random(3) * self.rng.gauss(0, 1)
        return out - self.mean + noise / self.calls


@pytest.mark.parametrize("compile", [False, None])
def test_random_numbers_and_plain_attributes_resume_too(compile, tmp_path):
    def run(name, epochs):
        for seed in autograd.manual_seed, np.random.seed, random.seed:
            seed(0)
        RNG.bit_generator.state = np.random.PCG64(0).state
        return train(tmp_path / name, Noisy(), epochs, compile=compile)

    run("broken", 2)
    np.testing.assert_equal(run("broken", 4), run("unbroken", 4))


def test_a_resumed_run_never_ignores_a_new_setting(tmp_path):
    def run(name, epochs, lr, scheduled):
        net = network()
        optimizer = nn.optim.SGD(net.parameters(), lr=lr)
        options = {"checkpoint": tmp_path / name, "resume": True, "compile": False}
        options["scheduler"] = scheduled and nn.optim.CosineAnnealingLR(optimizer, scheduled)
        return nn.fit(net, nn.CrossEntropyLoss(), optimizer, (X, Y), epochs=epochs, **options).lr

    run("a", 3, 0.1, 3)
    with pytest.raises(nn.FileError, match=r"T_max=3.*T_max=6"):
        run("a", 6, 0.1, 6)
    with pytest.raises(nn.FileError, match=r"lr=0\.1.*lr=0\.2"):
        run("a", 6, 0.2, 3)
    run("b", 1, 0.1, None)
    run("b", 2, 0.01, None)
    assert run("b", 3, 0.01, None) == [0.1, 0.01, 0.01]


def test_a_tied_weight_needs_one_name_and_batch_norm_no_count():
    net = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Linear(2, 2))
    net[2].weight = net[0].weight
    state = net.state_dict() | {"2.weight": np.eye(2)}
    with pytest.raises(autograd.DataError, match="tied"):
        net.load_state_dict(state)
    del state["0.weight"], state["1.num_batches_tracked"]
    assert not any(net.load_state_dict(state))
    np.testing.assert_array_equal(net[0].weight.data, np.eye(2))


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.", "module._orig_mod."])
def test_a_wrappers_prefix_is_named(prefix, strict):
    net = network()
    with pytest.raises(autograd.DataError, match=f"extra prefix '{prefix}'"):
        net.load_state_dict({prefix + k: x for k, x in net.state_dict().items()}, strict)
    with pytest.raises(autograd.DataError, match=r"lack the prefix 'body\.'"):
        nn.Sequential({"body": net}).load_state_dict(net.state_dict(), strict)


def test_what_a_callback_froze_stays_frozen_after_resuming(tmp_path):
    def run(name, epochs):
        autograd.manual_seed(0)
        net = network()

        def freeze(history):
            if history.epochs == 1:
                net[1].eval().requires_grad_(False)

        return train(tmp_path / name, net, epochs, callback=freeze)

    run("broken", 2), run("broken", 3)
    np.testing.assert_equal(run("broken", 4), run("unbroken", 4))
