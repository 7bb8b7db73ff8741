"""Rows out of Excel workbooks and Parquet files. Their libraries load only when needed."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from robust_qa.files.json_values import MOST_VALUES, Values
from robust_qa.files.source import (
    MOST_BYTES,
    MOST_BYTES_AT_ONCE,
    MOST_QUESTIONS,
    SPLIT_IT,
    Unreadable,
    too_large,
)
from robust_qa.files.tables import Row

_NUMBER_FORMAT = re.compile(r'"?([$€£]?)"?(#,##)?(0{1,30})(?:\.(0{1,30}))?(%?)(?:_.)?')
_DATE_PART = re.compile(r"y+|m+|d+")
_BATCH = 64  # rows; one stored passage may stand for any number of them


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    """Neither library has one error for a damaged file: they raise whatever their parsers hit."""
    try:
        yield
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        raise Unreadable(f"it is not a sound {kind}; save it again, or as CSV") from error


def parquet_rows(path: Path) -> Values:
    from pyarrow import parquet

    with _parsing("Parquet file"), parquet.ParquetFile(path) as file:
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        if file.metadata.num_rows > MOST_QUESTIONS:
            raise Unreadable(f"it is over the limit of {MOST_QUESTIONS:,} rows; {SPLIT_IT}")
        if sum(group.total_byte_size for group in groups) > MOST_BYTES:
            raise too_large(MOST_BYTES)
        number = size = 0
        for batch in file.iter_batches(_BATCH, use_threads=False):
            size += batch.nbytes
            if size > MOST_BYTES:
                raise too_large(MOST_BYTES)
            for row in batch.to_pylist():
                number += 1
                yield f"row {number}", row


def workbook_sheets(path: Path) -> list[tuple[str, list[Row]]]:
    """Each sheet's name and its rows that are not blank, with the cells as Excel shows them."""
    with _parsing("Excel workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES_AT_ONCE:
                raise too_large(MOST_BYTES_AT_ONCE)
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise Unreadable("it is a zip but no Excel workbook; unpack it or save it as .xlsx")
        sheets = _sheets(path, results=False)
        if any(cell[:1] == "=" for rows in sheets.values() for r in rows.values() for cell in r):
            # A formula without a saved result is text that a script wrote, such as `=A1+B1`.
            for name, rows in _sheets(path, results=True).items():
                for number, results in rows.items():
                    cells = sheets[name][number]
                    cells[:] = [new or old for new, old in zip(results, cells, strict=True)]
    return [(name, list(rows.items())) for name, rows in sheets.items()]


def _sheets(path: Path, results: bool) -> dict[str, dict[int, list[str]]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    sheets: dict[str, dict[int, list[str]]] = {}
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
                if any(map(str.strip, cells)):
                    rows[number] = cells
    return sheets


def _shown(cell: Any) -> str:
    """Excel stores a typed `15%` as 0.15 and `3 May 2021` as a number; the passage has neither."""
    value = cell.value
    if isinstance(value, str | bool):
        return str(value)
    pattern = re.sub(r"\[[^\]]*\]|\\", "", cell.number_format.split(";")[0])
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return _date_shown(value, pattern.lower().replace('"', ""))
    if isinstance(value, datetime.time) and not value.second:
        return f"{value.hour}:{value.minute:02}"
    if not isinstance(value, int | float):
        return str(getattr(value, "text", value))  # an array formula is an object
    if match := _NUMBER_FORMAT.fullmatch(pattern):
        currency, grouped, digits, decimals, percent = match.groups("")
        width = len(digits) + len(decimals) + bool(decimals)
        style = f"0{width}{',' if grouped else ''}.{len(decimals)}f"
        return f"{currency}{value * 100 if percent else value:{style}}{percent}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"


def _date_shown(date: datetime.datetime, pattern: str) -> str:
    if "h" in pattern or not _DATE_PART.search(pattern):
        return date.date().isoformat()
    parts = {"d": str(date.day), "m": str(date.month)} | {
        part: date.strftime(code)
        for part, code in zip(
            ("dd", "ddd", "dddd", "mm", "mmm", "mmmm", "yy", "yyyy"),
            ("%d", "%a", "%A", "%m", "%b", "%B", "%y", "%Y"),
            strict=True,
        )
    }
    return _DATE_PART.sub(lambda part: parts.get(part[0], part[0]), pattern)
