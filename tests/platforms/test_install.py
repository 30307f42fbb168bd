"""Real installs, away from the checkout, over PyPI's `autograd` (HIPS), which has our name."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
UV = sys.executable, "-m", "uv"
HIPS = "autograd==1.9.1"
COLAB = f"""
    {HIPS} graphviz==0.21 ipython==7.34.0 llvmlite==0.44.0 matplotlib==3.10.0 numba==0.61.2
    numpy==2.1.3 pandas==2.2.3 safetensors==0.8.0 scikit-learn==1.6.1 scipy==1.16.3
""".split()
SESSION = """
import autograd
import nn
from autograd import Value, draw, explain

w, x = Value(-3.0), Value(2.0)
y = (w * x + 6.88).tanh()
y.backward()
for name in "y.svg", "y.png", "y.pdf", "y.dot":
    draw(y).save(name)
explain(y).save("y.html")
print(explain(y))
assert autograd.compile(autograd.grad(lambda x: x**3))(2.0) == 12
autograd.testing.check_gradients(autograd.tanh, 0.5)

autograd.manual_seed(0)
net = nn.MLP(2, [16, 1], "tanh")
task = net, nn.BCEWithLogitsLoss(), nn.optim.Adam(net.parameters(), lr=0.05), nn.datasets.moons(200)
nn.playground(*task).save("playground.html")
history = nn.fit(*task, epochs=50, compile=True)
assert history.compiled and history["loss"][-1] < 0.1
nn.save(net.state_dict(), "net.safetensors")
try:
    history.plot()
except ModuleNotFoundError as error:
    print(error)
"""
IN_A_RUNNING_KERNEL = """
import importlib.metadata, sys
import numba, numpy
from IPython import InteractiveShell

def versions():
    return {(x.name, x.version) for x in importlib.metadata.distributions()}

def numba_works():
    return numba.njit(lambda x: (x * x).sum())(numpy.arange(4.0)) == 14

shell, before = InteractiveShell.instance(), versions()
assert numba_works()
for cell in sys.argv[1:]:
    shell.run_cell(cell).raise_error()
assert before < versions(), before - versions()
assert numba_works()
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--out-dir", folder, ROOT)  # by way of the source distribution
    return next(folder.glob("*.whl"))


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment(python, *packages):
    """The folder of the programs of a new environment."""
    run(*UV, "venv", "--python", python, "env")
    run(*UV, "pip", "install", "--python", "env", "pip", *packages)
    return Path("env", "Scripts" if sys.platform == "win32" else "bin").absolute()


def assert_the_session_left_its_files():
    assert Path("y.png").read_bytes().startswith(b"\x89PNG")
    assert "<script" in Path("y.html").read_text("utf-8")


@pytest.mark.parametrize("source", ["wheel", "git", "editable"])
def test_an_install_with_no_extras(source, wheel):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    package = {"wheel": [wheel], "git": [f"git+{ROOT.as_uri()}"], "editable": ["-e", ROOT]}[source]
    programs = environment(sys.executable, HIPS, "numpy")
    run(programs / "pip", "install", "--no-compile", *package)

    assert "'plot' extra" in run(programs / "python", "-c", SESSION)
    assert_the_session_left_its_files()
    assert "= 6" in run(programs / "gradwalk", "explain", "x^2", "x=3")
    run(programs / "gradwalk", "lessons")
    assert len(list(Path("lessons").glob("*.ipynb"))) == len(list(ROOT.glob("demos/[0-9]*.py")))


def test_no_module_shares_its_name_with_a_leftover_of_hips():
    run(*UV, "pip", "install", "--python", sys.executable, "--no-deps", "--target", ".", HIPS)
    theirs, ours = ({x.stem for x in (root / "autograd").iterdir()} for root in (Path(), ROOT))
    assert theirs & ours - {"__pycache__"} == {"__init__"}


def test_colab_keeps_its_versions_and_needs_no_restart(wheel):
    found = subprocess.run([*UV, "python", "find", "3.13"], capture_output=True, text=True)
    if found.returncode:
        give_up = pytest.fail if os.environ.get("GRADWALK_NEEDS_PROGRAMS") else pytest.skip
        give_up("needs Python 3.13 on PATH")
    programs = environment(found.stdout.strip(), *COLAB)
    cells = f'%pip install -q "{wheel}[demos]"', SESSION
    run(programs / "python", "-c", IN_A_RUNNING_KERNEL, *cells)
    assert_the_session_left_its_files()


@pytest.mark.parametrize(
    ("platform", "python", "left_out"),
    [
        ("x86_64-manylinux_2_28", "3.14", ""),
        ("aarch64-manylinux_2_28", "3.11", ""),
        ("x86_64-pc-windows-msvc", "3.14", ""),
        ("aarch64-pc-windows-msvc", "3.13", "pygraphviz"),
        ("aarch64-apple-darwin", "3.13", ""),
        ("x86_64-apple-darwin", "3.13", ""),
        ("x86_64-apple-darwin", "3.14", "llvmlite"),
    ],
)
def test_whatever_a_platform_is_asked_to_install_has_wheels(platform, python, left_out):
    target = "--python-platform", platform, "--python-version", python, "--only-binary", ":all:"
    pins = run(*UV, "pip", "compile", *target, "--extra", "demos", ROOT / "pyproject.toml")
    assert [x for x in ("llvmlite", "pygraphviz") if f"{x}==" not in pins] == left_out.split()
