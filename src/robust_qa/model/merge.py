"""Weights between a starting model and its finetuned self (WiSE-FT)."""

from collections.abc import Mapping

import torch
from torch import nn

Weights = Mapping[str, torch.Tensor]


def copy_of_weights(model: nn.Module) -> Weights:
    return {name: parameter.detach().clone() for name, parameter in model.named_parameters()}


@torch.no_grad()
def blend_into(model: nn.Module, start: Weights, finetuned: Weights, share: float) -> None:
    for name, parameter in model.named_parameters():
        torch.lerp(start[name], finetuned[name], share, out=parameter)
