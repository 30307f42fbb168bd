"""An object of another engine's gets advice, and not just a complaint about its type."""

import pytest

import autograd


class Value:
    """What people type in from micrograd."""

    def __init__(self):
        self.data, self._prev, self._backward = 1.0, set(), lambda: None


@pytest.mark.parametrize("tool", [autograd.draw, autograd.explain, autograd.diagnose])
def test_micrograds_value_is_told_what_to_import(tool):
    with pytest.raises(autograd.DataError, match="from autograd import Value"):
        tool(Value())
