"""All documents and fields at once: for the page, and as a table to download."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robust_qa.documents import Document
from robust_qa.errors import UserError
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell, Row
from robust_qa.tables.writing import write_table
from robust_qa.values import Kind
from robust_qa.web.review.background import Background
from robust_qa.web.review.labels import Label
from robust_qa.web.review.sources import Item
from robust_qa.web.review.worklist import OutdatedError

ROWS_AT_ONCE = 100
STATES = "decided", "proposed", "doubtful", "waiting"

Content = Label | Cell | None


def grid_page(background: Background, first: int, only_doubtful: bool) -> dict[str, Any]:
    worklist = background.worklist
    rows = {item: own for item, own in _contents(background).items() if own}
    states = [_state(content) for own in rows.values() for content in own]
    if only_doubtful:
        rows = {item: own for item, own in rows.items() if "doubtful" in map(_state, own)}

    def shown(question: str, content: Content) -> dict[str, Any]:
        values = [value.value for value in content.values] if content else []
        if values and (columns := worklist.source.columns(question)):
            values = [f"{len(values) // len(columns):,} row{'s' * (len(values) > len(columns))}"]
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
            filled = [Cell(item.name, field, reason=str(error)) for field in source.fields]
        else:
            contents = zip(source.fields, _of_item(background, item), strict=True)
            filled = [_cell(document, field, own, kinds[field]) for field, own in contents]
        headings = source.headings or source.fields
        rows.append(Row(source.document_heading, item.name, filled, headings))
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
    if isinstance(content, Cell):
        return "doubtful" if content.check else "proposed"
    return "decided" if content else "waiting"


def _cell(document: Document, field: str, content: Content, kind: Kind) -> Cell:
    if content is None:
        raise OutdatedError("Some cells are still being filled in; try again when the table is.")
    at = Text(document).value_at
    values = tuple(at(v.value, v.start, v.end) if v.text else v for v in content.values)
    if isinstance(content, Label):
        return Cell(document.name, field, values, 1.0, check=False, confirmed=True, kind=kind)
    return replace(content, document=document.name, field=field, values=values)
