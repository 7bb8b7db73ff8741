"""What held-out documents say about each field, in figures and in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from robust_qa.analysis.scores import COUNTS, value_f1
from robust_qa.fields.fit import Column
from robust_qa.fields.model import Fields
from robust_qa.progress import without_warnings
from robust_qa.questions.findings import USABLE, Findings
from robust_qa.reader import Reader
from robust_qa.task.examples import Example
from robust_qa.values import cell_counts

_DRAWS = 2000
_BEFORE_CHARACTERS, _BEFORE_DOCUMENTS = 30_000, 4


def _f1_of(counts: np.ndarray) -> np.ndarray:
    return value_f1(pd.DataFrame(np.atleast_2d(counts), columns=COUNTS)).to_numpy()


def f1_interval(cells: pd.DataFrame) -> tuple[float, float, float]:
    """F1 over values, and the bounds of its 95% interval from resampling the documents."""
    counts = cells.groupby("unit")[COUNTS].sum().to_numpy()
    even = np.full(len(counts), 1 / len(counts))
    draws = np.random.default_rng(0).multinomial(len(counts), even, _DRAWS)
    low, high = np.quantile(_f1_of(draws @ counts), [0.025, 0.975])
    # Resampling knows nothing of errors that a few documents happen to lack.
    matched, given, wanted = counts.sum(axis=0).tolist()
    least = binomtest(matched, max((given + wanted + 1) // 2, 1)).proportion_ci(method="wilson")
    low, high = min(low, 100 * least.low), max(high, 100 * least.high)
    return _f1_of(counts.sum(axis=0)).item(), float(low), float(high)


def counts_before(columns: Sequence[Column], untouched: Reader) -> np.ndarray:
    """[cells, COUNTS] of the start by itself. It reads so much more that a sample has to do."""
    cells = [(column.field, cell.example) for column in columns for cell in column.cells]
    texts = list(dict.fromkeys(example.context for _, example in cells))
    fitting = (np.cumsum([len(text) for text in texts]) <= _BEFORE_CHARACTERS).sum()
    sample = texts[: max(fitting, _BEFORE_DOCUMENTS)]
    asked = [
        n for text in sample for n, (_, example) in enumerate(cells) if example.context == text
    ]
    questions = [Example(str(n), cells[n][0].question, cells[n][1].context) for n in asked]
    counts = np.full((len(cells), len(COUNTS)), np.nan)
    with without_warnings():
        for n, (best,) in zip(asked, untouched.answer_examples(questions), strict=True):
            kind, example = cells[n][0].kind, cells[n][1]
            counts[n] = cell_counts(
                kind, example.values, [kind.written(best.text)] if best.text else []
            )
    return counts


def findings_of(
    fields: Fields,
    held_out: pd.DataFrame,
    before: np.ndarray | None,
    unlearned: Mapping[str, str],
    how: Mapping[str, Any],
) -> Findings:
    """`how` says what the reader was."""
    before = np.full((len(held_out), len(COUNTS)), np.nan) if before is None else before
    right_before = np.where(np.isnan(before[:, 0]), np.nan, np.ptp(before, axis=1) == 0)
    check = held_out["confidence"] < fields.check_below
    held_out = held_out.assign(check=check, right_before=right_before)
    by_field = pd.DataFrame(
        {
            "field": heading,
            "kind": fields.kinds[str(heading)].name,
            "values in a cell": "several" if fields.fields[str(heading)].most > 1 else "one",
            "cells": len(cells),
            "right before, %": _percent(cells["right_before"]),
            "right after, %": _percent(cells["right"]),
            "to check, %": _percent(cells["check"]),
            "F1": round(f1_interval(cells)[0]),
        }
        for heading, cells in held_out.groupby("field", sort=False)
    ).astype({"right before, %": "Int64"})
    after, low, high = f1_interval(held_out)
    start = _f1_of(np.nansum(before, axis=0)).item() if np.isfinite(before).any() else np.nan
    estimate = {"before": start, "after": after, "gain": after - start}
    poor = by_field["field"][by_field["F1"] < USABLE].tolist()
    choice = {
        **how,
        "fields": list(fields.fields),
        "questions": len(held_out),
        "documents": held_out["unit"].nunique(),
        "documents_before": held_out.dropna(subset="right_before")["unit"].nunique(),
        "estimate": estimate | {"low": low - start, "high": high - start},
        "interval": [low, high],
        "unlearned": dict(unlearned),
        "poor": poor,
        "doubts": {heading: kind.doubt for heading, kind in fields.kinds.items() if kind.doubt},
        "summary": _summary(held_out, (after, low, high), list(unlearned), poor),
    }
    folds = {"of_question": held_out["fold"].tolist(), "apart": "documents"}
    return Findings(folds, choice, by_field, held_out)


def _percent(flags: pd.Series) -> int | None:
    return round(100 * flags.mean()) if flags.notna().any() else None


def _summary(
    held_out: pd.DataFrame, f1: Sequence[float], unlearned: Sequence[str], poor: Sequence[str]
) -> str:
    advice = (
        "Use this model"
        if f1[0] >= USABLE
        else "Add rows to the table before you rely on this model"
    )
    words = (
        f"{advice}: on documents that it had not seen, {_percent(held_out['right'])}% of the cells "
        "were right (F1 {:.0f}, likely between {:.0f} and {:.0f}). ".format(*f1)
    )
    if len(unmarked := held_out[~held_out["check"]]):
        words += (
            f"It marks {_percent(held_out['check'])}% of the cells for you to check, and "
            f"{_percent(unmarked['right'])}% of the rest were right."
        )
    else:
        words += "It marks every cell for you to check."
    if (doubted := held_out["chosen_by_doubt"]).any():
        words += (
            f" Expect more on new documents: {doubted.sum()} of these {len(held_out)} cells were "
            "labelled because a model was unsure or wrong, so they are harder than most."
        )
        if not doubted.all():
            words += f" Of the others, {_percent(held_out['right'][~doubted])}% were right."
    if poor:
        words += f" It learned these only poorly: {', '.join(poor)}."
    if unlearned:
        words += f" It could not learn: {', '.join(unlearned)}."
    return words
