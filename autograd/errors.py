"""The exception types. Each is also the built-in one that Python or NumPy would have raised."""


class GradwalkError(Exception):
    """The base of every error that gradwalk raises on purpose."""


class DataError(GradwalkError, TypeError, ValueError):
    """Something that should be real numbers is not."""


class ShapeError(GradwalkError, ValueError):
    """An operation cannot work on operands of these shapes."""


class AxisError(ShapeError, IndexError):
    """An axis that the operand does not have."""


class IndexingError(GradwalkError, IndexError):
    """An index that is out of range, or of a kind that cannot index."""


class GradientError(GradwalkError, TypeError, ValueError, RuntimeError):
    """A gradient would be lost, or is not defined."""


class CompileError(GradwalkError, RuntimeError):
    """A function does something that its compiled form could not repeat."""
