"""The page that says whether to use a model, how, and where it goes wrong."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from robust_qa.analysis.canvas import svg_of
from robust_qa.analysis.disagreements import describe
from robust_qa.analysis.gains import gain_table
from robust_qa.analysis.pages.render import ADAPT_TEMPLATE, render
from robust_qa.questions import reliability
from robust_qa.task.examples import Example, Status
from robust_qa.task.search import EVERY_WINDOW

_SHOWN = 8


def question_report(
    examples: Sequence[Example],
    folds: dict[str, Any],
    candidates: pd.DataFrame,
    held_out: pd.DataFrame,
    **shared: Any,
) -> str:
    confidence, right = held_out["confidence"].to_numpy(), held_out["exact_match"].to_numpy() > 0
    bins = reliability.reliability_table(confidence, right, min(10, max(2, len(right) // 15)))
    by_id, several_starts = {e.id: e for e in examples}, candidates["start"].nunique() > 1
    wrong = held_out[held_out["f1"] < 50].sort_values(["f1", "confidence"], ascending=[True, False])
    # A label is suspect if the model agrees before and after adapting, firmly, on other words.
    firm = wrong[["probability", "before_probability"]].min(axis=1) > 0.8
    steady = (wrong["text"] == wrong["before_text"]) & (wrong["text"] != "")
    suspect = firm & steady & (wrong["f1"] == 0)
    return render(
        ADAPT_TEMPLATE,
        **shared,
        files=[domain for domain in held_out["domain"].unique() if domain],
        apart=folds["apart"],
        fold_count=held_out["fold"].nunique(),
        searches=shared["choice"]["settings"]["searched_windows"] != EVERY_WINDOW,
        gains=gain_table(held_out),
        candidates=candidates if several_starts else candidates.drop(columns="start"),
        threshold=reliability.recommended_threshold(held_out),
        reliability=svg_of(reliability.reliability_plot(bins)),
        errors=[_case(by_id[row.id], row) for row in wrong[~suspect][:_SHOWN].itertuples()],
        suspects=[_case(by_id[row.id], row) for row in wrong[suspect][:_SHOWN].itertuples()],
        unlocated=[example.id for example in examples if example.status == Status.UNLOCATED],
    )


def _case(example: Example, row: Any) -> dict[str, Any]:
    span, note = (row.start, row.end), f"confidence {row.confidence:.2f}"
    sides = [{"name": "model", "text": row.text, "span": span, "note": note}]
    if label := example.label:
        span = label.start, label.end
        sides.append({"name": "label", "text": label.text, "span": span, "note": ""})
    return describe(example, sides)
