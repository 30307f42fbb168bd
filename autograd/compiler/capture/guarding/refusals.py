"""Why something cannot be compiled, and which of the user's lines to name for it."""

from types import FrameType
from typing import Any

from autograd.compiler.capture.guarding import trust
from autograd.compiler.capture.guarding.hook import Hook
from autograd.errors import CompileError


class Refusal(CompileError):
    """No other way of tracing the function would help."""


class NeedsNumbers(CompileError):
    """The function could tell a symbol from a number, so it may compile with its numbers fixed."""


def users_line(frame: FrameType | None) -> str:
    """Where the traced function is, leaving out gradwalk, NumPy and the standard library."""
    frames = []
    while frame and frame.f_code is not Hook.during.__code__:
        package = (trust.module_of(frame.f_globals) or "").partition(".")[0]
        if not (trust.is_ours(package) or package == "numpy" or trust.is_standard(package)):
            frames.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    if not frames:
        return "the function"
    # The last line in the function's own file, and the innermost one if that is elsewhere.
    own = next(x for x in frames if x[0] == frames[-1][0])
    return " through ".join(
        f"{file}, line {line}," for file, line in dict.fromkeys([own, frames[0]])
    )


def reason_against(x: Any, path: str, is_rerun: bool) -> str | None:
    """Why the function may not use `x`, a native function or an object that cannot be seen into."""
    owner = getattr(x, "__self__", x)
    module = str(getattr(x, "__module__", ""))
    if isinstance(owner, trust.GENERATORS) or module.startswith(("numpy.random", "_random")):
        return (
            f"uses {path}, but compiled, a random generator of NumPy's or Python's would give the "
            "same numbers for ever: pass them in as an argument, or use autograd.random.uniform"
        )
    if is_rerun:
        return None
    if hasattr(x, "cache_info"):
        return f"calls {path}, a cache that it was handed: keep it in a variable or an attribute"
    if callable(x):
        return (
            f"calls {path}, native code that may read or change anything, but compiled, it would "
            "run only once: use clocks, files and other libraries outside, and pass the numbers in"
        )
    return (
        f"uses {path}, but changes to a {type(x).__name__} cannot be seen: take what it needs "
        "out of that beforehand, and pass it as an argument"
    )
