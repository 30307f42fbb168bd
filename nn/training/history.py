"""What a run of `fit` measured."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from autograd.atomic import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _series(name: str) -> Any:
    return property(lambda history: history.get(name, []))


class History(dict[str, list[float]]):
    """Lists with one number for each epoch. One that was not measured reads as empty.

    `loss` and `accuracy` are averages over the batches, taken while the weights were changing.
    """

    loss: list[float] = _series("loss")
    accuracy: list[float] = _series("accuracy")
    val_loss: list[float] = _series("val_loss")
    val_accuracy: list[float] = _series("val_accuracy")
    lr: list[float] = _series("lr")

    compiled = False  # whether the steps ran as native code
    best_epoch: int | None = None  # with `patience`: the epoch, from 1, whose weights were kept

    @property
    def epochs(self) -> int:
        return len(self.loss)

    def plot(self, save: PathLike | None = None) -> list[Axes]:
        """Draw the learning curves, and save them if given a file."""
        from nn.plots import plot_curves

        return plot_curves(self, save, self.best_epoch)

    def latest(self) -> str:
        return ", ".join(f"{name} {series[-1]:.4g}" for name, series in self.items() if series)

    def __repr__(self) -> str:
        return f"History(epoch {self.epochs}: {self.latest()})"
