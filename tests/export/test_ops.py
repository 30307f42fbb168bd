"""Every sample of an op, exported and run by ONNX Runtime."""

from dataclasses import replace

import numpy as np
import pytest
from exported import exported
from samples import PLAIN, SAMPLES

import autograd as ag
from autograd.errors import CompileError
from nn.functional.inputs import data_of

NO_FORM = {"inv", "solve", "solve a stack", "cholesky", "slogdet", "det_sign", "cofactor"}
NO_FORM |= {"right_shift"}
FLOAT32_ONLY = {"tan", "arcsin", "arccos", "arctan", "arctan2", "sinh", "cosh", "arcsinh"}
FLOAT32_ONLY |= {"arccosh", "arctanh", "det", "det of a stack"}


@pytest.mark.parametrize("dtype", [np.float32, pytest.param(np.float64, marks=pytest.mark.slow)])
@pytest.mark.parametrize("sample", [*SAMPLES, *PLAIN], ids=repr)
def test_sample(sample, dtype, tmp_path):
    example, others = tuple(map(ag.Value, sample.inputs(0, dtype))), sample.inputs(1, dtype)
    if sample.name in NO_FORM or (dtype is np.float64 and sample.name in FLOAT32_ONLY):
        with pytest.raises(CompileError, match=r"has no (ONNX form|float64 kernel)"):
            exported(sample.function, example, tmp_path, batch_axis=None)
        return
    (found,) = exported(sample.function, example, tmp_path, batch_axis=None)(*others)
    expected = sample.expected(*others)
    tolerance = 2e-5 if dtype is np.float32 else 1e-11
    assert found.shape == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("sample", [*SAMPLES, *PLAIN], ids=repr)
def test_sample_is_right_for_any_batch_or_refused(sample, tmp_path):
    """Most samples were not written for a batch, so the first axis meets every kind of op."""
    inputs = sample.inputs(0, np.float32)
    rows = next((len(x) for x in inputs if x.ndim), None)
    axes = tuple(0 if x.shape[:1] == (rows,) else None for x in inputs)
    try:
        run = exported(sample.function, tuple(map(ag.Value, inputs)), tmp_path, batch_axis=axes)
    except CompileError:
        assert sample.name not in {"exp", "add", "reshape", "flip", "linear", "conv", "mse_loss"}
        return
    for size in 5, 11:
        shapes = [
            x.shape if a is None else (size, *x.shape[1:])
            for x, a in zip(inputs, axes, strict=True)
        ]
        others = replace(sample, shapes=shapes).inputs(1, np.float32)
        (found,), expected = run(*others), data_of(sample.function(*map(ag.Value, others)))
        assert found.shape == expected.shape
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)
