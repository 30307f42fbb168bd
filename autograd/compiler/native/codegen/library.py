"""Calls of the C maths library, a lane at a time. In a web page, JavaScript's `Math` stands in."""

import functools

from autograd.compiler.native.codegen import subroutines
from autograd.compiler.native.codegen.ir import Vector
from autograd.engine.support.arrays import FLOAT64


def call(name: str, *operands: Vector) -> Vector:
    """The function `name` of each lane, computed in float64."""
    return subroutines.call(f"library.{name}", functools.partial(_of_vectors, name), *operands)


def _of_vectors(name: str, *operands: Vector) -> Vector:
    function, width = operands[0].function, operands[0].width
    if width == 1:
        return _of_numbers(name, *operands)

    # Each turn takes the first lanes, and moves the answer in at the end. To pick lanes by their
    # number would take a trip through the stack.
    def turn(_: Vector, *vectors: Vector) -> list[Vector]:
        answer = _of_numbers(name, *(x.lane(0) for x in vectors)).splat(width)
        return [x.shuffle(range(1, width + 1), answer) for x in vectors]

    return function.loop(width, turn, operands)[0]


def _of_numbers(name: str, *operands: Vector) -> Vector:
    function, module = operands[0].function, "env" if name == "fmod" else "Math"
    function.declarations.add(
        f"declare double @{name}({', '.join(['double'] * len(operands))}) "
        f'"wasm-import-module"="{module}" "wasm-import-name"="{name}"'
    )
    arguments = ", ".join(str(x.cast(FLOAT64)) for x in operands)
    answer = Vector(function, function.let(f"call double @{name}({arguments})"), FLOAT64)
    return answer.cast(operands[0].dtype)


def where_hard(is_hard: Vector, easy: Vector, name: str, *operands: Vector) -> Vector:
    """`easy`, with the library's answer in the lanes that are hard. It is called only if any is."""
    function = easy.function
    any_hard, before = is_hard.any(), function.block
    seldom = ', !prof !{!"branch_weights", i32 1, i32 1000}'  # so registers are saved only then
    hard, after = function.label("hard"), function.label("after")
    function.do(f"br i1 {any_hard}, label %{hard}, label %{after}{seldom}")
    function.begin(hard)
    mended = is_hard.choose(call(name, *operands), easy)
    sources = f"[{easy.ref}, %{before}], [{mended.ref}, %{function.block}]"
    function.do(f"br label %{after}")
    function.begin(after)
    return easy.like(function.let(f"phi {easy.type} {sources}"))
