"""In a gradient, 0 × ∞ must be 0. A tile makes it NaN, so such elements are computed again."""

from autograd.compiler.native.codegen.ir import type_of
from autograd.compiler.native.codegen.matrix import Matrix


def spare_zeros(
    a: Matrix, b: Matrix, out: Matrix, lengths: tuple[int, int, int], upstream: int
) -> None:
    """Write a call that repairs `out = a @ b`. `upstream` says which factor is the gradient."""
    if upstream:
        a, b, out, lengths = b.T, a.T, out.T, lengths[::-1]
    arguments = [f"ptr {x.pointer}, i64 {x.strides[0]}, i64 {x.strides[1]}" for x in (a, b, out)]
    arguments += [f"i64 {length}" for length in lengths]
    real = type_of(a.dtype)
    a.function.declarations.add(_SPARE_ZEROS.replace("REAL", real))
    a.function.do(f"call void @spare_zeros_{real}({', '.join(arguments)})")


# It seldom runs, so all the products of a program share it. Each NaN in `out` becomes the sum of
# the terms whose gradient is not zero. A sum that is NaN again stops there.
_SPARE_ZEROS = """
define internal void @spare_zeros_REAL(
    ptr %gradient, i64 %gradient.down, i64 %gradient.across,
    ptr %other, i64 %other.down, i64 %other.across,
    ptr %out, i64 %out.down, i64 %out.across,
    i64 %rows, i64 %inner, i64 %columns) nounwind noinline {
start:
  %size = mul i64 %rows, %columns
  br label %element
element:
  %n = phi i64 [0, %start], [%next.n, %done]
  %i = udiv i64 %n, %columns
  %j = urem i64 %n, %columns
  %row = mul i64 %i, %out.down
  %column = mul i64 %j, %out.across
  %offset = add i64 %row, %column
  %place = getelementptr REAL, ptr %out, i64 %offset
  %found = load REAL, ptr %place
  %first.g = mul i64 %i, %gradient.down
  %first.x = mul i64 %j, %other.across
  %spoiled = fcmp uno REAL %found, 0.0
  br i1 %spoiled, label %term, label %done
term:
  %left = phi i64 [%inner, %element], [%next.left, %term]
  %at.g = phi i64 [%first.g, %element], [%next.g, %term]
  %at.x = phi i64 [%first.x, %element], [%next.x, %term]
  %sum = phi REAL [0.0, %element], [%total, %term]
  %place.g = getelementptr REAL, ptr %gradient, i64 %at.g
  %place.x = getelementptr REAL, ptr %other, i64 %at.x
  %g = load REAL, ptr %place.g
  %x = load REAL, ptr %place.x
  %product = fmul REAL %g, %x
  %is.zero = fcmp oeq REAL %g, 0.0
  %spared = select i1 %is.zero, REAL 0.0, REAL %product
  %total = fadd REAL %sum, %spared
  %next.left = sub i64 %left, 1
  %next.g = add i64 %at.g, %gradient.across
  %next.x = add i64 %at.x, %other.down
  %is.number = fcmp ord REAL %total, 0.0
  %has.more = icmp ne i64 %next.left, 0
  %goes.on = and i1 %is.number, %has.more
  br i1 %goes.on, label %term, label %done
done:
  %result = phi REAL [%found, %element], [%total, %term]
  store REAL %result, ptr %place
  %next.n = add i64 %n, 1
  %finished = icmp eq i64 %next.n, %size
  br i1 %finished, label %end, label %element
end:
  ret void
}"""
