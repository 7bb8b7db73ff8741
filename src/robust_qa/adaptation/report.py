"""The report of either kind of model."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.adaptation.retest import in_words
from robust_qa.fields.report import table_report
from robust_qa.task.examples import Example

TITLE = "Your adapted reader"


def report_page(
    examples: Sequence[Example],
    folds: dict[str, Any],
    choice: dict[str, Any],
    candidates: pd.DataFrame,
    held_out: pd.DataFrame,
    model: Path,
    export: Mapping[str, float] | None = None,
    test: pd.DataFrame | None = None,
) -> str:
    shared = {
        "title": TITLE,
        "model": shlex.quote(model.as_posix()),
        "choice": choice,
        "export": export,
        "test": test,
        "test_summary": None if test is None else in_words(test),
    }
    if "fields" in choice:
        return table_report(candidates, held_out, **shared)

    from robust_qa.questions.report import question_report

    return question_report(examples, folds, candidates, held_out, **shared)
