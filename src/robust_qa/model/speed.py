"""How long work takes on this machine, from a probe of a second or two that trains nothing."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from robust_qa.hub import Architecture
from robust_qa.model.device import best_device, training_precision

# The share of the probe's rate that real passes reach. The CPU's is what `make bench` measures;
# the other is a guess, since nothing has been timed on a GPU.
_SHARE = {"cpu": 0.8, "gpu": 0.2}
_ADAM_PASSES = 5  # a step reads or writes each weight about as often as this many copies do
_GPU_STEP_SECONDS = 0.01  # launching a step's kernels
_LOADING_SECONDS = 1.0


@dataclass(frozen=True)
class Speed:
    device: str
    flops: float
    copied_floats: float  # per second

    def training(
        self, model: Architecture, lengths: np.ndarray, epochs: float, batch: int
    ) -> float:
        steps = epochs * math.ceil(len(lengths) / batch)
        step = _ADAM_PASSES * model.parameters / self.copied_floats
        step += _GPU_STEP_SECONDS * (self.device != "cpu")
        return _LOADING_SECONDS + 3 * epochs * self.prediction(model, lengths) + steps * step

    def prediction(self, model: Architecture, lengths: np.ndarray) -> float:
        return float(np.sum(model.forward_flops(lengths.astype(float)))) / self.flops


def measure_speed(threads: int | None = None) -> Speed:
    device, before = best_device(), torch.get_num_threads()
    size = 1024 if device.type == "cpu" else 4096
    square, block = torch.ones(size, size, device=device), torch.ones(2, 2**24, device=device)
    torch.set_num_threads(threads or before)
    try:
        with training_precision(device):
            multiplying = _typical_seconds(lambda: square @ square)
        copying = _typical_seconds(lambda: block[0].copy_(block[1]))
    finally:
        torch.set_num_threads(before)
    share = _SHARE["cpu" if device.type == "cpu" else "gpu"]
    return Speed(device.type, share * 2 * size**3 / multiplying, block.shape[1] / copying)


def _typical_seconds(work: Callable[[], torch.Tensor]) -> float:
    seconds = []
    for _ in range(25):
        began = time.perf_counter()
        work().flatten()[0].item()  # reading a value waits for the device
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds))
