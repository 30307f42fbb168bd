"""gradwalk's networks: layers, losses, optimizers, data and training, under PyTorch's names."""

import importlib
from typing import TYPE_CHECKING, Any

from nn import _engine_check  # noqa: F401  # first, to say why the others would fail

# isort: split
from autograd.ops.advice import no_such_name
from nn import functional, init, optim, scalar, utils
from nn.errors import DivergenceError, FileError, LabelError
from nn.modules.activations import (
    ELU,
    GELU,
    LeakyReLU,
    LogSoftmax,
    ReLU,
    Sigmoid,
    Sign,
    SiLU,
    Softmax,
    Softplus,
    Tanh,
    Threshold,
)
from nn.modules.containers import MLP, ModuleList, Sequential
from nn.modules.convolution import AvgPool2d, Conv1d, Conv2d, MaxPool2d
from nn.modules.layers import (
    BatchNorm1d,
    Dropout,
    Embedding,
    Flatten,
    Identity,
    LayerNorm,
    LazyLinear,
    Linear,
)
from nn.modules.losses import (
    BCELoss,
    BCEWithLogitsLoss,
    CrossEntropyLoss,
    HingeLoss,
    HuberLoss,
    L1Loss,
    MSELoss,
    NLLLoss,
    PerceptronLoss,
    SquaredErrorLoss,
)
from nn.modules.module import Module
from nn.modules.parameter import Buffer, Parameter
from nn.modules.recurrent import LSTM, RNN
from nn.playground import playground
from nn.pytorch import from_torch

__all__ = [
    "ELU",
    "GELU",
    "LSTM",
    "MLP",
    "RNN",
    "AvgPool2d",
    "BCELoss",
    "BCEWithLogitsLoss",
    "BatchNorm1d",
    "Buffer",
    "Conv1d",
    "Conv2d",
    "CrossEntropyLoss",
    "DivergenceError",
    "Dropout",
    "Embedding",
    "FileError",
    "Flatten",
    "HingeLoss",
    "History",
    "HuberLoss",
    "Identity",
    "L1Loss",
    "LabelError",
    "LayerNorm",
    "LazyLinear",
    "LeakyReLU",
    "Linear",
    "LogSoftmax",
    "MSELoss",
    "MaxPool2d",
    "Module",
    "ModuleList",
    "NLLLoss",
    "Parameter",
    "PerceptronLoss",
    "ReLU",
    "Sequential",
    "SiLU",
    "Sigmoid",
    "Sign",
    "Softmax",
    "Softplus",
    "SquaredErrorLoss",
    "Tanh",
    "Threshold",
    "data",
    "datasets",
    "evaluate",
    "export_onnx",
    "fit",
    "from_torch",
    "functional",
    "init",
    "load",
    "optim",
    "playground",
    "plot_decision_boundary",
    "plot_descent",
    "predict",
    "save",
    "scalar",
    "utils",
]

# These load on first use, so that `import nn` stays quick.
_LAZY = {
    "data": "nn.data",
    "datasets": "nn.datasets",
    "export_onnx": "nn.export",
    "fit": "nn.training",
    "load": "nn.files",
    "save": "nn.files",
    "History": "nn.training",
    "evaluate": "nn.training",
    "predict": "nn.training",
    "plot_decision_boundary": "nn.plots",
    "plot_descent": "nn.plots",
}
_INSTEAD = {
    "DataLoader": "nn.data.DataLoader",
    "Dataset": "nn.data.Dataset",
    "TensorDataset": "nn.data.TensorDataset",
    "ModuleDict": "a plain dict, in an attribute",
    "ParameterDict": "a plain dict, in an attribute",
    "ParameterList": "a plain list, in an attribute",
    "SmoothL1Loss": "nn.HuberLoss, which is the same at delta=1",
    "manual_seed": "autograd.manual_seed",
    "no_grad": "autograd.no_grad",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})


if TYPE_CHECKING:
    from nn import data, datasets
    from nn.export import export_onnx
    from nn.files import load, save
    from nn.plots import plot_decision_boundary, plot_descent
    from nn.training import History, evaluate, fit, predict
else:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise no_such_name("nn", name, _INSTEAD)
        module = importlib.import_module(_LAZY[name])
        globals()[name] = module if _LAZY[name] == f"nn.{name}" else getattr(module, name)
        return globals()[name]
