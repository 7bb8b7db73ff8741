"""What an export learns about a model by watching it read some unlabelled questions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn
from transformers import PreTrainedModel

from robust_qa.locations import SAMPLE
from robust_qa.model.layers import blocks_of
from robust_qa.model.predict import predict
from robust_qa.progress import without_warnings
from robust_qa.task.examples import Example
from robust_qa.task.settings import Windowing
from robust_qa.task.windows import Windows, cut_windows

_TOKENS = 16_000  # twenty for each weight of a probe
_EXACT_TOKENS = 2_000  # of these, the slow fp32 model reads as many as show its outlying channels


@dataclass(frozen=True)
class Calibration:
    peaks: dict[nn.Module, np.ndarray]  # by linear layer: each input channel's largest magnitude
    means: dict[nn.Module, np.ndarray]
    logits: np.ndarray  # the model's own, as `predict` gives them


def calibration_windows(
    examples: Sequence[Example], tokenizer: Tokenizer, longest_input: int
) -> Windows:
    """One question for each passage: the user's, and then the bundled sample's if those are few."""
    passages = list({example.context: example for example in examples}.values())
    passages = passages[:: len(passages) // 200 + 1]
    length = min(Windowing.length, longest_input)
    settings = Windowing(length, overlap=0, question_length=length // 6)
    with without_warnings():
        windows = cut_windows([*passages, *_sample()], tokenizer, settings)
    shuffled = np.random.default_rng(0).permutation(len(windows))
    order = shuffled[np.argsort(windows.example[shuffled] >= len(passages), kind="stable")]
    return windows.subset(np.sort(order[windows.lengths[order].cumsum() <= _TOKENS]))


def _sample() -> list[Example]:
    files = sorted(
        file for split in ("train", "val", "test") for file in SAMPLE.glob(f"*_{split}/*")
    )
    return [
        Example("", paragraph["qas"][-1]["question"], paragraph["context"])
        for file in files
        for article in json.loads(file.read_bytes())["data"]
        for paragraph in article["paragraphs"]
    ]


def few_of(windows: Windows) -> Windows:
    """Evenly spread, and enough to read in fp32."""
    step = -(-windows.lengths.sum() // _EXACT_TOKENS)
    return windows.subset(np.arange(0, len(windows), step))


@torch.inference_mode()
def calibrate(model: PreTrainedModel, windows: Windows) -> Calibration:
    linears = [module for module in blocks_of(model).modules() if isinstance(module, nn.Linear)]
    peaks: dict[nn.Module, np.ndarray] = {layer: np.zeros(1, np.float32) for layer in linears}
    means = dict(peaks)

    def watch(layer: nn.Module, given: tuple[torch.Tensor]) -> None:
        peaks[layer] = np.maximum(peaks[layer], given[0].abs().amax(0).numpy())
        means[layer] = means[layer] + given[0].sum(0).numpy() / int(windows.lengths.sum())

    hooks = [layer.register_forward_pre_hook(watch) for layer in linears]
    logits = predict(model, windows, "calibrating")
    for hook in hooks:
        hook.remove()
    return Calibration(peaks, means, logits)
