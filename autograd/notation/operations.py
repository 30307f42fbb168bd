"""An op on its operands, as a formula: which ops have a sign, and which are written as calls."""

from collections.abc import Iterator, Sequence

from autograd import ops
from autograd.engine.backprop import Record
from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import Settings, shape_of
from autograd.engine.value import Value
from autograd.notation.tree import DOTS, Math, call, constant, make
from autograd.ops import indexing, shapes

PRODUCTS = (ops.multiply, chain, ops.bitwise_and, ops.logical_and)
TESTS = (ops.less, ops.less_equal, ops.greater, ops.greater_equal, ops.equal, ops.not_equal)
SIGNED = (ops.add, ops.subtract, ops.divide, ops.floor_divide, ops.remainder, ops.negative)
_FORMS = {op: op.name for op in (*SIGNED, ops.power, ops.square, ops.sqrt, ops.absolute)}
_RAISED = {constant(2): "square", constant(3): "cube"}
_CALLED = {ops.bitwise_or: "maximum", ops.logical_or: "maximum", shapes.broadcast_op: "broadcast"}


def operation(
    op: Op, parts: Sequence[Math], settings: Settings, product: str, keywords: Sequence[Math] = ()
) -> Math:
    """`op` on `parts`. A product takes the form `product`, and a call ends in `keywords`."""
    if op in PRODUCTS or op.name == "matmul":
        return make(product if op in PRODUCTS else "dot", *parts)
    if op is ops.power and parts[1] in _RAISED:
        return make(_RAISED[parts[1]], parts[0])
    if op in _FORMS:
        return make(_FORMS[op], *parts)
    if op in TESTS:
        return make("test", make("equals" if op is ops.equal else op.name, *parts))
    if op is shapes.transpose_op and settings["axes"] == (1, 0):
        return make("transpose", *parts)
    if op is indexing.getitem_op:
        return make("apply", parts[0], subscript(settings["key"], iter(parts[1:])))
    if op is indexing.scatter_op and len(settings["keys"]) == 1:
        return call("scatter", parts[0], subscript(settings["keys"][0], iter(parts[1:])))
    if op in _CALLED:
        return call(_CALLED[op], *parts)
    return call(op.name, *parts, *keywords)


def recorded(record: Record[Value], parts: Sequence[Math]) -> Math:
    """An op as it ran, with `parts` for its operands."""
    return operation(record.op, parts, record.settings, product_form(record.saved))


def product_form(factors: Sequence[object], between_numbers: str = "dot") -> str:
    """Two arrays multiply with ⊙, since between them a dot is the matrix product."""
    return "entrywise" if all(map(shape_of, factors)) else between_numbers


def subscript(key: Sequence[object], arrays: Iterator[Math]) -> Math:
    def one(part: object) -> Math:
        if isinstance(part, slice):
            bounds = (part.start, part.stop, part.step)[: 2 if part.step is None else 3]
            part = ":".join("" if bound is None else str(bound) for bound in bounds)
        if part == indexing.ARRAY:
            return next(arrays)
        return DOTS if part is Ellipsis else make("words", str(part))

    return make("square brackets", make("commas", *map(one, key)))
