"""What every op has besides its maths: a name, hints, and a place in the registry."""

import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, SupportsIndex

from autograd.engine.support.arrays import Settings

Rule = Callable[..., Any]


class Declared:
    """An op's name, and these hints. Each can be left out.

    composite   `forward` is itself written in ops, so the compiler may look inside it.
    selects     It only moves or picks elements, so plain integers, such as labels, stay integers.
    affine      The rules read only the shapes of the inputs, so large inputs need no snapshot.
    reads       For each rule, the positions of the inputs that it reads. Others need no snapshot.
    on_floats   A quicker way to the same result on Python floats. If it divides by zero or
                overflows, `forward` decides.
    stands_for  The plain maths of an op that a rule uses only to avoid rounding error, or to stay
                clear of 0 / 0. Walkthroughs show that in its place.
    """

    registry: ClassVar[weakref.WeakSet["Declared"]] = weakref.WeakSet()
    is_elementwise: ClassVar[bool] = False
    rules: tuple[Rule | None, ...]

    def __init__(
        self,
        name: str,
        *,
        composite: bool = False,
        selects: bool = False,
        affine: bool = False,
        reads: Sequence[Sequence[int]] | None = None,
        on_floats: Callable[..., float] | None = None,
        stands_for: Rule | None = None,
    ) -> None:
        self.name = name
        self.composite = composite
        self.selects = selects
        self.affine = affine
        self.reads = reads
        self.on_floats = on_floats
        self.stands_for = stands_for
        self.__module__ = _declaring_module()
        Declared.registry.add(self)

    def has_rule(self, position: int, settings: Settings) -> bool:
        raise NotImplementedError

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # Rules are lambdas, so an op that can be imported is pickled by name, like a function.
        if self.__module__ != "__main__" and self.__module__ in sys.modules:
            for name, candidate in vars(sys.modules[self.__module__]).items():
                if candidate is self:
                    return name
        return super().__reduce_ex__(protocol)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return self.name


def _declaring_module() -> str:
    frame = sys._getframe(1)
    while frame.f_code.co_name == "__init__" and frame.f_back:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__", "__main__"))
