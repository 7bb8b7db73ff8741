"""How long adapting takes."""

from dataclasses import dataclass

import numpy as np

from robust_qa.hub import Architecture, locate_model, read_architecture
from robust_qa.model.checkpoint import load_tokenizer
from robust_qa.model.speed import Speed
from robust_qa.progress import without_warnings
from robust_qa.study.adaptation import Adaptation
from robust_qa.study.recipe import Recipe
from robust_qa.task import excerpts, shortlist
from robust_qa.task.examples import Example
from robust_qa.task.windows import Windows, cut_windows

START_SECONDS = 15  # importing torch and the rest
_EXPORT_SECONDS = 60  # of the model, and of its start


@dataclass(frozen=True)
class Workload:
    model: Architecture
    windows: Windows  # those that the start reads
    speed: Speed

    @classmethod
    def of(cls, examples: list[Example], recipe: Recipe, speed: Speed) -> "Workload":
        folder = locate_model(recipe.start)
        tokenizer = load_tokenizer(folder)
        with without_warnings():
            plain = cut_windows(examples, tokenizer, recipe.windows)
            labelled = cut_windows(examples, tokenizer, recipe.windows, train=True)
        read = shortlist.searched(plain, shortlist.fitted_search(labelled))
        return cls(read_architecture(folder), read, speed)

    @property
    def tokens(self) -> int:
        return int(self.windows.lengths.sum())

    def seconds(self, adapt: Adaptation, recipe: Recipe) -> dict[str, float]:
        """By the namespace of each node that takes time."""
        windows, anyhow = self.windows, np.zeros(len(self.windows))
        share = min(1, (adapt.most_questions or np.inf) / windows.example_count)
        judged, first = (
            shortlist.most_appealing(windows, anyhow, count) for count in (adapt.judged_windows, 1)
        )
        excess = windows.size - excerpts.AROUND_ANSWER - excerpts.AROUND_RIVAL
        trained = (windows.lengths - excess * (windows.size > excerpts.WHOLE))[first]
        training = share * self.speed.training(
            self.model, trained, recipe.epochs, recipe.batch_size
        )
        judging = share * self.speed.prediction(self.model, windows.lengths[judged], recipe)
        fold = (training * (adapt.folds - 1) + judging * len(adapt.blends)) / adapt.folds
        return {
            "start": share * self.speed.prediction(self.model, windows.lengths, recipe),
            **{f"validation.fold_{index}": fold for index in range(adapt.folds)},
            "final": training * recipe.soup,
            **({"onnx": _EXPORT_SECONDS + judging} if adapt.onnx else {}),
        }

    def total(self, adapt: Adaptation, recipe: Recipe) -> float:
        return START_SECONDS + sum(self.seconds(adapt, recipe).values())
