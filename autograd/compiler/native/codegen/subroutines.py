"""Vector code as a function of its own, which LLVM compiles once however often it is used."""

from collections.abc import Callable

from autograd.compiler.native.codegen.ir import Function, Vector
from autograd.engine.support.arrays import DType

Emitter = Callable[..., Vector]
_definitions: dict[str, set[str]] = {}  # by symbol


def call(name: str, emit: Emitter, *operands: Vector) -> Vector:
    """`emit(*operands)`, where the operands and the result are of one type and fit a register."""
    first = operands[0]
    symbol = f"@{name}.{first.width}.{first.dtype}"
    function, arguments = first.function, ", ".join(map(str, operands))
    if symbol not in _definitions:
        _definitions[symbol] = _definition(symbol, emit, len(operands), first.dtype, first.width)
    function.declarations |= _definitions[symbol]
    return first.like(function.let(f"call {first.type} {symbol}({arguments})"))


def _definition(symbol: str, emit: Emitter, count: int, dtype: DType, width: int) -> set[str]:
    """With the declarations that it needs."""
    function = Function(set())
    parameters = [Vector(function, f"%x{i}", dtype, width) for i in range(count)]
    result = emit(*parameters)
    head = f"define internal {result.type} {symbol}({', '.join(map(str, parameters))}) nounwind {{"
    return function.declarations | {"\n".join([head, *function.lines, f"ret {result}", "}"])}
