"""Where to compute, and how to set that place up."""

import ctypes
import platform
from contextlib import AbstractContextManager
from functools import cache

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def training_precision(device: torch.device) -> AbstractContextManager:
    """bf16 on GPUs that have it. On a CPU without AMX it is slower than fp32."""
    bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=bf16)


def token_budget(device: torch.device) -> int:
    """Tokens per forward pass: enough to fill the matrix units, few enough to reuse memory."""
    return 32768 if device.type == "cuda" else 2048


@cache
def keep_freed_memory() -> None:
    """Stop glibc from handing large tensors back to the kernel, which zeroes them at each reuse.

    Those page faults otherwise take a large part of a training step. This holds for the process.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
