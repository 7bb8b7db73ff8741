"""Read predictions for scoring."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from robust_qa.files.json_values import json_values, looks_like_json
from robust_qa.files.reading import Text, Unreadable, blaming, container_of, open_text
from robust_qa.files.spreadsheets import unescaped
from robust_qa.files.tables import Sheet, read_sheets
from robust_qa.labels.columns import name_key
from robust_qa.labels.records import text_of

_ID_KEYS = ("id", "qid", "questionid")
_TEXT_KEYS = ("predicted", "predictiontext", "prediction", "predictedanswer", "text", "answer")

Entry = tuple[str, Any, Any]  # its place in the file, id and text


def read_predictions(path: Path) -> dict[str, str]:
    """From any file that `answer` writes, or a study's submission, told by its content."""
    predictions: dict[str, str] = {}
    with blaming(path):
        for place, given_id, given in _entries(path):
            id, answer = text_of(given_id, "id", place).strip(), text_of(given, "prediction", place)
            if predictions.setdefault(id, answer) != answer:
                raise Unreadable(f"{place} gives the id {id!r} a second prediction; keep one")
    return predictions


def _entries(path: Path) -> Iterator[Entry]:
    if container_of(path) != "xlsx" and looks_like_json((text := open_text(path)).first):
        return _from_json(text, path)
    return _from_sheets(read_sheets(path, _is_header))


def _from_json(text: Text, path: Path) -> Iterator[Entry]:
    container, values = json_values(text)
    for place, value in values:
        if isinstance(value, list):
            for number, row in enumerate(value, 1):
                yield _from_object(row, f"item {number}")
        elif container == "JSON" and isinstance(value, dict) and not _is_row(value, path):
            yield from ((f"the key {id[:60]!r}", id, answer) for id, answer in value.items())
        else:
            yield _from_object(value, place)


def _is_row(value: dict[str, Any], path: Path) -> bool:
    """A lone `{"id": ..., "text": ...}` could also be two predictions; only the suffix tells."""
    return _id_and_text(list(value)) is not None and path.suffix.lower() != ".json"


def _from_object(row: Any, place: str) -> Entry:
    if not isinstance(row, dict) or not (found := _id_and_text(list(row))):
        raise Unreadable(f"{place} is not a prediction; give it the keys `id` and `text`")
    values = list(row.values())
    return place, values[found[0]], values[found[1]]


def _from_sheets(sheets: Sequence[Sheet]) -> Iterator[Entry]:
    if sheets and not any(sheet.has_header for sheet in sheets):
        raise Unreadable("it holds no predictions; give it the header `id,text` or `Id,Predicted`")
    for sheet in sheets:
        if columns := _id_and_text(sheet.header.cells):
            escaped = name_key(sheet.header.cells[columns[1]]) == "text"
            for row in sheet.rows():
                id, answer = (unescaped(row.cells[i]) if escaped else row.cells[i] for i in columns)
                yield sheet.place(row), id, answer


def _is_header(names: Sequence[str]) -> bool:
    return _id_and_text(names) is not None


def _id_and_text(names: Sequence[str]) -> tuple[int, int] | None:
    keys = [name_key(name) for name in names]
    id = next((key for key in _ID_KEYS if key in keys), None)
    text = next((key for key in _TEXT_KEYS if key in keys), None)
    return (keys.index(id), keys.index(text)) if id and text else None
