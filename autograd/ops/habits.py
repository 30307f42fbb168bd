"""PyTorch's spellings that are not ours. Each gets an error that says what to write instead."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar, cast

import numpy as np

from autograd.engine.support.arrays import Numeric, shape_of
from autograd.errors import DataError, describe
from autograd.ops.arguments import as_array, axis_of

Function = TypeVar("Function", bound=Callable[..., Any])

KEYWORDS = {"dim": "axis=", "keepdim": "keepdims=", "unbiased": "ddof=1 or ddof=0"}
FUNCTIONS = {
    **dict.fromkeys(("tensor", "Tensor", "from_numpy"), "Value(data), or a plain NumPy array"),
    **{name: f"np.{name}(...)" for name in ("zeros", "ones", "zeros_like", "ones_like", "arange")},
    **{f"a{name}": f"autograd.arc{name}" for name in ("sin", "cos", "tan", "tan2")},
    **{name: f"nn.functional.{name}" for name in ("leaky_relu", "elu", "gelu", "silu")},
    "randn": "autograd.random.generator().normal(size=shape)",
    "rand": "autograd.random.generator().random(shape)",
    "cat": "autograd.concatenate",
    "clamp": "autograd.clip",
    "pow": "autograd.power",
    "unsqueeze": "autograd.expand_dims",
    "gather": "autograd.take_along_axis",
    "linalg": "autograd.norm, solve, inv or det",
    "optim": "nn.optim",
    "save": "nn.save",
    "load": "nn.load",
}


def no_such_name(module: str, name: str, spellings: Mapping[str, str]) -> AttributeError:
    advice = f": use {spellings[name]}" if name in spellings else ""
    return AttributeError(f"module {module!r} has no attribute {name!r}{advice}")


def numpy_keywords(function: Function) -> Function:
    """Mark a function that takes `axis`, so that `dim=` gets advice."""

    @functools.wraps(function)
    def checked(*args: Any, **keywords: Any) -> Any:
        for name in keywords:
            if name in KEYWORDS:
                raise DataError(
                    f"{function.__name__} takes NumPy's arguments: use {KEYWORDS[name]} for {name}="
                )
        return function(*args, **keywords)

    return cast(Function, checked)


def unambiguous(check: Callable[..., None]) -> Callable[[Function], Function]:
    """Mark a function that PyTorch reads differently. `check` raises for a call where it does."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def checked(*args: Any, **keywords: Any) -> Any:
            check(*args, **keywords)
            return function(*args, **keywords)

        return cast(Function, checked)

    return decorate


def _two_readings(call: str, x: Numeric, numpy: str, pytorch: str) -> DataError:
    return DataError(
        f"{call} of {describe(x)} means one thing in NumPy and another in PyTorch. "
        f"For NumPy's {numpy}. For PyTorch's {pytorch}"
    )


def axis_order(x: Any, axes: tuple[Any, ...]) -> Any:
    """The order that `x.transpose(*axes)` asks for. PyTorch reads two axes as a swap."""
    ndim = len(shape_of(x))
    if len(axes) == 2 and (ndim > 2 or axes in ((0, 1), (0, -1), (-2, 1), (-2, -1))):
        raise _two_readings(
            f"transpose{axes}",
            x,
            f"new order of all the axes, pass one tuple, as in x.transpose({tuple(range(ndim))})",
            f"swap of two axes, write x.swapaxes{axes}",
        )
    return axes[0] if len(axes) == 1 else axes or None


def check_norm(x: Any, ord: Any = None, axis: Any = None, *_: Any, **__: Any) -> None:
    if axis is None and np.ndim(x) == 2 and ord is not None and not isinstance(ord, str):
        raise _two_readings(
            f"norm({ord})",
            x,
            f"matrix norm, write np.linalg.norm(x, {ord})",
            f"norm of all the elements, write x.ravel().norm({ord})",
        )


def check_split(*args: Any, axis: Any = 0, **_: Any) -> None:
    if len(args) < 2:  # the keyword `indices_or_sections` says which is meant
        return
    x, how, axis = (*args, axis)[:3]
    length = np.shape(x)[axis_of("split", as_array(x), axis)]
    if np.ndim(how) == 0 and how * how != length:
        numpy, pytorch = f"{how} equal parts", f"parts of {how}"
        cuts = f"range({how}, {length}, {how})"
    elif np.ndim(how) == 1 and sum(how) == length:
        numpy, pytorch = "cuts at these places", "parts of these lengths"
        cuts = str(np.cumsum(how)[:-1].tolist())
    else:
        return
    raise _two_readings(
        f"split({how})",
        x,
        f"{numpy}, write np.split(x, {how}, {axis})",
        f"{pytorch}, write np.split(x, {cuts}, {axis})",
    )


def check_sort(a: Any, axis: Any = -1, kind: object = None, **_: Any) -> None:
    if kind is not None and not isinstance(kind, str):
        raise _two_readings(
            f"sorting with {kind!r} as the third argument",
            a,
            "ascending order, leave it out",
            f"descending order, write np.flip(result, {axis})",
        )


def check_solve(a: Any, b: Any) -> None:
    if np.ndim(a) > 2 and np.shape(b) == np.shape(a)[:-1] and len(set(np.shape(b)[-2:])) == 1:
        raise _two_readings(
            "solve with a right side",
            b,
            "matrices on the right, write np.linalg.solve(a, b)",
            "stack of vectors, write np.linalg.solve(a, b[..., None])[..., 0]",
        )


class _Instead:
    """An attribute that raises, with advice. A `__getattr__` would slow down all the others."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(f"a Value has no .{self.name}: use {self.spelling}")


class TensorHabits:
    __slots__ = ()

    numpy = _Instead("x.data")
    view = _Instead("x.reshape(...)")
    unsqueeze = _Instead("np.expand_dims(x, axis), or x[:, None]")
    permute = _Instead("x.transpose(...)")
    t = _Instead("x.T")
    dim = _Instead("x.ndim")
    numel = _Instead("x.size")
    clamp = _Instead("x.clip(min, max)")
    gather = _Instead("np.take_along_axis(x, indices, axis)")
    mm = _Instead("x @ y")
    matmul = _Instead("x @ y")
    clone = _Instead("+x for a new node, or Value(x.data) for a new leaf")
    to = _Instead("x.astype(dtype); there are no devices")
    cpu = _Instead("x itself; there are no devices")
    float = _Instead("x.astype(np.float32)")
    double = _Instead("x.astype(np.float64)")
    values = _Instead("the result of x.max(axis) or np.sort(x) as it is, or x.data for the array")
    indices = _Instead("x.argmax(axis), x.argmin(axis) or x.argsort(axis)")
    grad_fn = _Instead("x.op")
    retain_grad = _Instead("x.grad, which every node keeps")
    zero_grad = _Instead("x.grad = 0")
    zero_ = _Instead("x.data = 0")
    fill_ = _Instead("x.data = number")
    copy_ = _Instead("x.data = array")
