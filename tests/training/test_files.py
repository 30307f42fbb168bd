import json
import math
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograd import DataError, Value
from nn.errors import FileError
from nn.files import load, save

ROOT = Path(__file__).parents[2]
WEIGHTS = {"w": np.arange(6, dtype=np.float32).reshape(2, 3), "b": np.array([0.5, -1])}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.safetensors"


DTYPES = st.sampled_from(["?", "u1", "i4", ">i8", "f2", "f4", ">f4", "f8"])
LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**130), 2**130),
    st.floats(),
    st.text(),
    arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0)).map(np.transpose),
)
NESTS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.lists(inner), st.tuples(inner, inner), st.dictionaries(st.text() | st.integers(), inner)
    ),
    max_leaves=10,
)


@given(NESTS)
def test_any_nest_comes_back(tmp_path_factory, nest):
    path = tmp_path_factory.getbasetemp() / "nest.safetensors"
    save(nest, path)
    np.testing.assert_equal(load(path), nest)


def test_types_and_order_come_back(path):
    state = {"z": (0.9, 1), 3: [True, None, -math.inf], "f": np.float32(0.1), "0d": np.array(7)}
    save(state, path)
    assert repr(load(path)) == repr(state)


def test_strided_arrays_and_values_keep_their_numbers(path):
    w = WEIGHTS["w"]
    save([w.T, w[:, ::-2], np.broadcast_to(w[0], (2, 3)), Value(w), Value(2.0)], path)
    loaded = load(path)
    np.testing.assert_equal(loaded, [w.T, w[:, ::-2], [w[0], w[0]], w, 2.0])
    loaded[0] += 1
    np.testing.assert_equal(load(path)[0], w.T)


def test_names_that_clash_stay_apart(path):
    state = {"a": {"b": np.zeros(1)}, "a.b": np.ones(1), "__metadata__": np.ones(2)}
    save(state, path)
    np.testing.assert_equal(load(path), state)


def test_weights_are_plain_safetensors_both_ways(path):
    save(WEIGHTS, path)
    np.testing.assert_equal(safetensors.numpy.load_file(path), WEIGHTS)
    safetensors.numpy.save_file(WEIGHTS, path, {"format": "pt"})
    np.testing.assert_equal(load(str(path)), WEIGHTS)


def test_a_file_with_any_byte_changed_is_refused_or_still_right(path):
    save(WEIGHTS, path)
    whole = path.read_bytes()
    for i in range(len(whole)):
        path.write_bytes(whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :])
        try:
            loaded = load(path)
        except FileError as error:
            assert path.name in str(error)
        else:
            np.testing.assert_equal(loaded, WEIGHTS)


@pytest.mark.parametrize("kept", [0, 5, 40, -1])
def test_a_cut_off_file(path, kept):
    save(WEIGHTS, path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(FileError, match="cut off"):
        load(path)


def test_foreign_files(path):
    with pytest.raises(FileNotFoundError):
        load(path)
    path.write_bytes(pickle.dumps(WEIGHTS))
    with pytest.raises(FileError, match=r"pickle.*save_file"):
        load(path)
    path.write_text("epoch,loss\n1,0.5\n")
    with pytest.raises(FileError, match="not a safetensors file"):
        load(path)
    header = json.dumps({"w": {"dtype": "F8_E4M3", "shape": [2], "data_offsets": [0, 2]}}).encode()
    path.write_bytes(len(header).to_bytes(8, "little") + header + b"\0\0")
    with pytest.raises(FileError, match="float32"):
        load(path)
    safetensors.numpy.save_file(WEIGHTS, path, {"gradwalk": '{"version": 2}'})
    with pytest.raises(FileError, match=r"version 2.*upgrade"):
        load(path)


def test_what_cannot_be_saved_leaves_the_old_file(path):
    save(WEIGHTS, path)
    loop = []
    loop.append(loop)
    for state, message in [
        ({"hooks": [print]}, "hooks.0"),
        ({"names": np.array(["a"])}, "names"),
        (loop, "contains itself"),
    ]:
        with pytest.raises(DataError, match=message):
            save(state, path)
    with pytest.raises(DataError, match=r"save\(state, path\)"):
        save(path, WEIGHTS)
    np.testing.assert_equal(load(path), WEIGHTS)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("crash", [False, True])
def test_a_full_disk_or_a_crash_leaves_the_old_file(path, crash):
    save(WEIGHTS, path)
    script = f"""
import resource, signal, numpy, nn.files
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if crash else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
nn.files.save(numpy.ones(10_000), {str(path)!r})
"""
    run = subprocess.run([sys.executable, "-Bc", script], cwd=ROOT, capture_output=True, text=True)
    if crash:
        assert run.returncode == -signal.SIGXFSZ
    else:
        assert "OSError" in run.stderr
        assert list(path.parent.iterdir()) == [path]
    np.testing.assert_equal(load(path), WEIGHTS)


def test_bfloat16_loads_as_float32(path):
    header = {
        "w": {"dtype": "BF16", "shape": [2, 1], "data_offsets": [0, 4]},
        "n": {"dtype": "U8", "shape": [], "data_offsets": [4, 5]},
    }
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + b"\x80\x3f\x20\xc0\x07")
    state = load(path)
    assert (state["w"].dtype, state["w"].tolist(), state["n"]) == (np.float32, [[1], [-2.5]], 7)


def test_long_lists_do_not_fill_the_header(path, monkeypatch):
    monkeypatch.setattr("nn.files.MAX_HEADER", 10_000)
    state = {"losses": [i / 7 for i in range(20_000)], "steps": tuple(range(20_000))}
    save(state, path)
    with pytest.raises(DataError, match="NumPy arrays"):
        save([0.5, None] * 10_000, path)
    assert repr(load(path)) == repr(state)
