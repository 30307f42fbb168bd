import pytest

from autograd.compiler.onnx import exporting


@pytest.fixture(autouse=True)
def _smaller_large_batch(monkeypatch):
    """Tracing the largest batch is most of the time that an export takes."""
    monkeypatch.setattr(exporting, "MEMORY", 2**20)
