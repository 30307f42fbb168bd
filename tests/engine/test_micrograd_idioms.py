"""Programs in the style of micrograd, with nothing changed but the imports."""

import random

import pytest

from autograd import Value


def test_operators_with_numbers_on_either_side_and_augmented_assignment():
    a, b = Value(-2.0), Value(3)
    c = a * b + b**2
    c += c + 1
    c *= 2 - a
    c -= (b - a).relu() / 2
    c /= -a
    d = 6.0 / b + c + (a + 1).relu()
    d.backward()
    # d = 6/b - ((2(ab + b²) + 1)(2 - a) - (b - a)/2) / a
    assert d.data == 14.75
    assert a.grad == pytest.approx(15.125)
    assert b.grad == pytest.approx(15.75 - 2 / 3)


def test_repr_labels_and_a_gradient_seeded_by_hand():
    x = Value(2.0, label="x")
    y = x.tanh().exp()
    y.label = "y"
    y.grad = 1.0
    assert repr(Value(2.0)) == "Value(data=2.0, grad=0.0)"
    assert f"{y.label} {y.grad:.4f}" == "y 1.0000"


def test_a_training_loop_over_lists_of_values():
    from nn.scalar import MLP

    random.seed(0)
    model = MLP(2, [8, 1])
    xs, ys = [[1.0, 2.0], [-1.0, 0.5], [2.0, -1.0], [-2.0, -1.0]], [1, -1, 1, -1]
    for _ in range(60):
        scores = list(map(model, [list(map(Value, row)) for row in xs]))
        losses = [(1 + -y * score).relu() for y, score in zip(ys, scores, strict=True)]
        loss = sum(losses) * (1.0 / len(losses)) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad
    assert [score.data > 0 for score in scores] == [y > 0 for y in ys]


def test_gradients_zeroed_by_assignment():
    w = Value(0.0)
    for _ in range(50):
        w.grad = 0
        ((w - 3) ** 2).backward()
        w.data += -0.25 * w.grad
    assert w.data == pytest.approx(3)
