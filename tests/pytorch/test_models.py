"""Whole PyTorch models go through `from_torch` unchanged, and give PyTorch's numbers."""

import pytest
import torch
from pytorch import scripts  # noqa: F401  # which adds to MODELS
from pytorch.comparing import assert_like_pytorch
from pytorch.tutorials import MODELS

pytestmark = pytest.mark.peer


@pytest.mark.parametrize("how", ["train", "eval", "compiled"])
@pytest.mark.parametrize("name", MODELS)
def test_values_gradients_and_state(name, how):
    torch.manual_seed(0)
    model, inputs = MODELS[name]
    assert_like_pytorch(model().train(how != "eval"), inputs, compiled=how == "compiled")
