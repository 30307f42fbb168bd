"""The Values that a module owns."""

from typing import Any, Self

from autograd.engine.value import Value


class Parameter(Value):
    """A Value that an optimizer trains. Update it with `p.data -= step`; `p -= step` raises."""

    __slots__ = ()

    def __init__(self, data: Any, requires_grad: bool = True, **options: Any) -> None:
        data = data.raw if isinstance(data, Value) else data
        super().__init__(data, requires_grad=requires_grad, **options)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        self.requires_grad = requires_grad
        return self

    def _is_weight(self) -> bool:
        return True


class Buffer(Value):
    """A Value that is saved with its module but not trained, such as a running mean."""

    __slots__ = ()

    def __init__(self, data: Any, **options: Any) -> None:
        data = data.raw if isinstance(data, Value) else data
        super().__init__(data, requires_grad=False, **options)
