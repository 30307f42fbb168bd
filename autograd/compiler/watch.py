"""Finding every place that a function could read: globals, closure cells, attributes and items.

The search starts from the function and its arguments. It follows the globals that their code
names, the attributes that any of that code names, and everything in a container. It does not
enter libraries. A program is only valid while each place holds what it held when traced.
"""

from __future__ import annotations

import enum
import functools
import io
import os
import pathlib
import re
import sys
import types
from collections import Counter, OrderedDict, deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from autograd.compiler.bytecode import is_library, is_ours, names_in, package_of, parts_of
from autograd.compiler.places import (
    ABSENT,
    Address,
    Contents,
    Place,
    array_bytes,
    identities,
    typed_items,
)
from autograd.errors import CompileError
from autograd.expr import Expr
from autograd.op import Op
from autograd.value import Value

MAX_PLACES = 200_000
MAX_COMPARED_BYTES = 2**22
PLAIN = frozenset({bool, int, float, complex, str, bytes, type(None)})

# Nothing that a function could read from these ever changes.
_INERT = (
    io.IOBase,
    np.generic,
    np.dtype,
    np.ufunc,
    range,
    slice,
    enum.Enum,
    re.Pattern,
    pathlib.PurePath,
    Expr,
)
_INERT_NAMES = {
    "object",
    "ellipsis",
    "code",
    "lock",
    "RLock",
    "Logger",
    "Context",
    "_ArrayFunctionDispatcher",
    "_GeneratorContextManager",
}
_GENERATORS = {"Generator", "RandomState", "Random"}
_NUMPY_OUTSIDE = {"random", "load", "loadtxt", "genfromtxt", "fromfile"}
_REFLECTION = {"getattr", "vars", "__dict__", "asdict", "astuple", "attrgetter"}
_NEVER_IMPLICIT = {"__init__", "__new__", "__repr__", "__reduce__", "__setstate__", "__post_init__"}
_DEFINITIONS = (types.FunctionType, type, types.ModuleType)


class Watch:
    def __init__(self, function: Any, arguments: Iterable[tuple[str, Any]]) -> None:
        self.at: dict[Address, Place] = {}
        self.places = self.at.values()
        self.contents: list[Contents] = []
        self.generators: list[Any] = []
        self.seen: dict[int, Any] = {}
        self.paths: dict[int, str] = {}
        self.users_names: set[str] = set()
        self.has_libraries = False  # other than NumPy and math, which have no clock and no files
        self._our_names: set[str] = set()
        self._references: Counter[int] = Counter()  # to each array
        self._package = package_of(getattr(function, "__module__", None))
        self._counted: set[int] = set()
        self._owners: list[tuple[Any, str]] = []  # objects whose attributes are followed by name
        self._waiting: deque[tuple[str, Any]] = deque()
        for path, x in [("the function", function), *arguments]:
            self._follow(x, path)
        while self._waiting:
            while self._waiting:
                self._visit(*self._waiting.popleft())
            for owner, path in self._owners:  # the code just seen may name more of them
                self._attributes(owner, path)

    def array_contents(self, inputs: Iterable[Place]) -> list[Contents]:
        """The arrays to compare on each call: those that can be reached other than as inputs."""
        contents = []
        for key in self._references - Counter(id(place.held) for place in inputs):
            array, path = self.seen[key], self.paths[key]
            if array.nbytes > MAX_COMPARED_BYTES:
                raise CompileError(
                    f"the function can read {path}, an array too large to check for changes on "
                    "every call: pass it as an argument"
                )
            contents.append(Contents(array, array_bytes, path, array_bytes(array)))
        return contents

    def _follow(self, x: Any, path: str) -> None:
        if issubclass(type(x), np.ndarray):
            self._references[id(x)] += 1
        if type(x) not in PLAIN and id(x) not in self.seen:
            self.seen[id(x)], self.paths[id(x)] = x, path
            self._waiting.append((path, x))

    def _place(
        self, holder: Any, key: Any, path: str, is_item: bool = True, follow: bool = True
    ) -> None:
        if (id(holder), key) in self.at:
            return
        if len(self.places) == MAX_PLACES:
            raise CompileError(
                f"the function can read over {MAX_PLACES:,} Python objects, such as {path}, and "
                "each would be checked on every call: pass the data as array arguments"
            )
        place = Place(holder, key, is_item, path)
        place.held = place.get()
        self.at[place.address] = place
        self._follow(place.held if follow and place.held is not ABSENT else None, path)

    def _whole(self, holder: Any, summary: Any, path: str) -> None:
        self.contents.append(Contents(holder, summary, path, summary(holder)))

    def _count_attributes(self, x: Any, path: str) -> None:
        """A new attribute could hide one that was read, or answer a `getattr` that found none."""
        if id(x) not in self._counted:
            self._counted.add(id(x))
            self._whole(vars(x), len, f"the attributes of {path}")

    def _is_users(self, module: str | None) -> bool:
        package = package_of(module)
        is_own_package = package == self._package and package not in sys.stdlib_module_names
        return not is_ours(module) and (is_own_package or not is_library(module))

    def _visit(self, path: str, x: Any) -> None:
        kind = type(x)
        self._note_library(x)
        if isinstance(x, enum.Enum):
            self._follow(kind, path)
        if issubclass(kind, (*_INERT, np.ndarray)) or kind.__name__ in _INERT_NAMES:
            return
        if isinstance(x, Value):
            self._place(x, "requires_grad", f"{path}.requires_grad", is_item=False)
            self._owners.append((x, path))
        elif kind.__name__ in _GENERATORS and package_of(kind.__module__) in ("numpy", "random"):
            self.generators.append(x)
        elif isinstance(x, (dict, list, tuple, set, frozenset, deque)):
            self._container(x, path)
        elif isinstance(x, types.FunctionType):
            self._function(x)
        elif isinstance(x, (types.ModuleType, type)):
            self._owners.append((x, path))
            if isinstance(x, type) and self._is_users(x.__module__):
                for name in "__init__", "__post_init__":  # in case the function makes one
                    self._follow(getattr(x, name, None), path)
        elif (parts := _parts_of_callable(x)) is not None:
            for part in parts:
                self._follow(part, "self" if isinstance(x, types.MethodType) else path)
            if self._is_users(kind.__module__):
                self._instance(x, path)
        elif hasattr(x, "__dict__") or hasattr(kind, "__slots__"):
            self._instance(x, path)
        else:
            raise CompileError(
                f"the function can read {path}, a {kind.__name__}, whose changes cannot be seen: "
                "take what it needs out of that beforehand, and pass it as an argument"
            )

    def _instance(self, x: Any, path: str) -> None:
        self._owners.append((x, path))
        if hasattr(x, "__dict__"):
            self._count_attributes(x, path)
        if self._is_users(type(x).__module__):
            for name in ("__class__", "__dict__")[: 1 + hasattr(x, "__dict__")]:
                self._place(x, name, f"{path}.{name}", is_item=False, follow=False)

    def _container(self, x: Any, path: str) -> None:
        if type(x) is list and len(x) > 16 and PLAIN.issuperset(map(type, x)):
            self._whole(x, typed_items, path)
        elif isinstance(x, (dict, list)):
            self._whole(x, list if _order_matters(x) else len, path)
            for key in x if isinstance(x, dict) else range(len(x)):
                self._place(x, key, f"{path}[{key!r:.30}]")
        else:
            if not isinstance(x, (tuple, frozenset)):
                self.contents.append(Contents(x, identities, path, identities(x), alive=list(x)))
            for index, item in enumerate(x):
                self._follow(item, f"{path}[{index}]")
        if self._is_users(type(x).__module__):
            self._owners.append((x, path))

    def _note_library(self, x: Any) -> None:
        module = x.__name__ if type(x) is types.ModuleType else getattr(x, "__module__", None)
        if (
            type(module) is str
            and module not in ("numpy", "math", "builtins")
            and not is_ours(module)
        ):
            self.has_libraries |= is_library(module)

    def _function(self, function: Any) -> None:
        namespace, code = function.__globals__, function.__code__
        module = namespace.get("__name__")
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if name != "__class__":
                self._place(cell, "cell_contents", name, is_item=False)
        if self._is_users(module):
            self._users_function(function)
        elif package_of(module) == "nn":  # the engine reads nothing of ours but Values
            for name in {name for part in parts_of(code) for name in part.co_names}:
                self._our_names.add(name)
                if isinstance(found := namespace.get(name), _DEFINITIONS):
                    home = getattr(found, "__module__", found.__name__)
                    self._follow(found if package_of(home) == package_of(module) else None, name)

    def _users_function(self, function: Any) -> None:
        names, namespace = names_in(function.__code__), function.__globals__
        self._place(function, "__code__", f"the code of {function.__name__}", is_item=False)
        for name in "__defaults__", "__kwdefaults__":
            if getattr(function, name):
                self._place(function, name, f"a default of {function.__name__}", is_item=False)
        self._owners.append((function, function.__name__))
        self.users_names |= names.attributes | (_REFLECTION & names.globals)
        if "globals" in names.globals:
            self._follow(namespace, "globals()")
        for name in sorted(names.globals):  # a built-in too, as a global could come to hide it
            self._place(namespace, name, name)
            self.has_libraries |= name in ("open", "input")
        if "getenv" in names.attributes | names.globals:
            self._follow(os.environ, "os.environ")
        for name in names.imports:
            self._follow(sys.modules.get(name), name)

    def _attributes(self, x: Any, path: str) -> None:
        if isinstance(x, types.ModuleType):
            self._module(x, path)
            return
        if isinstance(x, (Value, types.FunctionType)):
            for name in self.users_names & getattr(x, "__dict__", {}).keys():
                self._place(vars(x), name, f"{path}.{name}")
            if "label" in self.users_names and isinstance(x, Value):
                self._place(x, "label", f"{path}.label", is_item=False)
            return
        classes = (x if isinstance(x, type) else type(x)).__mro__[:-1]
        ours = any(is_ours(kind.__module__) for kind in classes)
        names = self.users_names | self._our_names if ours else self.users_names
        # A library's code is not searched for names, so it could read any attribute of its objects.
        foreign = not (ours or isinstance(x, type) or self._is_users(type(x).__module__))
        foreign &= not type(x).__name__.endswith("Namespace")
        everything = foreign or not _REFLECTION.isdisjoint(self.users_names)
        for kind in classes:
            self._class(kind, names, everything, x, path)
        if not isinstance(x, type):
            for name, held in list(getattr(x, "__dict__", {}).items()):
                # Our own classes find their parts by looking through all their attributes.
                if name in names or everything or (ours and _is_part(held)):
                    self._place(vars(x), name, f"{path}.{name}")

    def _class(self, kind: type, names: set[str], everything: bool, x: Any, path: str) -> None:
        users, ours = self._is_users(kind.__module__), is_ours(kind.__module__)
        if users:
            self._count_attributes(kind, kind.__name__)
        for name, held in list(vars(kind).items()):
            special = name.startswith("__")
            implicit = special and type(held) is types.FunctionType and name not in _NEVER_IMPLICIT
            wanted = not special and (name in names or everything)
            if type(held) is types.MemberDescriptorType:
                if wanted and not isinstance(x, type) and "__slots__" in vars(kind):
                    self._place(x, name, f"{path}.{name}", is_item=False)
            elif users and (wanted or implicit) and name != "_abc_impl":
                self._place(kind, name, f"{kind.__name__}.{name}", is_item=False)
            elif ours and (name in names or implicit) and not issubclass(Value, kind):
                self._follow(held if _is_code(held) else None, name)

    def _module(self, module: types.ModuleType, path: str) -> None:
        self.has_libraries |= module is np and not _NUMPY_OUTSIDE.isdisjoint(self.users_names)
        users, ours = self._is_users(module.__name__), is_ours(module.__name__)
        names = self.users_names
        if package_of(module.__name__) == "nn":
            names = names | self._our_names
        elif users and not _REFLECTION.isdisjoint(names):
            names = {name for name in vars(module) if not name.startswith("__")}
        if users:
            self._count_attributes(module, path)
        for name in sorted(names & vars(module).keys()):
            held = vars(module)[name]
            if not users and (callable(held) or isinstance(held, types.ModuleType)):
                self._follow(held, f"{path}.{name}")
            elif not ours:
                self._place(vars(module), name, f"{path}.{name}")


def _parts_of_callable(x: Any) -> list[Any] | None:
    """What a method, a wrapper or an op runs and works on. None if `x` is no such thing."""
    if isinstance(x, Op):  # NumPy runs any other `forward` afresh on each call
        return [] if is_ours(x.__module__) else [*x.rules, x.forward if x.composite else None]
    if isinstance(x, (types.MethodType, types.BuiltinFunctionType, types.MethodWrapperType)):
        owner = None if isinstance(x.__self__, types.ModuleType) else x.__self__
        return [getattr(x, "__func__", None), owner]
    if isinstance(x, functools.partial):
        return [x.func, x.args, x.keywords]
    if isinstance(x, property):
        return [x.fget, x.fset]
    if isinstance(x, functools.cached_property):
        return [x.func]
    if isinstance(x, (staticmethod, classmethod)) or "__wrapped__" in getattr(x, "__dict__", ()):
        return [x.__wrapped__]
    is_built_in = type(x).__name__.endswith(("descriptor", "function_or_method", "getter"))
    return [] if is_built_in else None


def _order_matters(x: Any) -> bool:
    """For a plain dict that could be looped over. One of untracked Values is state, read by key."""
    is_plain = type(x) in (dict, OrderedDict) and len(x) > 1
    return is_plain and not all(isinstance(v, Value) and not v.requires_grad for v in x.values())


def _is_code(x: Any) -> bool:
    return callable(x) or hasattr(x, "__get__")


def _is_part(x: Any, depth: int = 0) -> bool:
    if isinstance(x, (dict, list, tuple)):
        items = x.values() if isinstance(x, dict) else x
        return depth < 4 and any(_is_part(item, depth + 1) for item in items)
    if isinstance(x, Value):
        return x.op is None
    return any(is_ours(kind.__module__) for kind in type(x).__mro__)
