"""Checks that need the models or other nodes' receipts, made before anything runs."""

from kedro.pipeline import Pipeline

from robust_qa.errors import UserError
from robust_qa.hub import locate_model, read_architecture
from robust_qa.model.training.requirements import problem_with
from robust_qa.studies.execution.receipts import Receipts
from robust_qa.studies.grid import Grid
from robust_qa.studies.kinds import Finetuning


def check_models(grid: Grid) -> None:
    for variant in grid.variants.values():
        if isinstance(variant.settings, Finetuning):
            model = read_architecture(locate_model(variant.model))
            if problem := problem_with(model, variant.settings.recipe, variant.reader.windows):
                raise UserError(f"The variant {variant.name} {problem}.")


def check_upstream(part: Pipeline, whole: Pipeline, receipts: Receipts) -> None:
    """A partial run must not build on outputs that a whole run would replace."""
    running = {node.name for node in part.nodes}
    upstream = (whole + part).to_nodes(*running)
    if len(upstream.nodes) == len(running):
        return
    for name, reason in receipts.forecast(upstream).items():
        if reason and name not in running:
            raise UserError(
                f"This part of the study needs {name}, which is out of date ({reason}); "
                "run the whole study, or the earlier pipelines first."
            )
