"""Linear layers and embeddings in eight bits."""

from dataclasses import dataclass, replace

import numpy as np
import onnx

from robust_qa.model.export.graph import Graph

# How much of an outlying channel's size moves from the activations to the weights, as in
# SmoothQuant (Xiao et al., 2023).
_SMOOTHING = 0.6
_OUTLYING = 2.5
_TINY = 1e-12  # a row of zeros has no scale


@dataclass(frozen=True)
class Layer:
    """A linear layer. It wants its inputs divided by `smoothing`, where there is one."""

    smoothing: np.ndarray | None
    weights: np.ndarray  # [inputs, outputs]
    scales: np.ndarray
    bias: np.ndarray


@dataclass(frozen=True)
class Activations:
    """The names of uint8 values that stand for `(values - zero) * scale`."""

    values: str
    scale: str
    zero: str

    def rows(self, graph: Graph, kept: str) -> "Activations":
        return replace(self, values=graph("Gather", self.values, kept))


def rounded_layer(
    weights: np.ndarray, bias: np.ndarray, peaks: np.ndarray, means: np.ndarray
) -> Layer:
    """`peaks` and `means` are its inputs'. Layers with the same peaks can share `Activations`."""
    peaks, smoothing = peaks + _TINY, None
    if peaks.max() > _OUTLYING * np.quantile(peaks, 0.98):  # else it is not worth its pass
        smoothing = np.maximum(peaks / np.median(peaks), 1) ** _SMOOTHING
        weights, means = weights * smoothing[:, None], means / smoothing
    rounded, scales = rounded_weights(weights)
    # Some channels are far from zero at every token, so their rounding errors do not cancel.
    bias = bias + means @ weights - (means @ rounded.astype(np.float32)) * scales
    return Layer(smoothing, np.ascontiguousarray(rounded), scales, bias)


def quantise(graph: Graph, hidden: str, layer: Layer) -> Activations:
    """The range is that of each window as it comes, so no text can overflow the calibration's."""
    if layer.smoothing is not None:
        hidden = graph("Mul", hidden, 1 / layer.smoothing)
    return Activations(*graph.several(3, "DynamicQuantizeLinear", hidden))


def linear(graph: Graph, given: Activations, layer: Layer) -> str:
    operands = given.values, layer.weights, given.scale, layer.scales, given.zero, "", layer.bias
    return graph("com.microsoft.MatMulIntegerToFloat", *operands)


def rounded_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[inputs, outputs] in int8, and each output's scale.

    CPUs without VNNI add the products of two neighbouring inputs in 16 bits, and saturate. The
    usual remedy is to give up a bit of every weight. Bounding each pair's sum costs half as much.
    """
    pairs = weights[:-1:2] + weights[1::2]
    scales = np.maximum(np.abs(weights).max(0), np.abs(pairs).max(0, initial=0)) / 127 + _TINY
    return np.rint(weights / scales).astype(np.int8), scales


def embedding(graph: Graph, ids: str, table: np.ndarray) -> str:
    """Standardised first, or a few large channels would set the scale of every row."""
    mean, spread = table.mean(0), table.std(0) + _TINY
    table = (table - mean) / spread
    scales = np.abs(table).max(1, keepdims=True) / 127 + _TINY
    rows = graph("Gather", np.rint(table / scales).astype(np.int8), ids)
    rows = graph(
        "Mul", graph("Cast", rows, to=onnx.TensorProto.FLOAT), graph("Gather", scales, ids)
    )
    return graph("Add", graph("Mul", rows, spread), mean)
