"""What a name looks like, and when two spellings are one name."""

import math
import re
import unicodedata

CONSTANTS = {"e": math.e, "π": math.pi, "NaN": math.nan}
ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}
BREAK = "\u2063"  # invisible: it ends a name without being a space, as the brace in w_{1}x does

WORD = r"[^\W\dᵀ](?:[^\Wᵀ]|[\u0300-\u036f])*"
NAME = rf"{WORD}(?:\^\[[\w+-]+\])?"  # with its layer, as in w^[2]
SYMBOL = r"[^\W\d_ᵀ][\u0300-\u036f]?(?:_?\d+|_[^\W\d_])?"  # one letter, as in x, w1 or y_i


def greek(word: str) -> str:
    """The Greek letter that `word` spells out, or else `word`."""
    if not re.fullmatch("[A-Za-z][a-z]+", word):
        return word
    case = "SMALL" if word.islower() else "CAPITAL"
    letter = word.upper().replace("LAMBDA", "LAMDA")  # as Unicode spells it
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {letter}")
    except KeyError:
        return word


def key(name: str) -> str:
    """What a name is looked up by.

    >>> key("theta_1"), key("w_1_2"), key("y_hat")
    ('θ1', 'w12', 'ŷ')
    """
    name = re.sub(r"(?<=[^\W_])_?hat(?![a-z])", ACCENTS["hat"], name)
    name = re.sub("^[A-Za-z]+", lambda stem: greek(stem[0]), name)
    name = re.sub(r"(?<=\D)_(?=\d)", "", name)
    name = re.sub(r"(?<!\d)(\d)_(\d)(?!\d)", r"\1\2", name)  # w_1_12 and w_11_2 stay apart
    return unicodedata.normalize("NFC", name)
