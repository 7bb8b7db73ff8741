"""Checks that need the models or other nodes' receipts, made before anything runs."""

from kedro.pipeline import Pipeline

from robust_qa.errors import UserError
from robust_qa.execution.receipts import Receipts
from robust_qa.hub import locate_model, read_architecture
from robust_qa.study.grid import Grid
from robust_qa.study.recipe import Recipe


def check_models(grid: Grid) -> None:
    folders = {source: locate_model(source) for source in grid.models}
    checked = [(v.name, v.recipe, v.model) for v in grid.variants.values()]
    if grid.study.adapt:
        checked = [("adapt", grid.study.defaults, grid.study.defaults.start)]
    for name, recipe, source in checked:
        model = read_architecture(folders[source])
        if not isinstance(recipe, Recipe):
            continue
        has = f"but {source} has {model.blocks} blocks"
        if recipe.reinit > model.blocks:
            problem = f"re-initialises {recipe.reinit} blocks, {has}; lower reinit"
        elif max(recipe.freeze, default=0) >= model.blocks:
            problem = f"freezes block {max(recipe.freeze)}, {has}, counted from 0; correct freeze"
        elif any(block >= model.blocks - recipe.reinit for block in recipe.freeze):
            problem = (
                "would freeze a block that it has just re-initialised; correct freeze or reinit"
            )
        elif recipe.windows.length > model.longest_input:
            problem = (
                f"has windows of {recipe.windows.length} tokens, but {source} reads "
                f"{model.longest_input}; lower windows.length"
            )
        else:
            continue
        raise UserError(f"The variant {name} {problem}.")


def check_upstream(part: Pipeline, whole: Pipeline, receipts: Receipts) -> None:
    """A partial run must not build on outputs that a whole run would replace."""
    running = {node.name for node in part.nodes}
    upstream = whole.to_nodes(*running)
    if len(upstream.nodes) == len(running):
        return
    for name, reason in receipts.forecast(upstream).items():
        if reason and name not in running:
            raise UserError(
                f"This part of the study needs {name}, which is out of date ({reason}); "
                "run the whole study, or the earlier pipelines first."
            )
