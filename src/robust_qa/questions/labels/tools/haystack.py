"""The table from Haystack's annotation tool. Its other export is SQuAD's layout."""

from typing import Any

from robust_qa.questions.labels.columns import Columns
from robust_qa.questions.labels.records import Record, object_record
from robust_qa.questions.labels.tools.forms import keyed
from robust_qa.task.examples import Status


def recognises(names: set[str]) -> bool:
    return "answercategory" in names


def records(row: dict[str, Any], columns: Columns, place: str) -> list[Record]:
    if keyed(row)["answercategory"] != "NOT_GIVEN":
        return []
    record = object_record(row, columns, place)
    record.declared = Status.UNANSWERABLE
    return [record]
