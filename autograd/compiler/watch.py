"""Finding every place that a function could read: globals, closure cells, attributes and items.

The search starts from the function and its arguments. It follows the globals that their code
names, the attributes that any of that code names, and everything in a container. It does not
enter libraries. A program is only valid while each place holds what it held when traced.
"""

from __future__ import annotations

import builtins
import enum
import functools
import importlib
import pathlib
import re
import sys
import types
from collections import Counter, deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from autograd.compiler.bytecode import is_library, is_ours, names_in, package_of, parts_of
from autograd.compiler.places import Address, Contents, Place, array_bytes, identities
from autograd.errors import CompileError
from autograd.expr import Expr
from autograd.op import Op
from autograd.value import Value

MAX_PLACES = 200_000
MAX_COMPARED_BYTES = 2**22
PLAIN = frozenset({bool, int, float, complex, str, bytes, type(None)})

# Nothing that a function could read from these ever changes.
_INERT = (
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
_INERT_NAMES = {"object", "ellipsis", "code", "lock", "RLock", "Logger", "_ArrayFunctionDispatcher"}
_GENERATORS = {"Generator", "RandomState", "Random"}
_IMPURE_MODULES = {"time", "posix", "nt", "os", "io", "_io", "secrets", "uuid"}
_IMPURE_NAMES = {"default_rng", "RandomState", "SystemRandom", "input", "now", "today", "load"}
_REFLECTION = {"getattr", "vars", "__dict__", "asdict", "astuple", "attrgetter"}
_NEVER_IMPLICIT = {"__init__", "__new__", "__repr__", "__str__", "__reduce__", "__setstate__"}
_DEFINITIONS = (types.FunctionType, type, types.ModuleType)


class Watch:
    def __init__(self, function: Any, arguments: Iterable[tuple[str, Any]]) -> None:
        self.places: list[Place] = []
        self.contents: list[Contents] = []
        self.generators: list[Any] = []
        self.seen: dict[int, Any] = {}
        self.paths: dict[int, str] = {}
        self.users_names: set[str] = set()
        self._our_names: set[str] = set()
        self._references: Counter[int] = Counter()  # to each array
        self._package = package_of(getattr(function, "__module__", None))
        self._addresses: set[Address] = set()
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

    def _place(self, holder: Any, key: Any, path: str, is_item: bool = True) -> None:
        if (id(holder), key) in self._addresses:
            return
        if len(self.places) == MAX_PLACES:
            raise CompileError(
                f"the function can read over {MAX_PLACES:,} Python objects, such as {path}, and "
                "each would be checked on every call: pass the data as array arguments"
            )
        place = Place(holder, key, is_item, path)
        place.held = place.get()
        self.places.append(place)
        self._addresses.add(place.address)
        self._follow(place.held, path)

    def _whole(self, holder: Any, summary: Any, path: str) -> None:
        self.contents.append(Contents(holder, summary, path, summary(holder)))

    def _is_users(self, module: str | None) -> bool:
        is_own_package = package_of(module) == self._package not in sys.stdlib_module_names
        return not is_ours(module) and (is_own_package or not is_library(module))

    def _visit(self, path: str, x: Any) -> None:
        kind = type(x)
        if issubclass(kind, (*_INERT, np.ndarray)) or kind.__name__ in _INERT_NAMES:
            return
        if isinstance(x, Value):
            self._place(x, "requires_grad", f"{path}.requires_grad", is_item=False)
        elif kind.__name__ in _GENERATORS and package_of(kind.__module__) in ("numpy", "random"):
            self.generators.append(x)
        elif isinstance(x, (dict, list, tuple, set, frozenset, deque)):
            self._container(x, path)
        elif isinstance(x, types.FunctionType):
            self._function(x)
        elif isinstance(x, (types.ModuleType, type)):
            self._check_pure(x)
            self._owners.append((x, path))
            if isinstance(x, type) and self._is_users(x.__module__):
                self._follow(x.__init__, path)  # type: ignore[misc]
        elif (parts := _parts_of_callable(x)) is not None:
            self._check_pure(x)
            for part in parts:
                self._follow(part, "self" if isinstance(x, types.MethodType) else path)
        elif hasattr(x, "__dict__") or hasattr(kind, "__slots__"):
            if hasattr(x, "__dict__"):
                self._whole(vars(x), len, f"the attributes of {path}")
            self._owners.append((x, path))
        else:
            raise CompileError(
                f"the function can read {path}, a {kind.__name__}, whose changes cannot be seen: "
                "take what it needs out of that beforehand, and pass it as an argument"
            )

    def _container(self, x: Any, path: str) -> None:
        if type(x) is list and len(x) > 16 and PLAIN.issuperset(map(type, x)):
            self._whole(x, list, path)
        elif isinstance(x, (dict, list)):
            self._whole(x, len, path)
            for key in x if isinstance(x, dict) else range(len(x)):
                self._place(x, key, f"{path}[{key!r:.30}]")
        else:
            if not isinstance(x, (tuple, frozenset)):
                self.contents.append(Contents(x, identities, path, identities(x), alive=list(x)))
            for index, item in enumerate(x):
                self._follow(item, f"{path}[{index}]")
        if self._is_users(type(x).__module__):
            self._owners.append((x, path))

    def _check_pure(self, x: Any) -> None:
        module, name = getattr(x, "__module__", None), getattr(x, "__name__", None)
        is_foreign = module is None or not (self._is_users(module) or is_ours(module))
        if callable(x) and is_foreign and (module in _IMPURE_MODULES or name in _IMPURE_NAMES):
            raise CompileError(
                f"the function uses {name}, which gives something new each time, but a compiled "
                "function runs its Python only once: call it outside and pass the result in"
            )

    def _function(self, function: Any) -> None:
        namespace, code = function.__globals__, function.__code__
        module = namespace.get("__name__")
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if name != "__class__":
                self._place(cell, "cell_contents", name, is_item=False)
        if self._is_users(module):
            self._users_function(function)
        elif not is_ours(module):
            self._check_pure(function)
        elif package_of(module) != "autograd":  # the engine reads nothing of ours but Values
            for name in {name for part in parts_of(code) for name in part.co_names}:
                self._our_names.add(name)
                if isinstance(found := namespace.get(name), _DEFINITIONS):
                    home = getattr(found, "__module__", found.__name__)
                    self._follow(found if package_of(home) == package_of(module) else None, name)

    def _users_function(self, function: Any) -> None:
        names, namespace = names_in(function.__code__), function.__globals__
        self._place(function, "__code__", f"the code of {function.__name__}", is_item=False)
        for defaults in function.__defaults__, function.__kwdefaults__:
            self._follow(defaults, f"the defaults of {function.__name__}")
        self.users_names |= names.attributes | (_REFLECTION & names.globals.keys())
        for name, is_assigned in names.globals.items():
            if name in namespace or is_assigned:
                self._place(namespace, name, name)
            else:
                self._check_pure(getattr(builtins, name, None))
        for name in names.imports:
            self._follow(sys.modules.get(name), name)

    def _attributes(self, x: Any, path: str) -> None:
        if isinstance(x, types.ModuleType):
            self._module(x, path)
            return
        classes = (x if isinstance(x, type) else type(x)).__mro__[:-1]
        ours = any(is_ours(kind.__module__) for kind in classes)
        names = self.users_names | self._our_names if ours else self.users_names
        # A library's code is not searched for names, so it could read any attribute of its objects.
        foreign = not (ours or isinstance(x, type) or self._is_users(type(x).__module__))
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
        for name, held in list(vars(kind).items()):
            special = name.startswith("__")
            implicit = special and type(held) is types.FunctionType and name not in _NEVER_IMPLICIT
            wanted = not special and (name in names or everything)
            if type(held) is types.MemberDescriptorType:
                if wanted and not isinstance(x, type):
                    self._place(x, name, f"{path}.{name}", is_item=False)
            elif users and (wanted or implicit) and name != "_abc_impl":
                self._place(kind, name, f"{kind.__name__}.{name}", is_item=False)
            elif ours and (name in names or implicit) and not issubclass(Value, kind):
                self._follow(held if _is_code(held) else None, name)
            elif x is kind and name in names:
                self._check_pure(getattr(kind, name, None))

    def _module(self, module: types.ModuleType, path: str) -> None:
        if module is np and "random" in self.users_names:
            importlib.import_module("numpy.random")  # NumPy loads it on first use
        users, ours = self._is_users(module.__name__), is_ours(module.__name__)
        names = self.users_names | self._our_names if ours else self.users_names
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


def _is_code(x: Any) -> bool:
    return callable(x) or hasattr(x, "__get__")


def _is_part(x: Any, depth: int = 0) -> bool:
    if isinstance(x, (dict, list, tuple)):
        items = x.values() if isinstance(x, dict) else x
        return depth < 4 and any(_is_part(item, depth + 1) for item in items)
    if isinstance(x, Value):
        return x.op is None
    return any(is_ours(kind.__module__) for kind in type(x).__mro__)
