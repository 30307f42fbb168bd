"""Recurrent layers. Their arguments, weights' names and starting weights are PyTorch's."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

from numpy.typing import ArrayLike, DTypeLike

from autograd.engine.value import Value
from autograd.errors import DataError
from nn import functional as F
from nn.checks import number, one_of, whole
from nn.functional.inputs import Unrolled
from nn.functional.recurrent import NONLINEARITIES, Weights
from nn.modules.layers import filled, reset_uniformly
from nn.modules.module import Module


class Recurrent(Module):
    gates: ClassVar[int]  # how many weighted sums each hidden unit takes

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.input_size = whole("input_size", input_size)
        self.hidden_size = whole("hidden_size", hidden_size)
        self.num_layers = whole("num_layers", num_layers)
        self.bias = bias
        self.batch_first = batch_first
        self.dropout = number("the dropout probability", dropout, 0, 1)
        self.bidirectional = bidirectional
        if proj_size:
            raise DataError("proj_size is not supported: to narrow the output, add an nn.Linear")
        if dropout and num_layers == 1:
            message = "dropout acts between layers, so with num_layers=1 it does nothing"
            warnings.warn(message, stacklevel=2)
        rows, directions = self.gates * hidden_size, 2 if bidirectional else 1
        for position, names in enumerate(self._weight_names()):
            inputs = input_size if position < directions else directions * hidden_size
            shapes = [(rows, inputs), (rows, hidden_size), (rows,), (rows,)]
            for name, shape in zip(names, shapes, strict=False):
                self.register_parameter(name, filled(shape, 0, dtype))
        self.reset_parameters()

    def _weight_names(self) -> list[list[str]]:
        kinds = Weights._fields if self.bias else Weights._fields[:2]
        directions = ["", "_reverse"] if self.bidirectional else [""]
        return [
            [f"{kind}_l{layer}{direction}" for kind in kinds]
            for layer in range(self.num_layers)
            for direction in directions
        ]

    @property
    def all_weights(self) -> list[list[Value]]:
        """The weights of each direction of each layer."""
        return [[getattr(self, name) for name in names] for names in self._weight_names()]

    def reset_parameters(self) -> None:
        reset_uniformly(self.parameters(recurse=False), fan_in=self.hidden_size)

    def _options(self) -> dict[str, Any]:
        return {
            "batch_first": self.batch_first,
            "dropout": self.dropout if self.training else 0.0,
            "bidirectional": self.bidirectional,
        }

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}" + self._shown_unless(
            num_layers=1, bias=True, batch_first=False, dropout=0, bidirectional=False
        )


class RNN(Recurrent):
    """At each step, h ← tanh(W_ih x + b_ih + W_hh h + b_hh). It gives every h, and the last."""

    gates = 1

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.nonlinearity = one_of("nonlinearity", nonlinearity, NONLINEARITIES)
        options = bias, batch_first, dropout, bidirectional
        super().__init__(input_size, hidden_size, num_layers, *options, dtype=dtype)

    def forward(self, input: ArrayLike, hx: ArrayLike | None = None) -> Unrolled:
        return F.rnn(input, hx, self.all_weights, nonlinearity=self.nonlinearity, **self._options())

    def extra_repr(self) -> str:
        return super().extra_repr() + self._shown_unless(nonlinearity="tanh")


class LSTM(Recurrent):
    """An RNN with a memory c, guarded by gates. It gives every h, and the last pair (h, c).

    The rows of a weight are those of the input gate, forget gate, candidate and output gate.
    """

    gates = 4

    def forward(self, input: ArrayLike, hx: Sequence[ArrayLike] | None = None) -> Unrolled:
        return F.lstm(input, hx, self.all_weights, **self._options())
