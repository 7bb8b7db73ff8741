"""Write an ONNX graph an operator at a time."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_OPSETS = {"": 20, "com.microsoft": 1}


class Graph:
    """Values are known by their names. Any other input of an operator becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """For an operator with `count` outputs."""
        domain, _, kind = operator.rpartition(".")
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{kind}_{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name

    def finished(self, logits: str, *states: str) -> onnx.ModelProto:
        described, real = helper.make_tensor_value_info, onnx.TensorProto.FLOAT
        inputs = [described("tokens", onnx.TensorProto.INT64, [2, "length"])]
        outputs = [described(logits, real, ["length", 2])]
        outputs += [described(state, real, ["length", "width"]) for state in states]
        graph = helper.make_graph(self._nodes, "reader", inputs, outputs)
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        model.graph.initializer.extend(self._constants)  # last, as each step above copies its input
        return model
