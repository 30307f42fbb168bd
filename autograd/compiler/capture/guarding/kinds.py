"""Telling apart the kinds of object that a function can reach, by how they can be seen into."""

import functools
import threading
import types
import typing
from collections import defaultdict, deque
from typing import Any

import numpy as np

from autograd.compiler.capture.guarding import trust
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value

CONTAINERS = (dict, list, tuple, set, frozenset, deque, bytearray, np.ndarray)
VIEWS: tuple[type, ...] = (
    types.MappingProxyType,
    type({}.keys()),
    type({}.values()),
    type({}.items()),
)
WRAPPED = {
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    property: ("fget", "fset", "fdel"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    defaultdict: ("default_factory",),
}
NOT_CALLED = {"__class__", "__subclasshook__", "__init_subclass__", "__class_getitem__"}
# An object with none of these can only be used by naming one of its attributes.
PROTOCOLS = {"__call__", "__iter__", "__next__", "__getitem__", "__len__", "__contains__"}
PROTOCOLS |= {"__bool__", "__float__", "__index__", "__add__", "__array__", "__enter__", "__get__"}


def is_engines(descriptor: Any) -> bool:
    """Whether it is a descriptor of trusted code, which holds nothing of the user's."""
    return trust.is_trusted_class(type(descriptor)) and not callable(descriptor)


def dict_of(x: Any) -> Any:
    return vars(x) if type(x).__dictoffset__ or isinstance(x, threading.local) else None


def is_built_in(x: Any) -> bool:
    """Whether it is a native function or method."""
    return callable(x) and is_opaque(type(x)) and type(x) is not functools._lru_cache_wrapper


def is_opaque(kind: type) -> bool:
    """Whether its instances keep state in native code, where no guard can see it."""
    if issubclass(kind, (*trust.IMMUTABLE, BaseException, Expr, *VIEWS)):
        return False
    return any(trust.is_native(x) and x not in trust.TRANSPARENT for x in kind.__mro__)


def is_field(x: Any, name: str, descriptor: Any) -> bool:
    """Whether the attribute is stored in the object itself, as a slot is."""
    if type(x) is types.FunctionType:
        return name in ("__name__", "__globals__", "__defaults__")
    is_slot = type(descriptor) is types.MemberDescriptorType
    is_slot = is_slot and not trust.is_native(descriptor.__objclass__)
    return is_slot and (
        name in ("label", "requires_grad") or not hasattr(Value, name) or not isinstance(x, Value)
    )


def reads_unseen(kind: type) -> bool:
    """Whether the class has trusted methods, whose lines are not watched."""
    has_methods = any(type(x) is types.FunctionType for x in vars(kind).values())
    return has_methods and kind is not typing.Generic and trust.is_trusted_class(kind)
