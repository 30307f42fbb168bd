"""Where llvmlite or the native Graphviz is missing, too old, or cannot load."""

import subprocess
import sys
from pathlib import Path

import pytest

from autograd import Value, draw, explain
from autograd.view import LayoutError

ROOT = Path(__file__).parents[2]
FIT_THEN_COMPILE = """
import autograd, nn

net = nn.MLP(2, [8, 1])
optimizer = nn.optim.Adam(net.parameters(), lr=0.05)
history = nn.fit(net, nn.BCEWithLogitsLoss(), optimizer, nn.datasets.moons(64), epochs=1500)
print(history.compiled, history.loss[-1] < history.loss[0] / 2)
autograd.compile(abs)(1.0)
"""


@pytest.mark.parametrize(
    ("binding", "message"),
    [
        ("raise ModuleNotFoundError", "is not installed: run `pip install llvmlite`"),
        ("raise OSError('no libllvmlite')", "could not be loaded (no libllvmlite)"),
        ("llvm_version_info = 14, 0, 6", "is older than 0.44: run `pip install --upgrade"),
    ],
)
def test_without_a_usable_llvmlite_fit_is_eager(binding, message, tmp_path, monkeypatch):
    (tmp_path / "llvmlite").mkdir()
    (tmp_path / "llvmlite" / "__init__.py").touch()
    (tmp_path / "llvmlite" / "binding.py").write_text(binding)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    command = [sys.executable, "-c", FIT_THEN_COMPILE]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "False True\n"
    assert f"CompileError: compile needs llvmlite, which {message}" in done.stderr


@pytest.fixture
def without_glib(tmp_path, monkeypatch):
    """As in a slim container, pygraphviz cannot load and there is no `dot`."""
    if sys.platform != "linux":
        pytest.skip("only Linux's wheels need glib")
    (tmp_path / "libglib-2.0.so.0").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))


def test_without_glib_a_picture_says_what_to_install(without_glib):
    y = Value(2.0, label="x").tanh()
    with pytest.raises(LayoutError, match=r"libglib.*apt install graphviz"):
        draw(y).svg()
    assert "tanh" in draw(y).mermaid()
    assert "∂" in str(explain(y))
