"""An export of any architecture, by tracing its own forward pass."""

import io
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

import numpy as np
import onnx
import torch
from transformers import PreTrainedModel

from robust_qa.model.manifest import UnexportableError
from robust_qa.model.onnx_runtime import open_session
from robust_qa.progress import without_warnings


class _OneWindow(torch.nn.Module):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        typed = getattr(self.model.config, "type_vocab_size", 0) > 1
        output = self.model(tokens[:1], **({"token_type_ids": tokens[1:]} if typed else {}))
        return torch.stack([output.start_logits[0], output.end_logits[0]], dim=1)


@contextmanager
def _quiet(model: PreTrainedModel) -> Iterator[None]:
    """Hide the exporter's warnings, and the whole graph that it prints on failing."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            without_warnings(),
            redirect_stderr(io.StringIO()),
        ):
            yield
    except Exception as error:  # the exporter's and the runtime's errors share no narrower base
        raise UnexportableError(
            f"A {model.config.model_type} model cannot be exported to ONNX "
            f"({type(error).__name__}); use it as it is, or choose a BERT, RoBERTa or DistilBERT."
        ) from error


def trace(model: PreTrainedModel) -> onnx.ModelProto:
    """In fp32. A trace can bake in its example's length, so it is tried on another."""
    reader = _OneWindow(model).eval()
    example, other = (
        torch.stack([torch.arange(5, n), torch.zeros(n - 5).long()]) for n in (25, 60)
    )
    with _quiet(model):
        model.set_attn_implementation("eager")
        shapes = ({1: torch.export.Dim.DYNAMIC},)
        program = torch.onnx.export(reader, (example,), dynamic_shapes=shapes, verbose=False)
        graph = program.model_proto  # type: ignore[union-attr]
        (logits,) = open_session(graph.SerializeToString()).run(None, {"tokens": other.numpy()})
        np.testing.assert_allclose(logits, reader(other).detach(), atol=0.01)
    del graph.graph.value_info[:]  # the quantiser infers shapes itself, and trips over these
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, with paths of this machine
    return graph


def quantised_trace(model: PreTrainedModel) -> onnx.ModelProto:
    graph = trace(model)
    from onnxruntime.quantization import QuantType, quantize_dynamic  # its telemetry is now off

    with tempfile.TemporaryDirectory() as scratch, _quiet(model):
        quantize_dynamic(
            graph,
            file := Path(scratch) / "int8.onnx",
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,  # on CPUs without VNNI, sums of full 8-bit products saturate
            weight_type=QuantType.QInt8,
            nodes_to_exclude=_sensitive_products(graph.graph),
        )
        return onnx.load(file)


def _sensitive_products(graph: onnx.GraphProto) -> list[str]:
    """The span head and the lower half's feed-forward outputs, whose inputs have large outliers."""
    shapes = {weights.name: weights.dims for weights in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in shapes]
    contracting = [n.name for n in products if shapes[n.input[1]][0] > shapes[n.input[1]][-1]]
    return [*contracting[-1:], *contracting[: (len(contracting) - 1) // 2]]
