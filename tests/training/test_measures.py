from functools import partial

import numpy as np
import pytest

import nn
from autograd import ShapeError
from nn import functional as F
from nn.data import DataLoader

SCORES = np.array([[2.0, 0], [0, 1], [3, 0], [0, 1], [1, 0], [0, 4]])
LABELS = np.array([0, 0, -100, -100, -100, 1])
A, B, C = np.log1p(np.exp([-2.0, 1, -4]))  # the losses of the three rows that count


class Given(nn.Module):
    def __init__(self):
        self.scale = nn.Parameter(1.0)

    def forward(self, x):
        return x * self.scale


def measured(criterion, data, **options):
    net = Given()
    optimizer = nn.optim.SGD(net.parameters(), lr=0)
    history = nn.fit(net, criterion, optimizer, data, epochs=2, validation=data, **options)
    assert history.loss == pytest.approx(history.val_loss)
    assert history.accuracy == pytest.approx(history.val_accuracy)
    return history.loss[-1], *history.accuracy[-1:]


@pytest.mark.parametrize("compile", [False, True], ids=["eager", "compiled"])
@pytest.mark.parametrize(
    ("criterion", "loss"),
    [
        (nn.CrossEntropyLoss(), (A + B + C) / 3),
        (nn.CrossEntropyLoss(reduction="sum"), (A + B + C) / 3),
        (nn.CrossEntropyLoss(reduction="none"), (A + B + C) / 3),
        (nn.CrossEntropyLoss([1.0, 5.0]), (A + B + 5 * C) / 7),
        (partial(F.cross_entropy, weight=np.array([1.0, 5.0])), (A + B + 5 * C) / 7),
        (nn.NLLLoss([1.0, 5.0]), -(2 + 0 + 5 * 4) / 7),
    ],
)
def test_averages_are_over_the_labels_that_count(compile, criterion, loss):
    options = {"batch_size": 2, "shuffle": False, "compile": compile}
    assert measured(criterion, (SCORES, LABELS), **options) == pytest.approx((loss, 2 / 3))


@pytest.mark.parametrize("compile", [False, True], ids=["eager", "compiled"])
def test_padded_sequences_are_averaged_by_label(compile):
    data = SCORES.reshape(3, 2, 2).transpose(0, 2, 1), LABELS.reshape(3, 2)
    result = measured(nn.CrossEntropyLoss(), data, batch_size=2, compile=compile)
    assert result == pytest.approx(((A + B + C) / 3, 2 / 3))


def test_an_accuracy_of_ones_own_skips_ignored_labels_too():
    options = {"batch_size": 2, "accuracy": lambda z, y: z.argmax(1) == y, "compile": False}
    assert measured(nn.CrossEntropyLoss(), (SCORES, LABELS), **options)[1] == pytest.approx(2 / 3)


def test_a_loader_of_ones_own_is_measured_by_the_batches_that_it_gives():
    class Uneven(DataLoader):
        def __iter__(self):
            x, y = self.dataset.tensors
            return iter([(2 * x[:1], y[:1]), (2 * x[1:], y[1:])])

    loader = Uneven(([1.0, 2, 3, 4], [0.0] * 4), batch_size=2)
    assert measured(nn.MSELoss(), loader, compile=False) == pytest.approx((30,))


def test_an_accuracy_that_broadcasts_rows_against_rows_is_refused():
    data, criterion = (SCORES, LABELS[:, None]), nn.CrossEntropyLoss()
    with pytest.raises(ShapeError, match="every other"):
        nn.evaluate(nn.Identity(), criterion, data, accuracy=lambda z, y: z.argmax(1) == y)


def test_several_outputs_are_joined_one_by_one(monkeypatch):
    class Pair(Given):
        def forward(self, x):
            return x * self.scale, -x

    monkeypatch.setattr("nn.training.evaluation.ROWS_AT_ONCE", 4)
    np.testing.assert_equal(nn.predict(Pair(), SCORES), (SCORES, -SCORES))
    np.testing.assert_equal(nn.predict(lambda x: [row[0] for row in x], SCORES), SCORES[:, 0])
    measures = nn.evaluate(Pair(), lambda z, y: F.cross_entropy(z[0], y), (SCORES, LABELS))
    assert measures == pytest.approx({"loss": (A + B + C) / 3})
