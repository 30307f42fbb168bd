"""Views of arrays in a trace: a write into either the view or its base shows in the other."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from autograd.compiler.capture.symbolic.recorder import Traced
from autograd.errors import CompileError
from autograd.nests import leaves, refill


class Variable(Protocol):
    """What a view needs of the symbol that it is a view of."""

    _alias: Alias | None
    _row_major: bool
    _writable: bool

    def frozen(self) -> Traced: ...
    def _edit(self, edit: Callable[..., Any], /, *arguments: Any) -> Any: ...


class Alias:
    """The view `take(base, *others)`. Unless `is_sure`, NumPy could give a copy on some calls."""

    def __init__(self, base: Variable, take: Callable[..., Any], others: list[Any]) -> None:
        self.base, self.take, self.others = base, take, others
        self.is_sure = True
        self.seen = base.frozen()

    def is_stale(self) -> bool:
        return self.base.frozen() is not self.seen

    def read(self) -> Traced:
        self._check_sure()
        self.seen = self.base.frozen()
        view: Traced = self.seen._without_rule("view", self.take, (self.seen, *self.others), {})
        return view

    def write(self, new: Traced) -> None:
        take = self.take

        def assign(array: Any, new: Any, *others: Any) -> None:
            take(array, *others)[...] = new

        self._check_sure()
        self.base._edit(assign, new, *self.others)
        self.seen = self.base.frozen()

    def _check_sure(self) -> None:
        if not self.is_sure:
            raise CompileError(
                "the function writes into an array while it uses a reshape of it, which is a view "
                "or a copy depending on how the arguments lie in memory: reshape after the write, "
                "or use .copy()"
            )

    def model(self, base: Any) -> Any:
        """This view of a plain array that stands in for the base."""
        return self.take(base, *(x.example if isinstance(x, Traced) else x for x in self.others))


def alias_among(name: str, function: Any, given: Any, result: Any, position: int) -> Alias | None:
    """How `result`, at `position` among those of the call, is a view of an argument, if it is."""
    if type(result) is not np.ndarray:
        return None
    arguments, may_copy = leaves(given), name in ("reshape", "ravel")
    for place, x in enumerate(arguments):
        is_array = hasattr(x, "_alias") and type(x.example) is np.ndarray
        if is_array and (may_copy or np.may_share_memory(x.example, result)):
            others = [y.frozen() if isinstance(y, Traced) else y for y in arguments]
            del others[place]
            template = refill(given, [None] * len(arguments))
            alias = Alias(x, _taking(function, template, place, position), others)
            if may_copy and (layout := _layout(x)) is None:
                alias.is_sure = False
            elif may_copy and not np.may_share_memory(layout, alias.model(layout)):
                return None
            return alias
    return None


def _taking(function: Any, template: Any, place: int, position: int) -> Callable[..., Any]:
    def take(array: Any, *others: Any) -> Any:
        args, options = refill(template, [*others[:place], array, *others[place:]])
        return leaves(function(*args, **options))[position]

    return take


def _layout(x: Variable) -> Any:
    """An array that lies in memory as x does on every call, or None if that can vary."""
    if x._alias is None:
        node = x.frozen()
        is_fixed = x._row_major or (x._writable and node.ndim < 2)
        return np.empty(np.shape(node.example), node.dtype) if is_fixed else None
    base = _layout(x._alias.base) if x._alias.is_sure else None
    return None if base is None else x._alias.model(base)
