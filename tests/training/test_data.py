import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd
from autograd import DataError, ShapeError, Value
from nn import datasets
from nn.data import DataLoader, Dataset, Subset, TensorDataset, random_split

X = np.arange(12.0).reshape(6, 2)
Y = np.arange(6)


class Squares(Dataset):
    def __len__(self):
        return 5

    def __getitem__(self, index):
        return [float(index)], index**2


def seen(loader):
    return np.concatenate([y for _, y in loader]).tolist()


@given(st.integers(1, 40), st.integers(1, 50), st.booleans())
def test_an_epoch_holds_each_example_once_beside_its_target(n, size, shuffle):
    loader = DataLoader(TensorDataset(np.arange(n) * 10.0, np.arange(n)), size, shuffle)
    batches = list(loader)
    assert len(batches) == len(loader) == -(-n // size)
    assert all(len(x) == size for x, _ in batches[:-1])
    assert all((x == y * 10).all() for x, y in batches)
    assert sorted(seen(batches)) == list(range(n))


def test_drop_last_drops_only_a_short_batch():
    assert seen(DataLoader((X, Y), 4, drop_last=True)) == [0, 1, 2, 3]
    assert seen(DataLoader((X, Y), 3, drop_last=True)) == [0, 1, 2, 3, 4, 5]


def test_shuffling_differs_by_epoch_and_repeats_by_seed():
    loader = DataLoader((np.zeros(50), np.arange(50)), 8, shuffle=True)
    autograd.manual_seed(3)
    first, second = seen(loader), seen(loader)
    autograd.manual_seed(3)
    assert first != second
    assert loader.order(2).tolist() == [first, second]
    own = [DataLoader(loader.dataset, 8, shuffle=True, seed=1) for _ in range(2)]
    assert seen(own[0]) == seen(own[1])


def test_a_pickled_loader_still_follows_manual_seed():
    loader = DataLoader((np.zeros(50), np.arange(50)), 8, shuffle=True)
    copy = pickle.loads(pickle.dumps(loader))
    autograd.manual_seed(5)
    expected = seen(loader)
    autograd.manual_seed(5)
    assert seen(copy) == expected


def test_writing_into_a_batch_leaves_the_data_alone():
    inputs = X.copy()
    for x, _ in DataLoader((inputs, Y), 2):
        x *= 0
    assert (inputs == X).all()


@pytest.mark.parametrize(
    "inputs",
    [
        X.tolist(),
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        *(X.astype(dtype) for dtype in (np.uint8, np.float16, np.longdouble, ">f4", ">i2", object)),
        pd.DataFrame(X, index=[9, 3, 5, 1, 0, 2]),
        pd.DataFrame(X).astype({0: "Int64", 1: "Float32"}),
        Value(X),
    ],
)
def test_every_form_of_input_gives_the_same_batches(inputs):
    x, y = next(iter(DataLoader(TensorDataset(inputs, pd.Series(Y, index=Y[::-1])), 4)))
    assert type(x) is np.ndarray and x.flags.c_contiguous and x.dtype.isnative
    assert x.tolist() == X[:4].tolist() and y.tolist() == [0, 1, 2, 3]


def test_a_frame_may_mix_booleans_and_numbers():
    frame = pd.DataFrame({"tall": [True, False], "age": [3, 4]})
    assert TensorDataset(frame).tensors[0].tolist() == [[1, 3], [0, 4]]


def test_huge_numbers_are_finite():
    assert len(TensorDataset(np.full((3, 2), 3e38, np.float32))) == 3


def test_other_kinds_of_data_set():
    assert seen(DataLoader(Squares(), 2)) == [0, 1, 4, 9, 16]
    assert next(iter(DataLoader(Squares(), 2)))[0].shape == (2, 1)
    assert seen(DataLoader(list(zip(X, Y, strict=True)), 4)) == Y.tolist()
    assert [batch.shape for batch in DataLoader(X, 4)] == [(4, 2), (2, 2)]


def test_a_subclass_that_changes_its_examples_is_asked_for_them():
    class Shifted(TensorDataset):
        def __getitem__(self, index):
            x, y = super().__getitem__(index)
            return x, y + 1

    assert seen(DataLoader(Shifted(X, Y), 4)) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("inputs", "targets", "error", "message"),
    [
        (X, Y[:5], ShapeError, "6 rows in inputs and 5 rows in targets"),
        ([], [], ShapeError, "empty"),
        (3.0, 1, ShapeError, "one row for each example"),
        ([[1, 2], [3]], [0, 1], DataError, "differ in length"),
        ([[1, 2], [3, np.nan]], [0, 1], DataError, "inputs: NaN in row 1, column 1"),
        ([[1], [2]], [0, -np.inf], DataError, "targets: -inf in row 1"),
        ([[1], [2]], ["cat", "dog"], DataError, "targets.*text"),
        (pd.DataFrame({"age": [1, 2], "city": ["a", "b"]}), [0, 1], DataError, "'city'.*text"),
        (pd.DataFrame({"a": [1, 2], "b": [1, None]}), [0, 1], DataError, "NaN.*row 1, column 'b'"),
        (pd.DataFrame({"a": 1, "b": pd.array([1, None])}), [0, 1], DataError, "NaN.*column 'b'"),
        ([[1], [2]], pd.Series(["a", "b"], name="kind", dtype="category"), DataError, "'kind'"),
    ],
)
def test_bad_data_is_named(inputs, targets, error, message):
    with pytest.raises(error, match=message):
        TensorDataset(inputs, targets)


@pytest.mark.parametrize("size", [0, -1, 2.5, "8", None])
def test_bad_batch_size(size):
    with pytest.raises(DataError, match="batch_size"):
        DataLoader((X, Y), size)


def test_a_loader_with_no_batches_is_refused():
    with pytest.raises(ShapeError, match="drop_last"):
        DataLoader((X, Y), 7, drop_last=True)


def test_a_split_is_a_seeded_partition():
    data = TensorDataset(np.arange(101) * 2.0, np.arange(101))
    parts = random_split(data, [0.7, 0.2, 0.1], seed=4)
    assert [len(part) for part in parts] == [71, 20, 10]
    labels = np.concatenate([part.tensors[1] for part in parts])
    assert sorted(labels) == list(range(101)) != labels.tolist()
    assert all((x == 2 * y).all() for x, y in (part.tensors for part in parts))
    assert random_split(data, [71, 30], seed=4)[0].tensors[1].tolist() == labels[:71].tolist()
    left, right = random_split(Squares(), [3, 2])
    assert sorted(seen(DataLoader(left)) + seen(DataLoader(right))) == [0, 1, 4, 9, 16]


@pytest.mark.parametrize("lengths", [[0.5, 0.4], [4, 4], [1.5, -0.5], [0.99, 0.01], 0.2, [4.5, 2]])
def test_bad_split(lengths):
    with pytest.raises(DataError):
        random_split((X, Y), lengths)


def test_gates_follow_their_logic():
    a, b = datasets.logic_gate("and")[0].T.astype(bool)
    for name, truth in {"AND": a & b, "or": a | b, "xor": a ^ b}.items():
        assert (datasets.logic_gate(name)[1] == truth).all()
    for name, truth in {"nand": a & b, "nor": a | b, "xnor": a ^ b}.items():
        assert (datasets.logic_gate(name)[1] != truth).all()
    with pytest.raises(DataError, match="xor"):
        datasets.logic_gate("maybe")


def test_moons_lie_on_two_half_circles():
    x, y = datasets.moons(101, noise=0)
    assert np.bincount(y).tolist() == [51, 50]
    centres = np.array([[0, 0], [1, 0.5]])[y]
    np.testing.assert_allclose(np.linalg.norm(x - centres, axis=1), 1, atol=1e-6)
    assert (x[y == 0, 1] >= -1e-6).all() and (x[y == 1, 1] <= 0.5 + 1e-6).all()


def test_spirals_are_turned_copies_of_one_arm():
    x, y = datasets.spirals(40, classes=4, noise=0)
    points = x[:, 0] + 1j * x[:, 1]
    np.testing.assert_allclose(points[y == 1], 1j * points[y == 0], atol=1e-6)
    assert (datasets.spirals(seed=1)[0] == datasets.spirals(seed=1)[0]).all()


def test_least_squares_recovers_linear_data():
    x, y = datasets.linear([2, -3.4], 4.2, seed=0)
    solution, residual, *_ = np.linalg.lstsq(np.c_[x, np.ones(1000)], y)
    np.testing.assert_allclose(solution.ravel(), [2, -3.4, 4.2], atol=2e-3)
    assert np.sqrt(residual[0] / 1000) == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("form", [list, np.ndarray.tolist, lambda rows: list(map(Value, rows))])
def test_a_list_holds_examples(count, form):
    vectors = np.arange(3.0 * count).reshape(count, 3)
    batches = list(DataLoader(form(vectors), batch_size=2))
    np.testing.assert_equal(batches, [vectors[i : i + 2] for i in range(0, count, 2)])


def test_examples_may_be_numbers_or_lists_of_parts():
    assert [batch.tolist() for batch in DataLoader([1, 2, 3], 2)] == [[1, 2], [3]]
    rows = np.arange(4.0).reshape(2, 2)
    for targets in [7, 8], -rows:
        (batch,) = DataLoader([list(pair) for pair in zip(rows, targets, strict=True)], 2)
        np.testing.assert_equal(batch, (rows, targets))


def test_a_subset_takes_a_mask():
    labels = np.array([5, 6, 5])
    assert [x for x, _ in Subset(([10, 11, 12], labels), labels == 5)] == [10, 12]
