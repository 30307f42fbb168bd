"""The rest of what users call, written once for gradwalk and PyTorch."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from worker import Trial, repeated

from contenders.layered import Library

# Each takes the library's functions and two n × n matrices, and is timed forward and backward.
OP_FAMILIES: dict[str, Callable[[Any, Any, Any], Any]] = {
    "arithmetic": lambda f, a, b: (a + b) * a - b / (a * a + 1),
    "broadcasting": lambda f, a, b: a * b[0] + b[:, :1],
    "transcendental": lambda f, a, b: f.tanh(a) + f.exp(b) + f.log(a * a + 1) + f.sin(b),
    "selection": lambda f, a, b: f.where(a > 0, f.maximum(a, b), f.clip(b, -1, 1)) + f.relu(a),
    "reductions": lambda f, a, b: a.sum(0) * b.mean(1) + f.logsumexp(a, 1) + b.max(),
    "softmax": lambda f, a, b: f.softmax(a, 1) * f.log_softmax(b, 1),
    "shapes": lambda f, a, b: f.concatenate([a.T, b]).reshape(-1) * f.stack([b, a]).reshape(-1),
    "indexing": lambda f, a, b: a[np.arange(len(a)) // 2] * b[::2].sum(),
    "sorting and scans": lambda f, a, b: f.cumsum(a, 1) * b[0][f.argsort(b[1])],
    "matrix products": lambda f, a, b: a @ b + f.einsum("ij,kj->ik", a, b),
    "linear algebra": lambda f, a, b: getattr(f, "linalg", f).solve(
        a + f.diag(b[0] ** 2 + len(a)), b
    ),
}

SIZES = dict.fromkeys(OP_FAMILIES, (8,)) | {
    "loader": (1_000, 60_000),
    "jacobian": (4, 256),
    "hessian": (4, 256),
    "gradient check": (4, 128),
    "save": (8, 1_024),
    "load": (8, 1_024),
}


@dataclass
class Engine:
    library: Library
    functions: Any
    tracked: Callable[..., Any]
    jacobian: Callable[..., Any]
    hessian: Callable[..., Any]
    check_gradients: Callable[..., Any]
    save: Callable[..., Any]
    load: Callable[..., Any]
    loader: Callable[..., Any]


def trial(engine: Engine, case: str, size: int) -> Trial:
    kinds = {"loader": _loader, "save": _files, "load": _files}
    run = kinds.get(case, _ops if case in OP_FAMILIES else _derivatives)(engine, case, size)
    return repeated(run, [np.abs(np.asarray(x)).mean() for x in run()])


def _normal(*shape: int) -> Any:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def _ops(engine: Engine, case: str, size: int) -> Callable[[], Any]:
    a, b = map(engine.tracked, _normal(2, size, size))

    def run() -> Any:
        a.grad = b.grad = None
        OP_FAMILIES[case](engine.functions, a, b).sum().backward()
        return a.grad, b.grad

    return run


def _loader(engine: Engine, case: str, size: int) -> Callable[[], Any]:
    data, tensor = engine.library.data, engine.library.tensor
    dataset = data.TensorDataset(tensor(_normal(size, 64)), tensor(np.arange(size)))
    loader = engine.loader(dataset, 64)
    return lambda: [sum(len(labels) for _, labels in loader)]


def _derivatives(engine: Engine, case: str, size: int) -> Callable[[], Any]:
    numbers = _normal(size + 1, size).astype(np.float64) / size**0.5
    x, weight = engine.library.tensor(numbers[0]), engine.library.tensor(numbers[1:])

    def layers(x: Any) -> Any:
        return engine.functions.tanh(weight @ engine.functions.tanh(weight @ x))

    def check() -> Any:
        engine.check_gradients(layers, x)  # raises if it fails
        return []

    jacobian, hessian = engine.jacobian(layers), engine.hessian(lambda x: layers(x).sum())
    return {"jacobian": lambda: [jacobian(x)], "hessian": lambda: [hessian(x)]}.get(case, check)


def _files(engine: Engine, case: str, size: int) -> Callable[[], Any]:
    folder = tempfile.TemporaryDirectory()  # removed with the closures below
    weights = {f"{i}.weight": engine.library.tensor(_normal(size, size)) for i in range(4)}

    def save() -> Any:
        engine.save(weights, f"{folder.name}/net.safetensors")
        return []

    def load() -> Any:  # reads every number, since a library may only map the file
        return [x.sum() for x in engine.load(f"{folder.name}/net.safetensors").values()]

    save()
    return save if case == "save" else load
