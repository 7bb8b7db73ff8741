"""Find a model's transformer blocks."""

from torch import nn
from transformers import PreTrainedModel

from robust_qa.errors import UserError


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
