"""`einsum`, restated as matrix products of two factors at a time."""

import math
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.compiler.native.kernels.products.matmul import times
from autograd.ops.contraction import einsum_op
from autograd.ops.linalg import matmul_op
from autograd.ops.shapes import cast


class Factor(NamedTuple):
    array: Lowered
    letters: str  # one for each axis
    is_gradient: bool

    def summed(self, needed: str) -> "Factor":
        """Without the letters that are not needed, each of which is summed over."""
        axes = tuple(axis for axis, letter in enumerate(self.letters) if letter not in needed)
        array = cast(self.array.sum(axes), self.array.dtype) if axes else self.array
        return Factor(array, _among(self.letters, needed), self.is_gradient)

    def in_memory_order(self) -> "Factor":
        order = self.array.memory_order()
        letters = "".join(self.letters[axis] for axis in order)
        return Factor(ops.transpose(self.array, order), letters, self.is_gradient)

    def matrices(self, stack: str, rows: str, columns: str) -> Lowered:
        """If merging the letters takes a copy, the axis that is last in memory stays last."""
        if self.letters[-1] in rows:
            return self.arranged(*stack, columns, rows).mT
        return self.arranged(*stack, rows, columns)

    def arranged(self, *groups: str) -> Lowered:
        """With one axis for each group of letters, of length 1 for a group that it lacks."""
        lengths = dict(zip(self.letters, self.array.shape, strict=True))
        order = [self.letters.index(c) for c in _among("".join(groups), self.letters)]
        shape = [math.prod(lengths.get(letter, 1) for letter in group) for group in groups]
        array: Lowered = ops.transpose(self.array, order).reshape(shape)
        return array


class Einsum(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not einsum_op:
            return None
        factors, settings = [], node.settings
        for position, term in enumerate(settings["terms"]):
            x = cast(node.builder.node(node.operands[position]), node.dtype)
            lengths = {letter: n for letter, n in zip(term, x.shape, strict=True) if n != 1}
            is_gradient = position == settings.get("upstream")
            factors.append(Factor(x.reshape([*lengths.values()]), "".join(lengths), is_gradient))

        result = _among(settings["result"], _letters(factors))
        subscripts = f"{','.join(x.letters for x in factors)}->{result}"
        examples = [x.array.example for x in factors]
        _, *path = np.einsum_path(subscripts, *examples, optimize=("greedy", 2**40))[0]
        for positions in path:
            first, *others = [factors.pop(position) for position in sorted(positions)[::-1]][::-1]
            while others:
                second = others.pop()
                first = _contracted(first, second, result + _letters(factors + others))
            factors.append(first)
        total: Lowered = factors[0].summed(result).arranged(*result).reshape(node.shape)
        return total


def _contracted(a: Factor, b: Factor, needed: str) -> Factor:
    """The product of two factors, summed over each letter that is not needed afterwards."""
    a, b = a.summed(needed + b.letters), b.summed(needed + a.letters)
    a, b = a.in_memory_order(), b.in_memory_order()
    small, large = sorted((a, b), key=lambda factor: factor.array.size)
    if len(own := _without(large.letters, small.letters)) > 1:  # the result will lie as these do
        a, b = (small, large) if large.letters[-1] in own else (large, small)
    upstream = 0 if a.is_gradient else 1 if b.is_gradient else None
    lengths = dict(zip(a.letters + b.letters, a.array.shape + b.array.shape, strict=True))
    inner = _without(large.letters, needed)
    stack = _without(_among(a.letters, b.letters), inner)
    rows, columns = _without(a.letters, b.letters), _without(b.letters, a.letters)
    letters = stack + rows + columns
    if inner:
        left, right = a.matrices(stack, rows, inner), b.matrices(stack, inner, columns)
        product = matmul_op(left, right, upstream=upstream)
    else:
        product = times(a.arranged(*letters), b.arranged(*letters), upstream)
        product = product + 0 if product.dtype.kind == "f" else product  # a sum is never -0
    return Factor(product.reshape([lengths[c] for c in letters]), letters, upstream is not None)


def _letters(factors: list[Factor]) -> str:
    return "".join(factor.letters for factor in factors)


def _among(letters: str, others: str) -> str:
    return "".join(letter for letter in letters if letter in others)


def _without(letters: str, others: str) -> str:
    return "".join(letter for letter in letters if letter not in others)
