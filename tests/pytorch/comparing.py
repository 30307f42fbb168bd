"""Checking a model that went through `from_torch` against PyTorch itself."""

import copy
import math

import numpy as np
import torch
from numpy.testing import assert_allclose

import autograd
import nn
from autograd.nests import leaves


def weighted_sum(outputs, as_weights=np.asarray):
    """A number that depends differently on each element of each output."""
    total = 0
    for x in leaves(outputs):
        if "float" in str(x.dtype):
            weights = np.cos(np.arange(1, math.prod(x.shape) + 1, dtype=np.float32))
            total = total + (x * as_weights(weights.reshape(x.shape))).sum()
    return total


def assert_close(ours, theirs, name=""):
    ours = ours.data if isinstance(ours, autograd.Value) else ours
    theirs = theirs.detach().numpy()
    assert np.shape(ours) == theirs.shape, name
    assert_allclose(ours, theirs, rtol=2e-4, atol=2e-5, err_msg=name)


def assert_like_pytorch(module, inputs, compiled=False, calls=2):
    """The outputs, the gradients and the state agree, over calls with the inputs of `inputs()`."""
    net = nn.from_torch(module)
    assert list(net.state_dict()) == list(module.state_dict())

    def step(*arrays):
        net.zero_grad()
        outputs = net(*arrays)
        weighted_sum(outputs).backward()
        return outputs

    step = autograd.compile(step) if compiled else step
    for _ in range(calls):
        tensors = inputs()
        before = copy.deepcopy(module.state_dict())
        ours = step(*(x.numpy().copy() for x in tensors))
        assert all(torch.equal(x, before[name]) for name, x in module.state_dict().items())
        module.zero_grad()
        weighted_sum(theirs := module(*tensors), torch.tensor).backward()
        for x, y in zip(leaves(ours), leaves(theirs), strict=True):
            assert_close(x, y, "an output")
            assert x.dtype == y.detach().numpy().dtype
        for (name, p), q in zip(net.named_parameters(), module.parameters(), strict=True):
            assert_close(p.grad, torch.zeros_like(q) if q.grad is None else q.grad, name)
        for name, x in net.state_dict().items():
            assert_close(x, module.state_dict()[name], name)
