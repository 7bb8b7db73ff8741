"""The forward pass. BERT-like models run on their own weights with no padding at all."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import compress
from operator import attrgetter
from typing import Any, cast

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import PreTrainedConfig, PreTrainedModel

from robust_qa.model.batches import Batch
from robust_qa.model.device import precision
from robust_qa.model.layers import blocks_of


@dataclass(frozen=True)
class BlockLayout:
    """Where a post-norm transformer block keeps its parts."""

    projections: tuple[str, str, str]
    attention_dropout: str
    attention_out: str
    attention_out_dropout: str | None
    attention_norm: str
    expand: str
    activation: str
    contract: str
    contract_dropout: str
    output_norm: str


_BERT = BlockLayout(
    projections=("attention.self.query", "attention.self.key", "attention.self.value"),
    attention_dropout="attention.self.dropout",
    attention_out="attention.output.dense",
    attention_out_dropout="attention.output.dropout",
    attention_norm="attention.output.LayerNorm",
    expand="intermediate.dense",
    activation="intermediate.intermediate_act_fn",
    contract="output.dense",
    contract_dropout="output.dropout",
    output_norm="output.LayerNorm",
)
_DISTILBERT = BlockLayout(
    projections=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    attention_dropout="attention.dropout",
    attention_out="attention.out_lin",
    attention_out_dropout=None,
    attention_norm="sa_layer_norm",
    expand="ffn.lin1",
    activation="ffn.activation",
    contract="ffn.lin2",
    contract_dropout="ffn.dropout",
    output_norm="output_layer_norm",
)
LAYOUTS = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert"), _BERT),
    "distilbert": _DISTILBERT,
}
_TAKE_A_GRID = {"albert", "electra", *LAYOUTS}
# Not cuDNN's, which builds a plan for each new shape, and nearly every batch has one.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def layout_of(config: PreTrainedConfig) -> BlockLayout | None:
    return None if getattr(config, "is_decoder", False) else LAYOUTS.get(config.model_type)


def activation_of(config: PreTrainedConfig) -> str:
    return config.activation if config.model_type == "distilbert" else config.hidden_act


def is_gpu(values: torch.Tensor) -> bool:
    return values.device.type != "cpu"


@dataclass
class FrozenOutputs:
    """As a CPU model's `frozen_outputs`, it runs the lowest `blocks` once for each window.

    They must be frozen, with the embeddings. They then have no dropout either.
    """

    blocks: int
    room: int = 400_000  # tokens, which take 1.2 GB at a width of 768
    outputs: dict[bytes, torch.Tensor] = field(default_factory=dict)

    def of(self, model: PreTrainedModel, batch: Batch) -> torch.Tensor:
        keys = [ids.numpy().tobytes() for ids in batch.token_ids.split(batch.lengths)]
        new = np.array([key not in self.outputs for key in keys])
        made = {}
        if new.any():
            with torch.inference_mode(False), torch.no_grad():  # training will use them too
                hidden = self._run(model, part := batch.of_windows(new))
            made = dict(zip(compress(keys, new), hidden.split(part.lengths), strict=True))
            if (room := self.room - len(hidden)) > 0:
                self.room, self.outputs = room, self.outputs | made
        return torch.cat([made[key] if key in made else self.outputs[key] for key in keys])

    def _run(self, model: PreTrainedModel, batch: Batch) -> torch.Tensor:
        layout, heads = LAYOUTS[model.config.model_type], model.config.num_attention_heads
        was_training, hidden = model.training, _embed(model.eval(), batch)
        for block in blocks_of(model)[: self.blocks]:
            hidden = _transform(block, layout, hidden, batch, heads)
        model.train(was_training)
        return hidden


def span_logits(model: PreTrainedModel, batch: Batch) -> torch.Tensor:
    """[tokens, start | end], in fp32."""
    if not (layout := layout_of(model.config)):
        return padded_logits(model, batch)
    kept: FrozenOutputs | None = getattr(model, "frozen_outputs", None)
    hidden = kept.of(model, batch) if kept else _embed(model, batch)
    for block in blocks_of(model)[kept.blocks if kept else 0 :]:
        hidden = _transform(block, layout, hidden, batch, model.config.num_attention_heads)
    hidden = _drop(getattr(model, "dropout", None), hidden)
    with precision(hidden.device, fast=False):  # bf16 logits would tie often
        return model.get_submodule("qa_outputs")(hidden.float())


def padded_logits(model: PreTrainedModel, batch: Batch) -> torch.Tensor:
    """The same through the model's own forward pass, for any architecture."""
    inputs = {
        "input_ids": batch.padded(batch.token_ids, model.config.pad_token_id or 0),
        "attention_mask": batch.real.long(),
    }
    if model.config._attn_implementation == "sdpa" and model.config.model_type in _TAKE_A_GRID:
        # Given a flat mask, transformers asks the device whether it holds any padding.
        inputs["attention_mask"] = batch.real[:, None, None, :]
    if getattr(model.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = batch.padded(batch.type_ids)
    # Its span head would give bf16 logits, which tie often. Only a GPU's training is worth that.
    rounds = model.training and model.device.type == "cuda"
    with nullcontext() if rounds else precision(model.device, fast=False):
        output = model(**inputs)
    return batch.unpadded(torch.stack([output.start_logits, output.end_logits], dim=-1)).float()


def first_position(embeddings: nn.Module) -> int:
    return getattr(embeddings, "padding_idx", -1) + 1  # 2 for RoBERTa


def _embed(model: PreTrainedModel, batch: Batch) -> torch.Tensor:
    embeddings = model.base_model.get_submodule("embeddings")
    part = embeddings.get_submodule
    words = cast(nn.Embedding, part("word_embeddings"))
    # Where a gradient stands ready, its few rows are added, and no table of zeros is made for them.
    sparse = words.weight.grad is not None and words.weight.is_cpu
    hidden = functional.embedding(batch.token_ids, words.weight, words.padding_idx, sparse=sparse)
    if hasattr(embeddings, "token_type_embeddings"):
        types = part("token_type_embeddings")  # a single one may meet BERT's tokenizer, with two
        hidden = hidden + types(batch.type_ids.clamp(max=len(types.get_parameter("weight")) - 1))
    hidden = hidden + part("position_embeddings")(batch.positions + first_position(embeddings))
    return _drop(part("dropout"), part("LayerNorm")(hidden))


def _transform(
    block: nn.Module, layout: BlockLayout, hidden: torch.Tensor, batch: Batch, heads: int
) -> torch.Tensor:
    part = block.get_submodule
    query, key, value = (
        part(name)(hidden).unflatten(1, (heads, -1)) for name in layout.projections
    )
    attend = attend_on_grid if is_gpu(hidden) else attend_each_window
    attended = attend(query, key, value, batch, _rate(part(layout.attention_dropout)))
    attended = part(layout.attention_out)(attended.flatten(1))
    if layout.attention_out_dropout:
        attended = _drop(part(layout.attention_out_dropout), attended)
    hidden = part(layout.attention_norm)(hidden + attended)

    expanded = attrgetter(layout.activation)(block)(part(layout.expand)(hidden))
    contracted = _drop(part(layout.contract_dropout), part(layout.contract)(expanded))
    return part(layout.output_norm)(hidden + contracted)


def attend_each_window(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, batch: Batch, rate: float
) -> torch.Tensor:
    """Attention on [tokens, heads, width], a window at a time, which a CPU's cache can hold."""
    attended = []
    for parts in zip(*(x.split(batch.lengths) for x in (query, key, value)), strict=True):
        q, k, v = (x.transpose(0, 1) for x in parts)
        if rate:  # the fused CPU kernel has no dropout
            weights = torch.bmm(q * q.shape[-1] ** -0.5, k.transpose(1, 2)).softmax(dim=-1)
            window = torch.bmm(dropout(weights, rate), v)
        else:
            window = functional.scaled_dot_product_attention(q[None], k[None], v[None])[0]
        attended.append(window.transpose(0, 1))
    return torch.cat(attended)


def attend_on_grid(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, batch: Batch, rate: float
) -> torch.Tensor:
    """The same in one GPU kernel. Torch's unpadded kernels have no dropout, so this step pads."""
    q, k, v = (batch.padded(x).transpose(1, 2) for x in (query, key, value))
    real = batch.real[:, None, None, :]
    with sdpa_kernel(_KERNELS):
        attended = functional.scaled_dot_product_attention(q, k, v, attn_mask=real, dropout_p=rate)
    return batch.unpadded(attended.transpose(1, 2))


def _rate(module: nn.Module | None) -> float:
    return module.p if isinstance(module, nn.Dropout) and module.training else 0.0


def _drop(module: nn.Module | None, values: torch.Tensor) -> torch.Tensor:
    return dropout(values, _rate(module))


def dropout(values: torch.Tensor, rate: float) -> torch.Tensor:
    """Dropout whose CPU mask costs 16 random bits an element; torch's is far slower to draw.

    The rate is exact to 1 in 65,536. Torch's generator seeds the mask, so one seed rules both.
    """
    if not rate or values.device.type != "cpu":
        return functional.dropout(values, rate, training=rate > 0)
    count, threshold = values.numel(), round(rate * 2**16)
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    kept = generator.random_raw(-(-count // 4)).view(np.uint16)[:count] >= threshold
    mask = torch.from_numpy(kept.view(np.uint8)).view(values.shape)
    return _Masked.apply(values, mask, 2**16 / (2**16 - threshold))


class _Masked(torch.autograd.Function):
    """`values * mask * scale`, which holds the mask for the backward pass in bytes, not floats."""

    @staticmethod
    def forward(context: Any, values: torch.Tensor, mask: torch.Tensor, scale: float) -> Any:
        context.save_for_backward(mask)
        context.scale = scale
        return mask.to(values.dtype).mul_(scale).mul_(values)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        (mask,) = context.saved_tensors
        return mask.to(gradient.dtype).mul_(context.scale).mul_(gradient), None, None
