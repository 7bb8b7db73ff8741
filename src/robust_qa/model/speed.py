"""How long work takes on this machine, from a probe of a second or two that trains nothing."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from robust_qa.hub import Architecture
from robust_qa.model.device import best_device, fast_dtype
from robust_qa.model.encoder import LAYOUTS

# The share of the probe's rate that real passes reach. The CPU's are measured; the other is a
# guess, since nothing has been timed on a GPU.
_SHARE = {"cpu": 0.8, "cpu in bf16": 0.6, "gpu": 0.2}
_ADAM_PASSES = 5  # a step reads or writes each weight about as often as this many copies do
_GPU_STEP_SECONDS = 0.01  # launching a step's kernels
_LOADING_SECONDS = 1.0
START_SECONDS = 15  # importing torch and the rest
_SECOND_READING = 0.25  # of the first; less on long documents, and more on single sentences


@dataclass(frozen=True)
class Speed:
    device: str
    flops: float  # in fp32
    fast_flops: float  # in bf16, if the device has it
    copied_floats: float  # per second

    def training(
        self, model: Architecture, lengths: np.ndarray, epochs: float, batch: int
    ) -> float:
        steps = epochs * math.ceil(len(lengths) / batch)
        step = _ADAM_PASSES * model.parameters / self.copied_floats
        step += _GPU_STEP_SECONDS * (self.device != "cpu")
        work = 3 * epochs * _forward_flops(model, lengths)
        return _LOADING_SECONDS + work / self._rate(model, fast=True) + steps * step

    def prediction(
        self, model: Architecture, lengths: np.ndarray, reread: bool | None, fast: bool
    ) -> float:
        work = _forward_flops(model, lengths) * (1 + _SECOND_READING * bool(reread))
        return work / self._rate(model, fast)

    def _rate(self, model: Architecture, fast: bool) -> float:
        rounds = fast and (model.kind in LAYOUTS or self.device != "cpu")
        return self.fast_flops if rounds else self.flops


def _forward_flops(model: Architecture, lengths: np.ndarray) -> float:
    return float(np.sum(model.forward_flops(lengths.astype(float))))


@cache
def measure_speed(threads: int | None = None, device: str | None = None) -> Speed:
    place, before = best_device(device), torch.get_num_threads()
    block = torch.ones(2, 2**24, device=place)
    torch.set_num_threads(threads or before)
    try:
        flops, dtype = _flops(place, torch.float32), fast_dtype(place)
        fast_flops = flops if dtype == torch.float32 else _flops(place, dtype)
        copying = _typical_seconds(lambda: block[0].copy_(block[1]))
    finally:
        torch.set_num_threads(before)
    return Speed(place.type, flops, fast_flops, block.shape[1] / copying)


def _flops(device: torch.device, dtype: torch.dtype) -> float:
    size, kind = (1024, "cpu") if device.type == "cpu" else (4096, "gpu")
    if kind == "cpu" and dtype == torch.bfloat16:
        kind = "cpu in bf16"
    square = torch.ones(size, size, device=device, dtype=dtype)
    return _SHARE[kind] * 2 * size**3 / _typical_seconds(lambda: square @ square)


def _typical_seconds(work: Callable[[], torch.Tensor]) -> float:
    seconds = []
    for _ in range(25):
        began = time.perf_counter()
        work().flatten()[0].item()  # reading a value waits for the device
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
