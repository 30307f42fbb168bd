"""Where to start checking a claim, when some of its variables were given no value."""

from collections.abc import Mapping

import numpy as np

from autograd.engine.support.arrays import Shape
from autograd.engine.value import Value
from autograd.errors import GradwalkError
from autograd.teach.typed.claims import TypedClaim
from autograd.teach.typed.names import CONSTANTS, key
from autograd.teach.typed.syntax import FormulaError

STARTS = 1, 0.1, 10, -1, -10, 1000  # where to look for the formula's domain


def starting_point(claim: TypedClaim, values: dict[str, Value]) -> dict[str, Value]:
    """The typed values, and guesses for the other variables at which the formula is finite."""
    constants = CONSTANTS.keys() - {*values, key(claim.wrt)}
    free = {k: name for k, name in claim.formula.inputs.items() if k not in constants}
    unvalued = free.keys() - values.keys()
    lengths = [n for x in values.values() for n in x.shape[::-1]]
    if unvalued and not lengths and claim.formula.transposes:
        raise FormulaError("a transpose needs shapes: give each array a value, as in x=[1,2]")
    # What has no value is a number, unless only a vector makes sense, as in softmax(z).
    shapes = [(), *dict.fromkeys((n,) for n in lengths or [3])]
    errors = []
    for shape in shapes[1:] + shapes[:1] if claim.formula.transposes else shapes:
        for arrays in ({key(claim.wrt)}, unvalued):
            try:
                return _finite_point(claim, values, free, dict.fromkeys(arrays, shape))
            except GradwalkError as error:
                errors.append(error)
    raise errors[0]


def _finite_point(
    claim: TypedClaim, values: dict[str, Value], free: dict[str, str], shapes: Mapping[str, Shape]
) -> dict[str, Value]:
    for start in STARTS:
        guesses = zip(free.items(), start * np.linspace(0.7, 1.3, len(free)), strict=True)
        point = {
            k: values[k] if k in values else Value(np.full(shapes.get(k, ()), x), label=name)
            for (k, name), x in guesses
        }
        result, known = claim.sides({**values, **point}, {})
        claim.right.run(known)
        if np.isfinite(result.raw if isinstance(result, Value) else result).all():
            return point
    raise FormulaError("the formula is not finite there: give values inside its domain")
