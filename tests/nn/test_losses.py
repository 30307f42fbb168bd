import itertools
import math

import numpy as np
import pytest
import scipy.special

import autograd
import nn
from autograd import DataError, GradientError, ShapeError, Value
from autograd.testing import check_gradients
from nn import functional as F

each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float64])
POINTWISE = [
    *(F.mse_loss, F.squared_error, F.l1_loss, F.huber_loss, F.hinge_loss, F.perceptron_loss),
    *(F.binary_cross_entropy, F.binary_cross_entropy_with_logits),
]
rng = np.random.default_rng(0)


@pytest.fixture(params=["eager", "compiled"])
def evaluate(request):
    """A function's value and gradient at x."""

    def run(function, x, *others):
        def both(x, *others):
            x = Value(x)
            loss = function(x, *others)
            loss.backward()
            return loss, x.grad

        loss, grad = (both if request.param == "eager" else autograd.compile(both))(x, *others)
        return loss.item(), np.asarray(grad).tolist()

    if request.param == "compiled":
        pytest.importorskip("llvmlite")
    return run


@pytest.mark.parametrize("loss", POINTWISE)
def test_a_column_is_compared_with_a_vector_row_by_row(loss):
    z = np.array([0.2, 0.5, 0.7])
    y = np.array([1, -1, 1] if loss in (F.hinge_loss, F.perceptron_loss) else [1, 0, 1])
    expected = loss(z, y, reduction="none").tolist()
    assert loss(z, y[:, None], reduction="none").tolist() == expected
    assert loss(z[:, None], y, reduction="none").ravel().tolist() == expected
    assert [loss(Value(a), b).item() for a, b in zip(z, y, strict=True)] == pytest.approx(expected)
    assert loss(list(map(Value, z)), y, reduction="sum").item() == pytest.approx(sum(expected))
    for wrong in y[:2], y[:1], np.ones((3, 3)):
        with pytest.raises(ShapeError, match="one target for each prediction"):
            loss(z[:, None], wrong)
    with pytest.raises(ShapeError, match="empty"):
        loss([], [], reduction="mean")
    with pytest.raises(DataError, match="reduction"):
        loss(z, y, reduction="average")


@pytest.mark.parametrize("loss", [*POINTWISE, F.cross_entropy, F.nll_loss])
def test_a_loss_is_one_node_in_the_predictions_dtype(loss):
    z = Value(np.full((3, 2), 0.5, np.float32))
    out = loss(z, np.ones(3 if loss in (F.cross_entropy, F.nll_loss) else (3, 2)))
    assert out.inputs == (z,) and out.dtype == np.float32


@each_dtype
def test_cross_entropy_with_a_class_ruled_out(evaluate, dtype):
    z = np.array([[0, -np.inf, 0]], dtype)
    half = evaluate(F.cross_entropy, z, np.array([[0.5, 0, 0.5]]))
    assert half == (pytest.approx(math.log(2)), [[0, 0, 0]])
    assert evaluate(F.cross_entropy, z, np.array([0])) == (half[0], [[-0.5, 0, 0.5]])
    far = np.array([[1000, -1000]], dtype)
    assert evaluate(F.cross_entropy, far, np.array([1])) == (2000, [[1, -1]])


def test_an_ignored_sample_adds_nothing_even_if_it_is_nan(evaluate):
    z = np.array([[0, 0], [np.nan, np.inf]])
    loss, grad = evaluate(F.cross_entropy, z, np.array([0, -100]))
    assert (loss, grad) == (pytest.approx(math.log(2)), [[-0.5, 0.5], [0, 0]])
    assert evaluate(F.cross_entropy, z, np.array([-100, -100])) == (0, [[0, 0], [0, 0]])


@each_dtype
def test_bce_of_certain_predictions(evaluate, dtype):
    def summed(p, y):
        return F.binary_cross_entropy(p, y, reduction="sum")

    p = np.array([0, 1], dtype)
    assert evaluate(summed, p, p) == (0, [1, -1])
    steepest = 2**23 if dtype is np.float32 else 1e12
    assert evaluate(summed, p, 1 - p) == (200, pytest.approx([-steepest, steepest]))


@each_dtype
@pytest.mark.parametrize(
    "bce",
    [
        F.binary_cross_entropy_with_logits,
        lambda z, y: nn.BCELoss()(z.sigmoid(), y),
        lambda z, y: nn.BCELoss()(nn.Sigmoid()(z[:, None]).T.squeeze(0), y),
        lambda z, y: nn.BCELoss()([z[0].sigmoid()], y),
    ],
)
def test_bce_behind_a_saturated_sigmoid(evaluate, dtype, bce):
    for z, y in [(-40, 1), (40, 0), (-1000, 1), (1000, 0), (20, 0)]:
        loss, (grad,) = evaluate(bce, np.array([z], dtype), np.array([y]))
        assert grad == pytest.approx(np.sign(z), rel=1e-6)
        is_rounded = scipy.special.expit(dtype(z)) in (0, 1)
        is_capped = is_rounded and bce is not F.binary_cross_entropy_with_logits
        assert loss == pytest.approx(100 if is_capped else abs(z), rel=1e-6)
    assert evaluate(bce, np.array([np.inf], dtype), np.array([1])) == (0, [0])


# Ways to make a probability of the three in each row of p.
BETWEEN = {
    "nothing": lambda p: p[:, 0],
    "mean": lambda p: p.mean(1),
    "product": lambda p: p[:, 0] * p[:, 1] * p[:, 2],
    "complement": lambda p: 1 - p[:, 0],
    "complement of a mean": lambda p: 1 - p.mean(1),
    "either": lambda p: 1 - (1 - p[:, 0]) * (1 - p[:, 1]),
    "either, mixed": lambda p: 0.5 * (1 - (1 - p[:, 0]) * (1 - p[:, 1])) + 0.5 * p[:, 2],
    "xor": lambda p: p[:, 0] * (1 - p[:, 1]) + p[:, 1] * (1 - p[:, 0]),
    "gated": lambda p: p[:, 0] * p[:, 1] + (1 - p[:, 0]) * p[:, 2],
    "weighted": lambda p: p @ np.array([0.1, 0.6, 0.3], p.dtype),
    "weighted in float64": lambda p: (p * np.array([0.1, 0.6, 0.3])).sum(1),
    "softmax gate": lambda p: (p * (3 * p[::-1]).softmax(1)).sum(1),
    "long sum": lambda p: sum(p[:, i % 3] for i in range(12)) / 12,
    "largest": lambda p: p.max(1),
}
LOGITS = [-1000, -100, -88, -45, -30, -17, -3, 0.5, 9, 15.6, 17, 18, 25, 36, 37, 45, 1000]
each_wrap = pytest.mark.parametrize(
    "wrap", [lambda f: f, autograd.compile], ids=["eager", "compiled"]
)


def bce_behind(between, z, y):
    z = Value(z)
    losses = F.binary_cross_entropy(between(z.sigmoid()), y, reduction="none")
    losses.sum().backward()
    return losses.data, z.grad


@each_dtype
@each_wrap
@pytest.mark.parametrize("name", BETWEEN)
def test_bce_is_one_number_with_a_bounded_gradient_whatever_follows_the_sigmoid(name, wrap, dtype):
    z, between = np.array([*itertools.product(LOGITS, repeat=3)], dtype), BETWEEN[name]
    run = wrap(lambda z, y: bce_behind(between, z, y))
    for y in np.zeros(len(z)), np.ones(len(z)):
        losses, grad = run(z, y)
        # Each formula is linear in each sigmoid, or nearly, so no true gradient exceeds 1.
        assert np.abs(grad).max() <= 1.01
        with autograd.no_grad():
            unrecorded = wrap(
                lambda z, y: F.binary_cross_entropy(between(F.sigmoid(z)), y, reduction="none")
            )
            np.testing.assert_array_equal(losses, unrecorded(z, y).data)


@each_wrap
def test_bce_of_a_mean_of_sigmoids_learns_from_both_ends(wrap):
    z = np.float32([[17, 17], [8, 8], [-30, -30], [-60, -60]])
    _, grad = wrap(lambda z, y: bce_behind(BETWEEN["mean"], z, y))(z, np.array([0, 0, 1, 1]))
    assert 0.1 < grad[0, 0] <= 0.5
    np.testing.assert_allclose(grad[1:, 0], [0.5, -0.5, -0.5], rtol=2e-3)


@each_dtype
def test_bce_behind_a_saturated_softmax(evaluate, dtype):
    for z in LOGITS:
        for y in 0, 1:
            _, grad = evaluate(
                lambda z, y: F.binary_cross_entropy(1 - z.softmax()[0], y),
                *(np.array([z, 0], dtype), np.array(y)),
            )
            assert np.abs(grad).max() <= 1.01


@pytest.mark.parametrize("logit", [-120, -95, -18, 3, 16, 18, 200])
@pytest.mark.parametrize(
    "head, criterion",
    [
        (nn.Sigmoid(), nn.BCELoss()),
        (nn.Identity(), nn.BCEWithLogitsLoss()),
        (lambda z: autograd.concatenate([z, 0 * z], 1).softmax(1).log()[:, ::-1], nn.NLLLoss()),
    ],
)
def test_a_loss_is_the_same_in_training_and_in_every_kind_of_evaluation(head, criterion, logit):
    net = nn.Sequential(nn.Linear(1, 1, bias=False), head)
    net[0].weight.data = 1
    x, y = np.float32([[logit]]), np.array([int(logit < 0)])
    training = criterion(net(x), y).item()
    others = [
        nn.evaluate(net, criterion, (x, y))["loss"],
        criterion(nn.predict(net, x), y).item(),
        autograd.compile(lambda x, y: criterion(net(x), y))(x, y).item(),
        criterion(net.requires_grad_(False)(x), y).item(),
    ]
    assert others == pytest.approx([training] * 4, rel=1e-5)


@pytest.mark.parametrize("s", [-6.0, 0.3, 30.0])
def test_the_sigmoid_before_a_bce_has_its_own_gradient(s):
    z = Value(s).sigmoid()
    F.binary_cross_entropy(z, 0).backward()
    assert z.grad == pytest.approx(1 + math.exp(s))


@pytest.mark.parametrize(
    "function",
    [
        lambda z, t: F.binary_cross_entropy((12 * z).sigmoid(), t, [1, 2, 3]),
        lambda z, t: F.binary_cross_entropy((4 * z).sigmoid() ** 2, t, [1, 2, 3]),
        lambda z, t: F.binary_cross_entropy_with_logits(z, t, pos_weight=[1, 2, 3]),
        lambda z, t: F.cross_entropy(z, t, [1, 2, 3], reduction="none", label_smoothing=0.1),
        lambda z, t: F.cross_entropy(z * t, [2, 0], reduction="none"),
        lambda z, t: F.cross_entropy((z * t)[0], 1),
        lambda z, t: F.cross_entropy((z * t)[None], [[1, 0, 1]]),
        F.huber_loss,
    ],
)
def test_gradients_match_finite_differences(function):
    check_gradients(function, np.linspace(-1.9, 2, 6).reshape(2, 3), rng.uniform(0.1, 0.9, (2, 3)))


@pytest.mark.parametrize("loss", [F.cross_entropy, F.nll_loss])
@pytest.mark.parametrize("label", [-1, 3])
def test_a_label_out_of_range_is_named(evaluate, loss, label):
    with pytest.raises(IndexError, match=f"label {label} is out of range: there are 3 classes"):
        evaluate(loss, np.zeros((2, 3)), np.array([0, label]))


@each_dtype
def test_a_single_sample_needs_no_batch(dtype):
    z = Value([1.0, 2.0, 4.0], dtype=dtype)
    (loss := F.nll_loss(z, 1)).backward()
    assert (loss.item(), z.grad.tolist()) == (-2, [0, -1, 0])
    expected = scipy.special.logsumexp(z.data) - 2
    assert F.cross_entropy(z, 1, np.ones(3)).item() == pytest.approx(expected)


def test_labels_come_in_any_form():
    z = rng.normal(size=(2, 3))
    forms = [[1, 0], [[1], [0]], [1.0, 0.0], np.uint8([1, 0]), [True, False], F.one_hot([1, 0], 3)]
    forms.append(Value([1, 0]))
    expected = np.mean(np.log(np.exp(z).sum(1)) - z[[0, 1], [1, 0]])
    assert [F.cross_entropy(z, y).item() for y in forms] == pytest.approx([expected] * 7)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda: F.cross_entropy(np.ones((2, 3)), [0, 1, 2]), ShapeError, "one label for each"),
        (lambda: F.cross_entropy(np.ones((2, 3)), [0, np.nan]), DataError, "NaN"),
        (lambda: F.cross_entropy(np.ones((2, 3)), ["a", "b"]), DataError, "text"),
        (lambda: F.cross_entropy(np.ones(3), [0, 2, 1]), DataError, "probabilities"),
        (lambda: F.cross_entropy(np.ones((2, 1)), [[0], [1]]), IndexError, "1 classes"),
        (lambda: F.cross_entropy(np.ones((1, 3)), [0], [1, 2]), ShapeError, "as many weights"),
        (lambda: F.cross_entropy(np.ones((1, 2)), [0], Value([1, 2])), GradientError, "detach"),
        (lambda: F.binary_cross_entropy([1.5], [1]), DataError, "BCEWithLogitsLoss"),
        (lambda: F.binary_cross_entropy_with_logits([0.5], [-1]), DataError, "from 0 to 1"),
        (lambda: F.binary_cross_entropy([0.5], [1], [1, 2]), ShapeError, "does not fit"),
        (lambda: F.hinge_loss([0.5, 0.5], [0, 1]), DataError, "−1 and 1"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_perceptron_learns_from_zero_weights():
    w, x, y = Value([0.0, 0.0]), np.array([[1, 2], [3, -1]]), np.array([1, -1])
    nn.PerceptronLoss()(x @ w, y).backward()
    assert w.grad.tolist() == (-y @ x).tolist()


def test_the_hinge_takes_its_margin():
    losses = nn.HingeLoss(2.5, "none")([3.0, 1.0, 1.0], [1, 1, -1])
    assert losses.tolist() == [0, 1.5, 3.5]


@pytest.mark.parametrize(
    "loss, z, y",
    [
        (F.cross_entropy, [[1.0, 2.0]], [1]),
        (F.cross_entropy, [[1.0, 2.0]], [-100]),
        (lambda z, y: F.binary_cross_entropy(z.sigmoid(), y), [0.5], [1]),
        (lambda z, y: F.binary_cross_entropy(z.sigmoid(), y), [50.0], [1]),
    ],
)
def test_a_loss_records_the_same_op_when_it_is_compiled(loss, z, y):
    def op_of(z, y):
        return loss(Value(z), y).op

    assert autograd.compile(op_of)(np.array(z), np.array(y)) is op_of(z, y)
