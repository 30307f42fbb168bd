import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import nn

ROOT = Path(__file__).parents[2]
SYSTEM_FOLDER = nn.datasets.FashionMNIST.system_folder
needs_images = pytest.mark.skipif(
    not SYSTEM_FOLDER.is_dir(), reason="needs Debian's dataset-fashion-mnist"
)


@pytest.fixture
def run(tmp_path):
    def run(demo, *arguments):
        """What the demo printed."""
        command = [sys.executable, ROOT / "demos" / f"{demo}.py", *arguments]
        path = f"{ROOT}{os.pathsep}{tmp_path}"
        environment = {**os.environ, "PYTHONPATH": path, "MPLBACKEND": "agg"}
        environment["PYTHONIOENCODING"] = "cp1252"  # as in a pipe on Windows
        options = {"cwd": tmp_path, "env": environment, "timeout": 900, "encoding": "cp1252"}
        done = subprocess.run(command, capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def last(label, text):
    return float(re.findall(rf"{label}:? ([\d.]+)", text)[-1])


@pytest.mark.slow
def test_quickstart(run, tmp_path):
    assert last("held-out digits", run("quickstart")) >= 96
    assert "<svg" in (tmp_path / "output" / "neuron.svg").read_text("utf-8")
    assert "<math" in (tmp_path / "output" / "neuron.html").read_text("utf-8")
    assert "New weights" in (tmp_path / "output" / "playground.html").read_text("utf-8")


@pytest.mark.slow
def test_quickstart_without_llvmlite(run, tmp_path):
    (tmp_path / "llvmlite.py").write_text("raise ImportError")
    printed = run("quickstart")
    assert re.search("No playground: .*llvmlite", printed)
    assert last("held-out digits", printed) >= 96
    assert (tmp_path / "output" / "neuron.html").exists()


@pytest.mark.slow
@needs_images
def test_the_tuned_network_passes_the_published_figure(run):
    assert last("test accuracy", run("fashion_mnist_tuned", "--data", SYSTEM_FOLDER)) > 0.8833


@pytest.mark.slow
def test_the_sweep_gives_the_same_on_its_own_cluster_and_on_ours(run, monkeypatch):
    distributed = pytest.importorskip("dask.distributed")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    local = run("sweep")
    assert last("test accuracy", local) > 0.95
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        remote = run("sweep", cluster.scheduler_address)
    assert sorted(remote.splitlines()) == sorted(local.splitlines())
