"""What `adapt` gives up when there is less time."""

from collections.abc import Iterator
from dataclasses import replace

from robust_qa.errors import UserError
from robust_qa.execution.estimate import duration
from robust_qa.execution.workload import Workload
from robust_qa.study.adaptation import Adaptation
from robust_qa.study.recipe import Recipe

_FEWEST_QUESTIONS = 16


def within_minutes(
    workload: Workload, adapt: Adaptation, recipe: Recipe, minutes: float
) -> tuple[Adaptation, Recipe]:
    for cheaper in _economies(adapt, recipe, workload.windows.example_count):
        if (seconds := workload.total(*cheaper)) <= 60 * minutes:
            return cheaper
    raise UserError(
        f"Even the shortest adaptation takes about {duration(seconds)}; raise --minutes."
    )


def _economies(
    adapt: Adaptation, recipe: Recipe, questions: int
) -> Iterator[tuple[Adaptation, Recipe]]:
    """Precision of the choice goes first, then epochs, and the user's labels last."""
    yield adapt, recipe
    recipe = replace(recipe, soup=1)
    yield (adapt := replace(adapt, folds=min(adapt.folds, 3), blends=(0.5, 1.0))), recipe
    yield (adapt := replace(adapt, folds=2)), recipe
    yield adapt, (recipe := replace(recipe, epochs=min(recipe.epochs, 2)))
    yield adapt, (recipe := replace(recipe, epochs=1))
    while (questions := int(questions / 1.5)) >= _FEWEST_QUESTIONS:
        yield replace(adapt, most_questions=questions), recipe
