"""Errors for the names of PyTorch's that do not exist here. Each says what to write instead."""

import sys
from collections.abc import Mapping
from dis import opname
from types import FrameType
from typing import NoReturn

from autograd.errors import DataError, describe

INSTEAD = {
    **dict.fromkeys(("Tensor", "FloatTensor", "LongTensor", "as_tensor"), "autograd.tensor(data)"),
    **dict.fromkeys(("cuda", "device"), 'the text "cpu"; there is no other device'),
    **{name: f"np.{name}" for name in ("allclose", "isclose", "meshgrid", "unique", "nonzero")},
    **{name: f"nn.functional.{name}" for name in ("leaky_relu", "elu", "gelu", "silu")},
    "autograd": "autograd.grad(f)(x) for a derivative of f, and autograd.Op for a Function",
    "Generator": "autograd.manual_seed(seed), and leave out generator=",
    "inference_mode": "autograd.no_grad",
    "empty": "autograd.zeros",
    "normal": "mean + std * autograd.randn(shape)",
    "topk": "i = (-x).argsort(-1)[..., :k] for the indices, and x.gather(-1, i)",
    "nn": "the package nn",
    "utils": "nn.data",
    "linalg": "autograd.norm, solve, inv, det, slogdet or cholesky",
    "optim": "nn.optim",
    "save": "nn.save",
    "load": "nn.load",
}


def no_such_name(module: str, name: str, spellings: Mapping[str, str]) -> AttributeError:
    advice = f": use {spellings[name]}" if name in spellings else ""
    return AttributeError(f"module {module!r} has no attribute {name!r}{advice}")


def refuse_call_of_size(x: object, reader: FrameType) -> None:
    """Give advice for `x.size(0)`, where Python would only say that an int is not callable.

    Python reads an attribute that it is about to call with a special instruction, so look at the
    one that `reader` is running. A subclass of int with `__call__` would be simpler, but NumPy
    widens float32 to float64 beside one.
    """
    code, place = reader.f_code.co_code, reader.f_lasti
    while opname[code[place]] == "CACHE":  # Python may have moved on to the padding after it
        place -= 2
    name, argument = opname[code[place]], code[place + 1]
    is_flagged = name == "LOAD_ATTR" and argument & 1  # LOAD_METHOD's form from Python 3.12 on
    if name == "LOAD_METHOD" or (is_flagged and sys.version_info >= (3, 12)):
        raise DataError(
            f"the size of {describe(x)} is its number of elements, as in NumPy: "
            "write x.shape for x.size(), and x.shape[0] for x.size(0)"
        )


class _Instead:
    """An attribute that raises, with advice. A `__getattr__` would slow down all the others."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(f"a Value has no .{self.name}: use {self.spelling}")


class Advice:
    """The methods of a tensor that a Value lacks."""

    __slots__ = ()

    repeat = _Instead("x.tile(...) for PyTorch's repeat, or np.repeat(x, n, axis) for NumPy's")
    split = _Instead("x.chunk(parts, dim) for equal parts, or np.split(x, cuts, axis)")
    sort = _Instead("np.sort(x, axis) for the values, and x.argsort(axis) for the indices")
    topk = _Instead(INSTEAD["topk"])
    values = _Instead("the result of x.max(axis) or np.sort(x) as it is, or x.data for the array")
    indices = _Instead("x.argmax(axis), x.argmin(axis) or x.argsort(axis)")
    long = _Instead("x.data.astype(int); a Value holds only floats")
    bool = _Instead("x != 0")
    type = _Instead("x.dtype, or x.astype(dtype)")
    cuda = _Instead("x itself; there are no devices")
    grad_fn = _Instead("x.op")
    is_leaf = _Instead("x.op is None")
    register_hook = _Instead("x.grad after backward(), which every node keeps")
    scatter = _Instead("x.at[index].set(values)")
    scatter_add = _Instead("x.at[index].add(values)")
    index_add = _Instead("x.at[index].add(values)")
    zero_grad = _Instead("x.grad = 0")
    zero_ = _Instead("x.data = 0")
    fill_ = _Instead("x.data = number")
    copy_ = _Instead("x.data = array")
    add_ = _Instead("x = x + y, or x.data += y to update a weight")
    sub_ = _Instead("x = x - y, or x.data -= y to update a weight")
    mul_ = _Instead("x = x * y, or x.data *= y to update a weight")
    div_ = _Instead("x = x / y, or x.data /= y to update a weight")
    clamp_ = _Instead("x = x.clamp(min, max), or x.data = x.data.clip(min, max) for a weight")
    masked_fill_ = _Instead("x = x.masked_fill(mask, value)")
    scatter_ = _Instead("x = x.at[index].set(values)")
    normal_ = _Instead("nn.init.normal_(x)")
    uniform_ = _Instead("nn.init.uniform_(x)")
