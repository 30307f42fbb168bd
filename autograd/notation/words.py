"""Users' text made safe to print, and the phrases that many messages share."""

import unicodedata
from collections.abc import Sequence

LONGEST_TEXT = 200
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_UNPRINTABLE = ("Cc", "Cs", "Cn", "Zl", "Zp")  # Unicode categories
# These set the direction of all that follows, and so would turn the numbers after a name around.
_DIRECTION_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(text: str) -> str:
    """`text`, with control characters spelt out as Python would: no format can hold them."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _UNPRINTABLE or c in _DIRECTION_CONTROLS else c
        for c in text
    )


def clipped(text: str) -> str:
    """`printable`, cut short for places where a line cannot break."""
    text = printable(text)
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"


def count(n: int, noun: str) -> str:
    ending = "" if n == 1 else "es" if noun.endswith("ss") else "s"
    return f"{n:,} {noun}{ending}"


def first_few(names: Sequence[str], most: int) -> str:
    """`a, b and 5 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
