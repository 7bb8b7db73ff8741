"""Averages of weights: of runs from one start (soups), and with the start itself (WiSE-FT)."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import torch
from torch import nn
from transformers import PreTrainedModel

from robust_qa.model.training.finetune import History, finetune
from robust_qa.model.training.recipe import Recipe
from robust_qa.task.windows import Windows

Weights = Mapping[str, torch.Tensor]
_SEED_STRIDE = 1000  # so that the soups of neighbouring seeds share no run


def copy_of_weights(model: nn.Module) -> Weights:
    return {name: parameter.detach().clone() for name, parameter in model.named_parameters()}


@torch.no_grad()
def blend_into(model: nn.Module, start: Weights, finetuned: Weights, share: float) -> None:
    for name in start:
        torch.lerp(start[name], finetuned[name], share, out=model.get_parameter(name))


def finetune_and_merge(
    model: PreTrainedModel,
    windows: Windows,
    recipe: Recipe,
    selection_f1: Callable[[], float] | None = None,
    name: str = "training",
) -> History:
    """`finetune`, with the recipe's `soup` and `blend`. The history is that of the first run."""
    if recipe.soup == 1 and recipe.blend == 1:
        return finetune(model, windows, recipe, selection_f1, name)
    start = mean = copy_of_weights(model)
    histories = []

    def blended_f1() -> float:
        """Of the weights as they would be if the run stopped here."""
        assert selection_f1
        finetuned = copy_of_weights(model)
        blend_into(model, start, finetuned, recipe.blend)
        f1 = selection_f1()
        model.load_state_dict(finetuned, strict=False)
        return f1

    for run in range(recipe.soup):
        model.load_state_dict(start, strict=False)  # buffers do not learn
        seeded = replace(recipe, seed=recipe.seed + _SEED_STRIDE * run)
        histories.append(finetune(model, windows, seeded, selection_f1 and blended_f1, name))
        blend_into(model, mean, copy_of_weights(model), 1 / (run + 1))
        mean = copy_of_weights(model)
    blend_into(model, start, mean, recipe.blend)
    return histories[0]
