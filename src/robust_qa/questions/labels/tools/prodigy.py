"""Prodigy's `db-out`: `answer` is the verdict on the task, and the answers are under `spans`."""

import re
from typing import Any

from robust_qa.questions.labels.columns import Columns, name_key
from robust_qa.questions.labels.records import Record
from robust_qa.questions.labels.tools.forms import (
    keyed,
    listed,
    question_record,
    text_responses,
    typed_response,
)
from robust_qa.task.examples import Status

_MARKS = {"inputhash", "taskhash", "viewid"}
_VERDICTS = {"accept": "", "reject": "was rejected", "ignore": "was ignored", "": "has no verdict"}
_VIEWS_FOR_ANSWERS = re.compile("ner|spans|blocks|review|text_input")


def recognises(names: set[str]) -> bool:
    return bool(names & _MARKS) or {"spans", "answer"} <= names


def records(row: dict[str, Any], columns: Columns, place: str) -> list[Record]:
    task = keyed(row)
    verdict = str(task.get("answer") or "").strip().lower()
    if verdict not in _VERDICTS or not (verdict or task.keys() & _MARKS):
        return []
    record = question_record(row, columns, place, "Prodigy")
    record.annotator = record.annotator or str(task.get("sessionid") or "")
    record.withheld = _VERDICTS[verdict]
    if record.withheld:
        return [record]
    if _VIEWS_FOR_ANSWERS.match(str(task.get("viewid") or "spans")):
        record.declared = Status.UNANSWERABLE
    spans = map(keyed, listed(task.get("spans"), place))
    accepted = [span for span in spans if span.get("answer") in (None, "accept")]
    record.responses = text_responses("spans", accepted, task.get("text"), record)
    typed = columns.mapped("answer") or "user_input"
    if name_key(typed) not in ("spans", "answer") and task.get(name_key(typed)):
        record.responses.append(typed_response(typed, task[name_key(typed)], record))
    return [record]
