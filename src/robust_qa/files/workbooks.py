"""The rows of a workbook, with each cell as it is shown and as it is stored."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from robust_qa.files.json_values import MOST_VALUES
from robust_qa.files.reading import MOST_BYTES_AT_ONCE, SPLIT_IT, Unreadable, parsing, too_large
from robust_qa.files.rows import Row

# What a format shows as it stands: "text", \c and [$€-407]. Colours and padding show nothing.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')
_NUMBER = re.compile(r"([^#0?@]*)(#,##|#*)(0{1,30})(?:\.(0{1,30}))?([^#0?,]*)")
_DATE_PART = re.compile(r"y+|m+|d+")
# Excel's default format, which each computer shows in its own country's order.
_LOCAL_DATE = "mm-dd-yy"
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Cells = Iterable[tuple[Any, str]]  # a row's values, each with its number format


class Worksheet(NamedTuple):
    name: str
    is_hidden: bool
    rows: dict[int, Row]  # those that are not blank, by their number


def workbook_sheets(path: Path) -> list[Worksheet]:
    """Of an .xlsx, .xls or .ods file. A merged cell's value stands in each of its rows."""
    with parsing("Excel workbook"), warnings.catch_warnings(action="ignore"):
        if not zipfile.is_zipfile(path):
            return list(_other_sheets(path))
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES_AT_ONCE:
                raise too_large(MOST_BYTES_AT_ONCE)
            if not any(name.startswith("xl/") for name in archive.namelist()):
                return list(_other_sheets(path))
        return list(_xlsx_sheets(path))


def _xlsx_sheets(path: Path) -> Iterator[Worksheet]:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    count = 0

    def cells_of(sheet: Any, as_typed: Any) -> Iterator[Cells]:
        nonlocal count
        for own in (sheet, as_typed):
            own.reset_dimensions()  # some programs record a wrong size, which would hide rows
        formulas = as_typed.iter_rows(values_only=True) if b"f>" in xml else repeat(repeat(None))
        for row, typed in zip(sheet.iter_rows(), formulas, strict=False):
            if (count := count + len(row) + 1) > MOST_VALUES:
                raise Unreadable(f"it is over the limit of {MOST_VALUES:,} cells; {SPLIT_IT}")
            # A formula without a saved result is text that a script wrote, such as `=A1+B1`.
            yield [
                (formula, "") if cell.value is None and cell.data_type == "n"
                else (cell.value, cell.number_format)
                for cell, formula in zip(row, typed, strict=False)
            ]  # fmt: skip

    # Given a path, openpyxl would judge the file by its suffix.
    with path.open("rb") as file, closing(load_workbook(file, True, data_only=True)) as book:
        typed = load_workbook(file, True)
        for sheet in book.worksheets:
            xml = (
                sheet._get_source().read()
            )  # openpyxl gives merged cells only if it holds them all
            corners = [range_boundaries(ref.decode()) for ref in _MERGED.findall(xml)]
            merged = [(left - 1, top, bottom) for left, top, _, bottom in corners]
            rows = _rows(cells_of(sheet, typed[sheet.title]), merged)
            yield Worksheet(sheet.title, sheet.sheet_state != "visible", rows)


def _other_sheets(path: Path) -> Iterator[Worksheet]:
    """The library gives values without their formats."""
    import python_calamine as calamine

    try:
        with path.open("rb") as file:
            book = calamine.load_workbook(file)
    except calamine.CalamineError:
        raise Unreadable(
            "it is not a sound Excel workbook, or has a password; save it as .xlsx without one"
        ) from None
    for about in book.sheets_metadata:
        sheet = book.get_sheet_by_name(about.name)
        values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        cells = ([(getattr(own, "value", own), "") for own in row] for row in values)
        if zipfile.is_zipfile(path):
            merged = list(_merged_in_ods(path, about.name))
        else:
            ranges = sheet.merged_cell_ranges or []
            merged = [(left, top + 1, bottom + 1) for (top, left), (bottom, _) in ranges]
        is_hidden = about.visible != calamine.SheetVisibleEnum.Visible
        yield Worksheet(about.name, is_hidden, _rows(cells, merged))


def _merged_in_ods(path: Path, title: str) -> Iterator[tuple[int, int, int]]:
    """Which the library does not tell."""
    with zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_ODS}table")
    top = 1
    for row in next(s for s in sheets if s.get(f"{_ODS}name") == title).iter(f"{_ODS}table-row"):
        column = 0
        for cell in row:
            if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                yield column, top, top + height - 1
            column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _rows(cells: Iterable[Cells], merged: Iterable[tuple[int, int, int]]) -> dict[int, Row]:
    """`merged` has the column, the first row and the last row of each merged cell."""
    from openpyxl.utils.escape import unescape

    rows = {}
    for number, row in enumerate(map(list, cells), 1):
        shown = ["" if value is None else unescape(_shown(value, form)) for value, form in row]
        if any(map(str.strip, shown)):
            stored = {at: text for at, cell in enumerate(row) if (text := _stored(*cell))}
            rows[number] = Row(number, shown, stored)
    last = max(rows, default=0)
    for column, top, bottom in merged:
        if top in rows and column < len((first := rows[top]).cells):
            for below in filter(None, map(rows.get, range(top + 1, min(bottom, last) + 1))):
                below.cells.extend([""] * (column + 1 - len(below.cells)))
                below.cells[column] = first.cells[column]
                stored = {**below.stored, column: first.stored.get(column, "")}
                rows[below.number] = below._replace(stored=stored)
    return rows


def _shown(value: Any, number_format: str) -> str:
    """Excel stores a typed `15%` as 0.15 and `3 May 2021` as a number; the passage has neither."""
    if isinstance(value, str | bool):
        return str(value)
    if isinstance(value, int | float):
        return _number_shown(value, number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return _date_shown(value, number_format)
    if isinstance(value, datetime.time) and not value.second:
        return f"{value.hour}:{value.minute:02}"
    return str(getattr(value, "text", value))  # an array formula is an object


def _stored(value: Any, number_format: str) -> str:
    """A typed `May 2021` is stored as the first of May, in a format without the day."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number_shown(value, number_format, rounds=False)
    if isinstance(value, datetime.date):
        is_month = value.day == 1 and "d" not in (number_format or "d").lower()
        return value.isoformat()[: 7 if is_month else 10]
    return ""


def _sections(number_format: str) -> list[str]:
    """The pattern for positive numbers, then those for negative ones and zero, if it has any."""
    return _LITERAL.sub(lambda part: "".join(part.groups("")), number_format).split(";")


def _number_shown(value: float, number_format: str, rounds: bool = True) -> str:
    pattern, *others = _sections(number_format)
    sign = "-" if value < 0 else ""
    if sign and others and _NUMBER.fullmatch(others[0]):
        pattern, sign = others[0], ""  # it has its own minus or brackets
    if not (match := _NUMBER.fullmatch(pattern)):
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    before, optional, digits, decimals, after = match.groups("")
    is_percentage = "%" in _LITERAL.sub("", number_format)
    size = abs(Decimal(f"{value:.15g}")) * (100 if is_percentage else 1)
    if not rounds:
        decimals = max(decimals, f"{size.normalize():f}".partition(".")[2], key=len)
    width = len(digits) + len(decimals) + bool(decimals)
    grouping = "," if "," in optional else ""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{sign}{before}{size:0{width}{grouping}.{len(decimals)}f}{after}".strip()


def _date_shown(date: datetime.datetime, number_format: str) -> str:
    pattern = _sections(number_format)[0].lower()
    if number_format == _LOCAL_DATE or "h" in pattern or not _DATE_PART.search(pattern):
        return date.date().isoformat()
    codes = {"dd": "%d", "ddd": "%a", "dddd": "%A", "mm": "%m", "mmm": "%b", "mmmm": "%B"}
    parts = {part: date.strftime(code) for part, code in codes.items()}
    parts |= {"d": str(date.day), "m": str(date.month), "yy": f"{date:%y}", "yyyy": f"{date:%Y}"}
    return _DATE_PART.sub(lambda part: parts.get(part[0], part[0]), pattern)
