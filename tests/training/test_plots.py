import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import nn
from autograd import ShapeError

X, Y = nn.datasets.moons(20, seed=0)


@pytest.fixture(autouse=True)
def headless():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def outlines(ax):
    contours = [c for c in ax.collections if getattr(c, "filled", None) is False]
    return np.concatenate([path.vertices for c in contours for path in c.get_paths()])


def test_a_history_plots_its_series(tmp_path):
    history = nn.History(loss=[3, 2], val_loss=[4, 5], accuracy=[0.1, 0.2], lr=[1, 1])
    panels = history.plot(tmp_path / "curves.png")
    drawn = [[line.get_xydata().tolist() for line in ax.lines] for ax in panels]
    assert drawn == [[[[1, 3], [2, 2]], [[1, 4], [2, 5]]], [[[1, 0.1], [2, 0.2]]]]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert not plt.get_fignums()
    assert not nn.History().plot()[0].lines


@pytest.mark.parametrize(
    "model",
    [
        lambda x: x[:, 0] + x[:, 1] - 1,
        lambda x: 1 / (1 + np.exp(1 - x.sum(1, keepdims=True))),
        lambda x: np.c_[x[:, 0], 1 - x[:, 1]],
    ],
    ids=["logit", "probability", "two scores"],
)
def test_the_boundary_is_where_the_class_changes(model):
    ax = nn.plot_decision_boundary(model, X, Y)
    np.testing.assert_allclose(outlines(ax).sum(1), 1, atol=1e-4)
    np.testing.assert_array_equal(ax.collections[-1].get_offsets(), X[Y == 1])


def test_column_names_are_shown_as_typed(tmp_path):
    frame = pd.DataFrame(X, columns=[r"$\nope$", "50%"])
    ax = nn.plot_decision_boundary(nn.MLP(2, [4, 1]), frame, 2 * Y - 1, tmp_path / "b.svg")
    assert ax.get_xlabel() == r"$\nope$"
    assert [text.get_text() for text in ax.get_legend().texts] == ["-1", "1"]


def test_a_descent_is_drawn_on_the_contours_of_its_loss():
    path = [[2.0, 1.0], [1.0, 0.5], [0.0, 0.0]]
    ax = nn.plot_descent(lambda w: (w**2).sum(), {"_mine": path})
    assert ax.lines[0].get_xydata().tolist() == path
    assert ax.get_legend().texts[0].get_text() == "_mine"
    contours = ax.collections[0]
    for level, contour in zip(contours.levels, contours.get_paths(), strict=True):
        np.testing.assert_allclose((contour.vertices**2).sum(1), level, atol=0.01)


def test_only_two_dimensions_can_be_drawn():
    with pytest.raises(ShapeError, match="2 features"):
        nn.plot_decision_boundary(nn.Linear(3, 1), np.zeros((4, 3)), np.zeros(4))
    with pytest.raises(ShapeError, match="2 weights"):
        nn.plot_descent(sum, np.zeros((4, 3)))
