"""A plan as people read it, and a rough measure of its work."""

import math
from collections import Counter

from autograd.compiler.native.maps import copy_op
from autograd.compiler.native.plan import Plan
from autograd.compiler.native.steps import (
    AddRows,
    Apart,
    Call,
    Check,
    Loop,
    Product,
    Step,
    TakeRows,
    View,
)
from autograd.ops.linalg import matmul_op


def describe(plan: Plan) -> str:
    lines = [f"{number:4}  {_step(step)}" for number, step in enumerate(plan.steps, 1)]
    calls = sum(isinstance(step, Call) for step in plan.steps)
    summary = (
        f"{len(lines) - calls} native steps, {calls} in NumPy, {plan.arena_bytes:,} bytes of memory"
    )
    return "\n".join([summary, *lines])


def _shape(view: View) -> str:
    return "×".join(map(str, view.shape)) or "1"


def _step(step: Step) -> str:
    if isinstance(step, Loop):
        names = Counter(term.op.name for term in step.terms if term.op is not copy_op)
        names.update(op.name for op, _, _ in step.reductions)
        fused = ", ".join(f"{n} × {name}" if n > 1 else name for name, n in names.items())
        return f"loop over {_shape(step.writes[0])}: {fused or 'copy'}"
    if isinstance(step, Apart):
        return "check that no argument is part of a weight"
    operands = ", ".join(map(_shape, step.reads))
    if isinstance(step, Call):
        return f"{'BLAS' if step.op is matmul_op else 'NumPy'}: {step.op} of {operands}"
    if isinstance(step, Check):
        return f"check that a condition is {step.expected}"
    names_of = {Product: "matmul in registers", TakeRows: "take rows", AddRows: "add rows"}
    return f"{names_of.get(type(step), 'transpose')} of {operands}"


def work(plan: Plan) -> int:
    """About how many nanoseconds one turn takes, to within a factor of ten."""
    total = 0
    for step in plan.steps:
        size = math.prod(step.writes[0].shape) if step.writes and type(step) is not Apart else 0
        if isinstance(step, Loop):
            total += size * (len(step.terms) + 1) // (8 if step.shape else 1)
        else:
            total += size * step.reads[0].shape[-1] // 32 if isinstance(step, Product) else size
    return total + 20
