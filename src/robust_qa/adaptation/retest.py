"""Score the starting model and the adapted one on fixed labels, round after round."""

from collections.abc import Callable, Sequence

import pandas as pd

from robust_qa.analysis.gains import gain_table
from robust_qa.analysis.scores import COUNTS, value_f1
from robust_qa.analysis.verdicts import gain_in_words
from robust_qa.errors import UserError
from robust_qa.questions.folds import question_table
from robust_qa.reader import Reader
from robust_qa.task.examples import Example, Status, name_some
from robust_qa.task.metrics import answer_words, score_answer
from robust_qa.values import Kind, cell_counts


def unseen_questions(test: Sequence[Example], training: Sequence[Example]) -> list[Example]:
    def pair(example: Example) -> tuple[str, ...]:
        return " ".join(example.context.split()), *answer_words(example.question)

    learned = {pair(example) for example in training if example.status != Status.UNLABELLED}
    labelled = [example for example in test if example.status != Status.UNLABELLED]
    if not labelled:
        raise UserError("No test question has a label; give a labelled file with --test.")
    if repeated := [example.id for example in labelled if pair(example) in learned]:
        raise UserError(
            f"The test questions {name_some(repeated)} are among those to learn from, which would "
            "flatter the model; take them out of one of the files."
        )
    return labelled


def scores_on(
    examples: Sequence[Example], load_start: Callable[[], Reader], after: Reader
) -> pd.DataFrame:
    """By the rule that `score` applies to such labels."""
    if after.fields and any(example.values for example in examples):
        return _cell_scores(examples, after)
    table = question_table(examples)
    for prefix, reader in {"before_": load_start(), "": after}.items():
        answers = zip(examples, reader.answer_examples(examples), strict=True)
        scores = [score_answer(e, best.text, exact_numbers=True) for e, (best,) in answers]
        table[[f"{prefix}f1", f"{prefix}exact_match"]] = scores
    return gain_table(table)


def _cell_scores(examples: Sequence[Example], reader: Reader) -> pd.DataFrame:
    assert reader.fields
    if not any(reader.fields.named(example.question) for example in examples):
        raise UserError("The test table has none of the model's fields; give it the same headings.")
    rows = []
    for example, cell in zip(examples, reader.cells_for(examples), strict=True):
        # A column that was not learned stays empty, and so counts against the model.
        kind, given = (cell.kind, [found.value for found in cell.values]) if cell else (Kind(), [])
        counts = cell_counts(kind, example.values, given)
        rows += [
            (name, *counts, len(set(counts)) == 1) for name in ("all fields", example.question)
        ]
    groups = pd.DataFrame(rows, columns=["field", *COUNTS, "right"]).groupby("field", sort=False)
    scores = {"cells": groups.size(), "right, %": 100 * groups["right"].mean()}
    return pd.DataFrame(scores).assign(F1=value_f1(groups[COUNTS].sum())).reset_index()


def in_words(scores: pd.DataFrame) -> str:
    overall = scores.iloc[0]
    if "cells" in overall:
        return f"On your {overall['cells']} test cells, F1 is {overall['F1']:.1f}."
    return (
        f"On your {overall['questions']} test questions, F1 went from {overall['before']:.1f} to "
        f"{overall['after']:.1f} ({gain_in_words(*overall[['gain', 'low', 'high']])})."
    )
