"""How long adapting takes, and what to give up when there is less time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from robust_qa.errors import UserError
from robust_qa.execution.estimate import START_SECONDS, duration
from robust_qa.hub import Architecture, locate_model, read_architecture
from robust_qa.model.checkpoint import load_tokenizer
from robust_qa.model.speed import Speed
from robust_qa.progress import without_warnings
from robust_qa.study.adaptation import Adaptation
from robust_qa.study.recipe import Recipe
from robust_qa.task.examples import Example
from robust_qa.task.shortlist import most_appealing
from robust_qa.task.windows import Windows, cut_windows

_EXPORT_SECONDS = 40
_FEWEST_QUESTIONS = 16


@dataclass(frozen=True)
class Workload:
    model: Architecture
    windows: Windows
    speed: Speed

    @classmethod
    def of(cls, examples: list[Example], recipe: Recipe, speed: Speed) -> "Workload":
        folder = locate_model(recipe.start)
        with without_warnings():
            windows = cut_windows(examples, load_tokenizer(folder), recipe.windows)
        return cls(read_architecture(folder), windows, speed)

    def seconds(self, adapt: Adaptation, recipe: Recipe) -> dict[str, float]:
        """By the namespace of each node that takes time."""
        windows, anyhow = self.windows, np.zeros(len(self.windows))
        share = min(1, (adapt.most_questions or np.inf) / windows.example_count)
        judged, trained = (
            windows.lengths[most_appealing(windows, anyhow, count)]
            for count in (adapt.judged_windows, adapt.answerless_windows + 1)
        )
        training = share * self.speed.training(
            self.model, trained, recipe.epochs, recipe.batch_size
        )
        judging = share * self.speed.prediction(self.model, judged)
        fold = (training * (adapt.folds - 1) + judging * len(adapt.blends)) / adapt.folds
        return {
            "start": share * self.speed.prediction(self.model, windows.lengths),
            **{f"validation.fold_{index}": fold for index in range(adapt.folds)},
            "final": training,
            **({"onnx": _EXPORT_SECONDS + 2 * judging} if adapt.onnx else {}),
        }

    def total(self, adapt: Adaptation, recipe: Recipe) -> float:
        return START_SECONDS + sum(self.seconds(adapt, recipe).values())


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
    yield (adapt := replace(adapt, folds=min(adapt.folds, 3), blends=(0.5, 1.0))), recipe
    yield adapt, (recipe := replace(recipe, epochs=min(recipe.epochs, 2)))
    yield (adapt := replace(adapt, folds=2)), recipe
    yield adapt, (recipe := replace(recipe, epochs=1))
    while (questions := int(questions / 1.5)) >= _FEWEST_QUESTIONS:
        yield replace(adapt, most_questions=questions), recipe
