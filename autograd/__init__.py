"""gradwalk's engine: record a computation, differentiate it, draw it, explain it, compile it."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from autograd import ops, random, tensors
from autograd.engine.op import Elementwise, Op, chain
from autograd.engine.support import floats
from autograd.engine.support.scope import enable_grad, no_grad
from autograd.engine.value import Value
from autograd.errors import (
    AxisError,
    CompileError,
    DataError,
    GradientError,
    GradwalkError,
    IndexingError,
    ShapeError,
)
from autograd.ops import *  # noqa: F403
from autograd.ops import advice, spellings
from autograd.random import manual_seed
from autograd.transforms import grad, hessian, jacobian, jvp, value_and_grad, vjp

if TYPE_CHECKING:
    from autograd import testing
    from autograd.compiler import compile
    from autograd.teach import diagnose, explain
    from autograd.tensors import *  # noqa: F403
    from autograd.view import draw

__version__ = "0.2.0"
DISTRIBUTION = "gradwalk"  # how `nn` and the command tell this package from PyPI's `autograd`

if os.environ.get("GRADWALK_FLOAT_PATH") != "0":
    floats.install()

# These load on first use, so that importing the engine costs little more than importing NumPy.
_LAZY = {
    "compile": "autograd.compiler",
    "diagnose": "autograd.teach",
    "draw": "autograd.view",
    "explain": "autograd.teach",
    "testing": "autograd.testing",
}
# These stay out of `__all__`, so that `from autograd import *` does not hide `float` or `zeros`.
_FROM_PYTORCH = spellings.FUNCTIONS | spellings.CONSTANTS
_FROM_PYTORCH |= {name: getattr(tensors, name) for name in tensors.__all__}

__all__ = [
    "AxisError",
    "CompileError",
    "DataError",
    "Elementwise",
    "GradientError",
    "GradwalkError",
    "IndexingError",
    "Op",
    "ShapeError",
    "Value",
    "chain",
    "compile",
    "diagnose",
    "draw",
    "enable_grad",
    "explain",
    "grad",
    "hessian",
    "jacobian",
    "jvp",
    "manual_seed",
    "no_grad",
    "random",
    "testing",
    "value_and_grad",
    "vjp",
]
__all__ += ops.__all__


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY, *_FROM_PYTORCH})


if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> Any:
        if name in _FROM_PYTORCH:
            return _FROM_PYTORCH[name]
        if name not in _LAZY:
            raise advice.no_such_name("autograd", name, advice.INSTEAD)
        module = importlib.import_module(_LAZY[name])
        globals()[name] = module if _LAZY[name].endswith(f".{name}") else getattr(module, name)
        return globals()[name]
