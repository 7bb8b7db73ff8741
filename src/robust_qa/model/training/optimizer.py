"""Fused AdamW, with or without bias correction, and its schedule."""

import math
from collections import defaultdict

import torch
from torch import nn

from robust_qa.model.training.recipe import Recipe

BETAS = 0.9, 0.999


def make_optimizer(model: nn.Module, recipe: Recipe) -> torch.optim.AdamW:
    """The recipe's `parameter_groups` gives some parameters a multiple of the learning rate."""
    given = recipe.parameter_groups.load()(model) if recipe.parameter_groups else []
    scales = {parameter: group["lr_scale"] for group in given for parameter in group["params"]}
    alike = defaultdict(list)
    for parameter in model.parameters():
        if parameter.requires_grad:
            # As in BERT, biases and LayerNorm weights never decay.
            decay = recipe.weight_decay * (parameter.ndim > 1)
            alike[scales.get(parameter, 1.0), decay].append(parameter)
    groups = [
        {"params": parameters, "lr_scale": scale, "decay": decay}
        for (scale, decay), parameters in alike.items()
    ]
    return torch.optim.AdamW(groups, betas=BETAS, fused=not next(model.parameters()).is_meta)


def scheduled_rate(recipe: Recipe, step: int, steps: int) -> float:
    """The learning rate of step 1 to `steps`. No step is wasted on a rate of 0."""
    warmup = math.ceil(recipe.warmup * steps)
    if step <= warmup:
        return recipe.learning_rate * step / warmup
    if recipe.schedule == "linear":
        return recipe.learning_rate * (steps - step + 1) / (steps - warmup)
    return recipe.learning_rate


def prepare_step(optimizer: torch.optim.Optimizer, recipe: Recipe, step: int, steps: int) -> None:
    """Set the rate and, without bias correction, make AdamW take BERTAdam's step.

    Folding the two correction terms into the settings cancels them exactly and keeps the fused
    kernel. Scaling the rate alone would leave epsilon and the decay wrong.
    """
    first = second = 1.0
    if not recipe.bias_correction:
        first, second = 1 - BETAS[0] ** step, math.sqrt(1 - BETAS[1] ** step)
    for group in optimizer.param_groups:
        group["lr"] = group["lr_scale"] * scheduled_rate(recipe, step, steps) * first / second
        group["eps"] = recipe.epsilon / second
        group["weight_decay"] = group["decay"] * second / first
