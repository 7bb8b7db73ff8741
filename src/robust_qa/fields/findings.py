"""What held-out documents say about each column, in figures and in words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from robust_qa.analysis.scores import COUNTS, value_f1
from robust_qa.fields.column import Learned
from robust_qa.finetuning.fitted import USABLE, Findings
from robust_qa.task.examples import shuffle_key
from robust_qa.values import cell_counts

_DRAWS = 2000
_WEAK = 0.6  # the share of a column's cells that are right, below which the report warns of it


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


def findings_of(
    learned: Sequence[Learned], unlearned: Mapping[str, str], how: Mapping[str, Any]
) -> Findings:
    """`how` says what the reader was, and for which columns."""
    held_out = pd.concat(map(_held_out, learned), ignore_index=True)
    by_heading = dict(list(held_out.groupby("field", sort=False)))
    by_field = pd.DataFrame(
        {
            "field": own.column.heading,
            "kind": own.column.kind.name,
            "filled": own.column.way + ", with the reader" * (own.column.heading in how["read"]),
            "cells": len(cells),
            "right, %": _percent(cells["right"]),
            "to check, %": _percent(cells["check"]),
            "the rest right, %": _percent(cells["right"][~cells["check"]]),
            "F1": round(_f1_of(cells[COUNTS].sum().to_numpy()).item()),
        }
        for own, cells in zip(learned, by_heading.values(), strict=True)
    ).astype({"the rest right, %": "Int64"})
    after, low, high = f1_interval(held_out)
    before = _f1_of(sum(map(_commonest_counts, learned), np.zeros(3))).item()
    poor = {h: _record(own) for h, own in by_heading.items() if own["right"].mean() < _WEAK}
    kinds = {own.column.heading: own.column.kind for own in learned}
    choice = {
        **how,
        "fields": list(by_heading),
        "questions": len(held_out),
        "documents": held_out["unit"].nunique(),
        "estimate": {"before": before, "after": after, "gain": after - before}
        | {"low": low - before, "high": high - before},
        "interval": [low, high],
        "unlearned": dict(unlearned),
        "poor": poor,
        "doubts": {heading: kind.doubt for heading, kind in kinds.items() if kind.doubt},
        "summary": _summary(held_out, (after, low, high), list(unlearned), list(map(str, poor))),
    }
    folds = {"of_question": held_out["fold"].tolist(), "apart": "documents"}
    return Findings(folds, choice, by_field, held_out)


def _held_out(learned: Learned) -> pd.DataFrame:
    rows = [
        {
            "document": label.example.document or label.example.title or label.example.id,
            "field": cell.field,
            "fold": label.fold,
            "unit": shuffle_key(0, label.text.text).hex(),
            "label": "; ".join(label.values),
            "text": cell.text,
            "not_found": "; ".join(learned.not_found(number)),
            "confidence": cell.confidence,
            "check": cell.check,
            "chosen_by_doubt": label.example.chosen_by_doubt,
        }
        for number, (label, cell) in enumerate(zip(learned.labels, learned.held_out, strict=True))
    ]
    counts = dict(zip(COUNTS, learned.counts.T, strict=True))
    return pd.DataFrame(rows).assign(**counts, right=learned.right)


def _commonest_counts(learned: Learned) -> np.ndarray:
    """Of giving every document the column's commonest cell, which takes no model."""
    ((commonest, _),) = Counter(label.values for label in learned.labels).most_common(1)
    kind = learned.column.kind
    return np.sum([cell_counts(kind, label.values, commonest) for label in learned.labels], axis=0)


def _percent(flags: pd.Series) -> int | None:
    return round(100 * flags.mean()) if len(flags) else None


def _record(cells: pd.DataFrame) -> str:
    return (
        f"It found {cells['matched'].sum()} of your {cells['wanted'].sum()} values, and "
        f"{cells['right'].sum()} of {len(cells)} cells were wholly right. "
        f"{cells['check'].sum()} were marked for you to check."
    )


def _summary(
    held_out: pd.DataFrame, f1: Sequence[float], unlearned: Sequence[str], poor: Sequence[str]
) -> str:
    unmarked = held_out["right"][~held_out["check"]]
    advice = "Use this model"
    if f1[0] < USABLE or unmarked.mean() < _WEAK:
        advice = "Add rows to the table before you rely on this model"
    words = (
        f"{advice}: on documents that it had not seen, {_percent(held_out['right'])}% of the cells "
        "were right (F1 {:.0f}, likely between {:.0f} and {:.0f}). ".format(*f1)
    )
    if len(unmarked):
        words += (
            f"It marks {_percent(held_out['check'])}% of the cells for you to check, and "
            f"{_percent(unmarked)}% of the rest were right."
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
