"""What a function's code names, and whose code it is."""

import dis
import functools
import sys
import sysconfig
import types
from collections.abc import Iterator
from typing import NamedTuple

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


class Names(NamedTuple):
    globals: set[str]
    attributes: set[str]  # with the strings that could name one, or a key
    imports: set[str]


def package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def is_ours(module: str | None) -> bool:
    """Whether this module is part of gradwalk, whose own globals and classes never change."""
    return package_of(module) in ("autograd", "nn")


def is_library(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return package_of(module) in sys.stdlib_module_names or file.startswith(_LIBRARIES)


def parts_of(code: types.CodeType) -> Iterator[types.CodeType]:
    """A code object, and those of the lambdas, comprehensions and functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from parts_of(constant)


@functools.lru_cache(maxsize=512)
def names_in(code: types.CodeType) -> Names:
    names = Names(set(), set(), set())
    for part in parts_of(code):
        for instruction in dis.get_instructions(part):
            action, name = instruction.opname, instruction.argval
            if not isinstance(name, str):
                continue
            if action == "IMPORT_NAME":
                names.imports.add(package_of(name))
            elif action.endswith(("_GLOBAL", "_NAME")):
                names.globals.add(name)
            elif action.endswith(("_ATTR", "_METHOD", "_CONST", "IMPORT_FROM")):
                names.attributes.add(name)
    return names
