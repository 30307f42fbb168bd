"""Modules that hold other modules, under PyTorch's names for them: "0", "1" and so on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from numpy.typing import DTypeLike

from autograd.errors import DataError, IndexingError
from nn.checks import whole
from nn.modules.activations import activation_named
from nn.modules.layers import Linear
from nn.modules.module import Module


class ModuleList(Module):
    """A list of modules. A plain list attribute does the same."""

    def __init__(self, modules: Iterable[Any] = ()) -> None:
        self.extend(modules)

    def _names(self) -> list[str]:
        return [name for name, layer in vars(self).items() if callable(layer)]

    def add_module(self, name: str, module: Any) -> None:
        if isinstance(module, type) and issubclass(module, Module):
            raise DataError(f"got the class {module.__name__}: write {module.__name__}(...)")
        if not callable(module):
            hint = ": unpack it with *" if isinstance(module, Iterable) else ""
            raise DataError(f"a layer is a module or a function, not {module!r:.60}{hint}")
        super().add_module(name, module)

    def append(self, module: Any) -> Self:
        return self.extend([module])

    def extend(self, modules: Iterable[Any]) -> Self:
        numbers = [int(name) for name in self._names() if name.isdecimal()]
        first = max(len(self), max(numbers, default=-1) + 1)
        for position, module in enumerate(modules, first):
            self.add_module(str(position), module)
        return self

    def _name_at(self, index: int) -> str:
        if not -len(self) <= index < len(self):
            raise IndexingError(f"there is no layer {index} among {len(self)}")
        return self._names()[index]

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return getattr(self, self._name_at(index))
        part = Sequential() if isinstance(self, Sequential) else ModuleList()
        for name in self._names()[index]:
            part.add_module(name, getattr(self, name))
        return part

    def __setitem__(self, index: int, module: Any) -> None:
        self.add_module(self._name_at(index), module)

    def __iter__(self) -> Iterator[Any]:
        return filter(callable, vars(self).values())

    def __len__(self) -> int:
        return len(self._names())


class Sequential(ModuleList):
    """Layers, or functions, applied in order. Pass one dict to give them names."""

    def __init__(self, *layers: Any) -> None:
        if len(layers) == 1 and isinstance(layers[0], Mapping):
            for name, layer in layers[0].items():
                self.add_module(name, layer)
        else:
            self.extend(layers)

    def forward(self, input: Any) -> Any:
        for layer in self:
            input = layer(input)
        return input


class MLP(Sequential):
    """Linear layers of the widths `nouts`, with an activation after each but the last.

    `activation` is a name such as "tanh", a module or its class, or a function.
    """

    def __init__(
        self,
        nin: int,
        nouts: Sequence[int],
        activation: str | Callable[..., Any] = "relu",
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        for position, (inputs, outputs) in enumerate(layer_sizes(nin, nouts)):
            if position:
                self.append(activation_named(activation))
            self.append(Linear(inputs, outputs, dtype=dtype))


def layer_sizes(nin: int, nouts: Sequence[int]) -> list[tuple[int, int]]:
    """The inputs and outputs of each layer of an MLP."""
    if not isinstance(nouts, Iterable) or not (widths := [whole("a width", n) for n in nouts]):
        raise DataError(f"nouts lists each layer's width, as in MLP(2, [16, 1]), but got {nouts!r}")
    return list(zip([whole("nin", nin), *widths], widths, strict=False))
