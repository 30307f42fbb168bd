"""Turning each line that is about to run into uses of places, or into a refusal.

`self.scale` is looked up on the very object that `self` is. Where the object is not known before
the line runs, as in `layers[i].scale`, the attribute counts as read on every object reached.
"""

from __future__ import annotations

import contextlib
import gc
import itertools
import sys
import traceback
import types
from abc import ABCMeta
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from autograd.compiler.capture.guarding import kinds, trust
from autograd.compiler.capture.guarding.bytecode import UNKNOWN, Chain, Line, Root, lines_of
from autograd.compiler.capture.guarding.hook import Hook, OnLine
from autograd.compiler.capture.guarding.refusals import (
    NeedsNumbers,
    Refusal,
    reason_against,
    users_line,
)
from autograd.compiler.capture.guarding.watch import Watch
from autograd.compiler.places import ABSENT, Contents, Place, Use, is_part
from autograd.engine.support.expr import Expr
from autograd.engine.support.scope import switched
from autograd.engine.value import Value
from autograd.errors import CompileError

# A line that has run this often stops being looked at, and its attributes count on every object.
OFTEN = 400
_INSPECTORS = {"type", "id", "getattr", "hasattr", "setattr", "delattr", "vars", "globals"}
_REFLECTION = {"__getattribute__", "__setattr__", "__delattr__", "__getstate__", "__reduce_ex__"}
_NEVER = {"__subclasses__", "__closure__", "tofile"}
_SYMBOLS = "autograd.compiler.capture.symbolic.symbols"
_trusted_globals: dict[int, object] = {}  # by id, and kept so that nothing else gets that id


class Reader:
    """With `is_rerun`, the code will run again on each call, and so may call native code."""

    def __init__(self, replace: Callable[[Place], bool], is_rerun: bool = False) -> None:
        self.watch = Watch(replace, self._meet)
        self.hook = Hook(self.entered, _trusted_globals)
        self.is_rerun = is_rerun
        self.assigned: dict[str, str] = {}  # names, each with the first line that assigns to it
        self.assigns_any = self.edits_items = self.tests_abstract_class = False
        self.glanced: set[Place] = set()
        self.users_names: set[str] = set()  # the attributes and strings in code that is not ours
        self.identity: str | None = None  # a line that asks which object something is
        self.callback: str | None = None  # a line that NumPy calls, as in np.apply_along_axis
        self.refusal: CompileError | None = None
        # For the user's code that ran: its globals, and how often each line was looked at.
        self.runs: dict[types.CodeType, tuple[dict[str, Any], Counter[int]]] = {}
        self._frame: FrameType | None = None
        self._line, self._is_ours = Line(), False
        self._on_line: dict[tuple[types.CodeType, int], OnLine] = {}
        self._inner: set[types.CodeType] = set()  # of functions that may be made while it runs
        self._first_use: dict[int, str] = {}  # the line that reached each container
        self._done: set[tuple[int, str, Use]] = set()

    def run(self, call: Callable[[], Any]) -> Any:
        try:
            return self.hook.during(call)
        finally:
            self._frame = None
            if self.refusal:  # even if the function caught it
                raise self.refusal

    def close(self) -> None:
        """Break the cycles, so that what was watched is freed as soon as nothing else needs it."""
        for part in self.watch, self.hook, self:
            vars(part).clear()

    def line_that_changed(self, part: Contents) -> str:
        return self._first_use.get(id(part.holder), "the function")

    def _refuse(self, reason: str, kind: type[CompileError] = Refusal) -> NoReturn:
        self.refusal = self.refusal or kind(f"{users_line(self._frame)} {reason}")
        raise self.refusal

    def _meet(self, x: Any, path: str) -> None:
        if x is type or x is id:  # under another name, or handed on, as in `map(type, items)`
            self._inspected(x, [UNKNOWN], None)
        elif any(x is y for y in trust.REFLECTIVE) or type(x) in trust.REFLECTIVE:
            self.assigns_any = True
            self.watch.read_everything()
        elif reason := reason_against(x, path, self.is_rerun):
            self._refuse(reason)

    # Frames and lines

    def entered(self, frame: FrameType) -> OnLine | None:
        code, watch, caller = frame.f_code, self.watch, frame.f_back or frame
        if caller.f_globals.get("__name__", "").startswith(("numpy", _SYMBOLS)):
            self._note_callback(frame)
        if on_line := self._on_line.get((code, id(frame.f_globals))):
            return on_line
        module = trust.module_of(frame.f_globals)
        if trust.is_trusted_module(module):
            _trusted_globals[id(frame.f_globals)] = frame.f_globals
            return None
        if module and watch.is_excused(sys.modules[module]):
            return None
        self._frame = frame
        if not watch.functions[code] and code not in self._inner:
            is_standard = trust.is_standard(module)
            if is_standard and (caller.f_code, id(caller.f_globals)) not in self._on_line:
                return None  # trusted code has called it, for purposes of its own
            if not (trust.is_ours(module) or is_standard or self.is_rerun):
                for function in gc.get_referrers(code):  # slow, but the only way to its closure
                    if type(function) is types.FunctionType:
                        watch.follow(function, code.co_name)
        self._inner.update(x for x in code.co_consts if type(x) is types.CodeType)
        watch.running(code)
        waiting, runs = dict(lines_of(code)), Counter[int]()
        if not (is_ours := trust.is_ours(module)):
            self.runs[code] = frame.f_globals, runs

        def before(frame: FrameType) -> None:
            if line := waiting.get(number := frame.f_lineno):
                runs[number] += 1
                self._frame, self._line, self._is_ours = frame, line, is_ours
                if not self._read(frame, line, runs[number]):
                    del waiting[number]

        self._on_line[code, id(frame.f_globals)] = before
        return before

    def _note_callback(self, frame: FrameType) -> None:
        """A NumPy function of symbols is called by the program, and so is what that calls."""
        module = trust.module_of(frame.f_globals)
        if not (trust.is_trusted_module(module) or trust.is_standard(module)):
            callers = (
                caller.f_globals.get("__name__") for caller, _ in traceback.walk_stack(frame)
            )
            if _SYMBOLS in callers:
                self.callback = users_line(frame)

    def _read(self, frame: FrameType, line: Line, runs: int) -> bool:
        """Note what the line uses. Gives whether it needs another look when it next runs."""
        again, known = False, len(self.watch.contents)
        if runs == 1:
            self._read_once(frame, line)
        for chain in line.chains:
            if chain.root is Root.LOCAL and (chain.attributes or chain.assigned):
                x = (
                    self._line.value_of(Chain(Root.LOCAL, chain.name), frame)
                    if runs < OFTEN
                    else UNKNOWN
                )
                self._attributes(x, chain.attributes, chain.assigned)
                again |= x is not UNKNOWN
        # Only now has the line reached the objects that it may look into, as by `vars(self.x)`.
        for chain in line.chains:
            if chain.root is Root.GLOBAL and chain.name in _INSPECTORS:
                again |= self._call(frame, chain)
        if runs == 1 and not self._is_ours:
            self._read_users_line(frame, line)
        if not (self._is_ours or self.identity):
            for chain in line.compared:
                x = self._line.value_of(chain, frame)
                if x is UNKNOWN or isinstance(x, (Expr, np.ndarray, int, float)):
                    self.identity = users_line(frame)
                again |= chain.root is not Root.CONSTANT and runs < OFTEN
        if added := len(self.watch.contents) - known:
            newest = itertools.islice(reversed(self.watch.contents), added)
            self._first_use.update(dict.fromkeys(newest, users_line(frame)))
        if frame.f_code.co_freevars:
            frame.f_locals  # noqa: B018 (before 3.13, a stale copy would be written back to cells)
        return again

    def _read_once(self, frame: FrameType, line: Line) -> None:
        watch = self.watch
        for name, names, level in line.imports:
            with switched(trace=None), contextlib.suppress(ImportError):
                watch.follow(__import__(name, frame.f_globals, None, names, level), name)
        if line.matches_class:
            watch.read_everything()
        for root, name in line.assigned:
            if root is not Root.LOCAL:
                self.assigned.setdefault(name, users_line(frame))
            if root is Root.GLOBAL:
                watch.use(watch.place(frame.f_globals, name, name), Use.ASSIGNED)
            elif root is Root.CELL:
                watch.variable(name, Use.ASSIGNED)
        for chain in line.chains:
            if chain.assigned:
                self.assigned.setdefault(chain.assigned, users_line(frame))
            if chain.root is Root.GLOBAL:
                self._variable(self._global(frame, chain.name), chain)
            elif chain.root is Root.CELL:
                if chain.name in frame.f_code.co_freevars:
                    watch.variable(chain.name, Use.READ)
                self._attributes(UNKNOWN, chain.attributes, chain.assigned)
            elif chain.root is Root.COMPUTED:
                self._attributes(UNKNOWN, chain.attributes, chain.assigned)

    def _read_users_line(self, frame: FrameType, line: Line) -> None:
        self.users_names |= line.strings
        self.edits_items |= line.edits_items or any(chain.assigned for chain in line.chains)
        looks_inside = line.compares_or_formats
        looks_inside |= any(chain.name in ("repr", "str") for chain in line.chains)
        for chain in line.chains:
            self.users_names.update(chain.attributes, [chain.assigned or ""])
            if chain.attributes[-1:] in (("_data",), ("_grad",)):
                owner = chain._replace(attributes=chain.attributes[:-1])
                if isinstance(line.value_of(owner, frame), Value):
                    self._refuse("reads a private attribute of a Value: use .data or .grad")
            if chain.is_tested and isinstance(line.value_of(chain, frame), ABCMeta):
                self.tests_abstract_class = True
            if looks_inside and type(x := line.value_of(chain, frame)) is types.SimpleNamespace:
                self._all_attributes(x)  # its == and repr are native, and read them all

    def _global(self, frame: FrameType, name: str) -> Place:
        place = self.watch.place(frame.f_globals, name, name)
        if place.get() is not ABSENT:
            return place
        self.watch.use(place)  # a global could come to hide the built-in
        return self.watch.place(frame.f_builtins, name, name)

    def _variable(self, place: Place, chain: Chain) -> None:
        """Read a global. A path through modules, such as `np.linalg.norm`, is followed exactly."""
        watch, names = self.watch, chain.attributes
        while type(module := place.get()) is types.ModuleType and names:
            if names[0] not in vars(module) and names[0] in dir(module):
                with switched(trace=None):
                    getattr(module, names[0])  # a part that is imported when first used
            if names[0] not in vars(module):
                break
            watch.use(place, follow=False)
            place = watch.place(vars(module), names[0], f"{place.path}.{names[0]}")
            names = names[1:]
        is_inspector = chain.name in _INSPECTORS and place.holder is vars(sys.modules["builtins"])
        is_tested = chain.is_tested and not names and isinstance(place.held, type)
        watch.use(place, follow=not (is_inspector or (is_tested and kinds.is_opaque(place.held))))
        self._attributes(UNKNOWN, names, chain.assigned)

    def _attributes(self, x: Any, names: tuple[str, ...], assigned: str | None = None) -> None:
        for name in names:
            self._attribute(x, name, Use.READ)
            x = UNKNOWN
        if assigned:
            self._attribute(x, assigned, Use.ASSIGNED)

    def _attribute(self, x: Any, name: str, use: Use) -> None:
        watch = self.watch
        key = id(x) if id(x) in watch.seen or x is UNKNOWN else id(type(x)) + 1, name, use
        if key in self._done and not isinstance(x, type):
            return
        self._done.add(key)
        if name in _NEVER:
            self._refuse(f"uses {name}, which a compiled function cannot follow")
        if name == "__dict__":
            self._all_attributes(x)
        elif name in _REFLECTION and not self._is_ours:
            self._all_attributes(UNKNOWN)
        elif x is UNKNOWN or type(x) is super:
            watch.attribute_of_any(name, use)
        else:
            watch.attribute(x, name, use)

    # Built-ins that look at objects

    def _call(self, frame: FrameType, chain: Chain) -> bool:
        function = self._line.value_of(Chain(Root.GLOBAL, chain.name), frame)
        if function is not frame.f_builtins[chain.name] or chain.attributes:
            return False
        if function in (type, id) and self._is_ours:
            return False
        if chain.is_tested:
            return False
        arguments = [self._line.value_of(x, frame) for x in chain.arguments or ()]
        self._inspected(function, [*arguments, UNKNOWN, UNKNOWN], frame)
        return True

    def _inspected(self, function: Any, arguments: list[Any], frame: FrameType | None) -> None:
        x = arguments[0]
        if function is globals and frame:
            self.watch.follow(frame.f_globals, "globals()")
        elif function in (type, id):
            if issubclass(type(x), Expr) or (x is UNKNOWN and function is type):
                self._refuse(
                    f"calls {function.__name__}() on what may be an array or a number that changes "
                    "between calls, and would see its stand-in: use isinstance",
                    NeedsNumbers,
                )
            if function is id:
                self.identity = self.identity or users_line(self._frame)
        elif function is vars or not isinstance(name := arguments[1], str):
            self._all_attributes(x)
        elif function in (setattr, delattr):
            self.assigned.setdefault(name, users_line(frame))
            self._attribute(x, name, Use.ASSIGNED)
        else:
            self._attribute(x, name, Use.READ)

    def _all_attributes(self, x: Any) -> None:
        watch = self.watch
        self.assigns_any |= not self._is_ours
        if x is UNKNOWN:
            watch.read_everything()
        elif self._is_ours and id(x) in watch.seen and not isinstance(x, type):
            self._parts(x)
        elif not isinstance(x, (Value, Expr)):
            if id(x) in watch.seen and type(getattr(x, "__dict__", None)) is dict:
                watch.follow(vars(x), f"vars({watch.paths[id(x)]})")
            for name in dir(x):
                if not name.startswith("__"):
                    self._attribute(x, name, Use.READ)

    def _parts(self, x: Any) -> None:
        """A module looks through its attributes for layers and parameters, and ignores the rest."""
        if (id(x), "__dict__", Use.GLANCED) not in self._done:
            self._done.add((id(x), "__dict__", Use.GLANCED))
            if part := self.watch.contents.get(id(vars(x))):
                part.is_ordered = True
            for name in list(vars(x)):
                place = self.watch.place(vars(x), name, f"{self.watch.paths[id(x)]}.{name}")
                self.watch.use(place, Use.READ if is_part(place.held) else Use.GLANCED)
                self.glanced.add(place)
