"""A call's arguments: which become inputs of the program, and which must stay as they are."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd.compiler.harness import Harness
from autograd.compiler.trace import Trace
from autograd.errors import CompileError
from autograd.nests import MAX_DEPTH
from autograd.value import Value


def leaves_of(harness: Harness, x: Any, source: str, path: str) -> Iterator[tuple[Any, str, str]]:
    """Each leaf of a nest with its source and its name, guarding the shape of the nest."""
    if not isinstance(x, (list, tuple, dict)):
        yield x, source, path
        return
    if path.count("[") > MAX_DEPTH:
        raise CompileError(f"an argument is nested more than {MAX_DEPTH} deep")
    if source not in ("args", "kwargs"):
        harness.require_type(source, x, path)
    harness.require(f"len({source}) == {len(x)}", f"the length of {path} changed")
    if isinstance(x, dict) and len(x) > 1:
        harness.require(f"list({source}) == {harness.name(list(x))}", f"the keys of {path} changed")
    for key, item in x.items() if isinstance(x, dict) else enumerate(x):
        yield from leaves_of(harness, item, f"{source}[{harness.name(key)}]", f"{path}[{key!r}]")


def stand_in(trace: Trace, x: Any, source: str, path: str) -> Any:
    """What the function is given for one argument."""
    harness = trace.harness
    if type(x) in (np.ndarray, np.memmap):
        return trace.input(x, source, path)
    if isinstance(x, (float, np.number, np.bool_)):
        harness.require_type(source, x, path)
        return trace.input(x, source, path, setting=True)
    if isinstance(x, np.ndarray):
        raise CompileError(f"{path} is a {type(x).__name__}: pass a plain NumPy array")
    if not isinstance(x, Value):
        harness.require_same(source, x, path)
    elif x in trace.sources or id(x) in trace.watch.seen:
        harness.require(f"{source} is {trace.name_of(x)}", f"{path} changed")
    else:
        trace.sources[x] = source
        harness.require_type(source, x, path)
        harness.require_same(f"{source}.requires_grad", x.requires_grad, f"{path}.requires_grad")
        harness.require_same(f"({source}.op is None)", x.op is None, f"whether {path} is a leaf")
    return x
