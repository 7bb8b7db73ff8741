"""Lay out a workbook for a person to read and correct."""

import io
from collections.abc import Mapping
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter

_WIDEST_COLUMN = 60  # characters
_LONGEST_WRAPPED = 1000  # characters; more would make a row taller than the screen


def workbook_bytes(sheets: Mapping[str, list[list[Any]]]) -> bytes:
    """Each sheet's first row is its header. The cells must be fit for Excel."""
    book = Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        _fill(book.create_sheet(title), rows)
    packed = io.BytesIO()
    _InMemoryWriter(book, ZipFile(packed, "w", ZIP_DEFLATED)).save()
    return packed.getvalue()


def _fill(sheet: Any, rows: list[list[Any]]) -> None:
    wrapped, one_line = Alignment(vertical="top", wrap_text=True), Alignment(vertical="top")
    sheet.freeze_panes = "A2"
    for column, values in enumerate(zip(*rows, strict=True), 1):
        width = min(max(len(str(value)) for value in values[:200]) + 3, _WIDEST_COLUMN)
        sheet.column_dimensions[get_column_letter(column)].width = width
        for number, value in enumerate(values, 1):
            cell = sheet.cell(number, column, None if value == "" else value)
            cell.alignment = wrapped if len(str(value)) <= _LONGEST_WRAPPED else one_line
            if isinstance(value, str):
                cell.data_type = "s" if value else "n"  # else `=A1` would be a formula
                # As Text, a typed 0450 keeps its zero, but Excel shows long text as ####.
                cell.number_format = "@" if len(value) < 256 else "General"
        sheet.cell(1, column).font = Font(name="Calibri", size=11, bold=True)


class _InMemoryWriter(ExcelWriter):
    """openpyxl passes each sheet through a temporary file, and on a full disk prints tracebacks."""

    def write_worksheet(self, sheet: Any) -> None:
        sheet._drawing = SpreadsheetDrawing()
        writer = WorksheetWriter(sheet, xml := io.BytesIO())
        writer.write()
        sheet._rels = writer._rels
        self._archive.writestr(sheet.path[1:], xml.getvalue())
        self.manifest.append(sheet)
