"""The one list of what is trusted: code whose result depends on its arguments alone.

Python code that is not on it is watched line by line, wherever it is installed. Native code that
is not on it is refused, as there is no seeing what it reads.
"""

import builtins
import collections
import contextvars
import copy
import dataclasses
import datetime
import decimal
import functools
import operator
import os
import random
import re
import sys
import threading
import types
import typing
from typing import Any

import numpy as np
import numpy.random

from autograd.engine.support.scope import current_scope

_MODULES = {"autograd", "numpy", "math", "cmath", "itertools", "_operator", "_functools"}
_MODULES |= {"functools", "_heapq", "_bisect", "abc", "typing", "_typing", "re", "_weakrefset"}
_MODULES |= {"copy", "copyreg", "dataclasses"}
# The parts of those that have state, or that reach outside the process.
_BUT_FOR = (
    *("numpy.random", "numpy.testing", "numpy.ctypeslib", "autograd.random"),
    *("autograd.view", "autograd.teach", "autograd.testing", "autograd.atomic"),
)
_IMPURE = """load loadtxt genfromtxt fromfile fromregex save savez savez_compressed savetxt memmap
    datetime64 seterr geterr seterrcall set_printoptions get_printoptions"""
_BUILTINS = """abs all any ascii bin callable chr divmod format hash hex isinstance issubclass iter
    len locals max min next oct ord pow repr round sorted sum __build_class__ enumerate filter map
    reversed super zip bytearray memoryview"""

# Nothing that can be read from one of these ever changes.
IMMUTABLE = (
    *(bool, int, float, complex, str, bytes, range, slice, types.NoneType, types.EllipsisType),
    *(types.NotImplementedType, types.CodeType, types.GenericAlias, types.UnionType, re.Pattern),
    *(np.number, np.bool_, np.dtype, operator.itemgetter, decimal.Decimal),
    *(datetime.date, datetime.time, datetime.timedelta),
    *(types.MemberDescriptorType, types.GetSetDescriptorType),
    type(collections.namedtuple("Pair", "first").first),  # type: ignore[attr-defined]
)
# The native classes whose instances `watch` can see all of.
TRANSPARENT = {
    *(object, type, dict, list, tuple, set, frozenset, bytearray, np.ndarray, typing.Generic),
    *(collections.OrderedDict, collections.defaultdict, collections.deque, functools.partial),
    *(types.SimpleNamespace, types.ModuleType, types.MethodType, types.FunctionType),
    *(types.MappingProxyType, types.CellType, property, staticmethod, classmethod),
    *(threading.local, contextvars.ContextVar),
}
# These read attributes that the code which calls them does not name.
REFLECTIVE = (
    *(getattr, hasattr, setattr, delattr, vars, dir, operator.attrgetter, operator.methodcaller),
    *(copy.copy, copy.deepcopy, dataclasses.asdict, dataclasses.astuple, dataclasses.replace),
)
GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)

_REFUSED = {id(getattr(np, name)) for name in _IMPURE.split()}
_PURE = {id(getattr(builtins, name)) for name in _BUILTINS.split()}
_PURE |= {id(x) for x in (*TRANSPARENT, *IMMUTABLE, current_scope, os.fspath, sys.intern)}
_PURE -= {id(x) for x in (datetime.date, decimal.Decimal)}  # today(), and the decimal context
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9


def is_trusted_module(name: object) -> bool:
    return (
        type(name) is str and name.partition(".")[0] in _MODULES and not name.startswith(_BUT_FOR)
    )


def is_trusted_class(kind: type) -> bool:
    """A class made by calling `type` can name any module, so the module must have this very one."""
    module = sys.modules.get(kind.__module__) if is_trusted_module(kind.__module__) else None
    return getattr(module, "__dict__", {}).get(kind.__name__) is kind


@functools.cache
def is_ours(module: str | None) -> bool:
    """Whether this module is part of gradwalk."""
    return (module or "").partition(".")[0] in ("autograd", "nn")


def is_standard(module: str | None) -> bool:
    return (module or "").partition(".")[0] in sys.stdlib_module_names


def module_of(namespace: dict[str, Any]) -> str | None:
    """The module whose very globals these are: a copy, or a namesake, is not that module."""
    name = namespace.get("__name__")
    return name if getattr(sys.modules.get(name or ""), "__dict__", None) is namespace else None


def is_refused(x: object) -> bool:
    """Whether `x` is one of the few impure functions of a trusted module."""
    return id(x) in _REFUSED


def is_pure(x: Any) -> bool:
    """Whether this native function or class is trusted."""
    if isinstance(x, type) and issubclass(x, BaseException):
        return True
    return id(x) in _PURE or type(x) is np.ufunc or is_trusted_module(getattr(x, "__module__", 0))


def is_native(kind: type) -> bool:
    """Whether this class was made by something other than a `class` statement."""
    if kind.__flags__ & _IMMUTABLE_TYPE or not kind.__flags__ & _HEAP_TYPE:
        return True
    return getattr(vars(kind).get("__new__"), "__self__", None) is kind
