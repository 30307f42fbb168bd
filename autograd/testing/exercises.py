"""Checks as exercises: a wrong answer gets a hint, and the lesson goes on."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

from autograd.errors import DataError


@contextmanager
def exercise(hint: str = "") -> Iterator[None]:
    """Print whether the checks and assertions inside pass, instead of raising, and a hint if not.

    >>> with exercise(hint="Use your fingers."):
    ...     assert 1 + 1 == 3, "count again"
    Not yet: count again
    Hint: Use your fingers.
    """
    try:
        yield
    except (AssertionError, NotImplementedError, DataError) as failure:  # or no answer at all
        print(f"Not yet: {str(failure) or 'the answer is missing or wrong'}")
        if hint:
            print(textwrap.fill(f"Hint: {hint}", 100, subsequent_indent="  "))
    else:
        print("Solved.")
