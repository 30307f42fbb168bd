"""The Python around a program, generated so that a call does nothing it need not do.

`call(args, kwargs, turns)` tests the arguments, gathers the tuple that the program takes, runs it,
and puts the results where they belong. Its source names objects only as o0, o1 and so on, so no
user's text is ever run.

A call is all or nothing. The program writes arrays only after its last step that can fail, but
numbers and attributes are delivered by Python, which Ctrl-C can stop anywhere. So an interrupted
call goes round again to finish: each delivery can be repeated, and then the interrupt is raised.
"""

import textwrap
from collections.abc import Callable
from types import CodeType
from typing import Any

import numpy as np

from autograd.compiler.native.ports import Port, Ports
from autograd.compiler.native.run import NOT_STARTED, Executable
from autograd.compiler.places import Place, is_same
from autograd.engine.support.scope import current_scope

_CALL = """
def call(args, kwargs, turns):
 try:
{tests}
  bound = ({inputs})
 except (LookupError, AttributeError, ValueError, OverflowError):
  return miss("something that it reads is gone")
 interrupt = is_retried = None
 done[0] = {not_started}
 while True:
  try:
   if interrupt is None:
    if run(bound) is not None and done[0] <= 0:
     is_retried = True
     for _ in range(2):  # once for the guards, once for the arrays
      if (bound := retry(bound)) is None: return miss()
      if run(bound) is None or done[0] > 0: break
     else: return miss()
   elif done[0] == 0:  # stopped in a call back into Python
    run(bound)
    if done[0] <= 0: break
   if is_retried:  # perhaps with new arrays, in place of ones that it could not overwrite
{replacements}
{deliveries}
   break
  except BaseException as error:
   if bound is None or done[0] < 0 or interrupt is not None and done[0] == 0: raise
   if interrupt is not None and not isinstance(error, KeyboardInterrupt): raise
   interrupt = error
 if interrupt is not None: raise interrupt
{output}
 return result
"""


class Harness:
    def __init__(self) -> None:
        self.objects: dict[str, Any] = {"same": is_same, "empty": np.empty, "scope": current_scope}
        self._names: dict[int, str] = {}
        self._tests: dict[str, str] = {}  # lines that come before the program, by their expression

    def name(self, x: Any) -> str:
        if x is None or type(x) is bool or (type(x) is int and 0 <= x < 2**31):
            return repr(x)
        return self._variable(x)

    def _variable(self, x: Any) -> str:
        name = self._names.setdefault(id(x), f"o{len(self._names)}")
        self.objects[name] = x
        return name

    def require(self, condition: str, otherwise: str) -> None:
        self._tests.setdefault(
            condition, f"if not {condition}: return miss({self.name(otherwise)})"
        )

    def fetched(self, source: str) -> str:
        """A variable that holds what `source` gives when the call begins."""
        variable = f"given{len(self._tests)}"
        self._tests[variable] = f"{variable} = {source}"
        return variable

    def require_type(self, source: str, x: Any, description: str) -> None:
        self.require(f"type({source}) is {self.name(type(x))}", f"{description} changed its type")

    def require_same(self, source: str, x: Any, description: str) -> None:
        name = self._variable(x)
        self.require(f"({source} is {name} or same({source}, {name}))", f"{description} changed")

    def source_of(self, place: Place) -> str:
        kind = type(place.holder)
        is_plain = getattr(kind, "__getitem__", None) in (dict.__getitem__, list.__getitem__)
        if place.is_item and is_plain and not hasattr(kind, "__missing__"):
            return f"{self.name(place.holder)}[{self.name(place.key)}]"
        if place.key == "cell_contents":
            return f"{self.name(place.holder)}.cell_contents"
        return f"{self.name(place)}.get()"

    def code(
        self, ports: Ports, in_place: dict[Port, str], deliveries: list[str], output: list[str]
    ) -> CodeType:
        """`deliveries` set `result`. `output` has the statements that must not run twice."""
        results = [f"{port.name} = {at}" for port, at in ports.results() if port not in in_place]
        replacements = [f"{in_place[p]} = {at}" for p, at in ports.results() if p in in_place]
        source = _CALL.format(
            tests=textwrap.indent("\n".join(self._tests.values()), "  "),
            inputs="".join(f"{port.source}, " for port in ports.floats_in + ports.arrays),
            not_started=NOT_STARTED,
            replacements=textwrap.indent("\n".join(replacements) or "pass", "    "),
            deliveries=textwrap.indent("\n".join(results + deliveries), "   "),
            output=textwrap.indent("\n".join(output), " "),
        )
        return compile(source, "<compiled function>", "exec")


def function_of(
    code: CodeType, objects: dict[str, Any], executable: Executable
) -> Callable[..., Any]:
    """The function `call`, from a harness's code and the objects that it names."""
    names = {**objects, "miss": executable.miss, "retry": executable.retry}
    names.update(run=executable.run, done=executable.done)
    names.update(doubles=executable.floats.data, singles=executable.floats.view(np.float32))
    exec(code, names)
    function: Callable[..., Any] = names.pop("call")
    return function
