"""Turning one call of a function into a graph, and into the guards that say when it is still right.

`trace` runs the function. It is given `symbolic` stand-ins for its `inputs`, and sees Values
through an `overlay`, while `guarding` notes all else that it reads. `forwards` and `repeats` deal
with code that runs again on every call. `results` then delivers what it returned and changed.
"""
