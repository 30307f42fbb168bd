"""What an operation is: a forward function, and the rules that differentiate it.

A rule is written once, in operators and other ops, so it runs on whatever it is handed: floats
and arrays for backprop, Values for higher derivatives, expressions for formulas and the compiler.
"""

from __future__ import annotations

import contextvars
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar, overload

import numpy as np

from autograd.errors import DataError, GradientError, GradwalkError, IndexingError, ShapeError
from autograd.promotion import promote

Rule = Callable[..., Any]
Settings = dict[str, Any]
Shape = tuple[int, ...]
Array = TypeVar("Array", bound=Any)  # a number, a NumPy array, a Value or an expression
Recorder = TypeVar("Recorder", bound="Operand")

BOOL, FLOAT32, FLOAT64 = np.dtype(bool), np.dtype(np.float32), np.dtype(np.float64)
PYTHON_NUMBERS = frozenset({float, int, bool})
_WEAK = PYTHON_NUMBERS | {np.bool_}

# Infinities and NaNs are results here, not warnings. NumPy keeps its error state in a context
# variable, and running in a copy of this context costs a tenth of what `np.errstate` does.
_quiet = contextvars.Context()
_quiet.run(np.seterr, all="ignore")
quiet_context = _quiet.copy


class Operand:
    """Something that records the ops applied to it: a Value or an expression."""

    __slots__ = ()
    priority: ClassVar[int]  # among mixed operands, the highest does the recording

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        raise NotImplementedError


class Op:
    """An operation, with one rule per input: `rule(g, out, *inputs, **settings)`.

    A rule gives its input's gradient from `g`, the gradient of the output, and need not undo
    broadcasting. `None` stands for an input that has no gradient, such as an index. An op with no
    rules at all, such as a comparison, gives plain NumPy results.

    `composite` says that `forward` is itself written in ops, so the compiler may look inside.
    Inputs are copied for the rules, in case their owner changes them. Two hints spare large ones
    that: `affine` says that the rules read only shapes, and `reads` lists the inputs whose values
    each rule reads.

    An op that a rule uses only to keep its digits, or to stay clear of 0 / 0, declares the plain
    maths that it `stands_for(*inputs)`. Walkthroughs show that in its place.

    An input that has a rule is a real number, so `forward` gets integers and booleans as floats,
    which cannot wrap around. `selects` marks an op that only moves or picks elements, and so can
    leave labels and indices as they are.
    """

    registry: ClassVar[weakref.WeakSet[Op]] = weakref.WeakSet()

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        rules: Rule | Sequence[Rule | None] = (),
        *,
        composite: bool = False,
        affine: bool = False,
        reads: Sequence[Sequence[int]] | None = None,
        stands_for: Rule | None = None,
        selects: bool = False,
    ) -> None:
        self.name = name
        self.forward = forward
        self.rules = (rules,) if callable(rules) else tuple(rules)
        self.composite = composite
        self.affine = affine
        self.reads = reads
        self.stands_for = stands_for
        self.selects = selects
        self.__module__ = _declaring_module()
        Op.registry.add(self)

    @overload
    def __call__(self, x: Recorder, /, *rest: Any, **settings: Any) -> Recorder: ...
    @overload
    def __call__(self, x: object, y: Recorder, /, *rest: Any, **settings: Any) -> Recorder: ...
    @overload
    def __call__(self, x: Array, /, *rest: Any, **settings: Any) -> Array: ...
    def __call__(self, *operands: Any, **settings: Any) -> Any:
        recorder, has_float, has_other = None, False, False
        for x in operands:
            if type(x) is np.ndarray:
                if x.dtype is FLOAT32 or x.dtype is FLOAT64:
                    has_float = True
                elif x.dtype is not BOOL:
                    has_other = True
            elif isinstance(x, Operand):
                if recorder is None or x.priority > recorder.priority:
                    recorder = x
            elif type(x) is float or type(x) is np.float32:
                has_float = True
            elif type(x) is not int:
                has_other = True
        if recorder is not None:
            return recorder.apply(self, operands, settings)
        if has_float and not has_other:  # the usual case, with nothing to promote
            return self.compute(operands, settings, operands)
        return self.compute(self.promoted(operands, settings), settings, operands)

    def promoted(self, operands: Sequence[Any], settings: Settings) -> Sequence[Any]:
        """Plain operands, or expressions of them, in dtypes that hold the op's true result."""
        if not self.rules or (self.selects and not isinstance(self, Elementwise)):
            return operands
        inputs = [i for i in range(len(operands)) if self.has_rule(i, settings)]
        try:
            return promote(operands, inputs, keep_integers=self.selects)
        except GradwalkError:
            raise
        except (TypeError, ValueError) as error:
            raise self._explained(error, operands) from error

    def compute(self, data: Sequence[Any], settings: Settings, operands: Sequence[Any]) -> Any:
        """Run `forward` on plain data. An error names `operands`, which that data came from."""
        try:
            out = quiet_context().run(self.forward, *data, **settings)
        except GradwalkError:
            raise
        except (IndexError, TypeError, ValueError) as error:
            raise self._explained(error, operands) from error
        if type(out) is np.float64 and _WEAK.issuperset(map(type, data)):
            return float(out)  # a Python number adapts to a float32 array; np.float64 would not
        return out

    def has_rule(self, position: int, settings: Settings) -> bool:
        try:
            return self.rules[position] is not None
        except IndexError:
            raise GradientError(
                f"{self.name} declares {len(self.rules)} rule(s) but got more inputs than that: "
                "declare one rule per input, and pass settings by keyword"
            ) from None

    def is_read(
        self, position: int, tracked: Sequence[tuple[int, Any]], settings: Settings
    ) -> bool:
        """Whether the rule of any tracked input reads the values of the input at `position`."""
        if self.reads is not None:
            return any(position in self.reads[rule] for rule, _ in tracked)
        return bool(tracked) and not (self.affine and self.has_rule(position, settings))

    def pull(
        self, position: int, g: Any, out: Any, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        """What the output's gradient `g` contributes to one input, before undoing broadcasting."""
        rule: Any = self.rules[position]
        return rule(g, out, *inputs, **settings)

    def _explained(self, error: Exception, operands: Sequence[Any]) -> GradwalkError:
        message = f"{self.name} of {describe(*operands)}: {str(error).strip()}"
        if isinstance(error, IndexError):
            return IndexingError(message)
        return ShapeError(message) if isinstance(error, ValueError) else DataError(message)

    def __reduce_ex__(self, protocol: Any) -> Any:
        # Rules are lambdas, so an op that can be imported is pickled by name, like a function.
        if self.__module__ != "__main__" and self.__module__ in sys.modules:
            for name, candidate in vars(sys.modules[self.__module__]).items():
                if candidate is self:
                    return name
        return super().__reduce_ex__(protocol)

    def __deepcopy__(self, memo: object) -> Op:
        return self

    def __repr__(self) -> str:
        return self.name


class Elementwise(Op):
    """An op on each element alone, declared by its local derivative: `derivative(out, *inputs)`.

    `gate` marks an op that selects, such as relu: where its derivative is zero the input played no
    part, so not even an infinite gradient gets through. `on_floats` is a quicker way to the same
    result on Python floats; where it raises, `forward` decides.
    """

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        derivative: Rule | Sequence[Rule | None] = (),
        *,
        composite: bool = False,
        affine: bool = False,
        gate: bool = False,
        selects: bool = False,
        on_floats: Callable[..., float] | None = None,
        stands_for: Rule | None = None,
    ) -> None:
        super().__init__(
            name,
            forward,
            derivative,
            composite=composite,
            affine=affine,
            selects=selects,
            stands_for=stands_for,
        )
        self.gate = gate
        self.on_floats = on_floats

    def local(self, position: int, out: Any, inputs: Sequence[Any], settings: Settings) -> Any:
        """The derivative of the output with respect to one input."""
        derivative: Any = self.rules[position]
        return derivative(out, *inputs, **settings)

    def pull(
        self, position: int, g: Any, out: Any, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        local = self.local(position, out, inputs, settings)
        if type(local) is int and local:  # a constant, as in a sum
            return g if local == 1 else g * local
        if type(local) is np.ndarray is type(g):  # nothing to record, so straight to the arithmetic
            return _chain(local, g, either=True) if self.gate else _chain(g, local)
        return chain(local, g, either=True) if self.gate else chain(g, local)


class Variadic(Op):
    """An op on any number of inputs, with one rule for all: `rule(position, g, out, inputs)`."""

    def has_rule(self, position: int, settings: Settings) -> bool:
        return True

    def pull(
        self, position: int, g: Any, out: Any, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        rule: Any = self.rules[0]
        return rule(position, g, out, inputs, **settings)


def _declaring_module() -> str:
    frame: Any = sys._getframe(1)
    while frame.f_code.co_name == "__init__":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__", "__main__"))


def shape_of(x: Any) -> Shape:
    return getattr(x, "shape", ())


def dtype_of(x: Any) -> np.dtype[Any]:
    return getattr(x, "dtype", FLOAT64)


def describe(*operands: Any) -> str:
    """Operands as an error names them: `'w' of shape (2, 3) and the number 2`."""

    def one(x: Any) -> str:
        if type(x) in PYTHON_NUMBERS:
            return f"the number {x:g}"
        if not hasattr(x, "shape"):
            return f"a {type(x).__name__}"
        if label := getattr(x, "label", None):
            return f"{label!r} of shape {x.shape}"
        return f"{'a Value' if hasattr(type(x), 'grad') else 'an array'} of shape {x.shape}"

    more = f" and {len(operands) - 6} more" if len(operands) > 6 else ""
    return " and ".join(map(one, operands[:6])) + more


def may_hold_nan(x: Any) -> bool:
    """One quick pass, with no temporary: a sum of squares is NaN only if a term is."""
    if type(x) is np.ndarray:
        flat = x.ravel("K")
        x = flat.dot(flat)
    return bool(x != x)


def _chain(upstream: Any, local: Any, either: bool = False) -> Any:
    product = upstream * local
    if not may_hold_nan(product):
        return product
    has_zero = (upstream == 0) | (either & (local == 0))
    mended = np.where(has_zero & (product != product), 0, product)
    return mended if mended.ndim else mended[()]


# The chain rule's product, in which a zero on the left wins even against an infinity or a NaN.
# It is why the branch that `where` did not take cannot spoil a gradient.
chain: Elementwise = Elementwise(
    "chain", _chain, (lambda out, a, b, **_: b, lambda out, a, b, **_: a), gate=True
)
