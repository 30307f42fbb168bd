"""The types of what ops compute with, and the questions that any of them can answer."""

import contextvars
import math
from typing import Any, Protocol, TypeVar

import numpy as np

Shape = tuple[int, ...]
DType = np.dtype[Any]
Settings = dict[str, Any]  # an op's keyword arguments
Array = TypeVar("Array", bound=Any)  # a number, array, Value or symbol: a result of the same kind

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
FLOATS = frozenset({FLOAT32, FLOAT64})
PYTHON_NUMBERS = frozenset({float, int, bool})
WEAK = PYTHON_NUMBERS | {np.bool_}  # these adapt to the dtype of an array beside them


class Numeric(Protocol):
    """Whatever a rule may be run on: a number, a NumPy array, a Value or a symbol."""

    def __add__(self, other: Any, /) -> Any: ...
    def __radd__(self, other: Any, /) -> Any: ...
    def __sub__(self, other: Any, /) -> Any: ...
    def __rsub__(self, other: Any, /) -> Any: ...
    def __mul__(self, other: Any, /) -> Any: ...
    def __rmul__(self, other: Any, /) -> Any: ...
    def __truediv__(self, other: Any, /) -> Any: ...
    def __rtruediv__(self, other: Any, /) -> Any: ...
    def __pow__(self, other: Any, /) -> Any: ...
    def __neg__(self) -> Any: ...
    def __abs__(self) -> Any: ...
    def __lt__(self, other: Any, /) -> Any: ...
    def __le__(self, other: Any, /) -> Any: ...
    def __gt__(self, other: Any, /) -> Any: ...
    def __ge__(self, other: Any, /) -> Any: ...


class Tensor(Numeric, Protocol):
    """A `Numeric` that is not a Python number, and so has a shape."""

    @property
    def shape(self) -> Shape: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def T(self) -> Any: ...
    def reshape(self, shape: Any, /) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __len__(self) -> int: ...


def shape_of(x: object) -> Shape:
    return getattr(x, "shape", ())


def dtype_of(x: object) -> DType:
    return getattr(x, "dtype", FLOAT64)


def broadcasts_to(narrow: Shape, wide: Shape) -> bool:
    """Whether NumPy can repeat an array of shape `narrow` to make one of shape `wide`."""
    lengths = zip(reversed(narrow), reversed(wide), strict=False)
    return len(narrow) <= len(wide) and all(n in (m, 1) for n, m in lengths)


def are_alike(x: Any, y: Any) -> bool:
    """Whether both are NumPy arrays, of one shape and dtype."""
    return type(x) is np.ndarray is type(y) and x.shape == y.shape and x.dtype is y.dtype


def may_hold_nan(x: Any) -> bool:
    """One quick pass, with no temporary array: a sum of squares is NaN only if a term is."""
    return math.isnan((flat := x.ravel("K")).dot(flat) if type(x) is np.ndarray else x)


# Infinities and NaNs are results here, not warnings. NumPy keeps its error state in a context
# variable, and running in a copy of this context costs a tenth of what `np.errstate` does.
_quiet = contextvars.Context()
_quiet.run(np.seterr, all="ignore")
quiet_context = _quiet.copy
