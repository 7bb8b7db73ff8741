"""The networks that come in RapidOCR's package, and a quicker form of the one that reads."""

import math
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import rapidocr
from onnx import helper, numpy_helper

from robust_qa.documents.limits import THREADS

HEIGHT, QUICK_HEIGHT = 48, 28  # of a line, in pixels
_MODELS = Path(rapidocr.__file__).with_name("models")
_READER = max(_MODELS.glob("*_rec_*.onnx"))
_LARGEST_WEIGHT = 63  # of 127: without VNNI, the sums of larger products overflow
_LARGE_LAYER = 10_000  # weights; the smaller ones take little time, and suffer most from rounding


@cache
def finder() -> Any:
    return _session(max(_MODELS.glob("*_det_*.onnx")).read_bytes())


@cache
def reader(height: int) -> Any:
    return _session(_READER.read_bytes() if height == HEIGHT else _quick_reader())


@cache
def alphabet() -> list[str]:
    """By the reader's outputs. The first stands between two letters, or for none."""
    listed = reader(QUICK_HEIGHT).get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.splitlines(), " "]


def _session(model: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # before ONNX Runtime is imported
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get(THREADS, 0))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # or a worker keeps what its largest page took
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _quick_reader() -> bytes:
    """For lower lines, and with its large layers in 8 bits: a quarter of the time.

    ONNX Runtime's own quantiser makes convolutions slower, so these become matrix products.
    """
    model = onnx.load(_READER)
    graph = model.graph
    graph.input[0].type.tensor_type.shape.dim[2].dim_value = QUICK_HEIGHT
    del graph.value_info[:]
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    biased = {node.input[0]: node for node in graph.node if node.op_type == "Add"}
    for node in list(graph.node):
        if node.op_type == "AveragePool":  # over all that is left of a line's height
            for setting in node.attribute:
                if setting.name in ("kernel_shape", "strides"):
                    setting.ints[0] = math.ceil(setting.ints[0] * QUICK_HEIGHT / HEIGHT)
        elif node.op_type in ("Conv", "MatMul") and (addition := biased.get(node.output[0])):
            kernel, bias = weights.get(node.input[1]), weights.get(addition.input[1])
            if kernel is not None and bias is not None and _is_large_product(kernel):
                _add_product(graph, node.input[0], addition.output[0], kernel, bias)
                graph.node.remove(node)
                graph.node.remove(addition)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model.SerializeToString()


def _is_large_product(kernel: np.ndarray) -> bool:
    """Of the matrices, only the last is large: it has a column for each letter."""
    if kernel.ndim == 2:
        return kernel.shape[1] > _LARGE_LAYER
    return kernel.shape[2:] == (1, 1) and kernel.size > _LARGE_LAYER


def _add_product(graph: Any, given: str, result: str, kernel: np.ndarray, bias: np.ndarray) -> None:
    matrix = kernel
    if kernel.ndim == 4:  # a convolution has its channels first, and a product last
        rows, product, matrix = f"{result}.rows", f"{result}.product", kernel[:, :, 0, 0].T
        graph.node.append(helper.make_node("Transpose", [given], [rows], perm=[0, 2, 3, 1]))
        graph.node.append(helper.make_node("Transpose", [product], [result], perm=[0, 3, 1, 2]))
        given, result = rows, product
    scales = np.abs(matrix).max(axis=0).clip(1e-9) / _LARGEST_WEIGHT
    rounded = np.round(matrix / scales).astype(np.int8)
    constants = {"matrix": rounded, "scales": scales, "zero": np.int8(0), "bias": bias.ravel()}
    names = [f"{result}.{name}" for name in constants]
    graph.initializer.extend(map(numpy_helper.from_array, constants.values(), names))
    graph.node.append(
        helper.make_node("DynamicQuantizeMatMul", [given, *names], [result], domain="com.microsoft")
    )
