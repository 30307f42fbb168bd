"""The objects that a function has reached so far, and the places in them that it may have read.

An object is reached when a place that holds it is read. All of a container is read at once, since
native code can look through it. An attribute is read only when a line names it. All this happens
before the line runs, so each place still holds what it held when the call began.
"""

from __future__ import annotations

import contextvars
import functools
import gc
import sys
import types
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.capture.guarding import kinds, trust
from autograd.compiler.places import (
    ABSENT,
    Address,
    Contents,
    Place,
    Use,
)
from autograd.engine.op import Op
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.errors import CompileError

MAX_PLACES = 200_000
PLAIN = frozenset({bool, int, float, complex, str, bytes, type(None)})


class Namespace(NamedTuple):
    """The attributes of an instance or a class, and a copy from when it was reached."""

    holder: Any
    path: str
    before: dict[Any, Any]


class Watch:
    """`replace(place)` may put a stand-in into a place that is about to be read, and says if so.

    `meet(x, path)` is told of each function or object that cannot simply be watched.
    """

    def __init__(self, replace: Callable[[Place], bool], meet: Callable[[Any, str], None]) -> None:
        self.replace, self.meet = replace, meet
        self.at: dict[Address, Place] = {}
        self.shared: set[Address] = set()  # read by other functions, so any use counts as a read
        self.contents: dict[int, Contents] = {}
        self.namespaces: dict[int, Namespace] = {}
        self.seen: dict[int, Any] = {}
        self.paths: dict[int, str] = {}
        self.functions: dict[types.CodeType, list[types.FunctionType]] = defaultdict(list)
        self.names: dict[str, Use] = {}  # used on objects that are not known, so on any of them
        self.reads_everything = False
        self.is_excused: Callable[[Any], bool] = lambda x: False  # see `Trace.trusting`
        self.cached: set[str] = set()  # the names of cached properties
        self._owners: dict[str, list[Any]] = defaultdict(list)  # by the name of an attribute
        self._modules: list[types.ModuleType] = []
        self._ran: set[types.CodeType] = set()
        self._cells: dict[str, list[Place]] = defaultdict(list)  # of the functions that ran
        self._variables: dict[str, Use] = {}
        self._waiting: deque[Any] = deque()
        self._is_visiting = False

    # Places

    def place(self, holder: Any, key: Any, path: str, is_item: bool = True) -> Place:
        if (place := self.at.get((id(holder), key))) is None:
            if len(self.at) == MAX_PLACES:
                raise CompileError(
                    f"the function can read over {MAX_PLACES:,} Python objects, such as {path}, "
                    "and each would be checked on every call: pass the data as array arguments"
                )
            place = Place(holder, key, is_item, path)
            namespace = self.namespaces.get(id(holder))
            place.held = namespace.before.get(key, ABSENT) if namespace else place.get()
            self.at[place.address] = place  # last, so that Ctrl-C cannot leave it half made
        return place

    def use(self, place: Place, use: Use = Use.READ, follow: bool = True) -> None:
        if self.shared and place.address in self.shared:
            use = Use.READ
        if use is Use.READ and place.use is not use and place.get() is not place.held:
            use = Use.ASSIGNED  # so what it reads is what it has put there itself
        if use is Use.READ and place.use is not use:
            place.use = use
            place.is_replaced = self.replace(place)
        place.use = max(place.use, use)
        if use is Use.READ and follow and not place.is_replaced:
            self.follow(place.held, place.path)

    def attribute(self, x: Any, name: str, use: Use = Use.READ) -> None:
        """Note a use of `x.name`. If `x` was made by the function, only its class matters."""
        is_class = isinstance(x, type)
        classes = (*x.__mro__, *type(x).__mro__) if is_class else type(x).__mro__
        is_known = id(x) in self.seen
        path = self.paths.get(id(x), type(x).__name__)
        if is_known and kinds.is_opaque(type(x)) and hasattr(x, name):
            self.meet(x, f"{path}.{name}")
        for kind in classes:
            if (found := vars(kind).get(name, ABSENT)) is ABSENT:
                continue
            if not trust.is_native(kind):
                self.follow(kind, kind.__name__)
                self.use(self.place(kind, name, f"{kind.__name__}.{name}", False), use)
            if is_known and not is_class and kinds.is_field(x, name, found):
                self.use(self.place(x, name, f"{path}.{name}", is_item=False), use)
            break
        if is_known and is_class and not trust.is_native(x):
            self.use(self.place(x, name, f"{path}.{name}", is_item=False), use)
        own = kinds.dict_of(x) if is_known and not is_class else None
        is_method = hasattr(type(found), "__get__")  # the guard on the names in `own` is enough
        if own is not None and (name in own or not is_method or id(own) not in self.contents):
            self.use(self.place(own, name, f"{path}.{name}"), use)

    def attribute_of_any(self, name: str, use: Use = Use.READ) -> None:
        if self.names.get(name, Use.NONE) < use:
            self.names[name] = use
            for holder, path, before in list(self.namespaces.values()):
                if type(holder) is dict and name in holder and name not in before:
                    self.use(self.place(holder, name, f"{path}.{name}"), use)  # it is new
            for owner in [*self._owners[name], *self._modules]:
                self.attribute(owner, name, use)

    def read_everything(self) -> None:
        if not self.reads_everything:
            self.reads_everything = True
            for name in [name for name in self._owners if not name.startswith("__")]:
                self.attribute_of_any(name)

    def variable(self, name: str, use: Use) -> None:
        """Note a use of a variable that a function which ran has closed over."""
        self._variables[name] = max(use, self._variables.get(name, use))
        for place in self._cells[name]:
            self.use(place, use)

    def running(self, code: types.CodeType) -> None:
        self._ran.add(code)
        for function in list(self.functions[code]):
            self._function_ran(function)

    # Objects

    def follow(self, x: Any, path: str) -> None:
        if type(x) in PLAIN or x is ABSENT or id(x) in self.seen or self.is_excused(x):
            return
        self.seen[id(x)], self.paths[id(x)] = x, path
        self._waiting.append(x)
        if not self._is_visiting:  # a loop, as objects can nest deeper than calls may
            self._is_visiting = True
            try:
                while self._waiting:
                    x = self._waiting.popleft()
                    self._visit(x, self.paths[id(x)])
            finally:
                self._is_visiting = False

    def _visit(self, x: Any, path: str) -> None:
        kind = type(x)
        if issubclass(kind, Value):
            self._value(x, path)
        elif trust.is_refused(x) or any(x is y for y in (*trust.REFLECTIVE, type, id, globals)):
            self.meet(x, path)
        elif kind is types.FunctionType:
            self._function(x, path)
        elif issubclass(kind, type):
            self._class(x, path)
        elif issubclass(kind, types.ModuleType):
            self._module(x, path)
        elif issubclass(kind, Op):
            for part in *x.rules, x.forward, getattr(x, "on_floats", None):
                if not trust.is_trusted_module(x.__module__):
                    # NumPy runs a native `forward` afresh on each call.
                    is_rerun = part is x.forward and not x.composite and kinds.is_built_in(part)
                    self.follow(getattr(part, "__self__", None) if is_rerun else part, path)
        elif kind in kinds.VIEWS:
            self.follow(gc.get_referents(x)[0], path)
        elif kind is contextvars.ContextVar:
            self.use(self.place(x, None, path))
        elif kinds.is_built_in(x):
            self._built_in(x, path)
        elif not issubclass(kind, Expr):
            self._instance(x, path)

    def _offer(self, x: Any, names: Iterable[Any]) -> None:
        """Say which attributes `x` has, and use those that have been named already."""
        for name in [name for name in names if type(name) is str]:
            self._owners[name].append(x)
            if name in self.names:
                self.attribute(x, name, self.names[name])
            elif self.reads_everything and not name.startswith("__"):
                self.attribute_of_any(name)

    def _namespace(self, holder: Any, path: str, guard_names: bool = True) -> None:
        attributes = vars(holder) if isinstance(holder, type) else holder
        self.namespaces.setdefault(id(holder), Namespace(holder, path, dict(attributes)))
        if guard_names:  # a new one could hide one that was read, or be found where none was
            self.contents.setdefault(id(holder), Contents.of(holder, f"the attributes of {path}"))

    def _value(self, x: Value, path: str) -> None:
        self.use(self.place(x, "requires_grad", f"{path}.requires_grad", is_item=False))
        self.follow(type(x), type(x).__name__)
        if hasattr(x, "__dict__"):
            self._namespace(vars(x), path)
        self._offer(x, ["label", *getattr(x, "__dict__", ())])

    def _function(self, function: Any, path: str) -> None:
        module = trust.module_of(function.__globals__)
        if trust.is_trusted_module(module):  # such as `grad(f)`: it reads its closure unseen
            for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):  # noqa: B905
                if name != "__class__":
                    self.follow(Place(cell, "cell_contents", False, name).get(), path)
            return
        self.functions[function.__code__].append(function)
        if not trust.is_ours(module):
            self._namespace(vars(function), function.__name__, guard_names=False)
            self._offer(function, [*vars(function), "__name__", "__globals__", "__defaults__"])
        if function.__code__ in self._ran:
            self._function_ran(function)

    def _function_ran(self, function: Any) -> None:
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):  # noqa: B905
            place = self.place(cell, "cell_contents", name, is_item=False)
            self._cells[name].append(place)
            if name in self._variables:
                self.use(place, self._variables[name])
        if not trust.is_ours(trust.module_of(function.__globals__)):
            for name in "__code__", "__defaults__", "__kwdefaults__":
                if getattr(function, name):
                    self.use(self.place(function, name, f"{function.__name__}.{name}", False))

    def _class(self, kind: type, path: str) -> None:
        if trust.is_native(kind):
            if not trust.is_pure(kind):
                self.meet(kind, path)
            return
        if trust.is_trusted_class(kind) and not issubclass(Value, kind):
            return
        self._namespace(kind, kind.__name__)
        for base in *kind.__bases__, type(kind):
            if base is not type:
                self.follow(base, path)
        for name, held in list(vars(kind).items()):  # Python calls these without naming them
            is_code = callable(held) or isinstance(held, (property, classmethod))
            if name.startswith("__") and is_code and name not in kinds.NOT_CALLED:
                self.use(self.place(kind, name, f"{kind.__name__}.{name}", is_item=False))
        self._offer(kind, vars(kind))

    def _module(self, module: types.ModuleType, path: str) -> None:
        self._modules.append(module)
        self.follow(type(module), path)
        for name, use in list(self.names.items()):
            self.attribute(module, name, use)
        self._offer(module, vars(module))

    def _built_in(self, x: Any, path: str) -> None:
        owner = getattr(x, "__self__", getattr(x, "__objclass__", None))
        if trust.is_pure(x):
            return
        if owner is None or isinstance(owner, types.ModuleType) or kinds.is_opaque(type(owner)):
            self.meet(x, path)
        else:  # a method, which is as good as its object
            self.follow(owner, path)

    def _instance(self, x: Any, path: str) -> None:
        kind = type(x)
        if kinds.is_opaque(kind):
            is_output = x is sys.stdout or x is sys.stderr
            if not (is_output or kinds.PROTOCOLS.isdisjoint(dir(kind))):
                self.meet(x, path)
            self._offer(x, [name for name in dir(x) if not name.startswith("__")])
            return
        if issubclass(kind, kinds.CONTAINERS):
            self.container(x, path)
        for base in kinds.WRAPPED.keys() & kind.__mro__:
            for name in kinds.WRAPPED[base]:
                self.follow(getattr(x, name), "self" if name == "__self__" else path)
        if isinstance(x, functools.cached_property):
            self.cached.add(x.attrname or "")
        if kind in kinds.WRAPPED or (hasattr(kind, "__get__") and kinds.is_engines(x)):
            return
        if trust.is_trusted_class(kind) and hasattr(x, "__wrapped__"):
            self.follow(x.__wrapped__, path)  # such as a compiled function
            return
        if not trust.is_native(kind):
            self.follow(kind, kind.__name__)
            self.use(self.place(x, "__class__", f"the class of {path}", is_item=False))
        fields = [n for k in kind.__mro__ for n, y in vars(k).items() if kinds.is_field(x, n, y)]
        for name in fields:
            self.place(x, name, f"{path}.{name}", is_item=False)
        if (own := kinds.dict_of(x)) is not None:
            self._namespace(own, path)
            if trust.is_ours(kind.__module__):  # ours keep their dict and their attributes
                self.contents[id(own)].is_ordered = id(own) in self.seen
            else:
                self.use(self.place(x, "__dict__", f"{path}.__dict__", False), follow=False)
            fields += own
        self._offer(x, fields)
        if self.is_excused(kind) or any(kinds.reads_unseen(base) for base in kind.__mro__):
            for name in fields:
                self.attribute(x, name)

    def container(self, x: Any, path: str) -> None:
        if not isinstance(x, (tuple, frozenset)):
            self.contents[id(x)] = Contents.of(x, path)
        if isinstance(x, (dict, list)):
            for key in list(dict.keys(x)) if isinstance(x, dict) else range(list.__len__(x)):
                self.follow(key, f"a key of {path}")
                place = self.place(x, key, f"{path}[{key!r:.30}]" if type(key) in PLAIN else path)
                self.use(place)
        elif isinstance(x, (tuple, set, frozenset, deque)) or getattr(x, "dtype", 0) == "O":
            for index, item in enumerate(x.flat if isinstance(x, np.ndarray) else x):
                self.follow(item, f"{path}[{index}]")
