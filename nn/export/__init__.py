"""Writing a model as an ONNX file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import atomic
from autograd.compiler.onnx import export
from autograd.compiler.onnx.batches import DependsOnSize
from autograd.compiler.onnx.tracing import name_of
from autograd.engine.value import Value, constant
from autograd.errors import CompileError, DataError, ShapeError, describe, refuse_foreign
from autograd.nests import Path, fold, leaves_by_path, rebuilt
from nn.export.layers import LAYER_FORMS
from nn.functional.inputs import data_of
from nn.modules.module import Module
from nn.modules.parameter import UninitializedParameter
from nn.training.evaluation import evaluating, outputs_of


def export_onnx(
    model: Callable[..., Any], example: Any, path: atomic.PathLike, *, batch_axis: Any = 0
) -> None:
    """Write the model in `eval` mode, for any batch size, with its weights under their names.

    `example` is a batch of inputs, or a tuple with one for each argument of the model. It fixes
    their dtypes and all their other axes. `batch_axis` is one axis for all of them, or a tuple with
    one for each. An input whose axis is None keeps the shape of its example.
    """
    refuse_foreign("export_onnx", model)
    if not callable(model) or isinstance(model, type):
        raise DataError(f"export_onnx takes the model itself, but got {describe(model)}")
    atomic.destination(path)
    arguments = example if isinstance(example, tuple) else (example,)
    given = {place: x for place, x in leaves_by_path(arguments, _opens).items() if _is_input(x)}
    if not given:
        raise DataError(f"export_onnx needs an example of the inputs, but got {describe(example)}")
    title = getattr(model, "__name__", type(model).__name__)

    with evaluating(model) as ready:
        state = ready._state() if isinstance(ready, Module) else {}
        for name, value in state.items():
            if isinstance(value, UninitializedParameter) and not value.size:
                raise DataError(f"cannot export {title}: {name} has no size until the first call")
        weights = {value: name for name, value in reversed(state.items())}  # a tied one's first
        names = {place: name_of("input", place[len(arguments) == 1 :], weights) for place in given}
        inputs = {names[place]: np.asarray(data_of(x)) for place, x in given.items()}
        axes = _batch_axes(inputs, {names[place]: _axis_at(batch_axis, place) for place in given})
        call = _taking_arrays(ready, arguments, given)
        try:
            content = export(call, inputs, axes, weights, LAYER_FORMS, title)
        except DependsOnSize as error:
            raise CompileError(
                f"cannot export {title} for any batch size: {error}. If the batch is on another "
                "axis, pass batch_axis; for the example's size alone, pass batch_axis=None"
            ) from error
        except CompileError as error:
            raise CompileError(f"cannot export {title}: {error}") from error
    atomic.write(path, content)


def _taking_arrays(model: Any, arguments: Any, given: dict[Path, Any]) -> Callable[..., Any]:
    """A function that calls the model with an array in the place of each one that was given."""
    others = fold(arguments, lambda place, x: None if place in given else x, rebuilt, _opens)
    are_values = {place: isinstance(x, Value) for place, x in given.items()}

    def call(*arrays: Any) -> Any:
        pairs = zip(are_values, arrays, strict=True)
        new = {place: constant(x) if are_values[place] else x for place, x in pairs}
        return outputs_of(model, *fold(others, new.get, rebuilt, _opens))

    return call


def _opens(x: object) -> bool:
    """Whether it holds several inputs. A list of numbers is one."""
    is_list = isinstance(x, list) and all(isinstance(item, Value) and item.shape for item in x)
    return is_list or isinstance(x, (tuple, dict))


def _is_input(x: object) -> bool:
    """Anything else, such as a flag, is built into the file."""
    return isinstance(x, (Value, list)) or hasattr(x, "__array__")


def _axis_at(batch_axis: Any, place: Path) -> Any:
    axis = batch_axis
    try:
        for key in place:
            axis = axis[key] if isinstance(axis, (tuple, list, dict)) else axis
    except (LookupError, TypeError):
        axis = ()
    if axis is not None and not isinstance(axis, (int, np.integer)):
        raise DataError(
            f"batch_axis is an integer or None, or has one for each input, but got {batch_axis!r}"
        )
    return axis


def _batch_axes(inputs: dict[str, Any], wanted: dict[str, int | None]) -> dict[str, int]:
    axes = {}
    for name, axis in wanted.items():
        if axis is not None and (x := inputs[name]).ndim:
            if not -x.ndim <= axis < x.ndim or not x.shape[axis]:
                raise ShapeError(f"the example {describe(x)} has no rows on batch_axis={axis}")
            axes[name] = int(axis % x.ndim)
    if len({inputs[name].shape[axis] for name, axis in axes.items()}) > 1:
        raise ShapeError(
            f"the examples {describe(*inputs.values())} differ in their number of rows: give "
            "batch_axis one axis for each, with None for an input that has no batch"
        )
    return axes
