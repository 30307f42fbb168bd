"""The exception types. Each is also the built-in one that Python or NumPy would have raised."""

from collections.abc import Sequence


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


def describe(*operands: object) -> str:
    """Operands as an error names them: `'w' of shape (2, 3) and the number 2`."""

    def one(x: object) -> str:
        if type(x) in (bool, int, float):
            return f"the number {x:g}"
        if not hasattr(x, "shape"):
            return f"a {type(x).__name__}"
        if label := getattr(x, "label", None):
            return f"{label!r} of shape {x.shape}"
        return f"{'a Value' if hasattr(type(x), 'grad') else 'an array'} of shape {x.shape}"

    more = f" and {len(operands) - 6} more" if len(operands) > 6 else ""
    return " and ".join(map(one, operands[:6])) + more


def is_from(package: str, x: object) -> bool:
    """Whether x's class, or one of its bases, is from this package, which need not be imported."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(x).__mro__)


def refuse_foreign(caller: str, *given: object) -> None:
    """Say what to do with an object of PyTorch's or micrograd's."""
    for x in given:
        name = type(x).__name__
        if is_from("torch", x):
            advice = (
                "make the model and its results with net = nn.from_torch(module), and take the "
                "loss and the optimizer from gradwalk's nn, as in nn.optim.SGD(net.parameters())"
            )
            raise DataError(f"{caller} got PyTorch's {name}: {advice}")
        # Most people have typed micrograd's Value themselves, so its class may be from anywhere.
        if is_from("micrograd", x) or {"_prev", "_backward"} <= getattr(x, "__dict__", {}).keys():
            raise DataError(
                f"{caller} got micrograd's {name}: run the same code after `from autograd import "
                "Value`, and for a network, `from nn.scalar import MLP`"
            )


def explained(name: str, error: Exception, operands: Sequence[object]) -> GradwalkError:
    """NumPy's error as one of ours, which names the op and its operands."""
    if isinstance(error, GradwalkError):
        raise error
    message = f"{name} of {describe(*operands)}: {str(error).strip()}"
    if isinstance(error, IndexError):
        return IndexingError(message)
    return ShapeError(message) if isinstance(error, ValueError) else DataError(message)
