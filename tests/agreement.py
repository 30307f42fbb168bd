"""Checks that a compiled function agrees with the eager one, and with itself on more threads."""

import math

import numpy as np
import pytest

import autograd as ag
from autograd import Value
from autograd.compiler.native import kernel, pacing
from autograd.compiler.native.blocks import cutting
from autograd.nests import leaves

THREADS = 1, 2, 5


def assert_same(found, expected, tolerance=None):
    for x, y in zip(leaves(found), leaves(expected), strict=True):
        assert type(x) is type(y)
        x, y = (np.asarray(z.data if isinstance(z, Value) else z) for z in (x, y))
        assert (x.shape, x.dtype) == (y.shape, y.dtype)
        close = tolerance or (2e-4 if y.dtype == np.float32 else 1e-10)
        scale = np.abs(y[np.isfinite(y)].astype(float)).max(initial=1)
        np.testing.assert_allclose(x, y, rtol=close, atol=close * scale)


def agree(function, *calls):
    """The first call traces, so only the later ones show that no example was built in."""
    compiled = ag.compile(function)
    for arguments in calls:
        with np.errstate(all="ignore"):
            expected = function(*arguments)
        assert_same(compiled(*arguments), expected)
    return compiled


def bits(results):
    arrays = (np.asarray(x.data if isinstance(x, Value) else x) for x in leaves(results))
    return [np.where(x != x, np.nan, x).tobytes() for x in arrays]  # any NaN is as good as another


def on_any_threads(function, *calls, blocks=None, threads=THREADS):
    """With `blocks`, even the smallest kernel is shared, and each region is cut in that many."""

    def block_count(regions, target):
        rows = regions[0].rows
        return math.ceil(rows / max(2, math.ceil(rows / blocks)))

    found = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pacing, "CUTOFFS", ())  # shared, even if that is slower
        if blocks:
            patch.setattr(kernel.Kernel, "pieces_worth", lambda _, target: 2 * target.threads - 1)
            patch.setattr(cutting, "block_count", block_count)
            patch.setattr(cutting, "gains", lambda region: True)
            patch.setattr(cutting, "LEAST_ELEMENTS", 0)
        for count in threads:
            patch.setenv("OMP_NUM_THREADS", str(count))
            compiled = agree(function, *calls)
            found.append([bits(compiled(*arguments)) for arguments in calls for _ in range(3)])
    assert all(x == found[0] for x in found)
    return compiled
