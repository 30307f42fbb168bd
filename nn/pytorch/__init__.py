"""Running a PyTorch module's own `forward` on Values.

`mirror` is the Module that users hold. It calls a `twin`, a private copy of the PyTorch module,
whose tensors are stand-ins for Values. PyTorch hands each call of one of its functions to
`dispatch`, which looks it up in `table`. `variables` gives the stand-ins views and in-place ops.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from autograd.errors import DataError, describe, is_from

if TYPE_CHECKING:
    from nn.pytorch.mirror import TorchModule


def from_torch(module: object) -> TorchModule:
    """A Module that runs this PyTorch module's own `forward` on Values, with copies of its weights.

    `module` is never changed. To get trained weights back, call the result's `to_torch(module)`.
    """
    if isinstance(module, type):
        raise DataError(f"from_torch got a class: make one, as in {module.__name__}(...)")
    if not (is_from("torch", module) and hasattr(module, "named_modules")):
        raise DataError(f"from_torch takes a torch.nn.Module, but got {describe(module)}")
    from nn.pytorch.mirror import mirrored  # which imports PyTorch

    return mirrored(module)
