"""Installed with no extras, away from the checkout, everything central works."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAM = """
import sys
import autograd, nn
from autograd import Value, draw, explain

assert autograd.__file__.startswith(sys.prefix)
w, x = Value(-3.0), Value(2.0)
y = (w * x + 6.88).tanh()
y.backward()
for name in "y.svg", "y.png", "y.pdf", "y.dot":
    draw(y).save(name)
explain(y).save("y.html")
assert autograd.compile(autograd.grad(lambda x: x**3))(2.0) == 12
autograd.testing.check_gradients(autograd.tanh, 0.5)

autograd.manual_seed(0)
net = nn.MLP(2, [16, 1], "tanh")
opt = nn.optim.Adam(net.parameters(), lr=0.05)
history = nn.fit(net, nn.BCEWithLogitsLoss(), opt, nn.datasets.moons(200), epochs=50)
assert history.compiled and history["loss"][-1] < 0.1
nn.save(net.state_dict(), "net.safetensors")
try:
    history.plot()
except ModuleNotFoundError as error:
    print(error)
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_with_no_extras(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    venv.create(tmp_path / "env", with_pip=True)
    programs = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    run(programs / "pip", "install", package, cwd=tmp_path)

    assert "'plot' extra" in run(programs / "python", "-c", PROGRAM, cwd=tmp_path)
    assert (tmp_path / "y.png").read_bytes().startswith(b"\x89PNG")
    assert "<script" in (tmp_path / "y.html").read_text(encoding="utf-8")
    assert "= 6" in run(programs / "gradwalk", "explain", "x^2", "x=3", cwd=tmp_path)
