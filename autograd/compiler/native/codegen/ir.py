"""A small writer of LLVM IR. Arithmetic on a `Vector` emits the instruction that does it.

The text is written in the form it should run in, with explicit vectors and no stack slots, so
LLVM's optimizer is never needed: only its code generator runs.
"""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.engine.support.arrays import DType

BOOL, BYTE, INT32, INDEX = map(np.dtype, (bool, np.uint8, np.int32, np.int64))
Vectors = Sequence["Vector"]
Body = Callable[..., Vectors | None]


@dataclass(frozen=True)
class Target:
    """A processor to generate code for."""

    triple: str
    cpu: str
    features: str
    vector_bytes: int
    registers: int
    threads: int = 1

    def lanes(self, dtype: DType) -> int:
        return self.vector_bytes // max(dtype.itemsize, 4)

    @property
    def has_masks(self) -> bool:
        """Whether it can load or store part of a vector as quickly as a whole one."""
        return "+avx512vl" in self.features


@functools.cache
def type_of(dtype: DType, width: int = 1) -> str:
    if dtype.kind == "f":
        element = "float" if dtype.itemsize == 4 else "double"
    else:
        element = "i1" if dtype.kind == "b" else f"i{8 * dtype.itemsize}"
    return element if width == 1 else f"<{width} x {element}>"


def _in_memory(dtype: DType) -> DType:
    return BYTE if dtype.kind == "b" else dtype


def power_of_two(count: int) -> int:
    """The least one that is at least `count`."""
    return 1 << (count - 1).bit_length()


class Function:
    """The body of one function, under construction."""

    def __init__(self, declarations: set[str], has_masks: bool = False) -> None:
        self.lines = ["start:"]
        self.block = "start"
        self.declarations, self.has_masks = declarations, has_masks
        # Which piece of a kernel this call is for, and the number of the thread that runs it.
        self.piece = self.thread = Vector(self, "0", INDEX)

    def do(self, instruction: str) -> None:
        self.lines.append(instruction)

    def let(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def begin(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    def label(self, purpose: str) -> str:
        return f"{purpose}{len(self.lines)}"

    @contextmanager
    def only_if(self, condition: str) -> Iterator[None]:
        then, after = self.label("then"), self.label("after")
        self.do(f"br i1 {condition}, label %{then}, label %{after}")
        self.begin(then)
        yield
        if not self.lines[-1].startswith("ret "):
            self.do(f"br label %{after}")
        self.begin(after)

    def return_if(self, condition: str) -> None:
        """Return true, which stands for failure."""
        with self.only_if(condition):
            self.do("ret i1 true")

    def constant(self, number: Any, dtype: DType, width: int = 1) -> Vector:
        number = np.asarray(number).astype(dtype).item()
        text = "0x" + struct.pack(">d", number).hex() if dtype.kind == "f" else str(int(number))
        if width > 1:  # lane by lane, since LLVM 15 has no `splat`
            text = f"<{', '.join([f'{type_of(dtype)} {text}'] * width)}>"
        return Vector(self, text, dtype, width)

    def loop(self, count: int | Vector, body: Body, carried: Vectors = ()) -> Vectors:
        """Run `body(index, *carried)` at least once. Its result is carried to the next turn."""
        if isinstance(count, int) and count == 1:
            return body(self.constant(0, INDEX), *carried) or ()
        before, head, after = self.block, self.label("loop"), self.label("after")
        self.do(f"br label %{head}")
        self.begin(head)
        initial, first = [self.constant(0, INDEX), *carried], len(self.lines)
        current = [x.like(self.let("")) for x in initial]  # the phis are completed below
        updated = body(*current) or ()
        index = current[0] + 1
        self.do(f"br i1 {(index != count).ref}, label %{head}, label %{after}")
        for line, (old, new) in enumerate(zip(initial, [index, *updated], strict=True), first):
            self.lines[line] += f"phi {old.type} [{old.ref}, %{before}], [{new.ref}, %{self.block}]"
        self.begin(after)
        return updated

    def blocks(self, length: int, size: int, body: Body, carried: Vectors = ()) -> Vectors:
        """Loop over the starts of blocks. The last overlaps its neighbour, so there is no tail."""

        def turn(index: Vector, *rest: Vector) -> Vectors | None:
            start = index * size if length > size else index
            return body(start.intrinsic("smin", length - size) if length % size else start, *rest)

        return self.loop(math.ceil(length / size), turn, carried)

    def advance(self, pointer: str, dtype: DType, stride: int, index: Vector | int = 1) -> str:
        """The address `index * stride` elements further on."""
        count = index.ref if isinstance(index, Vector) else str(index)
        if stride == 0 or count == "0":
            return pointer
        if stride < 0:
            count = self.let(f"sub i64 0, {count}")
        size = abs(stride) * dtype.itemsize
        return self.let(f"getelementptr inbounds [{size} x i8], ptr {pointer}, i64 {count}")

    def load(self, pointer: str, dtype: DType, count: int = 1, stride: int = 1) -> Vector:
        """Exactly `count` elements, in a vector whose width is the next power of two."""
        stored, width = _in_memory(dtype), power_of_two(count)
        if count > 1 and stride == 0:
            return self.load(pointer, dtype).splat(width)
        if count > 1 and stride != 1:
            vector = self.constant(0, dtype, width)
            for lane in range(count):
                element = self.load(self.advance(pointer, dtype, stride * lane), dtype)
                vector = vector.like(self.let(f"insertelement {vector}, {element}, i32 {lane}"))
            return vector
        if self._takes_mask(stored, count):
            zeros = self.constant(0, stored, width)
            arguments = [f"ptr {pointer}", *_alignment_and_mask(stored, count), str(zeros)]
            call = self.call(zeros.type, f"llvm.masked.load.{zeros.suffix}.p0", arguments)
            return zeros.like(self.let(call))
        text = self.let(f"load {type_of(stored, count)}, ptr {pointer}, align {dtype.itemsize}")
        return Vector(self, text, stored, count).resized(width).cast(dtype)

    def store(self, vector: Vector, pointer: str, count: int = 1, stride: int = 1) -> None:
        dtype = vector.dtype
        if count > 1 and stride != 1:
            for lane in range(count):
                self.store(vector.lane(lane), self.advance(pointer, dtype, stride * lane))
        elif self._takes_mask(dtype, count):
            stored = vector.resized(power_of_two(count))
            arguments = [str(stored), f"ptr {pointer}", *_alignment_and_mask(dtype, count)]
            self.do(self.call("void", f"llvm.masked.store.{stored.suffix}.p0", arguments))
        else:
            stored = vector.cast(_in_memory(dtype)).resized(count)
            self.do(f"store {stored}, ptr {pointer}, align {dtype.itemsize}")

    def _takes_mask(self, dtype: DType, count: int) -> bool:
        return self.has_masks and dtype.itemsize >= 4 and count != power_of_two(count)

    def call(self, result: str, name: str, arguments: Sequence[str]) -> str:
        """Declare a function, and give the instruction that calls it with typed arguments."""
        types = [x[: x.index(">") + 1] if x[0] == "<" else x.split()[0] for x in arguments]
        self.declarations.add(f"declare {result} @{name}({', '.join(types)})")
        return f"call {result} @{name}({', '.join(arguments)})"


def _alignment_and_mask(dtype: DType, count: int) -> list[str]:
    lanes = [f"i1 {int(lane < count)}" for lane in range(power_of_two(count))]
    return [f"i32 {dtype.itemsize}", f"<{len(lanes)} x i1> <{', '.join(lanes)}>"]


_INSTRUCTIONS = {  # for floats, signed integers, and unsigned integers or booleans
    "+": ("fadd", "add", "add"),
    "-": ("fsub", "sub", "sub"),
    "*": ("fmul", "mul", "mul"),
    "/": ("fdiv", "", ""),
    "&": ("", "and", "and"),
    "|": ("", "or", "or"),
    "^": ("", "xor", "xor"),
    "<<": ("", "shl", "shl"),
    ">>": ("", "ashr", "lshr"),
    "<": ("fcmp olt", "icmp slt", "icmp ult"),
    "<=": ("fcmp ole", "icmp sle", "icmp ule"),
    ">": ("fcmp ogt", "icmp sgt", "icmp ugt"),
    ">=": ("fcmp oge", "icmp sge", "icmp uge"),
    "==": ("fcmp oeq", "icmp eq", "icmp eq"),
    "!=": ("fcmp une", "icmp ne", "icmp ne"),
}


def _binary(symbol: str, reflected: bool = False) -> Callable[[Vector, Any], Vector]:
    def emit(self: Vector, other: Any) -> Vector:
        left, right = (self.of(other), self) if reflected else (self, self.of(other))
        instruction = _INSTRUCTIONS[symbol][{"f": 0, "i": 1}.get(self.dtype.kind, 2)]
        text = self.function.let(f"{instruction} {left}, {right.ref}")
        return self.like(text, BOOL if "cmp" in instruction else None)

    return emit


class Vector:
    """An SSA value of `width` lanes. One of width 1 is a scalar."""

    __slots__ = ("dtype", "function", "ref", "width")

    def __init__(self, function: Function, ref: str, dtype: DType, width: int = 1) -> None:
        self.function = function
        self.ref = ref
        self.dtype = dtype
        self.width = width

    @property
    def type(self) -> str:
        return type_of(self.dtype, self.width)

    def __str__(self) -> str:
        return f"{self.type} {self.ref}"

    def like(self, ref: str, dtype: DType | None = None) -> Vector:
        return Vector(self.function, ref, self.dtype if dtype is None else dtype, self.width)

    def of(self, x: Any) -> Vector:
        return x if isinstance(x, Vector) else self.function.constant(x, self.dtype, self.width)

    __add__, __radd__ = _binary("+"), _binary("+", reflected=True)
    __sub__, __rsub__ = _binary("-"), _binary("-", reflected=True)
    __mul__, __rmul__ = _binary("*"), _binary("*", reflected=True)
    __truediv__, __rtruediv__ = _binary("/"), _binary("/", reflected=True)
    __and__, __or__, __xor__ = _binary("&"), _binary("|"), _binary("^")
    __lshift__, __rshift__ = _binary("<<"), _binary(">>")
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    __eq__, __ne__ = _binary("=="), _binary("!=")  # type: ignore[assignment]

    def __neg__(self) -> Vector:
        return self.like(self.function.let(f"fneg {self}")) if self.dtype.kind == "f" else 0 - self

    def __invert__(self) -> Vector:
        return self ^ -1

    @property
    def suffix(self) -> str:
        """Its type, as the name of an intrinsic spells it."""
        element = f"{'f' if self.dtype.kind == 'f' else 'i'}{8 * self.dtype.itemsize}"
        return f"v{self.width}{element}" if self.width > 1 else element

    def intrinsic(self, name: str, *others: Any) -> Vector:
        arguments = [str(self.of(x)) for x in (self, *others)]
        call = self.function.call(self.type, f"llvm.{name}.{self.suffix}", arguments)
        return self.like(self.function.let(call))

    def times_plus(self, factor: Any, addend: Any) -> Vector:
        """`self * factor + addend`, in one instruction where the processor has it."""
        return self.intrinsic("fmuladd", factor, addend)

    def any(self) -> str:
        """A condition to branch on: whether any of these booleans is true."""
        lanes = self.function.let(f"bitcast {self} to i{self.width}")
        return self.function.let(f"icmp ne i{self.width} {lanes}, 0")

    def choose(self, yes: Any, no: Any) -> Vector:
        model = yes if isinstance(yes, Vector) else no
        assert isinstance(model, Vector)
        return model.like(self.function.let(f"select {self}, {model.of(yes)}, {model.of(no)}"))

    def reinterpret(self, dtype: DType) -> Vector:
        return self.like(
            self.function.let(f"bitcast {self} to {type_of(dtype, self.width)}"), dtype
        )

    def cast(self, dtype: DType) -> Vector:
        old, new, target = self.dtype, dtype, type_of(dtype, self.width)
        if target == self.type:
            return self.like(self.ref, dtype)
        if new.kind == "b":
            return self != 0
        if old.kind == "f" and new.kind != "f":
            # Out of range the result is unspecified, as in NumPy, but `freeze` keeps it a number.
            wide = INT32 if new.itemsize < 4 else new
            how = "fptosi" if wide.kind == "i" else "fptoui"
            number = self.function.let(f"{how} {self} to {type_of(wide, self.width)}")
            frozen = self.function.let(f"freeze {type_of(wide, self.width)} {number}")
            return self.like(frozen, wide).cast(new)
        if old.kind == "f":
            how = "fpext" if new.itemsize > old.itemsize else "fptrunc"
        elif old.kind == "b" and new.kind == "f":
            return self.choose(self.function.constant(1, new, self.width), 0)
        elif new.kind == "f":
            how = "sitofp" if old.kind == "i" else "uitofp"
        elif new.itemsize < old.itemsize:
            how = "trunc"
        else:
            how = "sext" if old.kind == "i" else "zext"
        return self.like(self.function.let(f"{how} {self} to {target}"), dtype)

    def shuffle(self, lanes: Sequence[int], other: Vector | None = None) -> Vector:
        """The given lanes of this vector followed by `other`, which is zeros by default."""
        if len(lanes) == 1:  # a scalar, which LLVM tells from a vector of one lane
            return self.shuffle([*lanes, *lanes], other).lane(0)
        second = f"{self.type} zeroinitializer" if other is None else other
        mask = f"<{len(lanes)} x i32> <{', '.join(f'i32 {lane}' for lane in lanes)}>"
        text = self.function.let(f"shufflevector {self}, {second}, {mask}")
        return Vector(self.function, text, self.dtype, len(lanes))

    def lane(self, lane: int) -> Vector:
        if self.width == 1:
            return self
        return Vector(
            self.function, self.function.let(f"extractelement {self}, i32 {lane}"), self.dtype
        )

    def splat(self, width: int) -> Vector:
        if width == 1:
            return self
        wide = type_of(self.dtype, width)
        text = self.function.let(f"insertelement {wide} poison, {self}, i32 0")
        return Vector(self.function, text, self.dtype, width).shuffle([0] * width)

    def resized(self, width: int) -> Vector:
        """The first `width` lanes, with zeros for any that are new."""
        if width == self.width:
            return self
        if 1 in (width, self.width):
            return self.lane(0).splat(width)
        return self.shuffle([min(lane, self.width) for lane in range(width)])

    def across(self, combine: Callable[[Vector, Vector], Vector]) -> Vector:
        """All the lanes combined into a scalar, by halves."""
        vector = self
        while vector.width > 2:
            half = vector.width // 2
            vector = combine(vector.shuffle(range(half)), vector.shuffle(range(half, 2 * half)))
        return combine(vector.lane(0), vector.lane(1)) if vector.width == 2 else vector
