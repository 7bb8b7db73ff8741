"""The rows of an Excel workbook, with each cell as Excel shows it."""

import datetime
import re
import warnings
import zipfile
from contextlib import closing
from decimal import ROUND_HALF_UP, Decimal, localcontext
from pathlib import Path
from typing import Any

from robust_qa.files.json_values import MOST_VALUES
from robust_qa.files.reading import MOST_BYTES_AT_ONCE, SPLIT_IT, Unreadable, parsing, too_large
from robust_qa.files.rows import Row

# What a format shows as it stands: "text", \c and [$€-407]. Colours and padding show nothing.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].')
_NUMBER = re.compile(r"([^#0?@]*)(#,##|#*)(0{1,30})(?:\.(0{1,30}))?([^#0?,]*)")
_DATE_PART = re.compile(r"y+|m+|d+")
# Excel's default format, which each computer shows in its own country's order.
_LOCAL_DATE = "mm-dd-yy"


def workbook_rows(path: Path) -> dict[str, list[Row]]:
    """The rows that are not blank, by sheet."""
    with parsing("Excel workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES_AT_ONCE:
                raise too_large(MOST_BYTES_AT_ONCE)
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise Unreadable("it is a zip but no Excel workbook; unpack it or save it as .xlsx")
        sheets = _sheets(path, results=False)
        cells = (cell for rows in sheets.values() for row in rows.values() for cell in row.cells)
        if any(cell.startswith("=") for cell in cells):
            # A formula without a saved result is text that a script wrote, such as `=A1+B1`.
            for name, rows in _sheets(path, results=True).items():
                for number, row in rows.items():
                    pairs = zip(row.cells, sheets[name][number].cells, strict=True)
                    sheets[name][number] = row._replace(cells=[new or old for new, old in pairs])
    return {name: list(rows.values()) for name, rows in sheets.items()}


def _sheets(path: Path, results: bool) -> dict[str, dict[int, Row]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    sheets: dict[str, dict[int, Row]] = {}
    count = 0
    # Given a path, openpyxl would judge the file by its suffix.
    with path.open("rb") as file, closing(load_workbook(file, True, data_only=results)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size, which would hide rows
            rows = sheets[sheet.title] = {}
            for number, row in enumerate(sheet.iter_rows(), 1):
                count += len(row) + 1
                if count > MOST_VALUES:
                    raise Unreadable(f"it is over the limit of {MOST_VALUES:,} cells; {SPLIT_IT}")
                cells = ["" if cell.value is None else unescape(_shown(cell)) for cell in row]
                typed = {
                    column: cell.value
                    for column, cell in enumerate(row)
                    if isinstance(cell.value, int | float | datetime.date)
                }
                if any(map(str.strip, cells)):
                    rows[number] = Row(number, cells, typed)
    return sheets


def _shown(cell: Any) -> str:
    """Excel stores a typed `15%` as 0.15 and `3 May 2021` as a number; the passage has neither."""
    value = cell.value
    if isinstance(value, str | bool):
        return str(value)
    if isinstance(value, int | float):
        return _number_shown(value, cell.number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return _date_shown(value, cell.number_format)
    if isinstance(value, datetime.time) and not value.second:
        return f"{value.hour}:{value.minute:02}"
    return str(getattr(value, "text", value))  # an array formula is an object


def _sections(number_format: str) -> list[str]:
    """The pattern for positive numbers, then those for negative ones and zero, if it has any."""
    return _LITERAL.sub(lambda part: "".join(part.groups("")), number_format).split(";")


def _number_shown(value: float, number_format: str) -> str:
    pattern, *others = _sections(number_format)
    sign = "-" if value < 0 else ""
    if sign and others and _NUMBER.fullmatch(others[0]):
        pattern, sign = others[0], ""  # it has its own minus or brackets
    if not (match := _NUMBER.fullmatch(pattern)):
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    before, optional, digits, decimals, after = match.groups("")
    is_percentage = "%" in _LITERAL.sub("", number_format)
    size = abs(Decimal(str(value))) * (100 if is_percentage else 1)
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
