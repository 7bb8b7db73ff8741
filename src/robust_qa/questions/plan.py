"""How long adapting takes, and what it gives up when there is less time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from robust_qa.finetuning.settings import Adaptation
from robust_qa.finetuning.starts import Start, load_starts
from robust_qa.model.speed import Speed
from robust_qa.progress import without_warnings
from robust_qa.questions.negatives import negative_count
from robust_qa.questions.steps import windows_to_read
from robust_qa.task import excerpts
from robust_qa.task.examples import Example
from robust_qa.task.search import reading_turns
from robust_qa.task.windows import Windows

_FEWEST_QUESTIONS = 16


def cheaper_plans(settings: Adaptation, questions: int) -> Iterator[Adaptation]:
    """What was asked for, then fewer blends and folds, a smaller start, fewer epochs and labels."""
    yield settings
    validation = replace(settings.validation, folds=2, blends=settings.validation.blends[:1])
    yield (settings := replace(settings, validation=validation))
    yield (settings := replace(settings, starts=settings.starts[:1]).with_small_start())
    recipe = replace(settings.recipe, epochs=min(settings.recipe.epochs, 1))
    yield (settings := replace(settings, recipe=recipe))
    while (questions := int(questions / 1.5)) >= _FEWEST_QUESTIONS:
        yield replace(settings, validation=replace(validation, most_questions=questions))


class Workload:
    """The seconds that `learn` takes on some labelled questions, under any settings."""

    def __init__(self, examples: Sequence[Example], speed: Speed) -> None:
        self.examples, self.speed = examples, speed
        self._windows = cache(self._cut)

    def _cut(self, settings: Adaptation) -> list[tuple[Start, Windows]]:
        """Each start with the windows that it reads first."""
        cut = []
        with without_warnings():
            for start in load_starts(settings):
                windows = windows_to_read(self.examples, start.tokenizer, start.settings)
                turns = reading_turns(self.examples, windows, start.settings.searched_windows)
                cut.append((start, windows.subset(turns < 2)))
        return cut

    def seconds(self, settings: Adaptation) -> float:
        recipe, predicting, validation = settings.recipe, settings.predicting, settings.validation
        count = min(len(self.examples), validation.most_questions or len(self.examples))
        share = (count + negative_count(count)) / len(self.examples)
        folds = final = 0.0
        same_windows = replace(settings, validation=replace(validation, most_questions=None))
        for start, windows in self._windows(same_windows):
            excess = windows.size - excerpts.AROUND_ANSWER - excerpts.AROUND_RIVAL
            first = np.unique(windows.example, return_index=True)[1]
            trained = (windows.lengths - excess * (windows.size > excerpts.WHOLE))[first]
            training = share * start.training_seconds(self.speed, trained, recipe.epochs)
            reading = share * self.speed.prediction(
                start.architecture, windows.lengths, predicting.reread, predicting.fast_prediction
            )
            folds += reading * (1 + len(settings.blends))
            if any(settings.blends):
                folds += training * (validation.folds - 1)
            if any(settings.blends) or settings.fixed_blend:
                final = max(final, training)
        return folds + final
