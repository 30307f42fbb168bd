"""Functions that move or blend elements in a pattern that depends only on the shape.

PyTorch is asked for the pattern, by running the function on plain numbers, and ops then apply it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from autograd import ops

Function = Callable[..., Any]


def rearranging(function: Function) -> Function:
    """For a function whose every result is an element of its input, or a zero."""

    def of(x: Any, *args: Any, **how: Any) -> Any:
        numbered = torch.arange(1, x.size + 1, dtype=torch.float64).reshape(x.shape)
        places = function(numbered, *args, **how).long().numpy()
        picked = ops.getitem(np.ravel(x), places - 1)
        return picked if places.all() else np.where(places > 0, picked, 0)

    return of


def interpolate(
    x: Any, size: Any = None, scale_factor: Any = None, mode: str = "nearest", **how: Any
) -> Any:
    """Along each axis in turn, it is a product with a matrix: the result for the identity."""
    if mode.startswith("nearest"):
        return rearranging(torch.nn.functional.interpolate)(x, size, scale_factor, mode, **how)
    axes = x.ndim - 2
    for axis, n in enumerate(x.shape[2:]):
        identity = torch.eye(n, dtype=torch.float64).reshape(n, 1, *_only(n, axis, axes))
        settings = (_only(setting, axis, axes) for setting in (size, scale_factor))
        matrix = torch.nn.functional.interpolate(identity, *settings, mode, **how).reshape(n, -1)
        blended = np.moveaxis(x, axis + 2, -1) @ matrix.numpy().astype(x.dtype)
        x = np.moveaxis(blended, -1, axis + 2)
    return x


def _only(setting: Any, axis: int, axes: int) -> Any:
    """The setting for this axis, and 1 for the others."""
    if setting is None:
        return None
    return [np.broadcast_to(setting, axes)[axis].item() if a == axis else 1 for a in range(axes)]
