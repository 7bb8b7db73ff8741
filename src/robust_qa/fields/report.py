"""The page that says whether to use a table's model, and which of the user's cells to look at."""

from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.analysis.pages.render import render

_TEMPLATE = "report.html"
_NAMES = {"not_found": "your value", "label": "your cell", "text": "the model's"}


def table_report(candidates: pd.DataFrame, held_out: pd.DataFrame, **shared: Any) -> str:
    lost = held_out["not_found"] != ""
    disputed = held_out[~held_out["right"] & ~lost].sort_values("confidence", ascending=False)
    tables = {
        "not_found": held_out[lost][["document", "field", "not_found", "text"]],
        "disputed": disputed[["document", "field", "label", "text", "confidence"]],
    }
    named = {key: own.rename(columns=_NAMES).replace("", "(empty)") for key, own in tables.items()}
    return render(Path(__file__).with_name(_TEMPLATE), by_field=candidates, **named, **shared)
