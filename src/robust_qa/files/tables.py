"""Rows of cells from delimited text."""

import csv
import re
from collections.abc import Iterator
from typing import Any

from robust_qa.files.source import MOST_BYTES_AT_ONCE, Unreadable

MOST_COLUMNS = 16_384  # as in Excel
MOST_ROWS_ABOVE_HEADER = 50
SEPARATORS = {",": "CSV", "\t": "TSV", ";": "CSV (semicolons)", "|": "CSV (bars)"}

Row = tuple[int, list[str]]  # numbered as a spreadsheet shows it

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_OPENING = 100_000  # characters in which to look for the header


def delimited_rows(text: str, separator: str, strict: bool = True, **dialect: Any) -> Iterator[Row]:
    """The rows that are not blank. Line breaks inside a cell stay as they are."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES_AT_ONCE))
    number = 0
    try:
        reader = csv.reader(_lines(text, separator), delimiter=separator, strict=strict, **dialect)
        for number, cells in enumerate(reader, 1):
            if any(map(str.strip, cells)):
                yield number, cells
    except csv.Error:
        raise Unreadable(
            f"row {number + 1} has a stray or unclosed quotation mark; "
            'put the cell in quotes and double those inside it ("")'
        ) from None


def _lines(text: str, separator: str) -> Iterator[str]:
    for number, match in enumerate(_LINE.finditer(text), 1):
        line = match[0]
        # Quoted text may hold any number of separators, but not as a tenth of a huge line.
        if len(line) > _OPENING and line.count(separator) > max(MOST_COLUMNS, len(line) // 10):
            raise Unreadable(f"line {number} is over the limit of {MOST_COLUMNS:,} columns; fix it")
        yield line
