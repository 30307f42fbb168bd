"""What each line of a function names, read from its bytecode."""

import dis
import enum
import functools
import inspect
import itertools
import re
import types
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Root(enum.Enum):
    """What a chain of attributes starts from."""

    LOCAL = enum.auto()
    CELL = enum.auto()
    GLOBAL = enum.auto()
    CONSTANT = enum.auto()
    COMPUTED = enum.auto()  # such as `f(x)` or `a[0]`, which is not known before the line runs


class Chain(NamedTuple):
    """`name.a.b`, or with `assigned`, `name.a.b.assigned = ...`."""

    root: Root
    name: Any = None
    attributes: tuple[str, ...] = ()
    assigned: str | None = None
    arguments: "tuple[Chain, ...] | None" = None  # if it is a global that is called
    is_tested: bool = False  # if it is a class given to `isinstance`, and so is not called


@dataclass
class Line:
    chains: list[Chain] = field(default_factory=list)
    assigned: set[tuple[Root, str]] = field(default_factory=set)  # variables
    imports: list[tuple[str, Any, int]] = field(default_factory=list)  # module, names, level
    compared: list[Chain] = field(default_factory=list)  # the right side of each `is`
    strings: set[str] = field(default_factory=set)
    edits_items: bool = False  # by syntax, as in `a[i] = b` and `a += b`
    matches_class: bool = False
    compares_or_formats: bool = False

    def value_of(self, chain: Chain, frame: types.FrameType) -> Any:
        """What a chain will give when the line runs. UNKNOWN if only running code would tell."""
        if chain.root is Root.CONSTANT:
            x = chain.name
        elif chain.root is Root.COMPUTED or (chain.root, chain.name) in self.assigned:
            return UNKNOWN
        elif chain.root is Root.GLOBAL:
            x = frame.f_globals.get(chain.name, frame.f_builtins.get(chain.name, UNKNOWN))
        else:
            x = frame.f_locals.get(chain.name, UNKNOWN)
        for name in chain.attributes:
            owner, x = x, inspect.getattr_static(x, name, UNKNOWN)
            if type(x) is types.MemberDescriptorType:
                x = getattr(owner, name, UNKNOWN)
            elif hasattr(type(x), "__get__"):
                return UNKNOWN
        return x


class _Instruction(NamedTuple):
    action: str
    argument: Any
    line: int
    is_target: bool  # of a jump, so what is on the stack may come from elsewhere
    pushes: int


UNKNOWN = object()
COMPUTED = Chain(Root.COMPUTED)
_VARIABLES = {"FAST": Root.LOCAL, "DEREF": Root.CELL, "GLOBAL": Root.GLOBAL, "NAME": Root.GLOBAL}
_LOADS = {f"LOAD_{kind}": root for kind, root in _VARIABLES.items()}
_LOADS |= {"LOAD_FAST_CHECK": Root.LOCAL, "LOAD_CONST": Root.CONSTANT}
_LOADS |= dict.fromkeys(["LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF"], Root.CELL)
_STORES = {f"{do}_{kind}": root for kind, root in _VARIABLES.items() for do in ("STORE", "DELETE")}
_GETS = {"LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"}
_SETS = {"STORE_ATTR", "DELETE_ATTR"}
_ITEMS = {"BINARY_SUBSCR": "LOAD_ATTR", "STORE_SUBSCR": "STORE_ATTR"}
_FIRST_IN_PLACE = 13  # among the arguments of BINARY_OP: +=
_FORMAT_FIELD = re.compile(r"\{\w*((?:\.\w+)+)")  # "{0.scale}".format(x) reads an attribute


@functools.lru_cache(maxsize=2048)
def lines_of(code: types.CodeType) -> dict[int, Line]:
    steps, at = _instructions(code), 0
    lines: dict[int, Line] = defaultdict(Line)
    tested: set[int] = set()
    while at < len(steps):
        step, end = steps[at], at + 1
        line = lines[step.line]
        line.edits_items |= _may_edit(step)
        if step.action == "LOAD_ASSERTION_ERROR":  # its message plays no part in a call that works
            end = next(i for i in range(at, len(steps)) if steps[i].action == "RAISE_VARARGS")
        elif step.action in _LOADS:
            chain, end = _chain(steps, at)
            if chain.root is Root.GLOBAL and step.pushes == 2:
                starts = _argument_starts(steps, end)
                chain = chain._replace(arguments=_arguments(steps, starts) if starts else None)
                if chain.name in ("isinstance", "issubclass") and starts and len(starts) == 3:
                    classes = range(starts[1], starts[2])
                    if not any("CALL" in steps[i].action for i in classes):
                        tested.update(classes)
            chain = chain._replace(is_tested=at in tested)
            if chain.root is not Root.CONSTANT:
                line.chains.append(chain)
            elif type(chain.name) is str:
                line.strings.add(chain.name)
                for path in _FORMAT_FIELD.findall(chain.name):
                    line.chains.append(Chain(Root.COMPUTED, None, tuple(path.split(".")[1:])))
            if steps[end].action == "IS_OP" and not steps[end].is_target:
                line.compared.append(chain)
                end += 1
        elif step.action in _STORES:
            line.assigned.add((_STORES[step.action], step.argument))
        elif step.action in _GETS:
            line.chains.append(Chain(Root.COMPUTED, None, (step.argument,)))
        elif step.action in _SETS:
            line.chains.append(Chain(Root.COMPUTED, assigned=step.argument))
        elif step.action == "IMPORT_NAME":
            line.imports.append((step.argument, steps[at - 1].argument, steps[at - 2].argument))
        elif step.action == "IS_OP":
            line.compared.append(COMPUTED)
        elif step.action.startswith(("COMPARE_OP", "CONTAINS_OP", "FORMAT_")):
            line.compares_or_formats = True
        elif step.action == "MATCH_CLASS":
            line.chains.append(Chain(Root.COMPUTED, None, steps[at - 1].argument))
            line.matches_class |= step.argument > 0
        at = end
    return dict(lines)


def _may_edit(step: _Instruction) -> bool:
    is_in_place = step.action == "BINARY_OP" and step.argument >= _FIRST_IN_PLACE
    return is_in_place or step.action in ("STORE_SUBSCR", "DELETE_SUBSCR", "STORE_SLICE")


def _instructions(code: types.CodeType) -> list[_Instruction]:
    steps: list[_Instruction] = []
    line, is_target = code.co_firstlineno, False
    for x in dis.get_instructions(code):
        line = (x.positions and x.positions.lineno) or line
        is_target |= x.is_jump_target
        if x.opname == "EXTENDED_ARG":
            continue
        if x.opname.count("_FAST") == 2:  # Python 3.13 joins two, as in STORE_FAST_LOAD_FAST
            for verb, name in zip(x.opname.split("_")[::2], x.argval, strict=True):
                pushes = 1 if verb == "LOAD" else -1
                steps.append(_Instruction(f"{verb}_FAST", name, line, is_target, pushes))
        else:
            pushes = dis.stack_effect(x.opcode, x.arg)
            steps.append(_Instruction(x.opname, x.argval, line, is_target, pushes))
        is_target = False
    return _as_attributes(steps)


def _as_attributes(steps: list[_Instruction]) -> list[_Instruction]:
    """Read `x.__dict__["name"]` and `vars(x)["name"]` as `x.name`, and not as all of them."""
    kept: list[_Instruction] = []
    for step in steps:
        if step.action in _ITEMS and kept[-1].action == "LOAD_CONST" and not step.is_target:
            access = step._replace(action=_ITEMS[step.action], argument=kept[-1].argument)
            call = [x for x in kept[-5:-1] if x.action != "PRECALL"][-3:]
            if type(access.argument) is str and kept[-2][:2] == ("LOAD_ATTR", "__dict__"):
                kept[-2:] = [access._replace(pushes=step.pushes + 1)]
                continue
            is_vars = [x.action for x in call] == ["LOAD_GLOBAL", "LOAD_FAST", "CALL"]
            if type(access.argument) is str and is_vars and call[0].argument == "vars":
                start = len(kept) - 4 - (kept[-3].action == "PRECALL")
                kept[start:] = [call[1], access._replace(pushes=step.pushes + 1)]
                continue
        kept.append(step)
    return kept


def _chain(steps: list[_Instruction], start: int) -> tuple[Chain, int]:
    """The chain that begins at `start`, and where it ends."""
    chain, end = Chain(_LOADS[steps[start].action], steps[start].argument), start + 1
    while not (step := steps[end]).is_target:
        if step.action in ("LOAD_ATTR", "LOAD_METHOD"):
            chain = chain._replace(attributes=(*chain.attributes, step.argument))
        elif step.action in _SETS:
            return chain._replace(assigned=step.argument), end + 1
        elif step[:2] != ("COPY", 1) or steps[end + 1].action != "LOAD_ATTR":  # as in `a.b += 1`
            break
        end += 1
    return chain, end


def _argument_starts(steps: list[_Instruction], start: int) -> tuple[int, ...] | None:
    """Where each argument of a call begins, and then the call. None if that cannot be told."""
    depth, starts = 0, {}
    for at in range(start, len(steps)):
        step = steps[at]
        if step.is_target or depth < 0:
            break
        starts[depth] = at  # an argument begins where the stack was last as deep as its position
        if step.action in ("PRECALL", "CALL") and step.argument == depth:
            return tuple(starts.get(position, at) for position in range(depth + 1))
        depth += step.pushes
    return None


def _arguments(steps: list[_Instruction], starts: tuple[int, ...]) -> tuple[Chain, ...]:
    arguments = []
    for first, after in itertools.pairwise(starts):
        chain, end = _chain(steps, first) if steps[first].action in _LOADS else (COMPUTED, None)
        arguments.append(chain if end == after else COMPUTED)
    return tuple(arguments)
