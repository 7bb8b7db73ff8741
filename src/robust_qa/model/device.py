"""Where to compute, and how to set that place up."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from transformers import PreTrainedModel

from robust_qa.errors import UserError

_FIRST_SCALE = 2.0**12  # finetuning's first gradients overflow at torch's 2**16
_BYTES_PER_WEIGHT = 18  # itself, its gradient, two moments and a 16-bit copy
_BYTES_PER_UNIT = 64  # of activations, for each token, block and unit of width


def best_device(name: str | None = None) -> torch.device:
    """The device of that name, or else CUDA or the CPU. MPS is untried, so it must be named."""
    if name is None:
        return _usable(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.mps.device_count()}
    here = [kind for kind, count in counts.items() if count]
    here += [f"cuda:{index}" for index in range(counts["cuda"])]
    if str(name) not in here:
        raise UserError(f"This machine has no device {name}; choose among {', '.join(here)}.")
    return _usable(torch.device(name))


def _usable(device: torch.device) -> torch.device:
    """A build of torch leaves out some cards, which would then fail at their first kernel."""
    if device.type != "cuda" or torch.version.hip:
        return device
    major, minor = torch.cuda.get_device_capability(device)
    card, built = 10 * major + minor, torch.cuda.get_arch_list()
    if not built or any(_runs_on(arch, card) for arch in built):
        return device
    age, wanted = "old", "a later one"
    if card < min(int(re.sub(r"\D", "", arch)) for arch in built):
        age, wanted = "new", "one for CUDA 12.6"
    raise UserError(
        f"This build of torch is too {age} for the {torch.cuda.get_device_name(device)}; "
        f'install {wanted}, or set CUDA_VISIBLE_DEVICES="" to use the CPU.'
    )


def _runs_on(arch: str, card: int) -> bool:
    """`sm_80` serves 8.0 to 8.9, `sm_90a` serves 9.0 alone, and `compute_90` every later card."""
    built_for = int(re.sub(r"\D", "", arch))
    if arch.endswith("a"):
        return card == built_for
    return card >= built_for and (arch.startswith("compute") or card // 10 == built_for // 10)


def has_bf16(device: torch.device) -> bool:
    """In hardware. Emulated, it is several times slower than fp32."""
    if device.type == "cuda":  # torch's own answer is about the current card, not this one
        return bool(torch.version.hip) or torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def fast_dtype(device: torch.device) -> torch.dtype:
    """Cards such as the V100 and the T4 have no bf16, but fast fp16."""
    if has_bf16(device):
        return torch.bfloat16
    return torch.float16 if device.type == "cuda" else torch.float32


def precision(device: torch.device, *, fast: bool = True) -> AbstractContextManager:
    """`fast` multiplies in 16 bits where the device can. Weights and logits stay in fp32."""
    dtype = fast_dtype(device) if fast else torch.float32
    if not torch.amp.is_autocast_available(device.type):
        return nullcontext()
    rounds = dtype != torch.float32
    return torch.autocast(device.type, dtype if rounds else None, enabled=rounds)


def loss_scaler(device: torch.device) -> torch.amp.GradScaler:
    """Small gradients would vanish in fp16. With any other type, this does nothing."""
    in_fp16 = fast_dtype(device) == torch.float16
    return torch.amp.GradScaler(device.type, init_scale=_FIRST_SCALE, enabled=in_fp16)


def token_budget(models: Sequence[PreTrainedModel]) -> int:
    """Tokens to train on at once. The backward pass holds every block's activations."""
    device = models[0].device
    units = sum(model.config.num_hidden_layers * model.config.hidden_size for model in models)
    if device.type != "cuda":  # enough to fill the matrix units, few enough to reuse memory
        return 768 if units > 6 * 768 else 2048
    weights = sum(_BYTES_PER_WEIGHT * model.num_parameters() for model in models)
    return _within_card(device, weights, _BYTES_PER_UNIT * units)


def prediction_budget(model: PreTrainedModel) -> int:
    """With larger tensors, a CPU allocator that nobody has tuned spends its time in page faults."""
    if model.device.type != "cuda":
        return 1024
    per_token = 2 * _BYTES_PER_UNIT * model.config.hidden_size  # one block, perhaps in fp32
    return _within_card(model.device, _BYTES_PER_WEIGHT * model.num_parameters(), per_token)


def _within_card(device: torch.device, standing: int, per_token: int) -> int:
    """Half of what the weights leave. Not of what is free, which would vary from run to run."""
    room = (torch.cuda.get_device_properties(device).total_memory - standing) // 2
    return min(max(room // per_token, 512), 32768)
