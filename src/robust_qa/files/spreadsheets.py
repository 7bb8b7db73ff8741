"""Write tables as CSV or xlsx. Text stays text: it never runs as a formula and is never cut."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError
from robust_qa.files.output import writing_output
from robust_qa.files.rows import MOST_COLUMNS, Styled
from robust_qa.task.examples import encodable

Table = tuple[Sequence[str | Styled], Iterable[Sequence[Any]]]  # a header and its rows

LONGEST_CELL = 32_767  # Excel's limits; it counts characters in UTF-16 units
MOST_ROWS = 1_048_576

_CONTINUED = re.compile(r"(.*) \[part \d+\]", re.DOTALL)
# Apostrophes before a formula are escaped as well, so that reading back is exact.
_FORMULA = re.compile(r"'*+(?:\s*+[=+\-@＝＋－＠]|[\t\r\n])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?")
# XML bans most control characters and drops carriage returns. Excel spells them _x000D_.
_NOT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def table_of(rows: Sequence[Mapping[str, Any]], first: Sequence[str] = ()) -> Table:
    """A column for every key of any row, after those in `first`."""
    header = list(dict.fromkeys(chain(first, *rows)))
    return header, ([row.get(name) for name in header] for row in rows)


def write_csv(table: Table, path: Path) -> None:
    header, rows = table
    # Excel takes a CSV file for UTF-8 only if it begins with a byte-order mark.
    with writing_output(path) as new, new.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(
            [escaped(_scalar(value)) for value in row] for row in chain([header], rows)
        )


def write_workbook(sheets: Mapping[str, Table], path: Path) -> None:
    """Text that is too long for a cell goes on in the columns `name [part 2]` and so on."""
    from robust_qa.files.xlsx import workbook_bytes

    fitted: dict[str, list[list[Styled]]] = {}
    for title, table in sheets.items():
        fitted |= _within_column_limit(title, _within_cell_limit(table))
    if any(len(rows) > MOST_ROWS for rows in fitted.values()):
        raise UserError(f"Cannot write {path}: a sheet holds {MOST_ROWS:,} rows; use .csv.")
    with writing_output(path) as new:
        new.write_bytes(workbook_bytes(fitted))


def escaped(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def unescaped(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and _FORMULA.match(cell) else cell


def rejoined(row: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `write_workbook`'s splitting of long text."""
    whole: dict[str, Any] = {}
    for name, cell in row.items():
        if (match := _CONTINUED.fullmatch(name)) and match[1] in whole:
            whole[match[1]] = f"{whole[match[1]] or ''}{cell or ''}"
        else:
            whole[name] = cell
    return whole


def _scalar(value: Any) -> Any:
    if isinstance(value, Styled):
        value = value.value
    if isinstance(value, list | tuple | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
        return value if value == value else ""
    return "" if value is None else encodable(str(value))  # Excel would round a longer number


def _within_cell_limit(table: Table) -> list[list[Styled]]:
    header, rows = table
    split = [[list(_parts(value)) for value in row] for row in chain([header], rows)]
    widths = [max(map(len, column)) for column in zip(*split, strict=True)]
    for names, width in zip(split[0], widths, strict=True):
        names += [Styled(f"{names[0].value} [part {n + 1}]") for n in range(len(names), width)]
    return [
        [
            part
            for parts, width in zip(row, widths, strict=True)
            for part, _ in zip_longest(parts, range(width), fillvalue=Styled(""))
        ]
        for row in split
    ]


def _within_column_limit(title: str, rows: list[list[Styled]]) -> dict[str, list[list[Styled]]]:
    """A table that is too wide goes on in further sheets, which repeat its first column."""
    if len(rows[0]) <= MOST_COLUMNS:
        return {title: rows}
    sheets = {}
    for number, start in enumerate(range(1, len(rows[0]), MOST_COLUMNS - 1), 1):
        part = [[row[0], *row[start : start + MOST_COLUMNS - 1]] for row in rows]
        sheets[title if number == 1 else f"{title} {number}"] = part
    return sheets


def _parts(given: Any) -> Iterator[Styled]:
    cell = given if isinstance(given, Styled) else Styled(given)
    if cell.note:
        cell = cell._replace(note=_NOT_FOR_XML.sub(" ", encodable(cell.note))[: LONGEST_CELL // 2])
    value = cell.typed if isinstance(cell.typed, date | int | float) else _scalar(cell)
    if not isinstance(value, str) or not value:
        yield cell._replace(value=value)
        return
    start = 0
    while start < len(value):
        size = LONGEST_CELL
        while True:
            part = _NOT_FOR_XML.sub(lambda m: f"_x{ord(m[0]):04X}_", value[start : start + size])
            if (units := len(part.encode("utf-16-le")) // 2) <= LONGEST_CELL:
                break
            size = size * LONGEST_CELL // units
        yield cell._replace(value=part)
        start += size
