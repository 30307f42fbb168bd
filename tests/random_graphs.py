"""Random graphs and their inputs, for the tests of each back end of the compiler."""

import numpy as np
from hypothesis import strategies as st

import autograd as ag
from autograd import Value

dtypes = st.sampled_from([np.float32, np.float64])
seeds = st.integers(0, 2**32 - 1)
lengths = st.one_of(st.integers(1, 20), st.sampled_from([31, 32, 33, 47, 64, 65, 100]))
SPECIAL = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan]


def with_gradients(function):
    def both(*arrays):
        values = [Value(x) for x in arrays]
        out = function(*values)
        weights = np.cos(np.arange(out.size)).reshape(out.shape).astype(out.dtype)
        (out * weights).sum().backward()
        return out, [value.grad for value in values]

    return both


UNARY = [ag.tanh, ag.relu, ag.sigmoid, ag.softplus, abs, ag.exp, ag.log, ag.sqrt, ag.sin, ag.sign]
BINARY = [ag.add, ag.subtract, ag.multiply, ag.divide, ag.maximum, ag.minimum]
MOVES = [
    *(lambda x, y, f=f: f(x) for f in UNARY),
    *BINARY,
    lambda x, y: ag.where(x > y, x, y * 2),
    lambda x, y: x**2 - y**3,
    lambda x, y: x - y.max(-1, keepdims=True),
    lambda x, y: x + y.mean(0),
    lambda x, y: x * y.sum(1, keepdims=True) + y.sum(0) - y.min(),
    lambda x, y: x[::-1] + y[:, ::-1],
    lambda x, y: x.T.reshape(x.shape) * y,
    lambda x, y: ag.concatenate([x[:, 1:], y[:, :1]], 1),
    lambda x, y: x[np.arange(len(x)) // 2] - y[-1, 0],
    lambda x, y: x.softmax(0) + y.log_softmax(-1),
    lambda x, y: (x @ y.T) @ x / x.size,
]


def random_graph(moves):
    def function(a, b, row):
        nodes = [a, b, a * row]
        for move, first, second in moves:
            nodes.append(MOVES[move](nodes[~first % len(nodes)], nodes[~second % len(nodes)]))
        return nodes[-1] + nodes[len(nodes) // 2]

    return with_gradients(function)


moves = st.tuples(st.integers(0, len(MOVES) - 1), st.integers(0, 2), st.integers(0, 9))


def graph_inputs(rng, rows, columns, dtype, special=0.0):
    arrays = [rng.normal(size=shape) for shape in [(rows, columns)] * 2 + [(columns,)]]
    odd = [np.where(rng.random(x.shape) < special, rng.choice(SPECIAL, x.shape), x) for x in arrays]
    return [x.astype(dtype) for x in odd]
