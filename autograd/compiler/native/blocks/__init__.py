"""A pass that runs a large batch one block of rows at a time.

Most ops treat each row of a batch alone. So a whole run of them, such as a forward and a backward
pass, can be done for one block of rows, whose intermediates then stay in one core's cache. Each
block has its own partial sums over the rows, and those are added at the end, in order.

`axes` says how one op can be cut, `regions` finds the runs, `sizes` decides on the blocks, `block`
plans one of them, and `cutting` rewrites the graph.
"""

from autograd.compiler.native.blocks.cutting import in_blocks

__all__ = ["in_blocks"]
