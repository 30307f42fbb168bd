"""The array functions, under NumPy's names. Each takes numbers, arrays, Values or expressions."""

from autograd.ops import (
    composites,
    contraction,
    elementwise,
    indexing,
    linalg,
    reductions,
    scans,
    shapes,
    triangles,
    windows,
)
from autograd.ops.composites import *  # noqa: F403
from autograd.ops.contraction import *  # noqa: F403
from autograd.ops.elementwise import *  # noqa: F403
from autograd.ops.indexing import *  # noqa: F403
from autograd.ops.linalg import *  # noqa: F403
from autograd.ops.reductions import *  # noqa: F403
from autograd.ops.scans import *  # noqa: F403
from autograd.ops.shapes import *  # noqa: F403
from autograd.ops.triangles import *  # noqa: F403
from autograd.ops.windows import *  # noqa: F403

__all__: list[str] = []
__all__ += composites.__all__
__all__ += contraction.__all__
__all__ += elementwise.__all__
__all__ += indexing.__all__
__all__ += linalg.__all__
__all__ += reductions.__all__
__all__ += scans.__all__
__all__ += shapes.__all__
__all__ += triangles.__all__
__all__ += windows.__all__
