"""The layers that ONNX has a node for. Whole, they are easier to read and quicker to run."""

from typing import Any

import numpy as np

from autograd.compiler.graph.nodes import Node
from autograd.compiler.onnx.forms import is_float, is_float32, single
from autograd.compiler.onnx.writer import Form, Writer
from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape
from autograd.ops.reductions import center_op
from nn.functional import activations
from nn.functional.convolution import conv_op
from nn.functional.layers import linear_op
from nn.functional.normalization import normalize_op
from nn.functional.pooling import avg_pool_op, max_pool_op, pooling_window
from nn.functional.windows import Window


def _sliding(window: Window, x: Node) -> dict[str, Any]:
    before, after = zip(*window.margins(x.shape), strict=True)
    return {
        "kernel_shape": window.kernel,
        "strides": window.stride,
        "dilations": window.dilation,
        "pads": before + after,
    }


def _conv(
    w: Writer, node: Node, x: Node, kernels: Node, *bias: Node, groups: int = 1, **how: Any
) -> str:
    how.pop("upstream", None)
    window = Window(kernels.ndim - 2, kernels.shape[2:], **how)
    names = [w.read(operand, node.dtype) for operand in (x, kernels, *bias)]
    return w("Conv", *names, group=groups, **_sliding(window, x))


def _suits_conv(node: Node) -> bool:
    return is_float32(node) and node.ndim == node.operands[1].ndim  # ONNX needs a batch


def _max_pool(w: Writer, node: Node, x: Node, **how: Any) -> str:
    return w("MaxPool", w.read(x), **_sliding(pooling_window(**how), x))


def _suits_max_pool(node: Node) -> bool:
    window = pooling_window(**node.settings)
    margins = zip(window.margins(node.operands[0].shape), window.kernel, strict=True)
    return is_float32(node) and node.ndim == 4 and all(max(pair) < k for pair, k in margins)


def _avg_pool(w: Writer, node: Node, x: Node, count_include_pad: bool = True, **how: Any) -> str:
    sliding = _sliding(pooling_window(**how), x)
    del sliding["dilations"]
    return w("AveragePool", w.read(x), count_include_pad=int(count_include_pad), **sliding)


def _suits_avg_pool(node: Node) -> bool:
    is_plain = node.settings.keys().isdisjoint({"ceil_mode", "divisor_override"})
    return is_float32(node) and node.ndim == 4 and is_plain


def _layer_norm(w: Writer, node: Node, x: Node, axis: Shape, eps: float) -> str:
    ones = w.constant(np.ones(x.shape[axis[0] :]), node.dtype)
    return w("LayerNormalization", w.read(x), ones, axis=axis[0], epsilon=float(eps))


def _suits_layer_norm(node: Node) -> bool:
    axis = node.settings["axis"]
    is_trailing = bool(axis) and axis[0] > 0 and axis == tuple(range(axis[0], node.ndim))
    (x,) = node.operands
    return is_float32(node) and is_trailing and x.op is center_op and x.settings["axis"] == axis


def _with_alpha(kind: str) -> Form:
    def write(w: Writer, node: Node, x: Node, **settings: float) -> str:
        (alpha,) = settings.values()
        return w(kind, w.read(x), alpha=float(alpha))

    return Form(write, is_float32)


LAYER_FORMS: dict[Op, Form] = {
    linear_op: Form(single("Gemm", transB=1), lambda node: is_float(node) and node.ndim == 2),
    conv_op: Form(_conv, _suits_conv),
    max_pool_op: Form(_max_pool, _suits_max_pool),
    avg_pool_op: Form(_avg_pool, _suits_avg_pool),
    normalize_op: Form(_layer_norm, _suits_layer_norm),
    activations.leaky_relu_op: _with_alpha("LeakyRelu"),
    activations.elu_op: _with_alpha("Elu"),
    activations.gelu_op: Form(single("Gelu"), is_float32),
    activations.gelu_tanh_op: Form(single("Gelu", approximate="tanh"), is_float32),
    activations.silu_op: Form(
        lambda w, node, x: w("Mul", w.read(x), w("Sigmoid", w.read(x))), is_float32
    ),
}
