"""Export a reader to ONNX with int8 weights."""

import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel

from robust_qa.model.checkpoint import load_model
from robust_qa.model.onnx_runtime import ONNX_FILE, require_onnx
from robust_qa.progress import without_warnings


class _OneWindow(torch.nn.Module):
    def __init__(self, model: PreTrainedModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """[ids | type ids, length] to [length, start | end]."""
        typed = getattr(self.model.config, "type_vocab_size", 0) > 1
        output = self.model(tokens[:1], **({"token_type_ids": tokens[1:]} if typed else {}))
        return torch.stack([output.start_logits[0], output.end_logits[0]], dim=1)


def export_int8(source: Path, target: Path) -> None:
    require_onnx()
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic

    model = load_model(source).cpu().eval()
    model.set_attn_implementation("eager")
    example = torch.stack([torch.arange(5, 25), torch.zeros(20, dtype=torch.long)])
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the exporter's own deprecations and advice
        with without_warnings():
            full = Path(scratch) / "full.onnx"
            shapes = ({1: torch.export.Dim.DYNAMIC},)
            torch.onnx.export(
                _OneWindow(model).eval(), (example,), full, dynamic_shapes=shapes, verbose=False
            )
            graph = onnx.load(full)
            del graph.graph.value_info[
                :
            ]  # the quantiser infers shapes itself, and trips over these
            for node in graph.graph.node:
                del node.metadata_props[:]  # stack traces, with paths of this machine
            quantize_dynamic(
                graph,
                target / ONNX_FILE,
                op_types_to_quantize=["MatMul"],
                per_channel=True,
                reduce_range=True,  # on CPUs without VNNI, sums of full 8-bit products saturate
                weight_type=QuantType.QInt8,
                nodes_to_exclude=_sensitive_products(graph.graph),
            )
    for file in source.iterdir():
        if file.is_file() and file.suffix != ".safetensors":
            shutil.copy(file, target)


def _sensitive_products(graph: Any) -> list[str]:
    """The span head and the lower half's feed-forward outputs, whose inputs have large outliers."""
    shapes = {weights.name: weights.dims for weights in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in shapes]
    *contracting, head = (n.name for n in products if shapes[n.input[1]][0] > shapes[n.input[1]][1])
    return [head, *contracting[: len(contracting) // 2]]
