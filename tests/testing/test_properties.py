"""The strategies, and the property test that shrinks."""

import numpy as np
import pytest
from hypothesis import find, given

import autograd as ag
from autograd.testing import GradientMismatch, check_gradients, check_property
from autograd.testing import strategies as gst


@given(gst.values(gst.shapes(min_dims=1), "positive", np.float32))
def test_values_keep_to_their_domain_and_dtype(x):
    assert x.requires_grad
    assert x.dtype == np.float32
    assert x.ndim >= 1
    assert (x > 0).all()


@given(gst.arrays((2, 1), (3, 4)), gst.arrays((), "nonzero"))
def test_arrays_of_a_given_shape(matrix, number):
    assert matrix.shape == (2, 1)
    assert ((matrix >= 3) & (matrix <= 4)).all()
    assert type(number) is float
    assert number != 0


@given(gst.broadcastable_shapes(3))
def test_shapes_broadcast(shapes):
    assert len(shapes) == 3
    assert len(np.broadcast_shapes(*shapes)) == max(map(len, shapes))


def test_an_unknown_domain_lists_the_known_ones():
    with pytest.raises(ag.DataError, match="positive"):
        gst.numbers("postive")


@pytest.mark.slow
def test_graphs_share_nodes_and_print_as_formulas():
    graph = find(gst.graphs(), lambda g: any(reads == (0, 0) for _, reads in g.steps))
    assert repr(graph) == "v0 = 0.0; v1 = v0 + v0; v1"
    assert graph(3.0) == 6


@given(gst.graphs())
def test_random_graphs_agree_with_finite_differences(graph):
    check_gradients(graph, *graph.inputs)


@pytest.mark.parametrize(
    ("function", "inputs", "options"),
    [
        (ag.maximum, [], {}),
        (np.log, [], {}),
        (lambda x, y: x**y, [], {"domain": "positive", "order": 2}),
        (ag.matmul, [(2, 3), gst.values((3,))], {}),
    ],
)
def test_a_right_function_passes_in_one_line(function, inputs, options):
    assert "agree" in str(check_property(function, *inputs, examples=10, **options))


def test_a_failure_shrinks_to_a_smallest_input():
    op = ag.Elementwise("broken", np.sin, lambda out, x: np.cos(x) * (1 + (x > 2.5)))
    with pytest.raises(GradientMismatch, match=r"smallest failing input: 3\.0") as caught:
        check_property(op)
    assert caught.value.inputs == (3.0,)


def test_a_property_that_checked_nothing_does_not_pass():
    with pytest.raises(ag.DataError, match="not finite anywhere"):
        check_property(np.log, domain=(-2, -1), examples=5)


# Right from 0 upwards only, and infinite at -1.
softsign = ag.Elementwise("softsign", lambda s: s / (1 + abs(s)), lambda z, s: 1 / (1 + s) ** 2)


def test_a_property_is_not_checked_outside_its_domain():
    assert "agree" in str(check_property(softsign, domain="nonnegative", examples=10))


def test_the_smallest_failing_input_is_where_the_gradient_is_wrong():
    with pytest.raises(GradientMismatch, match="wrong at s = -1:") as caught:
        check_property(softsign)
    assert caught.value.inputs == (-1.0,)
    assert caught.value.mistake != "upstream gradient left out"
