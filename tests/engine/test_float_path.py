"""The fast path for floats is only an addition: graphs that mix it with the engine's agree."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

import autograd as ag
from autograd import Value


def test_it_goes_through_nodes_that_the_engine_made():
    x = Value(0.3)
    shared = np.arctan(ag.sinh(x))
    y = shared * shared + ag.maximum(shared, -1.0) * x
    y.backward()
    u, slope = math.atan(math.sinh(0.3)), 1 / math.cosh(0.3)
    assert shared.grad == pytest.approx(2 * u + 0.3)
    assert x.grad == pytest.approx((2 * u + 0.3) * slope + u)


def test_a_long_chain_that_the_engine_made_needs_no_recursion():
    x = y = Value(1.0)
    for _ in range(5000):
        y = ag.add(y, x)
    (y * 2).backward()
    assert x.grad == 10_002


def test_a_result_whose_data_was_changed_keeps_the_gradient_of_its_pass():
    x = Value(0.5)
    by_engine, by_shortcut = ag.exp(x), x.exp()
    by_engine.data = by_shortcut.data = 3.0
    (by_engine + by_shortcut).backward()
    assert x.grad == pytest.approx(2 * math.exp(0.5))


@pytest.mark.parametrize(("setting", "is_plain"), [("0", True), ("1", False)])
def test_it_can_be_switched_off(setting, is_plain):
    code = "from autograd.engine import value as v; print(v.Value.__mul__ is v.Operators.__mul__)"
    environment = {**os.environ, "GRADWALK_FLOAT_PATH": setting}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == str(is_plain)


@pytest.mark.parametrize("data", [8.0, [8.0]])
def test_a_method_of_one_input_takes_no_second(data):
    with pytest.raises(TypeError):
        Value(data).log(2)
