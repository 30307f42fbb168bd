"""Exporting a model, and running the file in ONNX Runtime."""

import onnx
import onnxruntime

import nn


def exported(model, example, folder, **options):
    """A function that runs the file, which has passed ONNX's checker, and lists its outputs."""
    path = folder / "model.onnx"
    nn.export_onnx(model, example, path, **options)
    onnx.checker.check_model(path, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, settings, ["CPUExecutionProvider"])
    names = [x.name for x in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))
