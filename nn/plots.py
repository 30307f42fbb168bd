"""Pictures of learning. Each function saves its figure if it is given a file.

They give axes, as pandas does, because a notebook would show a figure that is returned twice.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd import ShapeError, Value, atomic, no_grad
from autograd.atomic import PathLike
from autograd.extras import require
from nn.data.columns import column_names
from nn.data.sets import TensorDataset
from nn.tables import Array, as_rows
from nn.training.evaluation import as_fitted, predict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKERS = "os^DvP*X<>"  # so that colour is never the only difference between two classes


def plot_curves(
    series: Mapping[str, list[float]], save: PathLike | None, best: int | None
) -> list[Axes]:
    """What `History.plot` draws: a panel for the loss, and one for the accuracy if there is any."""
    measures = ["loss", "accuracy"] if series.get("accuracy") else ["loss"]
    panels = _subplots(len(measures))
    for measure, ax in zip(measures, panels, strict=True):
        for label, key, style in ("training", measure, "-"), ("validation", f"val_{measure}", "--"):
            if values := series.get(key):
                marker = "." if len(values) <= 30 else ""
                ax.plot(range(1, len(values) + 1), values, marker + style, label=label)
        if best:
            ax.axvline(best, color="0.5", linestyle=":", label=f"best: epoch {best}")
        ax.set(xlabel="epoch", ylabel=measure)
        ax.locator_params("x", integer=True, min_n_ticks=1)
        ax.grid(alpha=0.3)
        if ax.lines:
            ax.legend()
    losses = [*series.get("loss", ()), *series.get("val_loss", ())]
    if losses and 0 < 30 * min(losses) < max(losses):
        panels[0].set_yscale("log")
    _save(panels[0], save)
    return panels


def plot_decision_boundary(
    model: Any,
    inputs: Any,
    targets: Any,
    save: PathLike | None = None,
    *,
    threshold: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Colour the plane by the class that `model` gives to each point, under the examples.

    With several outputs, the largest wins. One output is compared with `threshold`, which is 0.5
    by default if all outputs lie from 0 to 1, and else 0.
    """
    points, labels = TensorDataset(inputs, targets).tensors
    if points.shape[1:] != (2,):
        raise ShapeError(f"a decision boundary needs 2 features, but inputs has {points.shape}")
    labels = labels.ravel() if labels.size == len(labels) else labels.argmax(1)
    xs, ys = _grid(points, 300)
    grid = as_fitted(model, np.c_[xs.ravel(), ys.ravel()], column_names(inputs))
    scores = predict(model, grid).reshape(*xs.shape, -1)
    if scores.shape[-1] == 1:
        if threshold is None:
            threshold = 0.5 if 0 <= scores.min() <= scores.max() <= 1 else 0.0
        scores = np.dstack([np.full(xs.shape, threshold), scores])
        labels, classes = labels > 0, [-1 if labels.min() < 0 else 0, 1]
    else:
        classes = list(range(max(scores.shape[-1], int(labels.max()) + 1)))

    ax = ax or _subplots(1)[0]
    for k in range(scores.shape[-1]):
        lead = scores[..., k] - np.delete(scores, k, axis=-1).max(-1)
        if lead.max() > 0:
            ax.contourf(xs, ys, lead, [0, np.inf], colors=f"C{k}", alpha=0.2)
        if lead.min() < 0 < lead.max():
            ax.contour(xs, ys, lead, [0], colors="0.3", linewidths=0.8)
    size = np.clip(4000 / len(points), 8, 80)
    for k, name in enumerate(classes):
        marker = MARKERS[k % len(MARKERS)]
        xs, ys = points[labels == k].T
        ax.scatter(
            xs, ys, size, f"C{k}", marker=marker, edgecolors="white", lw=0.5, label=str(name)
        )
    _label_axes(ax, getattr(inputs, "columns", ("x₁", "x₂")))
    ax.legend(title="class", loc="upper left", bbox_to_anchor=(1, 1))
    _save(ax, save)
    return ax


def plot_descent(
    loss: Callable[[Value], Any],
    steps: Any,
    save: PathLike | None = None,
    *,
    names: tuple[str, str] = ("w₁", "w₂"),
    ax: Axes | None = None,
) -> Axes:
    """The path of a descent, on the contours of `loss(w)` for a Value `w` of two weights.

    `steps` has a row of weights for each step. A dict of such paths draws each under its name.
    """
    named = steps if isinstance(steps, Mapping) else {"descent": steps}
    paths = [as_rows(path, f"the path {name!r}") for name, path in named.items()]
    if not paths or any(path.shape[1:] != (2,) for path in paths):
        shapes = [path.shape for path in paths]
        raise ShapeError(f"a path has one row of 2 weights for each step, but got shapes {shapes}")
    xs, ys = _grid(np.concatenate(paths), 60, margin=0.3)
    with no_grad():
        heights = np.vectorize(lambda *w: float(loss(Value(w))))(xs, ys)

    ax = ax or _subplots(1)[0]
    # Levels at quantiles show the floor of a valley however steep its walls are.
    levels = np.unique(np.quantile(heights[np.isfinite(heights)], np.linspace(0.1, 0.97, 10) ** 2))
    contours = ax.contour(xs, ys, heights, levels, colors="0.6", linewidths=0.8, linestyles="-")
    ax.clabel(contours, fmt="%.3g", fontsize=7, colors="0.35")
    lines = []
    for k, path in enumerate(paths):
        lines += ax.plot(*path.T, marker=MARKERS[k % len(MARKERS)], markersize=3, linewidth=1.2)
        lines += ax.plot(*path[0], "ko", fillstyle="none", markersize=9)
        lines += ax.plot(*path[-1], "kx", markersize=7)
    legend = ax.legend([*lines[::3], *lines[1:3]], [*map(str, named), "start", "end"])
    for text in legend.get_texts():
        text.set_parse_math(False)
    _label_axes(ax, names)
    _save(ax, save)
    return ax


def _grid(points: Array, size: int, margin: float = 0.15) -> tuple[Array, ...]:
    low, high = points.min(0).astype(float), points.max(0).astype(float)
    room = np.where(high > low, margin * (high - low), 1)
    return np.meshgrid(*np.linspace(low - room, high + room, size).T)


def _subplots(count: int) -> list[Axes]:
    pyplot = require("matplotlib.pyplot", "plot")
    size = (1.5 + 4 * count, 4)
    _, panels = pyplot.subplots(1, count, figsize=size, layout="constrained", squeeze=False)
    return list(panels[0])


def _label_axes(ax: Any, names: Any) -> None:
    ax.set_xlabel(str(names[0]), parse_math=False)
    ax.set_ylabel(str(names[1]), parse_math=False)


def _save(ax: Any, save: PathLike | None) -> None:
    if save is not None:
        with atomic.replacing(save) as draft:
            ax.figure.savefig(draft, format=draft.suffix[1:] or "png", dpi=150)
        require("matplotlib.pyplot", "plot").close(ax.figure)  # or pyplot would keep each one
