"""Find the questions in JSON values: SQuAD, MRQA, a tool's export, or flat objects."""

import re
from collections.abc import Iterator
from typing import Any

from robust_qa.files.json_values import Values
from robust_qa.files.reading import Unreadable
from robust_qa.questions.labels.columns import Columns, name_key
from robust_qa.questions.labels.locating import GivenAnswer
from robust_qa.questions.labels.records import Record, object_record, offset_of, text_of
from robust_qa.questions.labels.tools import tool_records
from robust_qa.task.examples import NOWHERE

MOST_WRAPPERS = 8  # lists and objects around a question

_ARTICLE_OR_GAP = re.compile(r"\b(?:an?|the)\b|[\W_]+")


def layout_records(values: Values, columns: Columns) -> Iterator[Record]:
    for place, value in values:
        yield from _records(value, columns, place, depth=0)


def _records(value: Any, columns: Columns, place: str, depth: int) -> Iterator[Record]:
    if depth > MOST_WRAPPERS:
        raise Unreadable(
            f"its questions are nested beyond the limit of {MOST_WRAPPERS} levels; "
            "give them as one list of objects"
        )
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _records(item, columns, _within(place, f"item {number}"), depth + 1)
        return
    fields = _fields(value, place)
    if isinstance(fields.get("paragraphs"), list):
        for number, paragraph in enumerate(fields["paragraphs"], 1):
            where = f"{place}, paragraph {number}"
            yield from _paragraph(paragraph, fields.get("title"), columns, where)
    elif "qas" in fields:
        yield from _paragraph(value, fields.get("title"), columns, place)
    elif "context" in fields and _holds_objects(fields.get("questions")):
        paragraph = {"context": fields["context"], "qas": fields["questions"]}
        yield from _paragraph(paragraph, fields.get("title"), columns, place)
    elif (rows := _rows_of_frame(value, columns)) is not None:
        yield from _records(rows, columns, place, depth + 1)
    elif records := tool_records(tuple(value), list(value.values()), columns, place):
        yield from records
    elif _is_question(fields.get("data"), columns):  # a task as Label Studio imports it
        record = object_record(fields["data"], columns, place)
        record.id = record.id or text_of(fields.get("id"), "id", place)
        record.layout = "Label Studio"
        yield record
    elif columns.is_header(tuple(value)):
        yield object_record(value, columns, place)
    elif fields.keys() != {"header"}:  # MRQA's first line
        for name, inner in _unwrapped(value, columns, place):
            yield from _records(inner, columns, _within(place, name), depth + 1)


def _within(place: str, part: str) -> str:
    return part if place == "line 1" else f"{place}, {part}"


def _fields(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Unreadable(f"{place} is not an object with named fields; correct or remove it")
    return {name_key(key): inner for key, inner in value.items()}


def _items(value: Any, key: str, place: str) -> list[Any]:
    if not isinstance(value, list | None):
        raise Unreadable(f"`{key}` in {place} is not a list; put it in square brackets")
    return value or []


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _unwrapped(value: dict[str, Any], columns: Columns, place: str) -> list[tuple[str, Any]]:
    """What `{"data": [...]}`, `{"train": [...], "dev": [...]}` or `{id: question}` hold."""
    if "data" in value and isinstance(value["data"], list | dict):
        return [("data", value["data"])]
    if value and all(isinstance(inner, dict) for inner in value.values()):
        return [
            (repr(key[:40]), {"id": key, **inner} if columns.is_header(tuple(inner)) else inner)
            for key, inner in value.items()
        ]
    lists = [(repr(key[:40]), inner) for key, inner in value.items() if _holds_objects(inner)]
    if not lists or any(name_key(key) in ("question", "context", "answers") for key in value):
        raise columns.missing(tuple(value), place)
    return lists


def _rows_of_frame(value: dict[str, Any], columns: Columns) -> list[dict[str, Any]] | None:
    """The rows of a table that was saved column by column, as pandas does by default."""
    names, rows, cells = value.get("columns"), value.get("data"), list(value.values())
    if isinstance(names, list) and isinstance(rows, list):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            keys = [text_of(name, "column name", "`columns`") for name in names]
            return [dict(zip(keys, row, strict=True)) for row in rows]
    elif all(isinstance(c, list | dict) for c in cells) and columns.is_header(tuple(value)):
        by_row = [c if isinstance(c, dict) else dict(enumerate(c)) for c in cells]
        if all(column.keys() == by_row[0].keys() for column in by_row):
            return [dict(zip(value, (c[row] for c in by_row), strict=True)) for row in by_row[0]]
    return None


def _paragraph(paragraph: Any, title: Any, columns: Columns, place: str) -> Iterator[Record]:
    fields = _fields(paragraph, place)
    for key in ("context", "qas"):
        if key not in fields:
            raise Unreadable(f"{place} has no key `{key}`; add it")
    context = text_of(fields["context"], "passage", place)
    for number, qa in enumerate(_items(fields["qas"], "qas", place), 1):
        where = f"{place}, question {number}"
        detected = _fields(qa, where).get("detectedanswers")
        record = object_record({**qa, "context": context, "title": title}, columns, where)
        record.row = None
        record.layout = "MRQA" if "qid" in qa or detected is not None else "SQuAD"
        # MRQA's SQuAD also keeps the original `id`, but its scorer goes by `qid`.
        record.id = text_of(qa.get("qid"), "id", where).strip() or record.id
        if slices := _slices(detected, context, where):
            record.labels = slices + [GivenAnswer(label.text, NOWHERE) for label in record.labels]
        yield record


def _slices(detected: Any, context: str, place: str) -> list[GivenAnswer]:
    """MRQA's spans include their end, and their text may differ from the passage's."""
    labels = []
    for answer in _items(detected, "detected_answers", place):
        fields = _fields(answer, place)
        text = text_of(fields.get("text"), "answer", place)
        match fields.get("charspans"):
            case [[int(start), int(last)], *_] if 0 <= start <= last < len(context):
                piece = context[start : last + 1]
                # A slice that is not its text comes from a passage that was changed since.
                agrees = _letters(piece) in _letters(text) or _letters(text) in _letters(piece)
                labels.append(GivenAnswer(piece if agrees and piece.strip() else text, start))
            case [[start, *_], *_]:
                labels.append(GivenAnswer(text, offset_of(start, place)))
            case _:
                labels.append(GivenAnswer(text))
    return [label for label in labels if label.text.strip()]


def _letters(text: str) -> str:
    return _ARTICLE_OR_GAP.sub("", text.casefold())


def _is_question(value: Any, columns: Columns) -> bool:
    return (
        isinstance(value, dict)
        and columns.is_header(tuple(value))
        and _rows_of_frame(value, columns) is None
    )
