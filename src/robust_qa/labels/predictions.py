"""Read predictions for scoring."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from robust_qa.files.binary import workbook_sheets
from robust_qa.files.json_values import json_values, looks_like_json
from robust_qa.files.source import Text, Unreadable, blaming, container_of, open_text
from robust_qa.files.spreadsheets import unescaped
from robust_qa.files.tables import MOST_ROWS_ABOVE_HEADER, SEPARATORS, Row, delimited_rows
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
    if container_of(path) == "xlsx":
        return _from_table(iter(rows) for _, rows in workbook_sheets(path))
    text = open_text(path)
    if looks_like_json(text.first):
        return _from_json(text, path)
    whole = text.whole().rstrip("\x1a")
    if not whole.strip():
        return iter(())
    # Under a wrong separator the quotes make no sense, so the header is sought leniently.
    separator = next((s for s in SEPARATORS if _header(delimited_rows(whole, s, False))), ",")
    _, names = _header(delimited_rows(whole, separator, False)) or (0, [])
    spaced = all(name[:1] == " " for name in names[1:])
    return _from_table([delimited_rows(whole, separator, bool(names), skipinitialspace=spaced)])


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


def _header(rows: Iterator[Row]) -> Row | None:
    return next((r for r in islice(rows, MOST_ROWS_ABOVE_HEADER + 1) if _id_and_text(r[1])), None)


def _from_table(sheets: Iterable[Iterator[Row]]) -> Iterator[Entry]:
    tables = [(header[1], rows) for rows in sheets if (header := _header(rows))]
    if not tables:
        raise Unreadable("it holds no predictions; give it the header `id,text` or `Id,Predicted`")
    for names, rows in tables:
        columns = _id_and_text(names) or (0, 0)
        escaped = name_key(names[columns[1]]) == "text"
        for number, cells in rows:
            if any(cells[len(names) :]):
                raise Unreadable(f"row {number} has more cells than the header; quote its text")
            cells = cells + [""] * (len(names) - len(cells))
            id, answer = (unescaped(cells[i]) if escaped else cells[i] for i in columns)
            if cells != names and id != "```":  # a joined file's header, or a pasted one's end
                yield f"row {number}", id, answer


def _id_and_text(names: list[str]) -> tuple[int, int] | None:
    keys = [name_key(name) for name in names]
    id = next((key for key in _ID_KEYS if key in keys), None)
    text = next((key for key in _TEXT_KEYS if key in keys), None)
    return (keys.index(id), keys.index(text)) if id and text else None
