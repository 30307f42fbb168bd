"""The one table of sample calls. It drives the tests of values, derivatives and the compiler."""

import inspect
from dataclasses import dataclass
from types import FunctionType, ModuleType

import numpy as np
import scipy.special
from numpy.lib.stride_tricks import sliding_window_view

import autograd as ag
from autograd.ops import elementwise, indexing, linalg, scans, shapes
from autograd.ops.updates import At
from nn import functional as F
from nn.functional import binary, convolution, gaussian, layers, losses, pooling

REAL, POSITIVE, UNIT, ABOVE_ONE = (-2.0, 2.0), (0.3, 3.0), (-0.9, 0.9), (1.2, 3.0)


@dataclass
class Sample:
    name: str
    function: object  # called on Values; also on arrays, for the expected value, unless...
    shapes: list
    domain: tuple = REAL
    reference: object = None  # ...NumPy has no such function

    def inputs(self, seed, dtype=np.float64):
        """Numbers that are all different and well apart, so none sits on a kink."""
        rng = np.random.default_rng(seed)
        sizes = [int(np.prod(shape)) for shape in self.shapes]
        cells = 2 * sum(sizes) + 40
        spots = rng.permutation(cells)[: sum(sizes)] + rng.uniform(0.3, 0.7, sum(sizes))
        numbers = (self.domain[0] + spots / cells * (self.domain[1] - self.domain[0])).astype(dtype)
        parts = np.split(numbers, np.cumsum(sizes)[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def whole_inputs(self, seed, dtype):
        """Integers or booleans. Some are at the ends of their range, where NumPy wraps around."""
        rng = np.random.default_rng(seed)
        if dtype is bool:
            choices = [False, True]
        else:
            info = np.iinfo(dtype)
            top = min(info.max, 2**62)  # which a float holds exactly
            choices = [0, 1, 2, 3, 10, top, top // 2, info.min, max(info.min, -3)]
        return [rng.choice(np.array(choices, dtype), shape) for shape in self.shapes]

    def zero_inputs(self, seed, dtype):
        """Mostly zeros, of both signs."""
        rng = np.random.default_rng(seed)
        choices = np.array([0.0, -0.0, 0.0, -0.0, 1, -1], dtype)
        return [rng.choice(choices, shape) for shape in self.shapes]

    def expected(self, *arrays):
        return (self.reference or self.function)(*arrays)

    def __repr__(self):
        return self.name


def reflected(x):
    return (2 - x) * (3 / x) + 2**x + x**3


def dominant(a):
    return a + 8 * np.eye(a.shape[-1], dtype=a.dtype)


def positive_definite(a):
    return dominant(np.tanh(a / 2))


def written(x, key, values, how):
    x = x.copy()
    (np.add.at if how == "add" else np.ndarray.__setitem__)(x, key, values)
    return x


UNARY = {
    REAL: "positive negative square exp exp2 expm1 sin cos arctan sinh cosh tanh arcsinh abs sign "
    "floor ceil trunc",
    POSITIVE: "reciprocal sqrt cbrt log log2 log10 log1p",
    UNIT: "tan arcsin arccos arctanh",
    (0.6, 1.4): "rint",
    ABOVE_ONE: "arccosh",
}
BINARY = {
    REAL: "add subtract multiply logaddexp logaddexp2 maximum minimum",
    POSITIVE: "divide power hypot arctan2",
}
ELEMENTWISE = [
    *(Sample(n, getattr(np, n), [(2, 3)], d) for d, names in UNARY.items() for n in names.split()),
    *(
        Sample(n, getattr(np, n), [(2, 1), (3,)], d)
        for d, names in BINARY.items()
        for n in names.split()
    ),
    Sample("remainder", lambda x, y: np.remainder(x + 9.0, y + 3.0), [(2, 1), (3,)], (0.3, 0.9)),
    Sample(
        "floor_divide", lambda x, y: np.floor_divide(x + 9.0, y + 3.0), [(2, 1), (3,)], (0.3, 0.9)
    ),
    Sample("reflected", lambda x: reflected(np.positive(x)), [(4,)], POSITIVE),
    Sample("clip", np.clip, [(2, 3), (3,), (2, 1)]),
    Sample("clip one side", lambda x: np.clip(x, None, 0.0), [(5,)]),
    Sample("clip past a byte", lambda x: np.clip(x, -1, 300), [(5,)]),
    Sample("maximum past a byte", lambda x: np.maximum(x, -1) * 1.0 + np.minimum(x, 300), [(5,)]),
    Sample("where past a byte", lambda x: np.where(x > 1, x, 300), [(5,)]),
    Sample("where", lambda x, y: np.where(x > y, np.square(x), y), [(2, 3), (3,)]),
    Sample("relu", ag.relu, [(2, 3)], reference=lambda x: x * (x > 0)),
    Sample("sigmoid", ag.sigmoid, [(2, 3)], reference=scipy.special.expit),
    Sample("softplus", ag.softplus, [(2, 3)], reference=lambda x: np.logaddexp(x, 0)),
]

CUBE = [(2, 3, 4)]
REDUCTIONS = [
    Sample(f"{name} {how}", lambda x, f=name, how=how: getattr(np, f)(x, **how), CUBE)
    for name in ["sum", "mean", "prod", "var", "std", "max", "min"]
    for how in [{}, {"axis": 1}, {"axis": -1}, {"axis": (0, 2), "keepdims": True}]
] + [
    Sample("var ddof", lambda x: np.var(x, 0, ddof=1) + np.std(x, 0, ddof=1), [(4, 2)]),
    *(
        Sample(f"norm {p}", lambda x, p=p: np.linalg.norm(x, p, axis=1), [(2, 3)])
        for p in [None, 1, 2, 3, np.inf, -np.inf]
    ),
    *(
        Sample(f"matrix norm {p}", lambda x, p=p: np.linalg.norm(x, p), [(2, 3)])
        for p in [None, "fro", 1, np.inf]
    ),
    Sample("cumsum", lambda x: np.cumsum(x, 1), CUBE),
    Sample("cumsum flat", np.cumsum, [(2, 3)]),
    Sample("cumprod", lambda x: np.cumprod(x, 1), [(2, 5)]),
    Sample("cumprod flat", np.cumprod, [(2, 2)]),
    Sample("diff", lambda x: np.diff(x, 2, 0, prepend=x[-1:]), [(3, 2)]),
    Sample("sort", lambda x: np.sort(x, 0), [(4, 2)]),
    *(
        Sample(
            f"{name} {axis}",
            lambda x, name=name, axis=axis: getattr(ag, name)(x, axis),
            CUBE,
            reference=lambda x, name=name, axis=axis: getattr(scipy.special, name)(x, axis),
        )
        for name in ["softmax", "log_softmax", "logsumexp"]
        for axis in [-1, 0, None]
    ),
]

MASK = np.array([[True, False, True], [False, False, True]])
KEYS = [
    1,
    (-1, 2, 0),
    (slice(None), slice(None, None, -2)),
    (..., None, 1),
    [1, 0, 1, -1],
    (slice(None), [2, 0, 2]),
    ([0, 1, 1], slice(1, None), [3, 0, 0]),
    (np.array([[0], [1]]), np.array([2, 2])),
    MASK,
    (0, slice(0, 0)),
]
SHAPES = [
    Sample("reshape", lambda x: x.reshape(4, -1), CUBE),
    Sample("transpose", lambda x: np.transpose(x, (1, 2, 0)), CUBE),
    Sample("T", lambda x: x.T, CUBE),
    Sample("swapaxes", lambda x: np.swapaxes(x, 0, -1), CUBE),
    Sample("moveaxis", lambda x: np.moveaxis(x, 0, -1), CUBE),
    Sample("squeeze", np.squeeze, [(1, 3, 1)]),
    Sample("expand_dims", lambda x: np.expand_dims(x, (0, -1)), [(2, 3)]),
    Sample("broadcast_to", lambda x: np.broadcast_to(x, (2, 3, 4)), [(3, 1)]),
    Sample("astype", lambda x: x.astype(np.float64).astype(x.dtype), [(3,)]),
    Sample("concatenate", lambda x, y: np.concatenate([x, y, x], 1), [(2, 3), (2, 1)]),
    Sample("stack", lambda x, y: np.stack([x, y, x], -1), [(2, 3), (2, 3)]),
    Sample("stack numbers", lambda x, y: np.stack([x, y, x]), [(), ()]),
    Sample("hstack", lambda x, y: np.hstack([x, y]), [(2,), ()]),
    Sample("vstack", lambda x, y: np.vstack([x, y]), [(2, 3), (3,)]),
    Sample("split", lambda x: np.multiply(np.split(x, 2, 2)[1], np.split(x, [2], 2)[0]), CUBE),
    Sample("pad", lambda x: np.pad(x, ((1, 0), (2, 1)), constant_values=5), [(2, 3)]),
    Sample("pad reflect", lambda x: np.pad(x, 2, "reflect"), [(2, 3)]),
    Sample("flip", lambda x: np.flip(x, (0, 2)), CUBE),
    Sample("take", lambda x: np.take(x, [2, 2, 0], 1), CUBE),
    Sample(
        "take_along_axis", lambda x: np.take_along_axis(x, np.array([[2, 2], [0, -1]]), 1), [(2, 3)]
    ),
    Sample("windows", lambda x: sliding_window_view(x, (2, 3), (-1, 1)), [(4, 4, 3)]),
    *(
        Sample(
            f"windows of {length} by {step}",
            lambda x, length=length, step=step: ag.sliding_window_view(x, length, 0, step=step),
            [(7, 4)],
            reference=lambda x, n=length, step=step: sliding_window_view(x, n, 0)[::step],
        )
        for length, step in [(2, 2), (1, 1), (3, 2), (2, 3), (5, 2)]
    ),
    Sample("repeat", lambda x: np.repeat(x, 2, 0), [(2, 3)]),
    Sample("tile", lambda x: np.tile(x, (2, 1, 2)), [(2, 3)]),
    Sample("tril", np.tril, CUBE),
    Sample("triu", lambda x: np.triu(x, 1), [(3, 3)]),
    *(
        Sample(
            f"at {i} {how}",
            lambda x, v, key=key, how=how: getattr(At(x)[key], how)(v),
            [(2, 3), shape],
            reference=lambda x, v, key=key, how=how: written(x, key, v, how),
        )
        for i, (key, shape) in enumerate([(1, (3,)), ((..., [2, 0, 2]), (2, 3)), (MASK, ())])
        for how in ["set", "add"]
    ),
    Sample("roll", lambda x: np.roll(x, 2), [(2, 3)]),
    Sample("diag of a matrix", lambda x: np.diag(x, 1), [(3, 4)]),
    Sample("diag of a vector", lambda x: np.diag(x, -1), [(3,)]),
    *(Sample(f"getitem {i}", lambda x, key=key: x[key], CUBE) for i, key in enumerate(KEYS)),
]

PRODUCTS = [
    [(3,), (3,)],
    [(2, 3), (3,)],
    [(3,), (3, 2)],
    [(2, 3), (3, 4)],
    [(2, 2, 3), (3,)],
    [(3,), (2, 3, 2)],
    [(2, 2, 3), (3, 2)],
    [(2, 3), (2, 3, 2)],
    [(2, 1, 2, 3), (2, 3, 2)],
]
EINSUMS = {
    "ij,jk": [(2, 3), (3, 2)],
    "ii->i": [(3, 3)],
    "iji": [(2, 3, 2)],
    "ij,k->i": [(2, 3), (2,)],
    "...ij,...j->...i": [(2, 1, 2, 3), (2, 3)],
    "i,ij,j->": [(2,), (2, 3), (3,)],
    "ij,ij->i": [(2, 1), (2, 3)],
}
LINALG = [
    *(Sample(f"matmul {shapes}", np.matmul, shapes) for shapes in PRODUCTS),
    *(Sample(f"dot {shapes}", np.dot, shapes) for shapes in PRODUCTS[2:]),
    Sample("dot with a number", np.dot, [(), (2,)], reference=np.multiply),
    *(Sample(f"einsum {s}", lambda *xs, s=s: np.einsum(s, *xs), v) for s, v in EINSUMS.items()),
    Sample("tensordot", np.tensordot, [(2, 3, 2), (3, 2)]),
    Sample("outer", np.outer, [(2,), (3,)]),
    Sample("trace", np.trace, [(3, 3, 2)]),
    Sample("det", np.linalg.det, [(3, 3)]),
    Sample("det of a stack", np.linalg.det, [(2, 2, 2)]),
    Sample("slogdet", lambda a: np.multiply(*np.linalg.slogdet(dominant(a))), [(2, 3, 3)]),
    Sample("cholesky", lambda a: np.linalg.cholesky(positive_definite(a)), [(2, 3, 3)]),
    *(
        Sample(f"convolve {mode}", lambda a, v, mode=mode: np.convolve(a, v, mode), [(2,), (4,)])
        for mode in ["full", "same", "valid"]
    ),
    Sample("inv", lambda a: np.linalg.inv(dominant(a)), [(2, 3, 3)]),
    Sample("solve", lambda a, b: np.linalg.solve(dominant(a), b), [(3, 3), (3,)]),
    Sample("solve a stack", lambda a, b: np.linalg.solve(dominant(a), b), [(2, 3, 3), (3, 2)]),
]

# The ops that only rules call.
expit, xlogy = scipy.special.expit, scipy.special.xlogy
HELPERS = [
    Sample("chain", ag.chain, [(2, 1), (3,)], reference=np.multiply),
    Sample("power_log", elementwise.power_log, [(3,)] * 2, POSITIVE, lambda x, y: xlogy(x**y, x)),
    Sample("nonzero", elementwise.nonzero, [(3,)], reference=lambda x: np.where(x == 0, 1, x)),
    Sample(
        "nan_to_zero", lambda x: elementwise.nan_to_zero(x, x > 0), [(3,)], reference=np.positive
    ),
    Sample(
        "horner",
        lambda g, x: scans.horner(g, x, axis=0),
        [(3, 2)] * 2,
        reference=lambda g, x: np.array([g[0] + x[1] * (h := g[1] + x[2] * g[2]), h, g[2]]),
    ),
    Sample("gap", elementwise.gap, [(2, 1), (3,)], reference=np.subtract),
    Sample(
        "complement",
        lambda x: elementwise.complement(ag.sigmoid(x), np.positive(x)),
        [(3,)],
        reference=lambda x: 1 - expit(x),
    ),
    Sample(
        "number",
        lambda x: x * shapes.number_op(x[0]),
        [(2,)],
        reference=lambda x: x * x[0],
    ),
    Sample(
        "scatter",
        lambda x, y: indexing.scatter(
            [(x, (slice(2),), ()), (y, ("array",), [np.array([1, 1])])], (3,)
        ),
        [(2,), (2,)],
        reference=lambda x, y: np.array([x[0], x[1] + y.sum(), 0]),
    ),
    Sample(
        "cofactor",
        lambda a: linalg.cofactor(a / 4 + np.eye(3, dtype=a.dtype)),
        [(3, 3)],
        reference=lambda a: np.cross(*(np.roll(a / 4 + np.eye(3), -k, 0) for k in (1, 2))),
    ),
]


def bce(p, y, k=1):
    return -np.mean(k * y * np.log(p) + (1 - y) * np.log(1 - p))


def standardized(x):
    return (x - x.mean(1)[:, None]) / np.sqrt(x.var(1) + 1e-5)[:, None]


def pairs(x):
    """The two elements of each window, for a kernel of 2 and a stride of 1."""
    return np.stack([x[..., :-1], x[..., 1:]])


def spread_pairs(first, second):
    """The reverse: the two elements of each window, added back into place."""
    zeros = np.zeros((*first.shape[:-1], 1))
    return np.concatenate([first, zeros], -1) + np.concatenate([zeros, second], -1)


def gelu_tanh(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


LABELS, SIGNS = np.array([2, 0]), np.array([1, -1, 1])
ACTIVATIONS = {
    "leaky_relu": (lambda x: F.leaky_relu(x, 0.1), lambda x: np.where(x > 0, x, 0.1 * x)),
    "elu": (lambda x: F.elu(x, 2), lambda x: np.where(x > 0, x, 2 * np.expm1(x))),
    "silu": (F.silu, lambda x: x * expit(x)),
    "gelu": (F.gelu, lambda x: x * scipy.special.ndtr(x)),
    "gelu_tanh": (lambda x: F.gelu(x, "tanh"), gelu_tanh),
    "softplus with beta": (lambda x: F.softplus(x, 2), lambda x: np.logaddexp(2 * x, 0) / 2),
    "threshold unit": (F.threshold, lambda x: 1.0 * (x >= 0)),
    "threshold": (lambda x: F.threshold(x, 0, 5), lambda x: np.where(x > 0, x, 5)),
    "perceptron sign": (F.sign, lambda x: np.where(x >= 0, 1.0, -1.0)),
    "normal_cdf": (gaussian.normal_cdf, scipy.special.ndtr),
    "normal_pdf": (gaussian.normal_pdf, lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi)),
    "off_zero": (binary.off_zero, lambda x: np.where(x == 0, 1e-12, x)),
    "dropout": (lambda x: layers.dropout_op(x, 2 * MASK.astype(x.dtype)), lambda x: 2 * MASK * x),
    "layer_norm": (lambda x: F.layer_norm(x, 3), standardized),
    "cross_entropy": (
        lambda z: F.cross_entropy(z, LABELS),
        lambda z: -scipy.special.log_softmax(z, 1)[[0, 1], LABELS].mean(),
    ),
    "nll_loss": (lambda z: F.nll_loss(z, LABELS), lambda z: -z[[0, 1], LABELS].mean()),
    "hinge_loss": (
        lambda z: F.hinge_loss(z[0] / 3, SIGNS),
        lambda z: np.maximum(1 - SIGNS * z[0] / 3, 0).mean(),
    ),
    "perceptron_loss": (
        lambda z: F.perceptron_loss(z[0], SIGNS, reduction="sum"),
        lambda z: np.maximum(-SIGNS * z[0], 0).sum(),
    ),
}
LOSSES = {  # of a prediction and a target, both between 0 and 1
    "mse_loss": (F.mse_loss, lambda x, y: np.mean((x - y) ** 2)),
    "l1_loss": (F.l1_loss, lambda x, y: np.mean(abs(x - y))),
    "squared_error": (
        lambda x, y: F.squared_error(x, y, reduction="sum"),
        lambda x, y: np.sum((x - y) ** 2) / 2,
    ),
    "huber_loss": (
        lambda x, y: F.huber_loss(x, y, delta=0.3),
        lambda x, y: scipy.special.huber(0.3, x - y).mean(),
    ),
    "penalized": (
        lambda x, w: losses.penalized_op(x.mean(), w, 0.5),
        lambda x, w: x.mean() + np.square(w).sum() / 4,
    ),
    "binary_cross_entropy": (F.binary_cross_entropy, bce),
    "bce of a saturated sigmoid": (
        lambda z, y: F.binary_cross_entropy(ag.sigmoid(z - 29), y),
        lambda z, y: bce(expit(z - 29), y),
    ),
    "bce of a tiny product": (
        lambda z, y: F.binary_cross_entropy(ag.sigmoid(z - 9) ** 2, y),
        lambda z, y: bce(expit(z - 9) ** 2, y),
    ),
    "bce_with_logits": (F.binary_cross_entropy_with_logits, lambda z, y: bce(expit(z), y)),
    "bce with pos_weight": (
        lambda z, y: F.binary_cross_entropy_with_logits(z, y, pos_weight=3),
        lambda z, y: bce(expit(z), y, 3),
    ),
    "soft cross_entropy": (
        F.cross_entropy,
        lambda z, t: -(t * scipy.special.log_softmax(z, 1)).sum(1).mean(),
    ),
}
NETWORKS = [
    Sample(
        "layer_norm with weights",
        lambda x, w, b: F.layer_norm(x, 3, w, b),
        [(2, 3), (3,), (3,)],
        reference=lambda x, w, b: standardized(x) * w + b,
    ),
    Sample("linear", F.linear, [(2, 2, 3), (2, 3), (2,)], reference=lambda x, w, b: x @ w.T + b),
    Sample(
        "conv",
        F.conv1d,
        [(2, 2, 3), (2, 2, 2), (2,)],
        reference=lambda x, w, b: np.einsum("jncw,ocj->now", pairs(x), w) + b[:, None],
    ),
    Sample(
        "conv_transpose",
        lambda g, w: convolution.conv_transpose_op(g, w, shape=(1, 4)),
        [(2, 3), (2, 1, 2)],
        reference=lambda g, w: spread_pairs(*np.einsum("ow,ocj->jcw", g, w)),
    ),
    Sample(
        "correlate",
        lambda x, g: convolution.correlate_op(x, g, shape=(2, 1, 2)),
        [(1, 4), (2, 3)],
        reference=lambda x, g: np.einsum("jcw,ow->ocj", pairs(x), g),
    ),
    Sample(
        "max_pool",
        lambda x: F.max_pool2d(x, (1, 2), 1),
        [(2, 1, 4)],
        reference=lambda x: pairs(x).max(0),
    ),
    Sample(
        "max_unpool",
        lambda g: pooling.max_unpool_op(
            g, np.array([[[1, 5, 2, 2]]], "f"), kernel_size=(1, 2), stride=1
        ),
        [(1, 1, 3)],
        reference=lambda g: spread_pairs(g * [0, 1, 1], g * [1, 0, 0]),
    ),
    Sample(
        "avg_pool",
        lambda x: F.avg_pool2d(x, (1, 2), 1),
        [(2, 1, 4)],
        reference=lambda x: pairs(x).mean(0),
    ),
    Sample(
        "avg_unpool",
        lambda g: pooling.avg_unpool_op(g, shape=(2, 1, 4), kernel_size=(1, 2), stride=1),
        [(2, 1, 3)],
        reference=lambda g: spread_pairs(g / 2, g / 2),
    ),
    *(Sample(name, f, [(2, 3)], REAL, known) for name, (f, known) in ACTIVATIONS.items()),
    *(Sample(name, f, [(2, 3)] * 2, (0.1, 0.9), known) for name, (f, known) in LOSSES.items()),
]

# Their targets are probabilities, which most integers are not.
OF_PROBABILITIES = [s for s in NETWORKS if s.name.startswith(("bce", "binary", "soft cross"))]
SAMPLES = [*ELEMENTWISE, *REDUCTIONS, *SHAPES, *LINALG, *HELPERS, *NETWORKS]


def on_masks(function):
    return lambda x: function(x > 0, x < 1)


# The ops that have no derivative, and give plain NumPy results.
COMPARISONS = "less less_equal greater greater_equal equal not_equal logical_and logical_or"
PLAIN = [
    *(Sample(name, getattr(np, name), [(2, 1), (3,)]) for name in COMPARISONS.split()),
    *(
        Sample(name, getattr(np, name), [(2, 3)])
        for name in [
            "isnan",
            "isinf",
            "isfinite",
            "logical_not",
            "any",
            "all",
            "argmax",
            "argmin",
            "argsort",
        ]
    ),
    *(
        Sample(name, on_masks(getattr(ag, name)), [(6,)], REAL, on_masks(getattr(np, name)))
        for name in ["bitwise_and", "bitwise_or", "bitwise_xor", "right_shift"]
    ),
    Sample("det_sign", lambda a: np.linalg.slogdet(a).sign, [(4, 2, 2)]),
    Sample("invert", lambda x: ag.invert(x > 0), [(6,)], reference=lambda x: x <= 0),
    Sample("or_nan", lambda x: elementwise.or_nan(x > 0, x), [(6,)], reference=lambda x: x > 0),
    Sample(
        "step", elementwise.step, [(2, 1), (3,)], reference=lambda x, y: np.heaviside(x - y, 0.5)
    ),
    Sample(
        "onehot",
        lambda x: F.one_hot(x.argmax(1), 3),
        [(2, 3)],
        REAL,
        lambda x: np.eye(3)[x.argmax(1)],
    ),
]


# Stands for the `np` of a sample, and has the engine's function wherever there is one.
OURS = ModuleType("ours")
vars(OURS).update({name: getattr(np, name) for name in ["array", "eye", "float64"]}, linalg=OURS)
vars(OURS).update({name: inspect.unwrap(getattr(ag, name)) for name in ag.ops.__all__})


def with_our_functions(function):
    """A sample's function with `ag.f` for each `np.f`, which on plain arrays would be NumPy's."""
    if isinstance(function, ag.Op):
        return function
    if not inspect.isfunction(function):
        return getattr(OURS, function.__name__)
    if function.__globals__ is not globals():
        return function
    names = {**globals(), "np": OURS}
    ours = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    ours.__kwdefaults__ = function.__kwdefaults__
    return ours
