"""A gradient is that of the forward pass as it ran, whatever is changed before `backward`.

So a record must not share an array that a user can still write into: a plain one, or the one that
`.data` has handed out. Such an array is copied if a rule will read it.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from autograd.engine.op import Op, Operand
from autograd.engine.support.arrays import FLOATS, Settings
from autograd.engine.support.dtypes import as_constant, as_result
from autograd.engine.support.expr import Expr
from autograd.engine.support.scope import current_scope
from autograd.engine.support.storage import Storage
from autograd.errors import GradientError

SMALL = 1024  # an input up to this size is copied even if no rule reads it, for pictures to show
_IMMUTABLE = frozenset({bool, int, float, str, tuple, type(None)})


def snapshot(
    op: Op, operands: Sequence[Any], settings: Settings, tracked: Collection[int]
) -> list[Any]:
    """The data of each operand, safe from later changes. Mutable `settings` are copied in place."""
    if settings and not _IMMUTABLE.issuperset(map(type, settings.values())):
        settings.update({name: _copied(op, name, x) for name, x in settings.items()})
    saved, trace = [], current_scope().trace
    for x in operands:
        if isinstance(x, Storage) and not (type(x._data) is np.ndarray and x._exposed):
            saved.append(x.raw if trace else x._data)
        else:
            saved.append(_safe(op, operands, len(saved), settings, tracked))
    return saved


def _safe(
    op: Op, operands: Sequence[Any], position: int, settings: Settings, tracked: Collection[int]
) -> Any:
    x = operands[position]
    data = x.raw if isinstance(x, Storage) else as_constant(op, operands, position, settings)
    if type(data) is not np.ndarray:
        return data
    if tracked and (data.size <= SMALL or _is_read(op, position, tracked, settings)):
        return data.copy("K")
    return data.view()  # so that an op which returns its very input also gives a view


def result_data(out: Any, operands: Sequence[Any], saved: Sequence[Any]) -> Any:
    """What an op gave, as a Value holds it. A view of an exposed array is copied."""
    if not (type(out) is np.ndarray and out.ndim and out.dtype in FLOATS):
        out = as_result(out)
    if type(out) is np.ndarray and out.base is not None:
        for x, data in zip(operands, saved, strict=True):
            is_exposed = type(data) is np.ndarray and (not isinstance(x, Storage) or x._exposed)
            if is_exposed and np.may_share_memory(out, data):
                return out.copy("K")
    return out


def _is_read(op: Op, position: int, tracked: Collection[int], settings: Settings) -> bool:
    """Whether the rule of any tracked input reads the elements of the input at `position`."""
    if op.reads is not None:
        return any(position in op.reads[rule] for rule in tracked)
    return not (op.affine and op.has_rule(position, settings))


def _copied(op: Op, name: str, setting: object) -> object:
    if isinstance(setting, Operand) and not isinstance(setting, Expr):
        raise GradientError(f"{op} got a Value as the setting {name}: pass inputs by position")
    return setting.copy() if isinstance(setting, (np.ndarray, list, dict)) else setting
