"""The structure of the objects that a function reads, apart from which objects they are.

Two new models of one design are made of different objects, but these have the same classes, hold
equal numbers and strings, and point to each other in the same way. A trace cannot tell them apart.
"""

import functools
import types
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, Generic

import numpy as np

from autograd.compiler.capture.guarding import kinds, trust
from autograd.compiler.capture.guarding.watch import PLAIN, Watch
from autograd.compiler.places import ABSENT, MAX_COMPARED_BYTES, Place, array_bytes
from autograd.engine.op import Op
from autograd.engine.value import Value

Read = tuple[Any, bool]  # the key of a place, and whether it is an item
# These are the same for every model, or else the models differ.
_SHARED = (type, types.ModuleType, types.CodeType, np.dtype, np.ufunc, Op, ContextVar)
_OPEN_BASES = {object, dict, list, tuple, Generic}


class Incomparable(Exception):
    """An object has state that cannot be seen, or is not of the class that was expected."""


class Structure:
    """The `objects` that can be reached from a function, in a fixed order, and their `outline`.

    Where two outlines are equal, each object plays the part of the one with its number.
    `reads(number, x)` gives the places to look into. Others cannot have mattered to the trace.
    """

    def __init__(self, function: Any, reads: Callable[[int, Any], list[Read]]) -> None:
        self.objects: list[Any] = []
        self.numbers: dict[int, int] = {}  # by id
        self.outline: list[object] = [self._token(function)]
        self.reads: list[tuple[type, list[Read]]] = []  # with the class of each object
        for number, x in enumerate(self.objects):  # which grows meanwhile
            self.reads.append((type(x), reads(number, x)))
            held = [Place(x, key, is_item, "").get() for key, is_item in self.reads[-1][1]]
            facts, parts = _fixed(x)
            self.outline.append((type(x), facts, [self._token(y) for y in (*parts, *held)]))

    @classmethod
    def as_watched(cls, function: Any, watch: Watch) -> "Structure":
        reads = defaultdict(list)
        for place in watch.at.values():
            if place.use and type(place.key) in PLAIN:
                reads[id(place.holder)].append((place.key, place.is_item))
        return cls(function, lambda number, x: reads[id(x)])

    @classmethod
    def like(cls, function: Any, other: list[tuple[type, list[Read]]]) -> "Structure":
        """Looking into the same places as did the structure whose `reads` are `other`."""

        def reads(number: int, x: Any) -> list[Read]:
            if number >= len(other) or type(x) is not other[number][0]:
                raise Incomparable
            return other[number][1]

        return cls(function, reads)

    def _token(self, x: Any) -> object:
        """What stands for `x` in the outline: its number, its contents, or else `x` itself."""
        if _is_plain(x):
            return type(x), repr(x)  # 1 is not 1.0, and 0.0 is not -0.0
        if _is_shared(x):
            return id(x), x
        if id(x) not in self.numbers:
            self.numbers[id(x)] = len(self.objects)
            self.objects.append(x)
        return self.numbers[id(x)]


def _is_plain(x: Any) -> bool:
    kind = type(x)
    return kind in PLAIN or kind is range or (kind is tuple and all(map(_is_plain, x)))


def _is_shared(x: Any) -> bool:
    if type(x) is types.FunctionType:
        return "<" not in x.__code__.co_qualname  # neither a lambda nor an inner function
    if x is ABSENT or isinstance(x, _SHARED):
        return True
    return callable(x) and kinds.is_built_in(x) and trust.is_pure(x)


def _fixed(x: Any) -> tuple[object, Iterable[Any]]:
    """The facts about `x`, and the objects in it, that a function can use without naming them."""
    kind = type(x)
    if kind is types.FunctionType:
        return id(x.__globals__), (x.__code__, vars(x), *(x.__closure__ or ()))
    if kind is types.CellType:
        return None, [Place(x, "cell_contents", False, "").get()]
    if kind in (types.MethodType, functools.partial):
        return None, [getattr(x, name) for name in kinds.WRAPPED[kind]]
    if kind is slice:
        return None, (x.start, x.stop, x.step)
    if kind is np.ndarray or isinstance(x, np.generic):
        if x.dtype.hasobject or x.nbytes > MAX_COMPARED_BYTES:
            raise Incomparable
        return array_bytes(np.asarray(x)), ()
    attributes = [vars(x)] if kind.__dictoffset__ else []
    if isinstance(x, Value) and x.op is None:  # its numbers are read anew on each call
        return (x.shape, x.dtype), attributes
    if not _is_open(kind):
        raise Incomparable
    if isinstance(x, dict):  # an item whose key is an object has no place among the `reads`
        others = [item for key, item in dict.items(x) if type(key) not in PLAIN]
        return None, (*attributes, *dict.keys(x), *others)
    if isinstance(x, tuple):
        return None, (*attributes, *tuple.__iter__(x))
    return (list.__len__(x) if isinstance(x, list) else None), attributes


def _is_open(kind: type) -> bool:
    """Whether only watched code can see what its instances hold."""
    return not any(
        trust.is_trusted_class(base) or trust.is_native(base)
        for base in kind.__mro__
        if base not in _OPEN_BASES
    )
