"""However a program holds its state, and wherever it lives, compiling it changes no result."""

import cProfile
import importlib.util
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import pytest
from holders import HOLDERS, differences, program


def in_a_script(source, folder):
    namespace = {"__name__": "__main__"}
    exec(compile(source, str(folder / "script.py"), "exec"), namespace)
    return differences(namespace["function"], namespace["change"])


def in_a_notebook(source, folder):
    """Its code has no file, and every cell adds to its globals."""
    namespace = {"__name__": "__main__", "__spec__": None}
    exec(compile(source, "<ipython-input-1>", "exec"), namespace)

    def change(n):
        exec(f"change({n}); _i{n} = 'change({n})'", namespace)

    return differences(namespace["function"], change)


def in_an_installed_package(source, folder):
    path = Path(sysconfig.get_path("purelib"), "installed", "__init__.py")
    spec = importlib.util.spec_from_file_location("installed", path)
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "installed", module)
        exec(compile(source, str(path), "exec"), vars(module))
        return differences(module.function, module.change)


def in_a_thread(source, folder):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(in_a_script, source, folder).result()


def under_a_profiler(source, folder):
    return cProfile.Profile().runcall(in_a_script, source, folder)


def under_a_tracer(source, folder):
    def tracer(frame, event, argument):
        return tracer if frame.f_code.co_filename.endswith("script.py") else None

    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        return in_a_script(source, folder)
    finally:
        sys.settrace(before)


HOMES = [in_a_script, in_a_notebook, in_an_installed_package, in_a_thread]
HOMES += [under_a_profiler, under_a_tracer]
SEEDS = [*range(2 * len(HOLDERS))]
SEEDS += [pytest.param(seed, marks=pytest.mark.slow) for seed in range(len(SEEDS), 1500)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_program_compiles_and_follows_its_state(seed, tmp_path):
    home = HOMES[(seed + seed // len(HOLDERS)) % len(HOMES)]
    assert home(program(seed), tmp_path) == [], program(seed)


FIT = """
import numpy as np, autograd, nn

class Tempered(nn.Module):
    def __init__(self):
        self.layer, self.t = nn.Linear(2, 1), 1.0

    def forward(self, x):
        return self.layer(x) / self.t

def losses(compile):
    autograd.manual_seed(0)
    net, x = Tempered(), np.eye(2, dtype=np.float32)
    def heat(history):
        net.t *= 10
    optimizer = nn.optim.SGD(net.parameters(), lr=0.0)
    options = dict(epochs=4, callback=heat, verbose=False, compile=compile)
    return nn.fit(net, nn.MSELoss(), optimizer, (x, x[:, :1]), **options).loss
"""
WORKER = """
import pickle, sys
import numpy as np
losses = pickle.load(sys.stdin.buffer)
compiled, eager = losses(True), losses(False)
assert len(set(eager)) == 4 and np.allclose(compiled, eager), (compiled, eager)
"""


def test_fit_in_a_worker_that_was_sent_the_class_by_value():
    namespace = {"__name__": "__main__"}
    exec(FIT, namespace)
    job = cloudpickle.dumps(namespace["losses"])  # as joblib sends it
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", WORKER], input=job, check=True, cwd=root)
