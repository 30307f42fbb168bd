"""PyTorch's losses that we have no function for."""

import math
from typing import Any

import numpy as np

from autograd.errors import DataError
from autograd.ops.reductions import within
from nn import functional as F
from nn.functional.reduction import reduced
from nn.pytorch.layers import pairwise_distance
from nn.pytorch.variables import numbers


def kl_div(x: Any, target: Any, reduction: str = "mean", log_target: bool = False) -> Any:
    if log_target:
        losses = np.exp(target) * (target - x)
    else:  # 0 × log 0 is 0
        losses = target * (np.log(np.where(target == 0, 1, target)) - x)
    return losses.sum() / len(x) if reduction == "batchmean" else reduced(losses, reduction)


def smooth_l1_loss(x: Any, target: Any, reduction: Any = "mean", beta: float = 1.0) -> Any:
    if beta == 0:
        return F.l1_loss(x, target, reduction=reduction)
    return F.huber_loss(x, target, reduction, beta) / beta


def gaussian_nll_loss(
    x: Any, target: Any, var: Any, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Any:
    """A variance under `eps` counts as `eps`, and gets the gradient that it would have there."""
    if not within(held := numbers(var), 0, math.inf):
        raise DataError("gaussian_nll_loss got a variance that is negative or NaN")
    var = var + (np.maximum(held, eps) - held)
    var = var[..., None] if 0 < np.ndim(var) < x.ndim else var
    losses = (np.log(var) + (x - target) ** 2 / var + full * math.log(2 * math.pi)) / 2
    return reduced(losses, reduction)


def triplet_margin_loss(
    anchor: Any,
    positive: Any,
    negative: Any,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Any:
    near, far = (pairwise_distance(anchor, x, p, eps) for x in (positive, negative))
    return reduced(np.clip(near - far + margin, 0, None), reduction)


def margin_ranking_loss(
    x1: Any, x2: Any, target: Any, margin: float = 0, reduction: str = "mean"
) -> Any:
    return reduced(np.clip(margin - target * (x1 - x2), 0, None), reduction)


def cosine_embedding_loss(
    x1: Any, x2: Any, target: Any, margin: float = 0, reduction: str = "mean"
) -> Any:
    first, second = (np.square(x).sum(-1) + 1e-12 for x in (x1, x2))
    cosine = (x1 * x2).sum(-1) / np.sqrt(first * second)
    apart = np.where(target == -1, np.clip(cosine - margin, 0, None), 0)
    return reduced(np.where(target == 1, 1 - cosine, apart), reduction)
