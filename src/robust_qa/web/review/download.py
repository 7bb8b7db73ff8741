"""The filled table to download: the user's own rows and cells, the decisions, and the proposals."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from robust_qa.errors import UserError
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell, Row, Value
from robust_qa.tables.writing import write_table
from robust_qa.web.review.background import Background
from robust_qa.web.review.labels import Label
from robust_qa.web.review.line_items import ItemsProposal
from robust_qa.web.review.sources import Item
from robust_qa.web.review.worklist import OutdatedError


def table_file(background: Background, suffix: str) -> bytes:
    """A workbook, or a CSV zipped with its details, which tell predictions from decisions."""
    source = background.worklist.source
    items = {item.name: item for item in sorted(source.items, key=lambda item: item.name)}
    listed = {name for name, _ in source.own_rows}
    kinds = {(field, False): background.kind(field) for field in source.fields}
    for slot, heading in enumerate(source.columns(source.fields[-1])):
        kinds[heading, True] = background.kind(source.fields[-1], slot)
    rows = []
    for name, cells in [*source.own_rows, *((name, []) for name in items if name not in listed)]:
        cells = _cells(background, items[name], cells) if name in items else cells
        cells = [replace(cell, kind=kinds[cell.field, bool(cell.row)]) for cell in cells]
        headings = source.headings or source.fields
        rows.append(Row.of(source.document_heading, name, cells, headings))
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx" if suffix == "xlsx" else "table.csv")
        write_table(rows, path, source.line_items.shape if source.line_items else None)
        if suffix == "xlsx":
            return path.read_bytes()
        with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
            for file in path.parent.glob("*.csv"):
                zipped.write(file, file.name)
        return archive.getvalue()


def _cells(background: Background, item: Item, in_table: list[Cell]) -> list[Cell]:
    worklist, cells = background.worklist, []
    try:
        text = Text(worklist.document(item))
    except UserError as error:
        fields = [field for field in item.questions if not worklist.source.columns(field)]
        return in_table or [Cell(item.name, field, reason=str(error)) for field in fields]
    for key, question in zip(worklist.cells[item], item.questions, strict=True):
        columns = worklist.source.columns(question)
        own = [cell for cell in in_table if (cell.row if columns else cell.field == question)]
        content = worklist.label(key) or background.final(key, question)
        if content is None or worklist.awaits_table(item):
            raise OutdatedError(
                "Some cells are still being filled in; try again when the table is."
            )
        values = [text.value_at(v.value, v.start, v.end) if v.text else v for v in content.values]
        if key not in worklist.file.labels and any(cell.confirmed for cell in own):
            cells += own  # as they are spelled there
            continue
        if isinstance(content, Label):
            content = Cell(item.name, question, confidence=1.0, check=False, confirmed=True)
        if columns:
            cells += _item_cells(content, values, columns)
        elif values or content.confidence or content.check:  # or else nothing was proposed
            cells.append(replace(content, document=item.name, field=question, values=tuple(values)))
    return cells


def _item_cells(whole: Cell, values: list[Value], columns: list[str]) -> list[Cell]:
    """A blank line is marked where rows may be missing, and confirmed where there are none."""
    if not values and (whole.confirmed or whole.check):
        return [replace(whole, field=heading, row=1) for heading in columns]
    marks = whole.cells if isinstance(whole, ItemsProposal) else [whole] * len(values)
    places = [divmod(slot, len(columns)) for slot in range(len(values))]
    return [
        replace(cell, field=columns[column], row=row + 1, values=(value,) if value.value else ())
        for cell, value, (row, column) in zip(marks, values, places, strict=True)
    ]
