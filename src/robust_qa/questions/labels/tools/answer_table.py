"""The table that `robust-qa answer` writes. A prediction in it is a label only once confirmed."""

from typing import Any

from robust_qa.files.reading import Unreadable
from robust_qa.files.spreadsheets import rejoined, unescaped
from robust_qa.questions.labels.columns import USUAL_NAMES, Columns, name_key
from robust_qa.questions.labels.records import Record, is_set, object_record, offset_of, text_of

PREDICTION_COLUMNS = ("text", "start", "end", "confidence", "reason", "alternatives", "confirmed")


def recognises(names: set[str]) -> bool:
    """Users delete columns, and must not turn predictions into labels by that."""
    telltales = len(names & {"confidence", "reason", "confirmed"})
    if "text" not in names:
        return "end" in names and ("confirmed" in names or telltales > 1)
    beside_passage = not names.isdisjoint(("context", "passage"))
    return telltales > 1 or (telltales == 1 and beside_passage)


def records(row: dict[str, Any], columns: Columns, place: str) -> list[Record]:
    row = {unescaped(name): unescaped(cell) for name, cell in rejoined(row).items()}
    # In answers from documents, `document` is a file's name.
    hidden = (*PREDICTION_COLUMNS, "document") if "page" in row else PREDICTION_COLUMNS
    predicted = {name_key(name): row.pop(name) for name in list(row) if name_key(name) in hidden}
    if columns.mapped("answer") == "text" and "confirmed" not in predicted:
        return []
    if not columns.name_of("context", tuple(row)):
        if not predicted.keys() >= {"start", "end", "confidence"}:
            return []  # its `text` is the passage
        raise Unreadable(
            "it holds predictions without their passages; give the file of questions, "
            "or a table from `answer` without --documents"
        )
    record = object_record(row, columns, place)
    start, end = (offset_of(predicted.get(key), place) for key in ("start", "end"))
    span = None if end is None or "document" in predicted else record.context[start:end]
    text = text_of(predicted.get("text", span), "prediction", place)
    if not record.labels and is_set(predicted.get("confirmed"), "confirmed", place):
        # Into the row, so that the label outlives the prediction if the table is answered anew.
        cells = {"answer": text, "start": start} if text.strip() else {"unanswerable": "yes"}
        for role, cell in cells.items():
            row[columns.name_of(role, tuple(row)) or USUAL_NAMES[role]] = cell
        record = object_record(row, columns, place)
        record.verdict = ""
    elif span is not None and span.split() != text.split():
        # By a person, or by the spreadsheet, which turns 0450 into 450: the file does not tell.
        record.withheld = "has an edited `text`; to make it a label, put yes under `confirmed`"
    record.layout = "table of answers"
    return [record]
