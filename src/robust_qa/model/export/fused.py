"""The forward pass of `model.encoder`, written in ONNX Runtime's fastest operators.

States are [tokens, width]. With a batch axis, the runtime would swap each Add and LayerNorm for its
SkipLayerNormalization, which is five times slower.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import onnx
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel

from robust_qa.model.encoder import LAYOUTS, activation_of, first_position, layout_of
from robust_qa.model.export import int8
from robust_qa.model.export.calibration import Calibration
from robust_qa.model.export.graph import Graph
from robust_qa.model.export.pruning import Probe, Pruner
from robust_qa.model.layers import blocks_of

_ACTIVATIONS = {"gelu": "com.microsoft.Gelu", "gelu_new": "com.microsoft.FastGelu", "relu": "Relu"}


def can_fuse(config: PreTrainedConfig) -> bool:
    return layout_of(config) is not None and activation_of(config) in _ACTIVATIONS


@dataclass(frozen=True)
class RoundedModel:
    model: PreTrainedModel
    layers: dict[nn.Module, int8.Layer]


def rounded_model(model: PreTrainedModel, seen: Calibration) -> RoundedModel:
    layers = {}
    for layer, peaks in seen.peaks.items():
        weights, bias = (layer.get_parameter(name).numpy() for name in ("weight", "bias"))
        layers[layer] = int8.rounded_layer(weights.T, bias, peaks, seen.means[layer])
    return RoundedModel(model, layers)


def fused_graph(
    rounded: RoundedModel,
    separator: int,
    probes: Mapping[int, Probe],
    watched: Collection[int] = (),
) -> onnx.ModelProto:
    """Blocks with a probe drop tokens.

    For each `watched` block, the states before and after its feed-forward half are outputs too.
    """
    model = rounded.model
    graph, config, layout = Graph(), model.config, LAYOUTS[model.config.model_type]

    def dense(hidden: str, layer: int8.Layer) -> str:
        return int8.linear(graph, int8.quantise(graph, hidden, layer), layer)

    ids = graph("Gather", "tokens", 0)
    hidden = _embed(graph, model.base_model.get_submodule("embeddings"), ids)
    pruner = Pruner(graph, ids, separator)
    bystanders, states = None, []  # the tokens that the block below dropped
    for index, block in enumerate(blocks_of(model)):
        names = *layout.projections, layout.attention_out, layout.expand, layout.contract
        query, key, value, attention_out, expand, contract = (
            rounded.layers[block.get_submodule(name)] for name in names
        )
        if bystanders:
            asked = int8.quantise(graph, graph("Concat", hidden, bystanders, axis=0), query)
            count = graph("Gather", graph("Shape", hidden), 0)
            asking = asked.rows(graph, graph("Range", 0, count, 1))
        else:
            asking = asked = int8.quantise(graph, hidden, query)
        projections = (asking, query), (asked, key), (asked, value)
        attended = graph(
            "com.microsoft.MultiHeadAttention",
            *(graph("Unsqueeze", int8.linear(graph, *pair), [0]) for pair in projections),
            num_heads=config.num_attention_heads,
        )
        attended = dense(graph("Squeeze", attended, [0]), attention_out)
        halfway = _add_norm(graph, hidden, attended, block.get_submodule(layout.attention_norm))

        expanding, bystanders = int8.quantise(graph, halfway, expand), None
        if probe := probes.get(index):
            kept, dropped = pruner.split(halfway, probe)
            change = int8.linear(graph, expanding.rows(graph, dropped), probe.shortcut)
            bystanders = graph("Add", graph("Gather", halfway, dropped), change)
            halfway, expanding = graph("Gather", halfway, kept), expanding.rows(graph, kept)
        expanded = graph(_ACTIVATIONS[activation_of(config)], int8.linear(graph, expanding, expand))
        contracted = dense(expanded, contract)
        hidden = _add_norm(graph, halfway, contracted, block.get_submodule(layout.output_norm))
        if index in watched:
            states += [halfway, hidden]
    logits = graph("Gemm", hidden, *model.get_submodule("qa_outputs").parameters(), transB=1)
    return graph.finished(pruner.every_token(logits), *states)


def _embed(graph: Graph, embeddings: nn.Module, ids: str) -> str:
    tables = {name: table.numpy() for name, table in embeddings.named_parameters()}
    positions = tables["position_embeddings.weight"][first_position(embeddings) :]
    words = int8.embedding(graph, ids, tables["word_embeddings.weight"])
    placed = graph("Slice", positions, [0], graph("Shape", ids))
    if (types := tables.get("token_type_embeddings.weight")) is not None:
        type_ids = graph("Min", graph("Gather", "tokens", 1), len(types) - 1)
        placed = graph("Add", placed, graph("Gather", types, type_ids))
    return _add_norm(graph, words, placed, embeddings.get_submodule("LayerNorm"))


def _add_norm(graph: Graph, hidden: str, change: str, norm: nn.Module) -> str:
    total = graph("Add", hidden, change)
    return graph("LayerNormalization", total, *norm.parameters(), epsilon=norm.eps)
