"""From the fields' rankers to the whole model, with as much of the reader as there is time for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_qa.analysis.gains import CLEAR, mean_and_error
from robust_qa.fields.copied.finetuning import labelled_splices
from robust_qa.fields.copied.reading import windows_of
from robust_qa.fields.fit import (
    Column,
    add_reader,
    fields_of,
    held_out_cells,
    splices_of,
)
from robust_qa.fields.report import counts_before, findings_of
from robust_qa.finetuning.starts import Finetuned, Start
from robust_qa.model.speed import Speed
from robust_qa.model.training.recipe import Recipe
from robust_qa.questions.findings import Fitted
from robust_qa.reader import Reader

_BEFORE_TOKENS = 40_000  # about what the untouched start reads for the figures "before"
_FEWEST_STEPS, _MOST_EPOCHS = 28, 7


@dataclass(frozen=True)
class ReaderPlan:
    epochs: int = 0
    folds: int = 3
    small: bool = False  # the smaller start
    reads: bool = True
    compares: bool = True  # with the untouched start

    def seconds(self, columns: Sequence[Column], start: Start, speed: Speed) -> float:
        if not self.reads:
            return 0.0
        lengths = windows_of(splices_of(columns), start.tokenizer, start.settings.windows).lengths
        read = np.append(lengths, [384] * (_BEFORE_TOKENS // 384) * self.compares)
        seconds = speed.prediction(start.architecture, read, False, start.fast)
        return seconds + self.folds * start.training_seconds(speed, lengths, self.epochs)


def epochs_for(cells: int, recipe: Recipe) -> int:
    """More than the recipe's, as there is a field's habit to learn, and most for a short table."""
    if not recipe.epochs:
        return 0
    steps = math.ceil(cells / recipe.batch_size)
    return max(recipe.epochs + 1, min(math.ceil(_FEWEST_STEPS / steps), _MOST_EPOCHS))


def cheaper_plans(epochs: int, folds: int) -> Iterator[ReaderPlan]:
    """Fewer folds, a smaller start, fewer epochs, the reader as it is, and last the words alone."""
    yield ReaderPlan(epochs, min(folds, 3))
    yield ReaderPlan(epochs, 2, compares=False)
    for fewer in range(epochs, -1, -1):
        yield ReaderPlan(fewer, 2, small=True, compares=False)
    yield ReaderPlan(small=True, reads=False, compares=False)


def learn_with_reader(
    columns: list[Column], unlearned: Mapping[str, str], start: Start, plan: ReaderPlan
) -> Fitted:
    start = replace(start, recipe=replace(start.recipe, epochs=plan.epochs))
    weights, blend, before = Finetuned(start), float(plan.epochs > 0), None
    if plan.compares:
        untouched = Reader(Finetuned(start).predictor(), start.tokenizer, start.settings)
        before = counts_before(columns, untouched)
        del untouched  # and its model
    if plan.reads:
        columns, weights = add_reader(columns, start, blend, plan.folds)
    held_out = held_out_cells(columns)
    fields = fields_of(
        columns, held_out, [*(column.field.heading for column in columns), *unlearned]
    )
    how = {"start": start.name, "blend": blend, "reads": plan.reads}
    findings = findings_of(fields, held_out, before, unlearned, how)
    probes = labelled_splices(splices_of(columns), [c for column in columns for c in column.cells])
    return Fitted(weights, blend, start.settings, findings, probes, fields)


def chosen(guess: Fitted, rivals: Sequence[Fitted]) -> Fitted:
    """Among starts, the best guess is left only for one that gets clearly more cells right."""
    for rival in rivals:
        own, other = guess.findings.held_out, rival.findings.held_out
        gain, error = mean_and_error(1.0 * other["right"] - own["right"], own)
        if gain > CLEAR * error:
            guess = rival
    return guess
