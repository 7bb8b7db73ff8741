"""Whether a model can be trained and read as the settings ask. This needs no torch."""

from robust_qa.hub import Architecture
from robust_qa.model.training.recipe import Recipe
from robust_qa.task.settings import Windowing


def problem_with(model: Architecture, recipe: Recipe, windows: Windowing) -> str | None:
    """As the end of a sentence about whatever asks for them."""
    has = f"but its model has {model.blocks} blocks"
    if recipe.reinit > model.blocks:
        return f"re-initialises {recipe.reinit} blocks, {has}; lower reinit"
    if max(recipe.freeze, default=0) >= model.blocks:
        return f"freezes block {max(recipe.freeze)}, {has}, counted from 0; correct freeze"
    if any(block >= model.blocks - recipe.reinit for block in recipe.freeze):
        return "would freeze a block that it has just re-initialised; correct freeze or reinit"
    if windows.length > model.longest_input:
        return (
            f"has windows of {windows.length} tokens, but its model reads {model.longest_input}; "
            "lower windows.length"
        )
    return None
