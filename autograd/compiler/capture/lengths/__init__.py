"""One program for batches of any length, up to a capacity.

The function is traced on the real batch, but wherever it would see the number of rows, it gets a
`length`: a symbol, like any other number that changes. The `recorder` follows the rows from op to
op, by the rules in `rows`. Then `padding` rebuilds the graph at the capacity, and masks the spare
rows out of every sum. Whatever needs the number itself, or mixes rows in a way that has no rule,
raises `NeedsLength`, and the function gets a program for that one length.
"""
