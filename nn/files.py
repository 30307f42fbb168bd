"""Weights and checkpoints, as safetensors files. docs/files.md has the format."""

import json
import math
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from autograd import DataError, Value, atomic
from autograd.atomic import PathLike
from autograd.nests import Path as Place
from autograd.nests import fold
from nn.errors import FileError
from nn.tables import Array

VERSION = 1
METADATA_KEY = "gradwalk"
MAX_HEADER = 100_000_000  # bytes: the limit of safetensors
LONG_LIST = 10_000  # from this length, a list of floats or of integers is stored as a tensor
NUMPY_DTYPES = {"BOOL", "F16", "F32", "F64", "C64"} | {
    f"{k}{n}" for k in "IU" for n in (8, 16, 32, 64)
}
Arrays = dict[str, Array]


def save(state: Any, path: PathLike) -> None:
    """Write a `state_dict`, or any nest of dicts, lists, tuples, arrays, numbers, text and None.

    If the save fails part of the way, the file that was at `path` stays whole.
    """
    if not isinstance(path, (str, os.PathLike)):
        raise DataError(f"the call is nn.save(state, path), but the path is a {_kind(path)}")
    arrays: Arrays = {}
    tree = _encode(state, arrays)
    header = json.dumps({"version": VERSION, "crc32": _checksum(tree, arrays), "tree": tree})
    listing = sum(len(json.dumps(name)) + 100 + 20 * x.ndim for name, x in arrays.items())
    if len(json.dumps(header)) + listing > MAX_HEADER:
        raise DataError(
            f"cannot save {path}: what is not in arrays takes over {MAX_HEADER // 10**6} MB, the "
            "limit of a safetensors header. Turn long lists into NumPy arrays"
        )
    atomic.write(path, safetensors.numpy.save(arrays, {METADATA_KEY: header}))


def load(path: PathLike) -> Any:
    """What `save` wrote. Any other safetensors file gives a dict of its arrays."""
    arrays, metadata = _read(Path(path).expanduser())
    if METADATA_KEY not in metadata:
        return arrays
    try:
        header = json.loads(metadata[METADATA_KEY])
        version = header["version"]
        if version == VERSION:
            if header["crc32"] != _checksum(header["tree"], arrays):
                raise ValueError("its contents do not match their checksum")
            return _decode(header["tree"], arrays)
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise FileError(f"{path} is corrupt ({error}): restore it from a copy") from None
    raise FileError(
        f"{path} has format version {version!r}, and this gradwalk reads version {VERSION}: "
        "upgrade gradwalk"
    )


def _read(path: Path) -> tuple[Arrays, dict[str, str]]:
    with path.open("rb") as raw:  # a missing file raises Python's own error here
        start = raw.read(9)
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            names = file.keys()
            dtypes = {name: file.get_slice(name).get_dtype() for name in names}
            if unknown := set(dtypes.values()) - NUMPY_DTYPES - {"BF16"}:
                raise FileError(
                    f"{path} holds a dtype that NumPy lacks ({min(unknown)}): convert it to "
                    "float32 before saving"
                )
            widened = _bfloat16_arrays(path) if "BF16" in dtypes.values() else {}
            arrays = {n: widened[n] if n in widened else file.get_tensor(n) for n in names}
            return arrays, file.metadata() or {}
    except safetensors.SafetensorError as error:
        if start[8:] == b"{" or len(start) < 9:
            fault = f"is empty, cut off or corrupt ({error}): restore it from a copy"
        elif start.startswith((b"PK", b"\x80")):
            fault = (
                "is not a safetensors file but a zip archive or a pickle, as torch.save writes, "
                "and loading one can run code. In PyTorch, save with "
                "safetensors.torch.save_file(model.state_dict(), path)"
            )
        else:
            fault = "is not a safetensors file, or its header is corrupt"
    raise FileError(f"{path} {fault}")


def _bfloat16_arrays(path: Path) -> Arrays:
    """NumPy lacks bfloat16, which is the upper half of a float32."""
    arrays = {}
    for name, tensor in safetensors.deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
        if tensor["dtype"] == "BF16":
            bits = np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16
            arrays[name] = bits.view(np.float32).reshape(tensor["shape"])
    return arrays


def _encode(state: object, arrays: Arrays) -> object:
    """`state` as JSON, with its arrays moved into `arrays` and named after their places."""

    def opens(x: object) -> bool:
        return isinstance(x, (Mapping, list, tuple)) and not _is_long_list(x)

    def leaf(place: Place, x: Any) -> object:
        x = x.raw if isinstance(x, Value) else x
        if isinstance(x, float):
            return float(x) if math.isfinite(x) else {"float": str(x)}
        if x is None or isinstance(x, (int, str)):
            return x
        name = ".".join(map(str, place)) or "state"
        is_list = isinstance(x, (list, tuple))
        array = np.array(x) if is_list else _plain_array(x, name)
        while name in arrays or name == "__metadata__":
            name += "'"
        arrays[name] = array
        if is_list:
            return {"array": name, "as": "list" if isinstance(x, list) else "tuple"}
        return {"number" if isinstance(x, np.generic) else "array": name}

    def branch(place: Place, container: object, items: dict[Any, object]) -> object:
        if isinstance(container, Mapping):
            return {"dict": [[fold(k, leaf, branch, opens, place), x] for k, x in items.items()]}
        return [*items.values()] if isinstance(container, list) else {"tuple": [*items.values()]}

    return fold(state, leaf, branch, opens)


def _is_long_list(x: object) -> bool:
    """Whether it is worth storing as an array, and would come back with the very same numbers."""
    if not isinstance(x, (list, tuple)) or len(x) < LONG_LIST:
        return False
    kinds = set(map(type, x))
    return kinds == {float} or (kinds == {int} and max(map(abs, x)) < 2**63)


def _plain_array(item: Any, name: str) -> Array:
    if hasattr(item, "state_dict"):
        raise DataError(f"cannot save {name}, a {_kind(item)}: save its .state_dict() instead")
    if hasattr(item, "__array__") and not np.ma.isMaskedArray(item):
        array = np.asarray(item)
        if array.dtype.kind in "biuf" and array.itemsize <= 8:
            # safetensors copies memory as it lies, which would scramble a transposed array.
            return np.asarray(array, array.dtype.newbyteorder("<"), order="C")
    raise DataError(
        f"cannot save {name}, a {_kind(item)}: a file holds arrays of real numbers, numbers, text "
        "and None, in dicts, lists and tuples"
    )


def _kind(item: Any) -> str:
    return type(item).__name__ + (f" of {item.dtype}" if hasattr(item, "dtype") else "")


def _decode(node: Any, arrays: Arrays) -> Any:
    match node:
        case {"dict": pairs}:
            return {_decode(key, arrays): _decode(x, arrays) for key, x in pairs}
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"array": name, "as": kind}:
            return arrays[name].tolist() if kind == "list" else tuple(arrays[name].tolist())
        case {"array": name}:
            return arrays[name]
        case {"number": name}:
            return arrays[name][()]
        case {"float": text}:
            return float(text)
        case list():
            return [_decode(x, arrays) for x in node]
    return node


def _checksum(tree: Any, arrays: Arrays) -> int:
    """safetensors checks the layout of a file, but not the numbers in it."""
    crc = zlib.crc32(json.dumps(tree).encode())
    for name in sorted(arrays):
        array = arrays[name]
        crc = zlib.crc32(f"{array.dtype}{list(array.shape)}".encode(), crc)
        crc = zlib.crc32(array.reshape(-1).data, crc)
    return crc
