"""Work that is shared out gives the eager result, and the same bits on any number of threads."""

import numpy as np
import pytest
from agreement import THREADS, assert_same, bits, on_any_threads
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import dtypes, graph_inputs, lengths, moves, random_graph, seeds, with_gradients
from samples import SAMPLES

import autograd as ag
import nn

counts = st.sampled_from([1, 2, 3, 4, 7])


@settings(max_examples=12)
@given(st.lists(moves, min_size=1, max_size=4), lengths, lengths, counts, dtypes, seeds)
def test_random_graphs(moves, rows, columns, blocks, dtype, seed):
    rng = np.random.default_rng(seed)
    calls = [graph_inputs(rng, rows, columns, dtype, special) for special in (0, 0, 0.02)]
    on_any_threads(random_graph(moves), *calls, blocks=blocks)


@settings(max_examples=8)
@given(lengths, lengths, lengths, st.booleans(), st.booleans(), counts, dtypes, seeds)
def test_products(rows, inner, columns, flip_a, flip_b, blocks, dtype, seed):
    rng = np.random.default_rng(seed)
    shapes = [(rows, inner)[:: -1 if flip_a else 1], (inner, columns)[:: -1 if flip_b else 1]]
    function = with_gradients(lambda a, b: (a.T if flip_a else a) @ (b.T if flip_b else b))
    calls = [[rng.normal(size=s).astype(dtype) for s in shapes] for _ in range(2)]
    on_any_threads(function, *calls, blocks=blocks)


@pytest.mark.slow
@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_every_op(sample):
    calls = [sample.inputs(seed, np.float64) for seed in (0, 1)]
    on_any_threads(with_gradients(sample.function), *calls, blocks=2, threads=[2])


cube = ag.Elementwise("cube", lambda x: x**3)
ROW_BY_ROW = {
    "reductions": lambda x, i: (x.max(0), x.min(), (x > 0).any(0), (x > -9).all(), x.prod(0)),
    "counts": lambda x, i: (
        i.sum(),
        i.max(),
        (x > 0).sum(0),
        x.argmax(1),
        x.argmax(0),
        x.cumsum(1),
    ),
    "picks": lambda x, i: ag.grad(lambda x: (x[np.arange(len(x)), i] ** 2).sum())(x),
    "lookups": lambda x, i: ag.grad(lambda table: (table[i] * x).sum())(x[:6]),
    "two lookups": lambda x, i: ag.grad(lambda t: (t[i] * x).sum() + t[i[:3]].sum())(x[:6]),
    "slices": lambda x, i: ag.grad(lambda x: (x[:, 1] * x[..., -1] * x[:, None, 2].T).sum())(x),
    "shifts": lambda x, i: ag.grad(lambda x: (x[1:] * x[:-1]).sum() + (x * x).sum())(x),
    "joins": lambda x, i: (np.stack([x, 2 * x]).sum(1), np.concatenate([x, -x], 1).T * 2),
    "merged rows": lambda x, i: np.tanh(x.reshape(-1, 2)).T @ x.reshape(-1, 2),
    "mixed rows": lambda x, i: ((x * 2).reshape(2, -1).sum(0), (x @ x.T) @ x),
    "a sum used twice": lambda x, i: ((x * x.sum(0)).sum(0) + x.sum(0), (x.T @ x).T + x.T @ -x),
    "NumPy between": lambda x, i: (cube(x * 2).sum(0), (x * 3).cumprod(0).sum(0)),
}


@pytest.mark.parametrize("rows", [12, 13])
@pytest.mark.parametrize("name", ROW_BY_ROW)
def test_each_way_to_use_rows(name, rows):
    rng = np.random.default_rng(0)
    calls = [(rng.normal(size=(rows, 6)), rng.integers(6, size=rows)) for _ in range(2)]
    assert "blocks" in on_any_threads(ROW_BY_ROW[name], *calls, blocks=3, threads=[5]).program


def test_an_infinity_in_a_repeated_row_counts_once():
    x = np.ones((13, 4))
    x[8:11, 0] = np.inf
    on_any_threads(lambda x: (x.sum(0), x.T @ abs(x)), [x], blocks=3)


def test_an_index_out_of_range_in_any_block_is_reported():
    table, indices = np.ones((6, 3)), np.zeros(40, int)
    compiled = on_any_threads(lambda i, table: table[i].sum(0), (indices, table), blocks=7)
    for position in 0, 20, 39:
        with pytest.raises(IndexError):
            compiled(np.where(np.arange(40) == position, 6, 0), table)


@pytest.mark.parametrize(("rows", "norm"), [(2048, nn.LayerNorm), (2053, nn.BatchNorm1d)])
def test_a_narrow_network_trains_in_blocks(monkeypatch, rows, norm):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(rows, 7)).astype(np.float32), rng.integers(3, size=rows)

    def trained(wrap):
        ag.manual_seed(0)
        model = nn.Sequential(nn.Linear(7, 24), norm(24), nn.Tanh(), nn.Linear(24, 3))
        optimizer = nn.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

        @wrap
        def step(x, y):
            optimizer.zero_grad()
            nn.CrossEntropyLoss()(model(x), y).backward()
            optimizer.step()

        for _ in range(5):
            step(x, y)
        return step, model.state_dict()

    found = []
    for count in THREADS:
        monkeypatch.setenv("OMP_NUM_THREADS", str(count))
        step, state = trained(ag.compile)
        assert "blocks" in step.program
        found.append(bits(state))
    assert found[0] == found[1] == found[2]
    assert_same(state, trained(lambda step: step)[1])


@pytest.mark.parametrize("shape", [(300_001,), (3, 70_001), (1501, 131)])
def test_large_loops_are_shared(shape):
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    for function in np.tanh, lambda x: np.exp(x).sum(-1):
        assert "@share" in on_any_threads(function, [x]).llvm


def test_a_long_sum_is_shared_and_keeps_its_digits():
    x = np.full(3_000_001, 0.1, np.float32)
    total = on_any_threads(np.sum, [x])
    assert "blocks" in total.program
    assert total(x) == pytest.approx(300_000.1, rel=1e-6)
