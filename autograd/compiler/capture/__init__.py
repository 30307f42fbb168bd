"""Turning one call of a function into a graph, and into the guards that say when it is still right.

`trace` runs the function. It is given `symbolic` stand-ins for its `arguments`, while `guarding`
notes everything else that it reads. `results` then delivers what it returned and what it changed.
"""
