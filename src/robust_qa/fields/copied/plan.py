"""Spend the reader's time only on the columns whose held-out cells it can mend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from robust_qa.fields.column import Learned
from robust_qa.fields.copied.fit import LearnedCopy
from robust_qa.fields.linear import READER
from robust_qa.fields.reading import windows_of
from robust_qa.finetuning.budget import Budget
from robust_qa.finetuning.settings import Adaptation

if TYPE_CHECKING:
    from robust_qa.finetuning.starts import Start
    from robust_qa.model.speed import Speed

_WORTH_TRYING = 0.15  # the share of a column's cells that are wrong, though their values are there
_RIVALS = 2  # excerpts that the reader learns from, besides those with the values
_LEAST_SAY = 0.15
_FEWEST_STEPS, _MOST_EPOCHS = 20, 5
_FROZEN = 0.66  # the least share of the blocks that do not learn, outside prose


@dataclass(frozen=True)
class Plan:
    epochs: int
    folds: int
    small: bool = False  # the smaller start
    prose: bool = False  # the words' F1 is under 50, so the reader has everything to learn


def can_gain(learned: LearnedCopy, respelled: Learned | str) -> bool:
    """A cell that the table's own spelling puts right needs no reader."""
    whole = np.array([label.is_whole for label in learned.labels])
    right = learned.right if isinstance(respelled, str) else learned.right | respelled.right
    return (whole & ~right).mean() >= _WORTH_TRYING


def epochs_for(cells: int, settings: Adaptation) -> int:
    """For each fold, and again for all documents. A short table gets more than the recipe's."""
    recipe = settings.recipe
    if not recipe.epochs:
        return 0
    steps = math.ceil(cells / recipe.batch_size)
    return max(recipe.epochs, min(math.ceil(_FEWEST_STEPS / steps), _MOST_EPOCHS))


def settings_for(plan: Plan, settings: Adaptation) -> Adaptation:
    if plan.small:
        settings = replace(settings, starts=settings.starts[:1]).with_small_start()
    validation, recipe = settings.validation, replace(settings.recipe, epochs=plan.epochs)
    if not plan.prose:  # the reader has only to settle a few rivals, so its top blocks do
        validation = replace(validation, frozen=max(validation.frozen, _FROZEN))
        recipe = replace(recipe, learning_rate=2 * recipe.learning_rate)
    return replace(settings, validation=validation, recipe=recipe)


def reader_seconds(start: "Start", lengths: np.ndarray, plan: Plan, speed: "Speed") -> float:
    learning = 1 - len(start.recipe.freeze) / start.architecture.blocks
    # A pass forward and back is three forward. Outside prose, half of the text is trained on.
    passes = 1 + (3 if plan.prose else 1.5) * learning * plan.epochs * plan.folds
    return passes * speed.prediction(start.architecture, lengths, False, start.fast)


def read_where_it_helps(
    columns: Sequence[LearnedCopy], settings: Adaptation, device: str | None, budget: Budget | None
) -> tuple[list[LearnedCopy], dict]:
    """The columns in which a reader earns a say, and that reader as arguments of `Fitted`."""
    from robust_qa.fields.copied.finetuning import add_reader, probes_of, splices_of
    from robust_qa.finetuning.starts import load_starts

    def seconds(plan: Plan | None) -> float:
        if not (plan and budget):
            return 0.0
        total = 0.0
        for start in load_starts(settings_for(plan, settings)):
            windows = windows_of(splices_of(columns), start.tokenizer, start.settings.windows)
            total += reader_seconds(start, windows.lengths, plan, budget.speed)
        return total

    epochs = epochs_for(sum(len(own.labels) for own in columns), settings)
    matched, given, wanted = np.concatenate([own.counts for own in columns]).sum(axis=0)
    prose = bool(4 * matched < given + wanted)
    plans: list[Plan | None] = [Plan(epochs, min(settings.validation.folds, 3)), Plan(epochs, 2)]
    if prose:  # its excerpts are long, and a third fold would cost as much as the last run
        plans[0] = Plan(epochs, 2, prose=True)
    plans += [*(Plan(fewer, 2, small=True) for fewer in range(epochs, -1, -1)), None]
    basis = [[label.example for label in own.labels] for own in columns], settings
    plan = budget.first_within(plans, seconds, basis) if budget else plans[0]
    if plan is None:
        return [], {}
    tried = []
    for start in load_starts(
        settings_for(plan, settings), device, budget.store if budget else None
    ):
        read, weights = add_reader(columns, start, plan.folds, None if plan.prose else _RIVALS)
        helped = [own for own in read if has_a_say(own)]
        tried.append((sum(own.right.sum() for own in read), helped, weights))
    _, helped, weights = max(tried, key=lambda outcome: outcome[0])
    if not helped:
        return [], {}
    reader = {"weights": weights, "blend": float(plan.epochs > 0), "probes": probes_of(helped)}
    return helped, reader | {"settings": weights.start.settings}


def has_a_say(learned: LearnedCopy) -> bool:
    """By its weight on the held-out cells. Which of them it gets right is mostly chance."""
    weights = learned.column.with_reader
    return weights is not None and weights[READER] >= _LEAST_SAY
