"""Read a table as people save it: CSV with any separator, or the sheets of a workbook."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from robust_qa.files.reading import Unreadable, container_of, open_text
from robust_qa.files.rows import Row, delimited_rows
from robust_qa.files.workbooks import workbook_sheets

MOST_ROWS_ABOVE_HEADER = 50
SEPARATORS = {",": "CSV", "\t": "TSV", ";": "CSV (semicolons)", "|": "CSV (bars)"}

# How well a row's cells would do as the header: 1 or True for one that will do, less for a row
# that only comes close, which a message can then name.
HeaderScore = Callable[[Sequence[str]], float]

_OPENING = 100_000  # characters in which to look for the header
_FENCE_OR_RULE = re.compile(r"\s*+(```\w*+|:?-{3,}+:?|)\s*+")  # around and in pasted Markdown


@dataclass
class Sheet:
    """Unless it `has_header`, `header` is only the row that comes closest to being one."""

    name: str  # empty for a text file
    format: str
    header: Row
    has_header: bool
    above: list[Row]
    below: Iterable[Row]  # as they stand; `rows()` tidies them
    repeats: list[Row] = field(default_factory=list)  # of the header, as far as `rows()` has come
    is_hidden: bool = False

    def place(self, row: Row) -> str:
        """For messages."""
        return f"row {row.number} of sheet {self.name!r}" if self.name else f"row {row.number}"

    def rows(self) -> Iterator[Row]:
        """The rows under the header, each with a cell for every column. Read them once."""
        names = [_plain(name) for name in self.header.cells]
        named = sum(map(bool, names))
        for row in self.below:
            if not self.name and any(map(str.strip, row.cells[len(names) :])):
                raise Unreadable(
                    f"{self.place(row)} has {len(row.cells)} cells under a header of {len(names)}; "
                    "put quotes around each cell that contains the separator"
                )
            pairs = zip(names, row.cells, strict=False)
            if sum(name == _plain(cell) for name, cell in pairs if name) > named / 2:
                self.repeats.append(row)  # files were joined, or it heads each printed page
            else:
                row.cells.extend([""] * (len(names) - len(row.cells)))
                yield row


def read_sheets(path: Path, score: HeaderScore) -> list[Sheet]:
    """The sheets that are not empty; a text file is one. Read their rows within `blaming(path)`."""
    if container_of(path) == "xlsx":
        sheets = [
            replace(_sheet(name, "Excel workbook", rows.values(), score), is_hidden=is_hidden)
            for name, is_hidden, rows in workbook_sheets(path)
        ]
    else:
        sheets = [text_sheet(open_text(path).whole(), score)]
    return [sheet for sheet in sheets if sheet.header.cells]


def text_sheet(text: str, score: HeaderScore) -> Sheet:
    """The separator is the one that gives the best header."""
    text = text.rstrip("\x1a")  # DOS's end of file
    if "\0" in text[:100] and "\n" not in text[: text.index("\0")]:
        raise Unreadable("it is not text in a known encoding; save it as CSV UTF-8, .xlsx or JSON")
    # Under a wrong separator the quotes make no sense, so the header is sought leniently.
    trials = {
        separator: _sheet("", name, delimited_rows(text[:_OPENING], separator, False), score)
        for separator, name in SEPARATORS.items()
    }
    separator = max(trials, key=lambda separator: _rank(trials[separator].header, score))
    sheet = trials[separator]
    names = sheet.header.cells
    # A space after each separator is the writer's habit, and no part of the cell.
    dialect: dict[str, Any] = {"skipinitialspace": all(n[:1] == " " for n in names[1:] if n)}
    if separator == "\t" and _quotes_are_text(text, len(names)):
        dialect["quoting"] = csv.QUOTE_NONE
    rows = _undecorated(delimited_rows(text, separator, **dialect))
    sheet.below = (row for row in rows if row.number > sheet.header.number)
    return sheet


def _sheet(name: str, format: str, rows: Iterable[Row], score: HeaderScore) -> Sheet:
    rows = _undecorated(rows)
    opening = list(islice(rows, MOST_ROWS_ABOVE_HEADER + 1))
    header = max(opening, key=lambda row: _rank(row, score), default=Row(0, []))
    above = [row for row in opening if row.number < header.number]
    below = chain(opening[len(above) + 1 :], rows)
    return Sheet(name, format, header, score(header.cells) >= 1, above, below)


def _rank(row: Row, score: HeaderScore) -> tuple[float, bool, int]:
    """Among equals, the header is the first row of several cells."""
    several = sum(1 for cell in row.cells if cell.strip()) > 1
    return score(row.cells), several, -row.number


def _undecorated(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if not all(map(_FENCE_OR_RULE.fullmatch, row.cells)))


def _plain(cell: str) -> str:
    return cell[:200].strip("\ufeff \t").casefold()


def _quotes_are_text(text: str, width: int) -> bool:
    """Excel quotes the cells of a tab-separated file; scripts mostly just join them with tabs."""
    if '"' not in text:
        return False
    try:
        if all(len(row.cells) <= width for row in delimited_rows(text, "\t")):
            return False
    except Unreadable:
        pass
    rows = delimited_rows(text, "\t", quoting=csv.QUOTE_NONE)
    return all(len(row.cells) in (1, width) for row in rows)
