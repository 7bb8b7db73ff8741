"""A spreadsheet that loses a column's format shows 1.25E+03, 41984 for a date and 0.15 for 15%."""

import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal

from robust_qa.tables.grid import GridRow
from robust_qa.values import DateKind, NumberKind

_EXPONENT = re.compile(r"-?\d(?:\.\d+)?[Ee][+-]\d\d")
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_PROBED_CELLS = 10


def restore(rows: Sequence[GridRow], heading: str, text_of: Callable[[GridRow], str]) -> None:
    """Respell a column as it was typed, if more of its cells then stand in their rows' texts."""
    for row in rows:
        if _EXPONENT.fullmatch(cell := row.cells.get(heading, "")) and cell not in text_of(row):
            row.cells[heading] = f"{Decimal(cell):f}"
    for pattern, as_typed in ((r"[1-5]\d{4}", _day), (r"-?[01](?:\.\d+)?", _percent)):
        fitting = [row for row in rows if re.fullmatch(pattern, row.cells.get(heading, ""))]
        probed = [(row.cells[heading], text_of(row)) for row in fitting[:_PROBED_CELLS]]
        found = sum(_stands_in(as_typed(cell), text) for cell, text in probed)
        if found and found > sum(bool(NumberKind().places(*pair)) for pair in probed):
            for row in fitting:
                row.cells[heading] = as_typed(row.cells[heading])


def _day(cell: str) -> str:
    return (_EXCEL_DAY_ZERO + timedelta(int(cell))).isoformat()


def _percent(cell: str) -> str:
    return f"{(100 * Decimal(cell)).normalize():f}%"


def _stands_in(value: str, text: str) -> bool:
    if value.endswith("%"):
        return any((at.meaning + at.unit) == value for at in NumberKind().scan(text))
    return any(DateKind(documents_day_first=way).places(value, text) for way in (True, False))
