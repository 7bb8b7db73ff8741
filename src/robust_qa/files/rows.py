"""A table's row, and the rows of delimited text."""

import csv
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from robust_qa.files.reading import MOST_BYTES_AT_ONCE, Unreadable

MOST_COLUMNS = 16_384  # as in Excel

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_HUGE_LINE = 100_000  # characters


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]  # as a person sees them
    # What a workbook holds behind them, by index: all of a number's digits, and dates in ISO form.
    stored: Mapping[int, str] = {}


class Styled(NamedTuple):
    """A cell to be written. A CSV file takes only its value."""

    value: Any
    number_format: str = ""
    is_marked: bool = False
    note: str = ""
    typed: Any = None  # a date or a number, for a workbook to hold in place of `value`
    is_hidden: bool = False  # on a heading, it hides the column


def delimited_rows(text: str, separator: str, strict: bool = True, **dialect: Any) -> Iterator[Row]:
    """The rows that are not blank. Line breaks inside a cell stay as they are."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES_AT_ONCE))
    number = 0
    try:
        reader = csv.reader(_lines(text, separator), delimiter=separator, strict=strict, **dialect)
        for number, cells in enumerate(reader, 1):
            if any(map(str.strip, cells)):
                yield Row(number, cells)
    except csv.Error:
        raise Unreadable(
            f"row {number + 1} has a stray or unclosed quotation mark; "
            'put the cell in quotes and double those inside it ("")'
        ) from None


def _lines(text: str, separator: str) -> Iterator[str]:
    for number, match in enumerate(_LINE.finditer(text), 1):
        line = match[0]
        # Quoted text may hold any number of separators, but not as a tenth of a huge line.
        if len(line) > _HUGE_LINE and line.count(separator) > max(MOST_COLUMNS, len(line) // 10):
            raise Unreadable(f"line {number} is over the limit of {MOST_COLUMNS:,} columns; fix it")
        yield line
