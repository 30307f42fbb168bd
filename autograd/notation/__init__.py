"""How maths is written, in pictures, walkthroughs and messages alike.

A formula is a tree (`tree`), which holds its numbers at full precision until a dialect prints it
as text, LaTeX or MathML (`dialects`). `operations` writes an op as a tree, `symbolic` does the
same for its derivative rule, and `names` says what each Value is called.
"""

from autograd.notation.numbers import number
from autograd.notation.words import printable

__all__ = ["number", "printable"]
