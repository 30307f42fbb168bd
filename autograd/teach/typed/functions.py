"""The functions that a formula may call."""

from collections.abc import Callable, Collection
from functools import reduce

from autograd import ops
from autograd.engine.support.arrays import shape_of
from autograd.teach.typed.operators import Quantity
from autograd.teach.typed.syntax import FormulaError

_UNARY = """abs arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil cos cosh det diag exp exp2
    expm1 floor inv log log10 log1p log2 log_softmax logsumexp max mean min norm prod reciprocal
    relu sigmoid sign sin sinh softmax softplus sqrt square std sum tan tanh trace transpose var"""
_BINARY = """add arctan2 divide dot hypot logaddexp matmul maximum minimum multiply outer power
    solve subtract"""
_REDUCTIONS = ("sum", "mean", "prod", "max", "min", "norm", "var", "std", "logsumexp")
ALONG_AXIS = (*_REDUCTIONS, "softmax", "log_softmax")
TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_ALIASES = {
    **dict.fromkeys(["σ", "sigma", "logistic", "expit", "sigm"], "sigmoid"),
    **{f"a{name}": f"arc{name}" for name in (*TRIGONOMETRIC, "tan2")},
    **{f"ar{name}": f"arc{name}" for name in ("sinh", "cosh", "tanh")},
    "ln": "log",
    "log_e": "log",
    "log_2": "log2",
    "log_10": "log10",
    "sgn": "sign",
    "pow": "power",
    "tr": "trace",
    "swish": "silu",
    "clamp": "clip",
    "absolute": "abs",
    "leakyrelu": "leaky_relu",
    "logsoftmax": "log_softmax",
}


def _elu(x: Quantity, alpha: Quantity = 1.0) -> Quantity:
    return ops.where(ops.greater(x, 0), x, ops.multiply(alpha, ops.expm1(ops.minimum(x, 0))))


def _norm_inf(x: Quantity) -> Quantity:
    if len(shape_of(x)) > 1:
        raise FormulaError(
            "the ∞-norm of a matrix is ambiguous: write max(|A|) for its largest entry, or "
            "max(sum(|A|, axis=1)) for its largest row"
        )
    return ops.max(ops.abs(x))


def _one_over(function: Callable[[Quantity], Quantity]) -> Callable[[Quantity], Quantity]:
    return lambda x: ops.divide(1, function(x))


# By name and number of arguments.
FUNCTIONS: dict[tuple[str, int], Callable[..., Quantity]] = {
    **{(name, 1): getattr(ops, name) for name in _UNARY.split()},
    **{(name, 2): getattr(ops, name) for name in _BINARY.split()},
    **{("max", n): lambda *xs: reduce(ops.maximum, xs) for n in (2, 3, 4)},
    **{("min", n): lambda *xs: reduce(ops.minimum, xs) for n in (2, 3, 4)},
    ("len", 1): lambda x: float((*shape_of(x), 1)[0]),
    ("norm_inf", 1): _norm_inf,
    ("clip", 3): ops.clip,
    ("where", 3): lambda condition, a, b: ops.where(ops.not_equal(condition, 0), a, b),
    ("sec", 1): _one_over(ops.cos),
    ("csc", 1): _one_over(ops.sin),
    ("cot", 1): _one_over(ops.tan),
    ("sech", 1): _one_over(ops.cosh),
    ("csch", 1): _one_over(ops.sinh),
    ("coth", 1): _one_over(ops.tanh),
    ("logit", 1): lambda p: ops.log(ops.divide(p, ops.subtract(1, p))),
    ("silu", 1): lambda x: ops.multiply(x, ops.sigmoid(x)),
    ("elu", 1): _elu,
    ("elu", 2): _elu,
    ("leaky_relu", 2): lambda x, slope: ops.where(ops.greater(x, 0), x, ops.multiply(slope, x)),
}
NAMES = {name for name, _ in FUNCTIONS}


def built_in(name: str) -> str | None:
    """The usual name of the function that `name` stands for."""
    usual = _ALIASES.get(name.lower(), name.lower())
    return usual if usual in NAMES and name != "Σ" else None


def check_arguments(name: str, count: int, options: Collection[str]) -> None:
    allowed = {"axis"} if name.endswith("softmax") else {"axis", "keepdims"}
    if stray := set(options) - (allowed if name in ALONG_AXIS and count == 1 else set()):
        raise FormulaError(f"{name} of {count} argument(s) takes no {min(stray)}")
    if (name, count) not in FUNCTIONS:
        counts = " or ".join(str(n) for known, n in FUNCTIONS if known == name)
        advice = {
            **dict.fromkeys(ALONG_AXIS, f"name an axis, as in {name}(W, axis=0)"),
            "norm": "write ‖x‖₁ for the 1-norm, or name an axis, as in norm(W, axis=0)",
            "log": "write a base as in log_2(x)",
            "leaky_relu": "give the slope, as in leaky_relu(x, 0.1)",
        }.get(name, "a comma separates arguments, and a decimal is written 1.5")
        raise FormulaError(f"{name} takes {counts} argument(s), but got {count}: {advice}")


def unknown_function(name: str) -> FormulaError:
    import difflib

    near = difflib.get_close_matches(name.lower(), NAMES, 1, 0.75)
    guess = f"did you mean {near[0]}? If not, " if near else ""
    return FormulaError(
        f"unknown function {name:.40}: {guess}define it first, as in {name:.40}(x) = ...; or, if "
        "it is a variable, put an operator after it"
    )
