"""Write a filled table: the user's own columns with values alone, and each cell's details apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError
from robust_qa.files.json_lines import write_json_lines
from robust_qa.files.output import check_output_path
from robust_qa.files.rows import Styled
from robust_qa.files.spreadsheets import Table, write_csv, write_workbook
from robust_qa.tables.cells import CONFIRMED, Cell, Row, confirming_heading
from robust_qa.tables.grid import FINGERPRINT, HELP_SHEET
from robust_qa.tables.items import ItemShape
from robust_qa.tables.predictions import (
    HOW_TO_CONFIRM,
    cell_details,
    cells_of,
    details_path,
    items_path,
)

SUFFIXES = (".xlsx", ".csv", ".jsonl")

_HELP = (
    "Check the yellow cells. Point at any cell to see its page, its sentence and how sure the "
    "model is. The sheet Details lists the same.",
    "Correct a value in its cell. Put a semicolon between several values, and empty a cell if the "
    "document has none. You may sort the rows and rename the file.",
    f"A row with no under {CONFIRMED} is a prediction. Put yes there once you have checked it, "
    "and take that column along if you copy rows.",
    "To teach the model, give this workbook to robust-qa adapt. It learns from the rows with yes, "
    "and, as long as you keep the sheet Details, from each cell that you changed.",
)
_LONGEST_QUOTE = 400

Line = dict[str, Cell | str]  # by heading


def check_table_path(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse before the work what `write_table` would refuse after it."""
    inputs = list(inputs)
    beside = [details_path(path), items_path(path)] if path.suffix.lower() == ".csv" else []
    for own in (path, *beside):
        check_output_path(own, SUFFIXES, inputs)


def write_table(rows: Iterable[Row], path: Path, shape: ItemShape | None = None) -> str:
    """In the format of the path's suffix. Returns a few sentences that sum it up."""
    check_table_path(path)
    rows = list(rows)  # a row holds a few sentences, and no document
    if not rows:
        raise UserError(f"Cannot write {path}: there are no documents; name a folder of them.")
    cells = [cell for row in rows for cell in cells_of(row)]
    summary = f"Documents: {len(rows):,}. "
    summary += f"Line items: {sum(len(row.items) for row in rows):,}. " if shape else ""
    summary += f"Cells to check: {sum(cell.check for cell in cells):,} of {len(cells):,}"
    if path.suffix.lower() == ".jsonl":
        write_json_lines((line for row in rows for line in json_rows(row)), path)
        return f"{summary}."
    table, items = _sheets(rows, shape)
    if path.suffix.lower() == ".csv":
        write_csv(_details(cells), details_path(path))
        if items:
            write_csv(items, items_path(path))
        else:
            items_path(path).unlink(missing_ok=True)  # an earlier output's, and unchanged since
        write_csv(table, path)
        summary += f", marked in {details_path(path).name}; keep that file beside the table"
        summary += f". The line items are in {items_path(path).name}" if items else ""
    else:
        others = {"Details": _details(cells), HELP_SHEET: ([HELP_SHEET], zip(_HELP))}
        title = shape.title[:31] if shape else ""
        if title.title() in ("", "Table", *map(str.title, others)):
            title = "Items"
        write_workbook({"Table": table} | ({title: items} if items else {}) | others, path)
        summary += ", coloured yellow"
    return (
        f"{summary}. `adapt` learns from the cells that you change. "
        f"To have it learn from the others too, {HOW_TO_CONFIRM}."
    )


def json_rows(row: Row) -> Iterator[dict[str, Any]]:
    """A line for each cell. `spans` has the place of each of its values that has evidence."""
    for cell in cells_of(row):
        yield {
            "document": cell.document,
            **({"row": cell.row} if cell.row else {}),
            "field": cell.field,
            "values": [found.value for found in cell.values],
            "confidence": float(cell.confidence),
            "check": bool(cell.check),
            "reason": cell.reason,
            "spans": [asdict(found) for found in cell.values if found.text],
        }


def _sheets(rows: Sequence[Row], shape: ItemShape | None) -> tuple[Table, Table | None]:
    """The documents' own, and that of the line items if they have one."""
    table = _table([{**row, **row.cells} for row in rows], list(rows[0]))
    if not shape:
        return table, None
    is_flat = shape.place == "flat"
    own = [h for h in rows[0].cells if h not in shape.headings] if is_flat else []
    repeated, headings = {*shape.repeated, *own}, [*shape.headings, *own]
    lines = []
    for row in rows:
        for item in row.items or ([Row("", "", [])] if is_flat else []):
            line: Line = {shape.document_heading: row.document, **item.cells}
            line |= {h: row.cells.get(h, row.get(h, "")) for h in repeated}
            cells = [cell for cell in line.values() if isinstance(cell, Cell)]
            is_confirmed = bool(cells) and all(cell.confirmed for cell in cells)
            lines.append(line | {confirming_heading(headings): "yes" if is_confirmed else "no"})
    items = _table(lines, [*headings, confirming_heading(headings)])
    return (items, None) if is_flat else (table, items)


def _table(lines: Sequence[Line], headings: Sequence[str]) -> Table:
    return headings, ([_styled(line.get(heading, "")) for heading in headings] for line in lines)


def _styled(cell: Cell | str) -> Styled | str:
    if isinstance(cell, str):
        return cell
    typed = cell.kind.for_excel(cell.text) if len(cell.values) == 1 else None
    return Styled(cell.text, cell.kind.excel_format, cell.check, _note(cell), typed=typed)


def _details(cells: Sequence[Cell]) -> Table:
    lines = list(map(cell_details, cells)) or [cell_details(Cell("", ""))]
    rare = [name for name in ("Row", "Attachment") if not any(line[name] for line in lines)]
    names = [name for name in lines[0] if name not in rare]
    header = [Styled(name, is_hidden=name == FINGERPRINT) for name in names]
    formats = {"Confidence": "0%"}
    return header, ([Styled(line[n], formats.get(n, "")) for n in names] for line in lines)


def _note(cell: Cell) -> str:
    sure = f"{min(cell.confidence, 0.99):.0%} sure"
    if not cell.values:
        sure += " that the document has none"
    if cell.confirmed:
        sure = CONFIRMED
    lines = [f"Check this: {sure}." if cell.check else f"{sure}."]
    if cell.reason:
        lines.append(cell.reason)
    for found in (found for found in cell.values if found.sentence or found.text):
        quote = " ".join((found.sentence or found.text).split())
        at = max(quote.find(" ".join(found.text.split())) - _LONGEST_QUOTE // 2, 0)
        shown = quote[at : at + _LONGEST_QUOTE]
        shown = ("…" if at else "") + shown + ("…" if at + _LONGEST_QUOTE < len(quote) else "")
        place = ", ".join(filter(None, [found.attachment, f"Page {found.page}" * bool(found.page)]))
        lines.append(f"{place}: “{shown}”" if place else f"“{shown}”")
    return "\n".join(dict.fromkeys(lines))
