"""Read question files as they come: bytes -> JSON values or table rows -> records -> examples."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from robust_qa.files.json_values import json_values, looks_like_json
from robust_qa.files.memory import row_values
from robust_qa.files.parquet import parquet_rows
from robust_qa.files.reading import blaming, container_of, open_text
from robust_qa.files.tables import read_sheets, text_sheet
from robust_qa.questions.labels.assembly import assemble, collect
from robust_qa.questions.labels.columns import Columns
from robust_qa.questions.labels.layouts import layout_records
from robust_qa.questions.labels.notes import Contents, Kind, Note, log_notes
from robust_qa.questions.labels.records import Record
from robust_qa.questions.labels.tables import header_score, sheet_records
from robust_qa.task.examples import Example

__all__ = ["Contents", "Kind", "Note", "examples_from_rows", "log_notes", "read_examples"]


def read_examples(
    path: Path,
    columns: Mapping[str, str] | None = None,
    no_answer: Sequence[str] = (),
    keep_rows: bool = False,
    need_passages: bool = True,
) -> Contents:
    """Every question of a file, in order, whatever the file's name says about its format.

    `columns` maps roles to the file's own names; `no_answer` lists the texts that stand for none.
    Without `need_passages`, a file may name each question's document in place of its passage.
    """
    roles = Columns(columns or {})
    notes: list[Note] = []
    with blaming(path):
        container, records = _open_records(Path(path), roles, notes)
        collected = collect(records, keep_rows)
        return assemble(collected, container, roles, no_answer, notes, need_passages)


def examples_from_rows(
    rows: Iterable[Any], columns: Mapping[str, str] | None = None, no_answer: Sequence[str] = ()
) -> list[Example]:
    """Read dicts or a pandas DataFrame as a flat file is read, and log what was repaired."""
    roles = Columns(columns or {})
    with blaming("the data"):
        records = collect(layout_records(row_values(rows), roles), keep_rows=False)
        contents = assemble(records, "rows", roles, no_answer, [])
    log_notes(contents, "The data")
    return contents.examples


def _open_records(path: Path, roles: Columns, notes: list[Note]) -> tuple[str, Iterator[Record]]:
    score = partial(header_score, roles)
    match container_of(path):
        case "xlsx":
            return "Excel workbook", sheet_records(read_sheets(path, score), roles, notes)
        case "parquet":
            return "Parquet", layout_records(parquet_rows(path), roles)
    text = open_text(path)
    if text.encoding == "cp1252":
        advice = "the file was read as Windows-1252; if letters look wrong, save it as UTF-8"
        notes.append(Note("", Kind.FILE, advice))
    if looks_like_json(text.first):
        container, values = json_values(text)
        return f"flat {container}", layout_records(values, roles)
    sheet = text_sheet(text.whole(), score)
    return sheet.format, sheet_records([sheet], roles, notes)
