"""Lay out a filled table as a workbook, for a person to check and correct."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from robust_qa.files.spreadsheets import LONGEST_CELL, Table
from robust_qa.tables.cells import Cell, Row
from robust_qa.tables.predictions import CONFIRMED
from robust_qa.task.examples import encodable

_HELP = (
    "Check the yellow cells of the sheet Table. The model is less sure of those.",
    "Point at any cell to see its page, its sentence and how sure the model is. "
    "The sheet Details lists the same.",
    "Correct values in the sheet Table. Put a semicolon between several values, and empty a cell "
    "if the document has none. You may sort the rows and rename the file.",
    "To teach the model, give this workbook to robust-qa adapt. It learns from each cell that you "
    "changed, and from no other unless you confirm it.",
    f"To confirm whole rows, type {CONFIRMED} as a new heading in the sheet Table, and yes in each "
    f"row that you have checked. To confirm one cell, put yes under {CONFIRMED} in Details.",
    "Keep the sheet Details. It tells your corrections from the model's predictions.",
)
_TO_CHECK = PatternFill("solid", start_color="FFFFE699")
_BOLD = Font(name="Calibri", size=11, bold=True)
_WRAPPED = Alignment(vertical="top", wrap_text=True)
_INSET = Alignment(vertical="top", horizontal="right", indent=1)  # clear of the note's red corner
_DETAIL_WIDTHS = 24, 20, 32, 10, 14, 14, 9, 80, 30, 0
_WIDEST_COLUMN = 50  # characters
_LONGEST_QUOTE = 400


def write_filled_workbook(rows: Sequence[Row], details: Table, path: Path) -> None:
    book = Workbook(write_only=True)  # a cell in memory takes about a kilobyte
    widths = [
        min(max(len(heading) + 2, *(len(row[heading]) for row in rows[:200])) + 3, _WIDEST_COLUMN)
        for heading in rows[0]
    ]
    sheet = _sheet(book, "Table", list(rows[0]), widths, len(rows))
    for number, row in enumerate(rows, 2):
        cells = [_filled(sheet, row, heading) for heading in row]
        _append(sheet, number, cells, widths)

    header, lines = details
    count = sum(len(row.cells) for row in rows)
    sheet = _sheet(book, "Details", header, _DETAIL_WIDTHS, count)
    for number, line in enumerate(lines, 2):
        cells = [_plain(sheet, value) for value in line]
        cells[header.index("Confidence")].number_format = "0%"
        _append(sheet, number, cells, _DETAIL_WIDTHS)

    sheet = book.create_sheet("How to correct")
    sheet.column_dimensions["A"].width = 100
    for number, sentence in enumerate(_HELP, 1):
        _append(sheet, number, [_plain(sheet, sentence)], [100])
    book.save(path)


def _sheet(book: Any, title: str, header: Sequence[str], widths: Sequence[int], rows: int) -> Any:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "B2"
    for column, width in enumerate(widths, 1):
        dimensions = sheet.column_dimensions[get_column_letter(column)]
        dimensions.width, dimensions.hidden = width or 20, not width
    # One column more, so that sorting takes along a column of confirmations that is added later.
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header) + (title == 'Table'))}{rows + 1}"
    cells = [_plain(sheet, name) for name in header]
    for cell in cells:
        cell.font = _BOLD
    _append(sheet, 1, cells, widths)
    return sheet


def _append(sheet: Any, number: int, cells: Sequence[Any], widths: Sequence[int]) -> None:
    """With a height of its own, since LibreOffice does not fit a row to its wrapped text."""
    lines = [
        sum(1 + len(line) // (width - 2) for line in cell.value.split("\n")) if width else 1
        for cell, width in zip(cells, widths, strict=True)
        if isinstance(cell.value, str)
    ]
    sheet.row_dimensions[number].height = 15 * min(max(lines, default=1), 20) + 3
    sheet.append(cells)


def _plain(sheet: Any, value: Any) -> Any:
    is_text = isinstance(value, str)
    cell = WriteOnlyCell(sheet, (_fit(value) or None) if is_text else value)
    cell.alignment = _WRAPPED if is_text else _INSET
    if is_text and value:
        cell.data_type = "s"  # else `=A1` would be a formula
    return cell


def _fit(text: str) -> str:
    return ILLEGAL_CHARACTERS_RE.sub(" ", encodable(text))[: LONGEST_CELL // 2]


def _filled(sheet: Any, row: Row, heading: str) -> Any:
    text, cell = row[heading], row.cells.get(heading)
    if cell is None:
        return _plain(sheet, text)
    kind = cell.kind
    written = _plain(sheet, kind.for_excel(text) if len(cell.values) == 1 else text)
    if len(text) < 256:  # Excel shows longer Text as ####
        written.number_format = kind.excel_format
    if cell.check:
        written.fill = _TO_CHECK
    note = _fit(_note(cell))
    height = sum(20 + 20 * (len(line) // 50) for line in note.split("\n")) + 15
    written.comment = Comment(note, "robust-qa", height=height, width=400)
    return written


def _note(cell: Cell) -> str:
    sure = f"{min(cell.confidence, 0.99):.0%} sure"
    if not cell.values:
        sure += " that the document has none"
    if cell.confirmed:
        sure = CONFIRMED
    lines = [f"Check this: {sure}." if cell.check else f"{sure}."]
    if cell.reason:
        lines.append(cell.reason)
    for found in cell.values:
        quote = " ".join((found.sentence or found.text).split())
        at = max(quote.find(" ".join(found.text.split())) - _LONGEST_QUOTE // 2, 0)
        shown = quote[at : at + _LONGEST_QUOTE]
        shown = ("…" if at else "") + shown + ("…" if at + _LONGEST_QUOTE < len(quote) else "")
        lines.append(f"Page {found.page}: “{shown}”" if found.page else f"“{shown}”")
    return "\n".join(dict.fromkeys(lines))
