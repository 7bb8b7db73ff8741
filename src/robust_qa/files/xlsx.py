"""Lay out a workbook for a person to read and correct."""

import io
from collections.abc import Mapping, Sequence
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.comments import Comment
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter

from robust_qa.files.rows import Styled

_WIDEST_COLUMN = 60  # characters
_LONGEST_WRAPPED = 1000  # characters; more would make a row taller than the screen
_YELLOW = PatternFill("solid", start_color="FFFFE699")
_BOLD = Font(name="Calibri", size=11, bold=True)
_WRAPPED, _ONE_LINE = Alignment(vertical="top", wrap_text=True), Alignment(vertical="top")
_INSET = Alignment(vertical="top", horizontal="right", indent=1)  # clear of a note's red corner


def workbook_bytes(sheets: Mapping[str, Sequence[Sequence[Styled]]]) -> bytes:
    """Each sheet's first row is its header. The cells must be fit for Excel."""
    book = Workbook(write_only=True)  # a cell in memory takes about a kilobyte
    for title, rows in sheets.items():
        _fill(book.create_sheet(title), rows)
    packed = io.BytesIO()
    _InMemoryWriter(book, ZipFile(packed, "w", ZIP_DEFLATED)).save()
    return packed.getvalue()


def _fill(sheet: Any, rows: Sequence[Sequence[Styled]]) -> None:
    widths = []
    for number, (heading, *cells) in enumerate(zip(*rows[:200], strict=True), 1):
        longest = max(len(f"{cell.value}{cell.number_format[:3]}") for cell in [heading, *cells])
        widths.append(min(longest + 5, _WIDEST_COLUMN))
        column = sheet.column_dimensions[get_column_letter(number)]
        column.width, column.hidden = widths[-1], heading.is_hidden
    if len(widths) > 1:
        sheet.freeze_panes = "B2"
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(widths))}{len(rows)}"
    sheet._writer = WorksheetWriter(sheet, io.BytesIO())
    sheet._writer.write_top()
    for number, row in enumerate(rows, 1):
        # LibreOffice does not fit a row to its wrapped text.
        lines = [_lines(str(cell.value), width) for cell, width in zip(row, widths, strict=True)]
        sheet.row_dimensions[number].height = 15 * min(max(lines, default=1), 20) + 3
        sheet.append([_cell(sheet, cell, is_heading=number == 1) for cell in row])


def _lines(text: str, width: int) -> int:
    if len(text) > _LONGEST_WRAPPED:
        return 1
    return sum(1 + len(line) // (width - 2) for line in text.split("\n"))


def _cell(sheet: Any, styled: Styled, is_heading: bool) -> Any:
    value = styled.value
    cell = WriteOnlyCell(sheet, None if value == "" else value)
    if isinstance(value, str):
        cell.data_type = "s" if value else "n"  # else `=A1` would be a formula
        cell.alignment = _WRAPPED if len(value) <= _LONGEST_WRAPPED else _ONE_LINE
        # As Text, a typed 0450 keeps its zero, but Excel shows long text as ####.
        cell.number_format = (styled.number_format or "@") if len(value) < 256 else "General"
    else:
        cell.alignment, cell.number_format = _INSET, styled.number_format or "General"
    if is_heading:
        cell.font = _BOLD
    if styled.is_marked:
        cell.fill = _YELLOW
    if styled.note:
        cell.comment = Comment(styled.note, "robust-qa", 20 * _lines(styled.note, 52) + 15, 400)
    return cell


class _InMemoryWriter(ExcelWriter):
    """openpyxl passes each sheet through a temporary file, and on a full disk prints tracebacks."""

    def write_worksheet(self, sheet: Any) -> None:
        sheet._drawing = SpreadsheetDrawing()
        sheet.close()
        sheet._rels = sheet._writer._rels
        self._archive.writestr(sheet.path[1:], sheet._writer.out.getvalue())
        self.manifest.append(sheet)
