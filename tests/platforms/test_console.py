"""Printing into a pipe whose encoding has no ∂, as on Windows."""

import io
import subprocess
import sys

import numpy as np
import pytest

from autograd import Value, console, explain


@pytest.fixture
def printed(monkeypatch):
    def printed(text, encoding="cp1252"):
        stream = io.TextIOWrapper(io.BytesIO(), encoding, "surrogateescape", newline="")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            console.spell_out_on_stdout()
            print(text, end="", flush=True)
        return stream.buffer.getvalue().decode(encoding)

    return printed


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("w ← w − η·∂E/∂w ≈ −2", "w <- w - eta·dE/dw ~= -2"),
        ("Wᵀ·δ, W⁽¹²⁾₂₁, x⁴², x⁻¹, x²", "W^T·delta, W^(12)_21, x^42, x^-1, x²"),
        ("Δx, λ, Σᵢ", "Deltax, lambda, sum_i"),
        ("x²⁴ é 权", "x²\\u2074 é \\u6743"),
    ],
)
def test_what_the_encoding_lacks_is_spelled_out(printed, text, spelled):
    assert printed(text) == spelled


def test_utf8_is_left_alone(printed):
    assert printed("∂E/∂w₁", "utf-8") == "∂E/∂w₁"


@pytest.mark.parametrize("encoding", ["cp1252", "cp1251", "cp932", "ascii"])
@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_a_walkthrough_needs_no_escapes(printed, encoding, mode):
    w, x = Value(np.array([[1.0, 2.0], [3.0, 4.0]])), Value(np.array([1.0, -2.0]))
    y = ((w @ x).sigmoid() ** 2).sum().sqrt()
    options = {"lr": 0.1, "jacobians": True} if mode == "reverse" else {"wrt": {x: [1.0, 0.0]}}
    assert "\\" not in printed(explain(y, mode=mode, **options), encoding)


def test_standard_output_is_left_alone_until_there_is_maths_to_print(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    program = (
        "import sys, autograd, nn; print(sys.stdout.errors);"
        "print(autograd.explain(autograd.Value(3.0, label='x') ** 2))"
    )
    out = subprocess.check_output([sys.executable, "-c", program], encoding="cp1252")
    assert out.startswith("strict\n")
    assert "/dx" in out
