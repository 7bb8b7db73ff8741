"""Write examples and predictions, and read predictions back."""

import csv
import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from robust_qa.corpus.formats.columns import plain
from robust_qa.corpus.formats.json_values import json_values, looks_like_json
from robust_qa.corpus.formats.records import text_of
from robust_qa.corpus.formats.source import Text, Unreadable, blaming, open_text
from robust_qa.corpus.formats.tables import SEPARATORS, delimited_rows
from robust_qa.errors import UserError
from robust_qa.task.examples import Example, encodable

PREDICTION_SUFFIXES = (".json", ".jsonl", ".csv")

# Apostrophes before a formula are escaped as well, so that reading back is exact.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_LINE_SEPARATOR = re.compile("[\x85\u2028\u2029]")
_TEXT_KEYS = ("predicted", "predictiontext", "prediction", "predictedanswer", "text", "answer")

Prediction = tuple[str, Any, Any]  # its place in the file, id and text


def write_examples(examples: Iterable[Example], path: Path) -> None:
    """The flat Hugging Face layout with `status`, which reads back to the same examples."""
    with _replacing(path) as file:
        for example in examples:
            row = {
                "id": example.id,
                "title": example.title,
                "question": example.question,
                "context": example.context,
                "answers": {
                    "text": [answer.text for answer in example.answers],
                    "answer_start": [answer.start for answer in example.answers],
                },
                "status": example.status,
            }
            file.write(_json(row))


def check_output_path(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse before the work what writing would refuse after it. Missing folders will be made."""
    if path.suffix.lower() not in suffixes:
        raise UserError(f"Cannot write {path}: end its name with {' or '.join(suffixes)}.")
    with _blaming_output(path):
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir():
            raise UserError(f"Cannot write {path}: it is a folder; name a file.")
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise UserError(f"Cannot write {path}: {folder} is no writable folder; choose another.")


def check_predictions_path(path: Path) -> None:
    check_output_path(path, PREDICTION_SUFFIXES)


def write_predictions(rows: Sequence[Mapping[str, Any]], path: Path) -> None:
    """By the suffix: SQuAD's `{id: text}`, the rows as they are, or a table for spreadsheets."""
    check_predictions_path(path)
    suffix = path.suffix.lower()
    # Excel takes a CSV file for UTF-8 only if it begins with a byte-order mark.
    with _replacing(path, "utf-8-sig" if suffix == ".csv" else "utf-8") as file:
        if suffix == ".json":
            file.write(_json({str(row["id"]): row["text"] for row in rows}, indent=1))
        elif suffix == ".jsonl":
            file.writelines(map(_json, rows))
        else:
            names = list(dict.fromkeys(chain(["id"], *rows, ["text"])))
            table = csv.writer(file)
            table.writerow(names)
            table.writerows([_cell(row.get(name)) for name in names] for row in rows)


def write_submission(predictions: Mapping[str, str], path: Path) -> None:
    """The leaderboard's `Id,Predicted` file. A program reads it, so nothing is escaped."""
    with _replacing(path) as file:
        csv.writer(file).writerows([("Id", "Predicted"), *sorted(predictions.items())])


def read_predictions(path: Path) -> dict[str, str]:
    """From any file that `write_predictions` or `write_submission` writes, told by its content."""
    predictions: dict[str, str] = {}
    with blaming(path):
        text = open_text(path)
        is_json = looks_like_json(text.first)
        for place, given_id, given in _from_json(text, path) if is_json else _from_table(text):
            id, answer = text_of(given_id, "id", place).strip(), text_of(given, "prediction", place)
            if predictions.setdefault(id, answer) != answer:
                raise Unreadable(f"{place} gives the id {id!r} a second prediction; keep one")
    return predictions


def _from_json(text: Text, path: Path) -> Iterator[Prediction]:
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


def _from_object(row: Any, place: str) -> Prediction:
    if not isinstance(row, dict) or not (found := _id_and_text(list(row))):
        raise Unreadable(f"{place} is not a prediction; give it the keys `id` and `text`")
    values = list(row.values())
    return place, values[found[0]], values[found[1]]


def _from_table(text: Text) -> Iterator[Prediction]:
    if not text.whole().strip():
        return
    for separator in SEPARATORS:
        _, names = next(delimited_rows(text.first, separator, strict=False), (0, []))
        if found := _id_and_text(names):
            break
    else:
        raise Unreadable("it holds no predictions; give it the header `id,text` or `Id,Predicted`")
    escaped = plain(names[found[1]]) == "text"
    rows = delimited_rows(text.first, separator)
    next(rows)
    for number, cells in rows:
        if any(cells[len(names) :]):
            raise Unreadable(f"row {number} has more cells than the header; put its text in quotes")
        cells += [""] * (len(names) - len(cells))
        id, answer = (_unescaped(cells[index]) if escaped else cells[index] for index in found)
        yield f"row {number}", id, answer


def _id_and_text(names: list[str]) -> tuple[int, int] | None:
    spelled = [plain(name) for name in names]
    id = next((key for key in ("id", "qid") if key in spelled), None)
    text = next((key for key in _TEXT_KEYS if key in spelled), None)
    return (spelled.index(id), spelled.index(text)) if id and text else None


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = " | ".join(str(v["text"] if isinstance(v, Mapping) else v) for v in value)
    if not isinstance(value, str):
        return value
    return encodable("'" + value if _FORMULA.match(value) else value)


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _json(value: Any, indent: int | None = None) -> str:
    """Readable, except for the rare characters at which some programs would break the line."""
    text = encodable(json.dumps(value, ensure_ascii=False, indent=indent))
    return _LINE_SEPARATOR.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


@contextmanager
def _blaming_output(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise UserError(f"Cannot write {path}: {cause}; choose another place.") from None


@contextmanager
def _replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """The file appears whole or not at all."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with _blaming_output(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("w", encoding=encoding, newline="") as file:
                yield file
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
