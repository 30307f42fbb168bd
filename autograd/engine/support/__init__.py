"""What makes the engine safe and quick. None of it changes a gradient.

arrays       the types of plain data, and their shapes and dtypes
scope        whether ops are being recorded, inside which module, and under which compiler trace
declarations an op's name and hints
promotion    the dtypes in which an op runs on plain data
rules        running a derivative rule safely, and checking what it gives
dtypes       what a Value holds for each kind of data
storage      `.data`, `.grad` and `.record`, and who may write into which array
stored       the compiler's direct access to those arrays
snapshots    copying an op's inputs, in case they change before the backward pass
memory       letting go of large graphs that have run backward
conversions  `.item()`, `float(x)`, printing: the ways out of the graph
protocols    `np.sum(x)` and `array * x`
pickling     copying a graph of any depth
inplace      errors for `p -= step`, which say what to write instead
expr         symbols, on which a rule writes itself down as a formula or a program
floats       an optional fast path for graphs of single numbers
"""
