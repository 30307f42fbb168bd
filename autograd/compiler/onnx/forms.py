"""The table from ops to ONNX nodes. A composite that has no form that suits it is expanded."""

import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.lengths.rows import arange_op
from autograd.compiler.graph.nodes import Node, check_op
from autograd.compiler.onnx import indexing
from autograd.compiler.onnx.batches import Size, size_op
from autograd.compiler.onnx.writer import INT64, Form, Writer
from autograd.engine.op import Op
from autograd.engine.support.arrays import FLOAT32, DType, Shape
from autograd.ops import composites, contraction, linalg, reductions, shapes
from autograd.ops.indexing import getitem_op, scatter_op
from autograd.ops.windows import windows_op


def is_float(node: Node) -> bool:
    return bool(node.dtype.kind == "f")


def is_float32(node: Node) -> bool:
    """For the nodes that ONNX Runtime has no float64 kernel for."""
    return bool(node.dtype == FLOAT32)


def _wide(dtype: DType) -> DType:
    """Booleans and small integers have few kernels, so they are computed as int64."""
    return dtype if dtype.kind == "f" else INT64


def _widened(write: Callable[..., str]) -> Callable[..., str]:
    """Gives `write` the names of the operands, in the dtype to compute in."""

    def widened(w: Writer, node: Node, *operands: Any, **settings: Any) -> str:
        dtype = _wide(node.dtype)
        names = [w.read(x, dtype) for x in operands]
        return w.cast(write(w, node, *names, **settings), dtype, node.dtype)

    return widened


def single(kind: str, **attributes: Any) -> Callable[..., str]:
    """For an op that is one node, whatever its settings."""
    return _widened(lambda w, node, *names, **_: w(kind, *names, **attributes))


def _comparison(kind: str) -> Form:
    return Form(lambda w, node, *xs: w(kind, *[w.read(x, _wide(node.computed_in)) for x in xs]))


def _test(kind: str) -> Form:
    return Form(lambda w, node, x: w(kind, w.read(x, x.dtype if is_float(x) else FLOAT32)))


def _logical(kind: str) -> Form:
    return Form(lambda w, node, *xs: w(kind, *[w.read(x, bool) for x in xs]))


def _bitwise(kind: str) -> Form:
    of_masks, of_integers = _logical(kind).write, single(f"Bitwise{kind}")
    return Form(
        lambda w, node, *xs: (of_masks if node.dtype == bool else of_integers)(w, node, *xs)
    )


def _rounding(kind: str) -> Form:
    return Form(_widened(lambda w, node, x: w(kind, x) if is_float(node) else x))


def _where(w: Writer, node: Node, test: Any, x: Any, y: Any) -> str:
    dtype = _wide(node.dtype)
    chosen = w("Where", w.read(test, bool), w.read(x, dtype), w.read(y, dtype))
    return w.cast(chosen, dtype, node.dtype)


def _remainder(w: Writer, node: Node, x: str, y: str) -> str:
    if not is_float(node):
        return w("Mod", x, y)
    rest = w("Mod", x, y, fmod=1)  # which has the sign of x, where NumPy's has that of y
    is_opposite = w("Less", w("Mul", rest, w("Sign", y)), w.constant(0, node.dtype))
    return w("Where", is_opposite, w("Add", rest, y), rest)


def _floor_divide(w: Writer, node: Node, x: str, y: str) -> str:
    quotient = w("Div", w("Sub", x, _remainder(w, node, x, y)), y)
    return w("Round", quotient) if is_float(node) else quotient


def _reduction(kind: str) -> Callable[..., str]:
    def write(w: Writer, node: Node, x: str, axis: Shape, keepdims: bool) -> str:
        return w(kind, x, w.constant(axis), keepdims=int(keepdims)) if axis else x

    return write


def _of_truths(kind: str) -> Form:
    def write(w: Writer, node: Node, x: Node, **how: Any) -> str:
        ones = w.cast(w.read(x, bool), bool, np.int32)
        return w("Greater", _reduction(kind)(w, node, ones, **how), w.constant(0, np.int32))

    return Form(write)


def _position(kind: str) -> Form:
    def write(w: Writer, node: Node, x: Node, axis: int | None, keepdims: bool) -> str:
        name = w.read(x, _wide(x.dtype))
        if axis is not None and x.ndim:
            return w(kind, name, axis=axis, keepdims=int(keepdims))
        flat = w(kind, w("Reshape", name, w.constant([-1])), keepdims=0)
        return w("Reshape", flat, w.constant(node.shape)) if node.shape else flat

    return Form(write)


def _argsort(w: Writer, node: Node, x: Node, axis: int) -> str:
    length = w("Shape", w.read(x), start=axis, end=axis + 1)
    return w("TopK", w.read(x, _wide(x.dtype)), length, results=2, axis=axis, largest=0)


def _sort(w: Writer, node: Node, x: Node, axis: int) -> str:
    return w("GatherElements", w.read(x), _argsort(w, node, x, axis), axis=axis)


def _along_one_axis(kind: str) -> Form:
    return Form(
        _widened(lambda w, node, x, axis: w(kind, x, axis=axis[0])),
        lambda node: is_float(node) and len(node.settings["axis"]) == 1,
    )


def _center(w: Writer, node: Node, x: str, axis: Shape) -> str:
    return w("Sub", x, _reduction("ReduceMean")(w, node, x, axis, keepdims=True))


def _einsum(
    w: Writer, node: Node, *factors: str, terms: Sequence[str], result: str, **_: Any
) -> str:
    # ONNX does not broadcast here, so an axis of length 1 that meets a longer one is taken away.
    lengths = [
        dict(zip(t, np.shape(x), strict=True)) for t, x in zip(terms, node.operands, strict=True)
    ]
    longer = {letter for each in lengths for letter, n in each.items() if n != 1}
    names, kept = [], []
    for name, term, length in zip(factors, terms, lengths, strict=True):
        axes = [a for a, letter in enumerate(term) if letter in longer and length[letter] == 1]
        names.append(w("Squeeze", name, w.constant(axes)) if axes else name)
        kept.append("".join(letter for a, letter in enumerate(term) if a not in axes))
    lower_case = dict(zip(dict.fromkeys("".join(kept)), string.ascii_letters, strict=False))
    equation = f"{','.join(kept)}->{result}".translate(str.maketrans(lower_case))
    return w("Einsum", *names, equation=equation)


def _reshape(w: Writer, node: Node, x: Any, shape: Shape) -> str:
    # A -1 costs nothing, where a length that follows the batch takes nodes of its own.
    if sum(type(n) is Size or n <= 0 for n in shape) == 1:
        shape = tuple(-1 if type(n) is Size else n for n in shape)
    return w("Reshape", w.read(x), w.integers(shape), allowzero=int(0 in shape))


def _concatenate(w: Writer, node: Node, *parts: Any, axis: int, edges: Shape) -> str:
    return w("Concat", *[w.read(x, node.dtype) for x in parts], axis=axis)


def _stack(w: Writer, node: Node, *parts: Any, axis: int) -> str:
    slices = [w("Unsqueeze", w.read(x, node.dtype), w.constant([axis])) for x in parts]
    return w("Concat", *slices, axis=axis)


def _arange(w: Writer, node: Node, length: Node, dtype: DType) -> str:
    return w.cast(w("Range", w.constant(0), w.read(length), w.constant(1)), INT64, dtype)


def _check(w: Writer, node: Node, test: Node, expected: bool) -> str:
    """ONNX has no assertion, but an index out of range stops a run."""
    passed = w("Reshape", w.read(test), w.constant([1]))
    failed = w.cast(w("Not", passed) if expected else passed, bool, INT64)
    return w("Gather", w.constant([True], bool), failed, title="the_input_is_in_range")


_converted = Form(lambda w, node, x, **_: w.read(x, node.dtype))

# `sigmoid` is left to be expanded: ONNX Runtime's Sigmoid has no correct digit below about 1e-7.
FORMS: dict[Op, Form] = {
    **{
        op: Form(single(kind))
        for op, kind in {
            ops.add: "Add", ops.subtract: "Sub", ops.multiply: "Mul", ops.negative: "Neg",
            ops.absolute: "Abs", ops.sign: "Sign", ops.maximum: "Max", ops.minimum: "Min",
            linalg.matmul_op: "MatMul",
        }.items()
    },
    **{
        op: Form(single(kind), is_float)
        for op, kind in {
            ops.divide: "Div", ops.reciprocal: "Reciprocal", ops.power: "Pow", ops.sqrt: "Sqrt",
            ops.exp: "Exp", ops.log: "Log", ops.sin: "Sin", ops.cos: "Cos", ops.tanh: "Tanh",
            ops.relu: "Relu",
        }.items()
    },
    **{
        op: Form(single(kind), is_float32)
        for op, kind in {
            ops.tan: "Tan", ops.arcsin: "Asin", ops.arccos: "Acos", ops.arctan: "Atan",
            ops.sinh: "Sinh", ops.cosh: "Cosh", ops.arcsinh: "Asinh", ops.arccosh: "Acosh",
            ops.arctanh: "Atanh", ops.softplus: "Softplus", ops.det: "Det",
        }.items()
    },
    ops.floor: _rounding("Floor"),
    ops.ceil: _rounding("Ceil"),
    ops.rint: _rounding("Round"),
    ops.remainder: Form(_widened(_remainder)),
    ops.floor_divide: Form(_widened(_floor_divide)),
    ops.where: Form(_where),
    ops.less: _comparison("Less"),
    ops.less_equal: _comparison("LessOrEqual"),
    ops.greater: _comparison("Greater"),
    ops.greater_equal: _comparison("GreaterOrEqual"),
    ops.equal: _comparison("Equal"),
    ops.isnan: _test("IsNaN"),
    ops.isinf: _test("IsInf"),
    ops.logical_and: _logical("And"),
    ops.logical_or: _logical("Or"),
    ops.logical_not: _logical("Not"),
    ops.bitwise_and: _bitwise("And"),
    ops.bitwise_or: _bitwise("Or"),
    ops.bitwise_xor: _bitwise("Xor"),
    ops.invert: _bitwise("Not"),
    reductions.sum_op: Form(_widened(_reduction("ReduceSum"))),
    reductions.mean_op: Form(_widened(_reduction("ReduceMean")), is_float),
    reductions.prod_op: Form(_widened(_reduction("ReduceProd"))),
    reductions.max_op: Form(_widened(_reduction("ReduceMax"))),
    reductions.min_op: Form(_widened(_reduction("ReduceMin"))),
    reductions.any_op: _of_truths("ReduceMax"),
    reductions.all_op: _of_truths("ReduceMin"),
    reductions.argmax_op: _position("ArgMax"),
    reductions.argmin_op: _position("ArgMin"),
    reductions.argsort_op: Form(_argsort),
    reductions.sort_op: Form(_sort),
    reductions.center_op: Form(_widened(_center), is_float),
    reductions.cumsum_op: Form(_widened(lambda w, node, x, axis: w("CumSum", x, w.constant(axis)))),
    composites.softmax_op: _along_one_axis("Softmax"),
    composites.log_softmax_op: _along_one_axis("LogSoftmax"),
    contraction.einsum_op: Form(_widened(_einsum)),
    **dict.fromkeys([ops.positive, shapes.astype_op, shapes.number_op], _converted),
    shapes.reshape_op: Form(_reshape),
    shapes.transpose_op: Form(lambda w, node, x, axes: w.transposed(w.read(x), axes)),
    shapes.broadcast_op: Form(lambda w, node, x, shape: w("Expand", w.read(x), w.integers(shape))),
    shapes.concatenate_op: Form(_concatenate),
    shapes.stack_op: Form(_stack),
    getitem_op: Form(indexing.getitem),
    scatter_op: Form(indexing.scatter),
    windows_op: Form(indexing.windows),
    check_op: Form(_check),
    size_op: Form(lambda w, node, size: w.integer(size)),
    arange_op: Form(_arange),
}  # fmt: skip
