"""How maths is written, in pictures, walkthroughs and messages alike.

A formula is a tree (`tree`), which holds its numbers at full precision until a dialect prints it
as text, LaTeX or MathML (`dialects`). `operations` writes an op as a tree, `symbolic` does the
same for its derivative rule, and `names` says what each Value is called. `tidying` and `algebra`
simplify, `equations` chooses digits that make an equation true, and `live` has the symbols that
stand for numbers on a page where the reader can change them.
"""

from autograd import console
from autograd.notation.numerals import Data, dimensions, literal, norm, number
from autograd.notation.words import count, first_few, printable

__all__ = ["Data", "count", "dimensions", "first_few", "literal", "norm", "number", "printable"]

console.spell_out_on_stdout()  # only a program that writes maths loads this package
