"""Forward passes written for NumPy arrays either work or get an error that says what to do."""

import numpy as np
import pytest

import autograd as ag
from autograd.testing import check_backward, check_gradients

X = np.array([0.5, -1.0, 2.0])


def fills_zeros(x):
    out = np.zeros(len(x))
    for i in range(len(x)):
        out[i] = 2 * x[i]
    return out


def adds_to_zeros(x):
    out = np.zeros_like(x)
    out += 2 * x
    return out


def edits_a_copy(x):
    out = x.copy()
    out[:] *= 2
    return out


def converts(x):
    return 2 * np.asarray(x)


def edits_under_another_name(x):
    out = x * 1
    same = out
    same += x
    return out


def edits_a_slice(x):
    out = x * 1
    whole = out[:]
    whole *= 2
    return out


def fills_only_far_out(x):
    return fills_zeros(x) if x[0] > 100 else 2 * x


@pytest.mark.parametrize(
    "forward",
    [
        fills_zeros,
        adds_to_zeros,
        edits_a_copy,
        converts,
        edits_under_another_name,
        edits_a_slice,
        fills_only_far_out,
    ],
)
def test_a_forward_that_cannot_be_followed_is_refused_with_advice_that_works(forward):
    with pytest.raises(ag.GradientError, match=r"NumPy arrays.*autograd\.Op"):
        check_backward(forward, lambda g, x: 2 * g, X)
    check_gradients(ag.Op("layer", forward, lambda g, out, x: 2 * g), X)


def test_the_error_shows_the_line():
    with pytest.raises(ag.GradientError, match=r"`out\[i\] = 2 \* x\[i\]`"):
        check_backward(fills_zeros, lambda g, x: 2 * g, X)


def test_numbers_taken_out_of_the_graph_do_not_make_a_right_claim_wrong():
    with pytest.raises(ag.GradientError, match="agrees with finite differences"):
        check_backward(lambda x: np.array([2 * v.item() for v in x]), lambda g, x: 2 * g, X)


def test_a_running_total_works():
    def total(x):
        out = 0.0
        for v in x:
            out += v * v
        return out

    check_backward(total, lambda g, x: 2 * g * x, X)


def test_a_backward_pass_may_write_into_its_arguments_and_into_what_was_saved():
    saved = {}

    def forward(x):
        saved["x"] = x
        return x * x

    def backward(g, x):
        for i in range(len(x)):
            x[i] = 2 * saved["x"][i]
        g *= x
        return g

    check_backward(forward, backward, X)


def test_a_forward_s_own_error_is_left_alone():
    with pytest.raises(KeyError):
        check_backward(lambda x: {}["w"] * x, lambda g, x: g, X)
