"""Writing ONNX nodes one by one, and then the model that holds them."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from autograd.compiler.graph.nodes import Node
from autograd.compiler.onnx.batches import Shapes, Size
from autograd.errors import CompileError
from autograd.extras import require

onnx = require("onnx", "onnx")
OPSET, IR_VERSION = 20, 9
LARGEST_FILE = 2**31 - 1  # bytes: the limit of Protocol Buffers
INT64 = np.dtype(np.int64)


class Form(NamedTuple):
    """`write(writer, node, *operands, **settings)` adds an op's nodes, and names their result."""

    write: Callable[..., str]
    suits: Callable[[Node], bool] = lambda node: True


class Writer:
    """In ONNX, a tensor is known by its name. `batch` is an input, and the axis of its rows."""

    def __init__(
        self,
        shapes: Shapes,
        taken: Iterable[str],
        batch: tuple[str, int] | None,
    ) -> None:
        self.shapes, self.taken, self.batch = shapes, set(taken), batch
        self.names: dict[Node, str] = {}
        self.nodes: list[Any] = []
        self.initializers: list[Any] = []
        self._known: dict[object, str] = {}
        self._counters: dict[str, Iterable[int]] = defaultdict(itertools.count)

    def _fresh(self, stem: str) -> str:
        names = (f"{stem}_{i}" for i in self._counters[stem])
        return next(name for name in names if name not in self.taken)

    def __call__(
        self, kind: str, *inputs: str, results: int = 1, title: str = "", **attributes: Any
    ) -> str:
        """Add a node, unless there is one just like it. Gives the name of its last result."""
        key = kind, inputs, repr(attributes)
        if key not in self._known:
            outputs = [self._fresh(title or kind.lower()) for _ in range(results)]
            self.nodes.append(
                onnx.helper.make_node(kind, inputs, outputs, outputs[0], **attributes)
            )
            self._known[key] = outputs[-1]
        return self._known[key]

    def store(self, name: str, data: Any) -> str:
        self.initializers.append(onnx.numpy_helper.from_array(np.asarray(data), name))
        return name

    def constant(self, data: Any, dtype: DTypeLike = INT64) -> str:
        array = np.asarray(data).astype(dtype)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._known:
            self._known[key] = self.store(self._fresh("constant"), array)
        return self._known[key]

    def read(self, x: Any, dtype: DTypeLike | None = None) -> str:
        """The name of an operand, in this dtype."""
        if not isinstance(x, Node) or x.is_constant:
            data = x.example if isinstance(x, Node) else x
            return self.constant(data, np.result_type(data) if dtype is None else dtype)
        return self.names[x] if dtype is None else self.cast(self.names[x], x.dtype, dtype)

    def cast(self, name: str, source: DTypeLike, target: DTypeLike) -> str:
        return name if np.dtype(source) == target else self("Cast", name, to=_code(target))

    def integers(self, numbers: Sequence[int]) -> str:
        """A vector, in which each `Size` is worked out from the batch when the model runs."""
        if Size not in map(type, numbers):
            return self.constant(numbers)
        parts = [self._size(n) if type(n) is Size else self.constant([n]) for n in numbers]
        return self("Concat", *parts, axis=0) if len(parts) > 1 else parts[0]

    def integer(self, number: int) -> str:
        is_size = type(number) is Size
        return self("Squeeze", self.integers([number])) if is_size else self.constant(number)

    def _size(self, size: Size) -> str:
        assert self.batch
        name = self("Shape", self.batch[0], start=self.batch[1], end=self.batch[1] + 1)
        name = name if size.slope == 1 else self("Mul", name, self.constant([size.slope]))
        return self("Add", name, self.constant([size.offset])) if size.offset else name

    def transposed(self, name: str, axes: Sequence[int]) -> str:
        return name if list(axes) == sorted(axes) else self("Transpose", name, perm=axes)

    def model(self, title: str, inputs: Mapping[str, Node], outputs: Mapping[str, Node]) -> bytes:
        self._name_outputs(outputs)
        if sum(len(x.raw_data) for x in self.initializers) > LARGEST_FILE:
            raise CompileError("its weights take more than the 2 GB that one ONNX file can hold")
        ends = ([self._declared(*item) for item in x.items()] for x in (inputs, outputs))
        model = onnx.helper.make_model(
            onnx.helper.make_graph(self.nodes, title, *ends, self.initializers),
            opset_imports=[onnx.helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="gradwalk",
        )
        content: bytes = model.SerializeToString()
        return content

    def _name_outputs(self, outputs: Mapping[str, Node]) -> None:
        made, new = {name for node in self.nodes for name in node.output}, {}
        for name, x in outputs.items():
            if (source := self.read(x)) in made and source not in new:
                new[source] = name
            else:
                self.nodes.append(onnx.helper.make_node("Identity", [source], [name], name))
        for node in self.nodes:
            for names in node.input, node.output:
                names[:] = [new.get(name, name) for name in names]

    def _declared(self, name: str, x: Node) -> Any:
        def length(n: int | None) -> int | str | None:
            if isinstance(n, Size):
                return "batch" if (n.slope, n.offset) == (1, 0) else None
            return n

        shape = [*map(length, self.shapes[x])]
        return onnx.helper.make_tensor_value_info(name, _code(x.dtype), shape)


def _code(dtype: DTypeLike) -> int:
    return int(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
