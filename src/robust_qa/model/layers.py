"""Re-initialise and freeze transformer blocks."""

from torch import nn
from transformers import PreTrainedModel

from robust_qa.errors import UserError
from robust_qa.model.training.recipe import Recipe


def blocks_of(model: PreTrainedModel) -> nn.ModuleList:
    """The stack of transformer blocks, bottom first, whatever the architecture calls it."""
    depth = model.config.num_hidden_layers
    stacks = [stack for stack in _outermost_lists(model.base_model) if len(stack) == depth]
    if len(stacks) != 1:  # ALBERT shares one block, and XLM keeps a list for each of its parts
        raise UserError(
            f"A {model.config.model_type} model has no separate blocks; drop reinit and freeze."
        )
    return stacks[0]


def _outermost_lists(module: nn.Module) -> list[nn.ModuleList]:
    if isinstance(module, nn.ModuleList):
        return [module]
    return [found for child in module.children() for found in _outermost_lists(child)]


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
