"""Label Studio: its JSON has a task per object; its CSV and JSON-MIN, an annotation per row."""

import re
from collections.abc import Iterator
from typing import Any

from robust_qa.files.reading import Unreadable
from robust_qa.questions.labels.columns import Columns, name_key
from robust_qa.questions.labels.printed import parsed
from robust_qa.questions.labels.records import Record, is_set, offset_of, text_of
from robust_qa.questions.labels.tools.forms import (
    keyed,
    listed,
    question_record,
    span_responses,
    typed_response,
)
from robust_qa.task.examples import Status

Result = tuple[str, dict[str, Any]]  # the control's name, and a span or typed text

_NUMBERED_QUESTION = re.compile(r"(?:question|query|q)(\d+)|question([a-e])")
_SPAN_CELL = re.compile(r"""\s*\[\s*\{.*?["']start["']""", re.DOTALL)


def recognises(names: set[str]) -> bool:
    timed = "leadtime" in names or {"annotator", "createdat", "updatedat"} <= names
    return timed if "annotationid" in names else bool(names & {"annotations", "completions"})


def records(row: dict[str, Any], columns: Columns, place: str) -> list[Record]:
    task = keyed(row)
    if "annotationid" in task:
        data, finished = row, bool(text_of(task["annotationid"], "id", place).strip())
        finished = finished and not is_set(task.get("wascancelled"), "was_cancelled", place)
        results = list(_flat_results(row, columns, place)) if finished else []
    else:
        flattened = {name: cell for name, cell in row.items() if name.startswith("data.")}
        if not isinstance(data := parsed(task.get("data")) or flattened, dict) or not data:
            return []
        given = map(keyed, listed(task.get("annotations", task.get("completions")), place))
        annotations = [a for a in given if not (a.get("wascancelled") or a.get("skipped"))]
        finished = bool(annotations)
        results = [
            (str(result.get("fromname", "answer")), keyed(result.get("value")))
            for annotation in annotations
            for result in map(keyed, listed(annotation.get("result"), place))
        ]

    found = []
    for suffix, fields, answers in _by_question(data, results, columns, place):
        record = question_record(fields, columns, place, "Label Studio")
        record.id = record.id or text_of(task.get("id"), "id", place)
        record.id += suffix if record.id else ""
        record.declared = Status.UNANSWERABLE if finished else Status.UNLABELLED
        record.withheld = "" if finished else "has no finished annotation"
        for control, value in answers:
            if "start" in value:
                record.responses += span_responses(control, [_span(value, record)], record)
            elif "text" in value:
                record.responses.append(typed_response(control, value["text"], record))
        found.append(record)
    return found


def _flat_results(row: dict[str, Any], columns: Columns, place: str) -> Iterator[Result]:
    answer = columns.name_of("answer", tuple(row))
    for name, cell in row.items():
        if isinstance(cell, list) or (isinstance(cell, str) and _SPAN_CELL.match(cell)):
            spans = [span for span in map(keyed, listed(cell, place)) if "start" in span]
            yield from ((name, span) for span in spans)
            if spans:
                continue
        if cell and (name == answer or re.fullmatch(r"answer\d+", name_key(name))):
            yield name, {"text": cell}


def _by_question(
    data: dict[str, Any], results: list[Result], columns: Columns, place: str
) -> Iterator[tuple[str, dict[str, Any], list[Result]]]:
    """`question2` is answered by the control `answer2`, or by spans with the label `Answer 2`."""
    marks = {n: m[1] or m[2] for n in data if (m := _NUMBERED_QUESTION.fullmatch(name_key(n)))}
    if (main := columns.name_of("question", tuple(data))) and main not in marks:
        marks = {main: ""} | marks
    if not marks or list(marks) == [main]:
        yield "", data, results
        return
    ending = re.compile(rf"(.*?)({'|'.join(filter(None, marks.values()))}|)")
    answers: dict[str, list[Result]] = {mark: [] for mark in marks.values()}
    for control, value in results:
        kinds = [str(kind) for kind in listed(value.get("labels"), place)]
        splits = [ending.fullmatch(name_key(name)) for name in (control, *kinds)]
        mark = next((split[2] for split in splits if split and split[2]), "")
        mark = mark if len(marks) > 1 else next(iter(answers))
        if mark in answers:
            # Its name and label have said which question it answers, and say no more.
            field = control if columns.mapped("answer") else name_key(control).removesuffix(mark)
            answers[mark].append((field, value | {"labels": None}))
        elif "start" in value:
            raise Unreadable(
                f"the spans of {control!r} in {place} could answer {' or '.join(marks)}; "
                "end the name of each control as its question's name ends"
            )
    shared = {name: cell for name, cell in data.items() if name not in marks}
    wanted = [main] if main and columns.mapped("question") else list(marks)
    for name in [name for name in wanted if data[name]] or wanted[:1]:
        suffix = f"/{name}" if len(wanted) > 1 else ""
        yield suffix, {main or "question": data[name]} | shared, answers[marks[name]]


def _span(value: dict[str, Any], record: Record) -> dict[str, Any]:
    """The `text` has `\\n` for a line break, and may be less than the offsets cover."""
    text = value.get("text")
    if "startoffset" in value:  # HTML and dialogue count from an element, not from the beginning
        return {"text": text, "labels": value.get("labels")}
    start, end = (offset_of(value.get(key), record.place) for key in ("start", "end"))
    if not isinstance(text, str) or start is None or end is None:
        return value
    piece = record.context[start:end]
    if text not in record.context:
        text = text.replace("\\n", "\n")
    units = len(text.encode("utf-16-le", "surrogatepass")) // 2
    narrower = units < len(piece) == end - start and text in piece
    return value | {"text": piece if narrower else text}
