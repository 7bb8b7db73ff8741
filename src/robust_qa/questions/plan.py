"""How long adapting takes, and what it gives up when there is less time."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TypeVar

import numpy as np

from robust_qa.errors import UserError
from robust_qa.files.store.finished import Store
from robust_qa.finetuning.settings import Adaptation
from robust_qa.finetuning.starts import Start, load_starts
from robust_qa.model.speed import START_SECONDS, Speed, duration, measure_speed
from robust_qa.progress import without_warnings
from robust_qa.questions.negatives import negative_count
from robust_qa.questions.steps import windows_to_read
from robust_qa.task import excerpts
from robust_qa.task.examples import Example
from robust_qa.task.search import reading_turns
from robust_qa.task.windows import Windows

log = logging.getLogger(__name__)

Plan = TypeVar("Plan")
_FEWEST_QUESTIONS = 16
_EXPORT_SECONDS = 45
_EXPORT_SHARE = 0.2  # of a budget; beyond it, the first command that answers makes the export


@dataclass(frozen=True)
class Budget:
    seconds: float | None
    exports: bool
    speed: Speed
    store: Store | None = None
    began: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, minutes: float | None, exports: bool | None, device: str | None) -> "Budget":
        """Without a word on `exports`, there is an export if there is time for it."""
        if minutes is not None and not minutes > 0:
            raise UserError(f"minutes is {minutes}; give a time above 0.")
        seconds = minutes and 60 * minutes
        if exports is None:
            exports = not seconds or _EXPORT_SHARE * seconds >= _EXPORT_SECONDS
        return cls(seconds, exports, measure_speed(device=device))

    def first_within(
        self, plans: Sequence[Plan], seconds_of: Callable[[Plan], float], cache_key: object
    ) -> Plan:
        """Take and announce the first plan that fits into what is left."""
        other = START_SECONDS + _EXPORT_SECONDS * self.exports

        def first() -> int:
            spent = time.monotonic() - self.began
            for place, plan in enumerate(plans):
                seconds = seconds_of(plan)
                if not self.seconds or not seconds or spent + other + seconds <= self.seconds:
                    return place
            shortest = duration(spent + other + seconds)
            raise UserError(
                f"Raise --minutes: even the shortest adaptation takes about {shortest}."
            )

        # The machine's speed is measured anew each time, and a resumed run must keep its plan.
        key = Budget, cache_key, self.seconds, self.exports
        plan = plans[self.store.value(key, first) if self.store else first()]
        advice = "." if self.seconds else "; --minutes sets a budget."
        log.info("Adapting takes about %s%s", duration(other + seconds_of(plan)), advice)
        return plan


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
