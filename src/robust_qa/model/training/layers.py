"""Re-initialise and freeze transformer blocks, and set their dropout."""

from torch import nn
from transformers import PreTrainedModel

from robust_qa.errors import UserError
from robust_qa.model.layers import blocks_of
from robust_qa.model.training.recipe import Recipe


def reinitialise(block: nn.Module) -> None:
    """Transformers' own `_init_weights` skips every tensor that came from a checkpoint."""
    for name, parameter in block.named_parameters():
        if name.endswith("bias"):
            nn.init.zeros_(parameter)
        elif parameter.ndim > 1:
            nn.init.normal_(parameter, std=0.02)
        elif name.endswith("weight"):  # a norm's gain
            nn.init.ones_(parameter)
        else:
            raise UserError(f"How this model's {name} starts is unknown; drop reinit.")


def prepare_layers(model: PreTrainedModel, recipe: Recipe) -> None:
    """With the embeddings frozen too, the backward pass stops at the lowest block that learns."""
    for block in range(recipe.reinit):
        reinitialise(blocks_of(model)[-1 - block])
    for block in recipe.freeze:
        blocks_of(model)[block].requires_grad_(False)
    if recipe.freeze_embeddings:
        model.base_model.get_submodule("embeddings").requires_grad_(False)
    if recipe.dropout is not None:
        for module in model.modules():
            if isinstance(module, nn.Dropout):
                module.p = recipe.dropout
