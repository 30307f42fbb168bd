"""The reverse sweep again, for a graph of nothing but floats, with the same derivatives.

Such graphs have tens of thousands of nodes, each worth a few nanoseconds of arithmetic, so the
bookkeeping is all that counts. Here it lives in the nodes' own slots instead of in dictionaries.
"""

import threading
from typing import Any

from autograd.backprop import pull

_counting = threading.RLock()  # the counts are in the nodes, so two sweeps must not overlap


def sweep_scalars(root: Any, seed: float) -> bool:
    """Set the gradients below `root`. False, with no leaf changed, if the graph has other nodes."""
    results: list[Any] = [root]
    earlier: list[tuple[Any, float | None]] = []
    done = False
    with _counting:
        try:
            if _count_uses(results, earlier):
                root._grad = seed
                _propagate(root)
                done = True
        finally:
            if not done:
                for node in results:
                    node._uses = 0
            for leaf, grad in earlier:
                leaf._uses = 0
                leaf._grad = leaf._grad + (grad or 0.0) if done else grad
    return done


def _count_uses(results: list[Any], earlier: list[tuple[Any, float | None]]) -> bool:
    for node in results:
        if node._x is None:
            return False
        for source in node._left, node._right:
            if source is None:
                continue
            if source._uses:
                source._uses += 1
                continue
            if source.op is None:
                earlier.append((source, source._grad))
            elif source._x is None:
                return False
            else:
                results.append(source)
            source._uses = 1
            source._grad = 0.0
    return True


def _propagate(root: Any) -> None:
    ready = [root]
    for node in ready:
        g, x, y = node._grad, node._x, node._y
        source = node._left
        if source is not None:
            if g:
                try:
                    rule = node.op.rules[0]
                    part = g * (rule(node._data, x) if y is None else rule(node._data, x, y))
                except (ArithmeticError, AttributeError, TypeError):
                    part = None
                source._grad += part if type(part) is float and part == part else _careful(node, 0)
            if source.op is not None:
                source._uses = uses = source._uses - 1
                if not uses:
                    ready.append(source)
        source = node._right
        if source is not None:
            if g:
                try:
                    part = g * node.op.rules[1](node._data, x, y)
                except (ArithmeticError, AttributeError, TypeError):
                    part = None
                source._grad += part if type(part) is float and part == part else _careful(node, 1)
            if source.op is not None:
                source._uses = uses = source._uses - 1
                if not uses:
                    ready.append(source)


def _careful(node: Any, position: int) -> float:
    """The general rule, which knows about NaNs, gates and division by zero."""
    record = node.record
    return float(pull(record.op, position, node._grad, record.out, record.saved, {}))
