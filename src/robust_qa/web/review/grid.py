"""All documents and fields at once: for the page, and as a table to download."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robust_qa.documents import Document
from robust_qa.documents.sentences import sentence_around
from robust_qa.errors import UserError
from robust_qa.tables import cells
from robust_qa.tables.writing import write_table
from robust_qa.values import Kind
from robust_qa.web.review.background import Background
from robust_qa.web.review.labels import Label, Value
from robust_qa.web.review.proposals import Proposal
from robust_qa.web.review.sources import Item
from robust_qa.web.review.worklist import OutdatedError

ROWS_AT_ONCE = 100
STATES = "decided", "proposed", "doubtful", "waiting"

Content = Label | Proposal | None


def grid_page(background: Background, first: int, only_doubtful: bool) -> dict[str, Any]:
    worklist, kinds = background.worklist, _kinds(background)
    rows = {item: own for item, own in _contents(background).items() if own}
    states = [_state(content) for own in rows.values() for content in own]
    if only_doubtful:
        rows = {item: own for item, own in rows.items() if "doubtful" in map(_state, own)}

    def shown(question: str, content: Content) -> dict[str, Any]:
        values = [value.value for value in _values(content, kinds.get(question, Kind()))]
        return {"question": question, "state": _state(content), "values": values}

    return {
        "rows": [
            {"key": item.key, "name": item.name, "cells": list(map(shown, item.questions, own))}
            for item, own in list(rows.items())[first : first + ROWS_AT_ONCE]
        ],
        "total": len(rows),
        "at_once": ROWS_AT_ONCE,
        "counts": {state: states.count(state) for state in STATES},
        "failures": sorted(worklist.failures.values()),
    }


def table_file(background: Background, suffix: str) -> bytes:
    """A workbook, or a CSV zipped with its details, which tell predictions from decisions."""
    worklist, source = background.worklist, background.worklist.source
    kinds, rows = _kinds(background), []
    for item in _contents(background):
        try:
            document = worklist.document(item)
        except UserError as error:
            filled = [cells.Cell(item.name, field, reason=str(error)) for field in source.fields]
        else:
            contents = zip(source.fields, _of_item(background, item), strict=True)
            filled = [_cell(document, field, own, kinds[field]) for field, own in contents]
        headings = source.headings or source.fields
        rows.append(cells.Row(source.document_heading, item.name, filled, headings))
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx" if suffix == "xlsx" else "table.csv")
        write_table(rows, path)
        if suffix == "xlsx":
            return path.read_bytes()
        with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
            for file in path.parent.glob("*.csv"):
                zipped.write(file, file.name)
        return archive.getvalue()


def _kinds(background: Background) -> Mapping[str, Kind]:
    return {field: background.kind(field) for field in background.worklist.source.fields}


def _contents(background: Background) -> dict[Item, list[Content]]:
    items = sorted(background.worklist.source.items, key=lambda item: item.name)
    return {item: _of_item(background, item) for item in items}


def _of_item(background: Background, item: Item) -> list[Content]:
    """Empty for a document that cannot be read."""
    worklist = background.worklist
    if item not in worklist.cells or worklist.awaits_table(item):
        return [None] * len(item.questions)
    pairs = zip(worklist.cells[item], item.questions, strict=False)
    return [worklist.label(cell) or background.final(cell, question) for cell, question in pairs]


def _state(content: Content) -> str:
    if isinstance(content, Proposal):
        return "doubtful" if content.check else "proposed"
    return "decided" if content else "waiting"


def _values(content: Content, kind: Kind) -> tuple[Value, ...]:
    if isinstance(content, Proposal):
        return content.written(kind).values
    return content.values if content else ()


def _cell(document: Document, field: str, content: Content, kind: Kind) -> cells.Cell:
    if content is None:
        raise OutdatedError("Some cells are still being filled in; try again when the table is.")
    values = tuple(_with_sentence(value, document) for value in _values(content, kind))
    if isinstance(content, Label):
        return cells.Cell(document.name, field, values, 1.0, check=False, confirmed=True, kind=kind)
    return cells.Cell(
        document.name, field, values, content.confidence, content.check, content.reason, kind=kind
    )


def _with_sentence(value: Value, document: Document) -> cells.Value:
    start, end = value.start, value.start + len(value.text)
    if not value.text:
        return cells.Value(value.value, "", start, end)
    sentence = sentence_around(document.text, start, end)
    return cells.Value(value.value, value.text, start, end, document.page_at(start), sentence)
