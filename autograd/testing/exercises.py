"""Checks as exercises: a wrong answer gets a hint, and the lesson goes on."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exercise() -> Iterator[None]:
    """Print whether the checks and assertions inside pass, instead of raising.

    >>> with exercise():
    ...     assert 1 + 1 == 3, "count again"
    Not yet: count again
    """
    try:
        yield
    except (AssertionError, NotImplementedError) as failure:
        print(f"Not yet: {str(failure) or 'the answer is missing or wrong'}")
    else:
        print("Solved.")
