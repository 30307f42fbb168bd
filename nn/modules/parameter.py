"""The Values that a module owns."""

from typing import Any

import numpy as np

from autograd.engine.support.dtypes import owned
from autograd.engine.value import Value
from autograd.ops.arguments import as_array
from nn.functional.masks import Mask


class Parameter(Value):
    """A Value that an optimizer trains. Update it with `p.data -= step`; `p -= step` raises."""

    __slots__ = ()

    def __init__(self, data: Any, requires_grad: bool = True, **options: Any) -> None:
        data = data.raw if isinstance(data, Value) else data
        super().__init__(data, requires_grad=requires_grad, **options)

    def _is_weight(self) -> bool:
        return True


class UninitializedParameter(Parameter):
    """A lazy layer's parameter, before it has its numbers. A last axis of 0 is not known yet."""

    __slots__ = ()

    def materialize(self, data: Any) -> None:
        """Become an ordinary parameter, in place, so that an optimizer that holds it trains it."""
        self.reset(owned(data, self.dtype), exposed=False)
        self.__class__ = Parameter  # type: ignore[assignment]


class Buffer(Value):
    """A Value that is saved with its module but not trained, such as a running mean."""

    __slots__ = ()

    def __init__(self, data: Any, **options: Any) -> None:
        is_mask = isinstance(data, Mask)
        data = data.raw if isinstance(data, Value) else data
        super().__init__(data, requires_grad=False, **options)
        if type(self) is Buffer and (is_mask or np.result_type(as_array(data)) == np.bool_):
            self.__class__ = MaskBuffer


class MaskBuffer(Buffer, Mask):
    """What `Buffer` makes of booleans."""

    __slots__ = ()
