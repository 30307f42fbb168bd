"""The engine: reverse-mode automatic differentiation, in four files. Read them in this order.

1. `op.py`: an op is a forward function with its derivative.
2. `operators.py`: `a * b` and `.sum()` each call an op.
3. `value.py`: a Value records the op that made it, so a result is the root of a graph.
4. `backprop.py`: the graph is put in topological order, and the chain rule runs along it backward.

Names from `support/` are explained where they are used, so you need not open it. One part of it is
a shortcut that graphs of single floats take. To step through these four files on such a graph, set
the environment variable GRADWALK_FLOAT_PATH to 0.
"""
