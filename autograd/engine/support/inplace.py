"""Errors for `p -= step` on a weight. It builds a new Value, and leaves the model as it was."""

from typing import Any

from autograd.engine.support.scope import WEIGHTS, current_scope
from autograd.engine.support.storage import Storage
from autograd.errors import GradientError, describe


class InPlaceHints(Storage):
    __slots__ = ()

    # fmt: off
    def __iadd__(self, other: Any) -> Any: return self._not_in_place("+", other)
    def __isub__(self, other: Any) -> Any: return self._not_in_place("-", other)
    def __imul__(self, other: Any) -> Any: return self._not_in_place("*", other)
    def __itruediv__(self, other: Any) -> Any: return self._not_in_place("/", other)
    def __ipow__(self, other: Any) -> Any: return self._not_in_place("**", other)
    def __imatmul__(self, other: Any) -> Any: return self._not_in_place("@", other)
    # fmt: on

    def _not_in_place(self, symbol: str, other: object) -> Any:
        if self.op is None and (self._is_weight() or self._is_update(other)):
            raise GradientError(
                f"`p {symbol}= x` would rebind p to a new Value and leave {describe(self)} as it "
                f"was: write `p.data {symbol}= x` to update it, or `q = p {symbol} x`"
            )
        return NotImplemented  # so Python goes on to `a = a + b`

    def _is_weight(self) -> bool:
        return self.scope is WEIGHTS or (self.requires_grad and not current_scope().recording)

    def _is_update(self, step: object) -> bool:
        """Whether this has a gradient, and `step` is a constant or is made from that gradient.

        Any other `step` is a term of a sum that starts from a leaf, as in `z = b; z += w * x`.
        """
        if (grad := self.raw_grad) is None:
            return False
        return not (isinstance(step, Storage) and step.requires_grad) or _made_from(step, grad)


def _made_from(x: object, constant: object, depth: int = 3) -> bool:
    record = x.record if depth and isinstance(x, Storage) and x.has_graph else None
    if record is None:
        return x is constant
    return any(_made_from(y, constant, depth - 1) for y in (*record.operands, *record.saved))
