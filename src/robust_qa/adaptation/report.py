"""The page that says what adapting gained, and where the model goes wrong."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from robust_qa.adaptation import reliability
from robust_qa.adaptation.gains import gain_table
from robust_qa.adaptation.retest import in_words
from robust_qa.analysis.canvas import svg_of
from robust_qa.analysis.disagreements import describe
from robust_qa.analysis.pages.render import ADAPT_TEMPLATE, render
from robust_qa.task.examples import Example, Status
from robust_qa.task.search import EVERY_WINDOW

TITLE = "Your adapted reader"
_SHOWN = 8


def report_page(
    examples: Sequence[Example],
    folds: dict[str, Any],
    choice: dict[str, Any],
    candidates: pd.DataFrame,
    held_out: pd.DataFrame,
    export: dict[str, float] | None = None,
    test: pd.DataFrame | None = None,
) -> str:
    confidence, right = held_out["confidence"].to_numpy(), held_out["exact_match"].to_numpy() > 0
    bins = reliability.reliability_table(confidence, right, min(10, max(2, len(right) // 15)))
    answered = held_out["text"].to_numpy() != ""
    by_id, starts = {example.id: example for example in examples}, candidates["start"].unique()
    wrong = held_out[held_out["chosen_f1"] < 50].sort_values(
        ["chosen_f1", "chosen_confidence"], ascending=[True, False]
    )
    # A label is suspect if the model agrees before and after adapting, firmly, on other words.
    firm = wrong[["chosen_probability", "before_probability"]].min(axis=1) > 0.8
    steady = (wrong["chosen_text"] == wrong["before_text"]) & (wrong["chosen_text"] != "")
    suspect = firm & steady & (wrong["chosen_f1"] == 0)
    return render(
        ADAPT_TEMPLATE,
        title=TITLE,
        start=starts[0],
        files=[domain for domain in held_out["domain"].unique() if domain],
        apart=folds["apart"],
        choice=choice,
        searches=choice["settings"]["searched_windows"] not in (None, EVERY_WINDOW),
        gains=gain_table(held_out),
        candidates=candidates[["start"] * (len(starts) > 1) + ["candidate", "F1", "EM"]],
        starts=candidates.groupby("start", sort=False)[["F1", "MB", "time"]].max().reset_index(),
        thresholds=reliability.threshold_table(
            held_out["chosen_confidence"].where(held_out["chosen_text"] != ""),
            held_out["chosen_f1"],
        ),
        test=test,
        test_summary=None if test is None else in_words(test),
        reliability=svg_of(reliability.reliability_plot(bins)),
        calibration_error=reliability.calibration_error(bins),
        auroc=reliability.auroc(confidence[answered], held_out["f1"].to_numpy()[answered] >= 50),
        errors=[_case(by_id[row.id], row) for row in wrong[~suspect][:_SHOWN].itertuples()],
        suspects=[_case(by_id[row.id], row) for row in wrong[suspect][:_SHOWN].itertuples()],
        unlocated=[example.id for example in examples if example.status == Status.UNLOCATED],
        export=export,
    )


def _case(example: Example, row: Any) -> dict[str, Any]:
    span, note = (row.chosen_start, row.chosen_end), f"confidence {row.chosen_confidence:.2f}"
    sides = [{"name": "model", "text": row.chosen_text, "span": span, "note": note}]
    if label := example.label:
        span = label.start, label.end
        sides.append({"name": "label", "text": label.text, "span": span, "note": ""})
    return describe(example, sides)
