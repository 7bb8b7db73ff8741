"""About how much time and disk a run needs, from the lengths of its windows."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from robust_qa.fields.copied.plan import Plan, epochs_for, reader_seconds, settings_for
from robust_qa.finetuning.settings import Adaptation
from robust_qa.finetuning.starts import load_starts
from robust_qa.hub import locate_model, read_architecture
from robust_qa.model.checkpoint import load_tokenizer
from robust_qa.model.speed import Speed
from robust_qa.model.training.recipe import Recipe
from robust_qa.progress import without_warnings
from robust_qa.questions.plan import Workload
from robust_qa.studies.corpus.split import select
from robust_qa.studies.data import Augmented, ClusterPart, QuestionSet, WindowSet
from robust_qa.studies.grid import Grid, Run
from robust_qa.studies.kinds import Finetuning, Mixture
from robust_qa.task.examples import Example
from robust_qa.task.settings import Windowing
from robust_qa.task.windows import cut_windows

_MEASURED = 2000  # questions of each set; the rest are taken to be like them
_LOGIT_BYTES = 8
# Typical of contracts. What a reader is shown of a cell is known only once the search is learned.
_CELL_TOKENS, _SECONDS_TO_LEARN_A_CELL, _SECONDS_TO_FILL_A_CELL = 300, 0.03, 0.004


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    disk: float = 0
    questions: int = 0  # that it learns from


def adapting_seconds(examples: list[Example], settings: Adaptation, speed: Speed) -> float:
    return Workload(examples, speed).seconds(settings)


def field_seconds(learned: int, filled: int, settings: Adaptation, speed: Speed) -> float:
    """From the numbers of cells, if half of the columns turn out to need the reader."""
    seconds = _SECONDS_TO_LEARN_A_CELL * learned + _SECONDS_TO_FILL_A_CELL * filled
    plan = Plan(epochs_for(learned, settings), settings.validation.folds)
    for start in (
        load_starts(settings_for(plan, settings)) if "reader" not in settings.without else ()
    ):
        seconds += reader_seconds(start, np.full(learned // 2, _CELL_TOKENS), plan, speed)
        lengths = np.full(filled // 2, _CELL_TOKENS)
        seconds += speed.prediction(start.architecture, lengths, False, start.fast)
    return seconds


class Estimator:
    """Needs no augmentation or embedding: a copy is as long as its original, a cluster is 1 / k."""

    def __init__(self, grid: Grid, examples: list[Example], speed: Speed) -> None:
        self.grid, self.examples, self.speed = grid, examples, speed
        self._tokenizer = cache(lambda model: load_tokenizer(locate_model(model)))
        self._lengths = cache(self._measure)

    def cost(self, run: Run) -> Cost:
        if self.grid.study.corpus.of_tables:
            return self._cost_of_fields(run)
        settings, model = run.settings, read_architecture(locate_model(run.variant.model))
        predicted = np.concatenate([self.lengths(windows) for windows in run.predict])
        models, fast = 1, isinstance(settings, Finetuning) and settings.predicting.fast_prediction
        if isinstance(settings, Mixture):
            source = run.variant
            while getattr(source.settings, "start", None):
                source = source.parents[0]
            models = len(source.parents)
            if settings.gate != "joint":
                return Cost(1, (models + 2) * _LOGIT_BYTES * predicted.sum())
        reading = partial(self.speed.prediction, model, reread=run.variant.reader.reread, fast=fast)
        seconds, recipe = reading(predicted), settings.recipe
        if run.train and isinstance(settings, Finetuning) and run.variant.adapts:
            with without_warnings():
                examples = self._stand_ins(run.train.questions)
            for domain in {example.domain for example in examples}:
                labelled = [example for example in examples if example.domain == domain]
                adaptation = settings.adaptation(run.variant.model, 0, domain)
                seconds += adapting_seconds(labelled, adaptation, self.speed)
        elif run.train:
            lengths, epochs = self.lengths(run.train), float(recipe.epochs)
            if isinstance(recipe, Recipe):
                steps = recipe.steps(len(lengths))
                epochs = recipe.soup * steps / np.ceil(len(lengths) / recipe.batch_size)
                checks = recipe.soup * np.ceil(steps / recipe.steps_between_evaluations(steps))
                seconds += checks * reading(self.lengths(run.select)) if run.select else 0
            seconds += self.speed.training(model, lengths, epochs, recipe.batch_size)
        disk = _LOGIT_BYTES * predicted.sum() + 4 * model.parameters * settings.keep_weights
        with without_warnings():
            questions = len(self._stand_ins(run.train.questions)) if run.train else 0
        return Cost(models * seconds, models * disk, questions)

    def _cost_of_fields(self, run: Run) -> Cost:
        settings = run.settings
        assert run.train and isinstance(settings, Finetuning)
        sets = run.train, *run.predict
        with without_warnings():
            learned, *filled = (len(self._stand_ins(part.questions)) for part in sets)
        adaptation = settings.adaptation(run.variant.model, 0)
        return Cost(field_seconds(learned, sum(filled), adaptation, self.speed), 0, learned)

    def lengths(self, windows: WindowSet) -> np.ndarray:
        return self._lengths(windows.questions, windows.model, windows.windowing)

    def _measure(self, questions: QuestionSet, model: str, windowing: Windowing) -> np.ndarray:
        with without_warnings():
            examples = self._stand_ins(questions)
            some = examples[:: -(-len(examples) // _MEASURED)]
            lengths = cut_windows(some, self._tokenizer(model), windowing).lengths
        return np.resize(lengths, round(len(lengths) * len(examples) / len(some)))

    def _stand_ins(self, questions: QuestionSet) -> list[Example]:
        match questions:
            case Augmented(originals=originals, augment=augment):
                examples = self._stand_ins(originals)
                return examples + [e for e in examples if e.comes_from(augment.of)] * augment.copies
            case ClusterPart(whole=whole, clustering=clustering):
                return self._stand_ins(whole)[:: self.grid.study.clusterings[clustering].k]
        return select(self.examples, questions)
