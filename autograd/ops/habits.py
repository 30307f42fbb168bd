"""PyTorch's keywords, such as `dim=`, and errors for calls that it and NumPy read differently.

`spellings.py` has PyTorch's methods that work here, and `advice.py` the errors for the others.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from autograd.engine.support.arrays import Numeric, shape_of
from autograd.errors import DataError, describe
from autograd.ops.arguments import as_array, as_shape, axis_of

Function = TypeVar("Function", bound=Callable[..., Any])

KEYWORDS = {
    "dim": "axis",
    "dims": "axis",
    "keepdim": "keepdims",
    "unbiased": "ddof",
    "diagonal": "k",
    "p": "ord",
    "shifts": "shift",
    "descending": "kind",  # PyTorch's third argument, which `check_sort` answers
}


def pytorch_keywords(function: Function) -> Function:
    """Mark a function that also takes PyTorch's names for its arguments: `dim=` for `axis=`."""

    @functools.wraps(function)
    def translated(*args: Any, **keywords: Any) -> Any:
        for name in keywords:
            if name in KEYWORDS:
                call = _in_our_keywords(function, args, keywords)
                return function(*call.args, **call.kwargs)
        return function(*args, **keywords)

    return cast(Function, translated)


def _in_our_keywords(
    function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
) -> inspect.BoundArguments:
    """The call with PyTorch's keywords renamed, or an error if that could change its meaning."""
    signature, name = _signature(function), function.__name__
    theirs = {key: value for key, value in keywords.items() if key in KEYWORDS}
    call = signature.bind_partial(*args, **{k: v for k, v in keywords.items() if k not in theirs})
    for key, value in theirs.items():
        if (ours := signature.parameters.get(KEYWORDS[key])) is None:
            raise DataError(f"{name} takes no {key}=: see help(autograd.{name})")
        if call.arguments.get(ours.name, ours.default) != ours.default:  # methods pass defaults on
            raise DataError(f"{name} got both {ours.name} and {key}=, which are one argument")
        call.arguments[ours.name] = value
    _check_meaning(name, next(iter(call.args), None), call.arguments)
    return call


_signature = functools.cache(inspect.signature)


def _check_meaning(name: str, x: Any, given: Mapping[str, Any]) -> None:
    """A keyword of PyTorch's asks for PyTorch's result. Refuse where ours would be another."""
    axis = given.get("axis")
    how = f"axis={axis}" + (", keepdims=True" if given.get("keepdims") else "")
    if not as_shape(axis):
        raise _two_readings(name, x, "no axes, write axis=()", "all axes, leave out dim=")
    if name in ("max", "min", "sort"):
        values = f"np.sort(x, {how})" if name == "sort" else f"x.{name}({how})"
        raise DataError(
            f"{name} of {describe(x)} along a dim gives a pair in PyTorch, and one array here. "
            f"For the values, write {values}. For the indices, write x.arg{name}({how})"
        )
    if name in ("var", "std") and not given.keys() & {"ddof", "correction"}:
        raise _two_readings(
            name,
            x,
            f"division by n, write x.{name}({how})",
            f"division by n - 1, write x.{name}({how}, ddof=1)",
        )
    if name == "norm" and len(as_shape(axis)) == 2 and given.get("ord") not in (None, "fro"):
        raise _two_readings(
            "norm over two axes",
            x,
            f"matrix norm, write np.linalg.norm(x, {given['ord']}, {how})",
            "norm of the elements, merge the two axes first",
        )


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
    if kind and not isinstance(kind, str):
        raise _two_readings(
            f"sorting with {kind!r} as `descending`, or as the third argument,",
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
