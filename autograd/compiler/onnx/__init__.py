"""The ONNX back end: a function and its weights, as a file that other programs can run.

`tracing` gives the function's graph for one batch, with the ops that ONNX lacks `restated`.
`batches` merges those of several batch sizes into one graph for any. A `writer` then turns each
node into ONNX nodes, by the table in `forms`.
"""

from autograd.compiler.onnx.exporting import export

__all__ = ["export"]
