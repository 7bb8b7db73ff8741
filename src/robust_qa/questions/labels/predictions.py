"""Read predictions for scoring."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from robust_qa.documents.names import match_document
from robust_qa.files.json_values import json_values, looks_like_json
from robust_qa.files.reading import Text, Unreadable, blaming, container_of, open_text
from robust_qa.files.spreadsheets import unescaped
from robust_qa.files.tables import Sheet, read_sheets
from robust_qa.questions.labels.columns import name_key
from robust_qa.questions.labels.questions import tidy_question
from robust_qa.questions.labels.records import text_of
from robust_qa.task.examples import Example

_ID_KEYS = ("id", "qid", "questionid")
_TEXT_KEYS = ("predicted", "predictiontext", "prediction", "predictedanswer", "text", "answer")

Entry = tuple[str, Sequence[Any]]  # its place; then its id, or its document and question, and text


def read_predictions(path: Path, examples: Iterable[Example] = ()) -> dict[str, str]:
    """By id, from any file that `answer` writes, or a study's submission, told by its content.

    Answers from documents have no ids, and get those of the `examples` that ask the same.
    """
    by_id: dict[str, str] = {}
    by_document: dict[str, dict[str, str]] = defaultdict(dict)
    with blaming(path):
        for place, cells in _entries(path):
            *names, answer = (text_of(cell, "prediction", place) for cell in cells)
            if len(names) == 1:
                answers, noun, key = by_id, "id", names[0].strip()
            else:
                answers, noun, key = by_document[names[0]], "question", tidy_question(names[1])
            if answers.setdefault(key, answer) != answer:
                raise Unreadable(f"{place} gives the {noun} {key!r} a second prediction; keep one")
    return by_id | _with_ids(by_document, examples) if by_document else by_id


def _with_ids(
    by_document: dict[str, dict[str, str]], examples: Iterable[Example]
) -> dict[str, str]:
    """An answer that no example asks for keeps an id of its own, so that it can be counted."""
    ids = defaultdict(list)
    for example in examples:
        document = match_document(example.document or example.title, by_document)
        ids[document, tidy_question(example.question)].append(example.id)
    return {
        id: answer
        for document, answers in by_document.items()
        for question, answer in answers.items()
        for id in ids[document, question] or [f"{document}: {question}"]
    }


def _entries(path: Path) -> Iterator[Entry]:
    if container_of(path) != "xlsx" and looks_like_json((text := open_text(path)).first):
        return _from_json(text, path)
    return _from_sheets(read_sheets(path, lambda names: bool(_columns(names))))


def _from_json(text: Text, path: Path) -> Iterator[Entry]:
    container, values = json_values(text)
    for place, value in values:
        if isinstance(value, list):
            for number, row in enumerate(value, 1):
                yield _from_object(row, f"item {number}")
        elif container == "JSON" and isinstance(value, dict) and not _is_row(value, path):
            yield from ((f"the key {id[:60]!r}", (id, answer)) for id, answer in value.items())
        else:
            yield _from_object(value, place)


def _is_row(value: dict[str, Any], path: Path) -> bool:
    """A lone `{"id": ..., "text": ...}` could also be two predictions; only the suffix tells."""
    return bool(_columns(list(value))) and path.suffix.lower() != ".json"


def _from_object(row: Any, place: str) -> Entry:
    if not isinstance(row, dict) or not (columns := _columns(list(row))):
        raise Unreadable(f"{place} is not a prediction; give it the keys `id` and `text`")
    values = list(row.values())
    return place, [values[index] for index in columns]


def _from_sheets(sheets: Sequence[Sheet]) -> Iterator[Entry]:
    if sheets and not any(sheet.has_header for sheet in sheets):
        raise Unreadable("it holds no predictions; give it the header `id,text` or `Id,Predicted`")
    for sheet in sheets:
        if columns := _columns(sheet.header.cells):
            escaped = name_key(sheet.header.cells[columns[-1]]) == "text"
            for row in sheet.rows():
                cells = [row.cells[index] for index in columns]
                yield sheet.place(row), list(map(unescaped, cells)) if escaped else cells


def _columns(names: Sequence[str]) -> list[int]:
    """Where the parts of an `Entry` are, if all are there."""
    keys = [name_key(name) for name in names]
    naming = next(([key] for key in _ID_KEYS if key in keys), ["document", "question"])
    wanted = [*naming, next((key for key in _TEXT_KEYS if key in keys), "text")]
    return [keys.index(key) for key in wanted] if set(wanted) <= set(keys) else []
