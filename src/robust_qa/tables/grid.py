"""Find the headings, the column of file names and the cells of a table of fields."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from functools import cache
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from unicodedata import normalize

from robust_qa.documents.names import match_document
from robust_qa.errors import UserError
from robust_qa.files.headings import DOCUMENT_HEADINGS, name_key
from robust_qa.files.memory import row_values
from robust_qa.files.reading import Unreadable
from robust_qa.files.rows import Row
from robust_qa.files.spreadsheets import unescaped
from robust_qa.files.tables import Sheet, read_sheets
from robust_qa.task.examples import encodable, name_some
from robust_qa.values import DateKind

Table = str | Path | Iterable[Any]  # a file, a pandas DataFrame or dicts

FINGERPRINT = "Fingerprint"  # the heading that marks the details of a filled table
MOST_FIELDS = 1000

_FILE_NAME = re.compile(
    r"[^\n;\t|]{1,300}\.(?:pdf|docx?|txt|x?html?|md|rtf|odt|eml|msg|pptx|png|jpe?g|tiff?)", re.I
)
_DOCUMENT_HEADINGS = {*DOCUMENT_HEADINGS.split(), "filepath", "source", "sourcefile"}
_BETWEEN_VALUES = re.compile(r"[;\r\n]")
_WIDE_NUMBER = re.compile(r"[\d\uff0c-\uff0f]+")  # as a Japanese or Chinese keyboard types it
_PROBED_ROWS = 200


class GridRow(NamedTuple):
    place: str  # for messages
    document: str  # as it was typed
    cells: dict[str, str]  # by heading; without those that its sheet lacks


@dataclass
class Grid:
    headings: list[str] = field(default_factory=list)  # in the user's order
    document_heading: str = ""
    rows: list[GridRow] = field(default_factory=list)
    details: list[dict[str, str]] = field(default_factory=list)  # if `answer` wrote the workbook
    notes: list[str] = field(default_factory=list)

    @property
    def fields(self) -> list[str]:
        return [heading for heading in self.headings if heading != self.document_heading]


def split_cell(cell: str) -> tuple[str, ...]:
    if _WIDE_NUMBER.fullmatch(cell):
        cell = normalize("NFKC", cell)
    values = (" ".join(value.split()) for value in _BETWEEN_VALUES.split(cell))
    return tuple(dict.fromkeys(filter(None, values)))


def name_matcher(names: Collection[str]) -> Callable[[str], str | None]:
    """Gives the document that a typed name means. A spreadsheet turns the name 007 into 7."""
    names = tuple(names)
    numbered: dict[str, list[str]] = {}
    for name in names:
        if (stem := PurePosixPath(name).stem).isdigit():
            numbered.setdefault(stem.lstrip("0"), []).append(name)

    @cache
    def meant(typed: str) -> str | None:
        if not typed:
            return None
        same_number = numbered.get(typed, [])
        return match_document(typed, names) or (same_number[0] if len(same_number) == 1 else None)

    return meant


def read_grid(table: Table, names: Collection[str] = ()) -> Grid:
    """`names` are the documents, if they are known. Call it within `blaming`."""
    meant = name_matcher(names)

    def likeness(cell: str) -> float:
        """To a document's name."""
        cell = unescaped(cell.strip())
        try:
            known = len(cell) < 500 and bool(meant(cell))
        except UserError:  # it could be two of them
            known = True
        return known + 0.5 * bool(_FILE_NAME.fullmatch(cell))

    def score(cells: Sequence[str]) -> float:
        """The best row is the first that names a document. The header is above it."""
        if FINGERPRINT in cells:
            return 2
        if len(cells) < 2:
            return 0
        if any(map(likeness, cells)):
            return 1
        return 0.5 * any(name_key(cell) in _DOCUMENT_HEADINGS for cell in cells)

    is_file = isinstance(table, str | Path)
    sheets = (
        read_sheets(Path(table), score) if isinstance(table, str | Path) else [_in_memory(table)]
    )
    grid, skipped = Grid(), []
    for sheet in sheets:
        if FINGERPRINT in sheet.header.cells:
            grid.details += details_of(sheet)
        elif is_file and not score(sheet.header.cells):
            skipped.append(sheet.name)
        else:
            _add(grid, _with_header(sheet) if is_file else sheet, likeness)
    if not grid.headings:
        raise _no_names(sheets[0].header.cells if sheets else [], names)
    if skipped and not grid.details:
        grid.notes.append(f"Sheets that name no document were skipped: {name_some(skipped)}.")
    if not grid.rows:
        raise Unreadable("it has no rows under its headings; add a row for each document")
    return grid


def details_of(sheet: Sheet) -> list[dict[str, str]]:
    names = sheet.header.cells
    return [dict(zip(names, map(unescaped, row.cells), strict=False)) for row in sheet.rows()]


def _no_names(headings: Sequence[str], names: Collection[str]) -> Unreadable:
    if not headings:
        return Unreadable("it is empty; add headings, and a row for each document")
    example = next(iter(names), "lease.pdf")
    return Unreadable(
        f"it needs a column of file names, such as {example!r}, and one for each field; "
        "add the names under the heading `document`"
    )


def _with_header(sheet: Sheet) -> Sheet:
    """Among the titles and the rows without a file, the header has the most words of its own."""
    first = sheet.header
    if not sheet.has_header:
        return sheet

    def rank(row: Row) -> tuple[bool, int, int]:
        words = {cell for cell in row.cells if cell.strip() and not re.search(r"\d\d", cell)}
        filled = sum(bool(cell.strip()) for cell in row.cells)
        named = filled > 1 and any(name_key(cell) in _DOCUMENT_HEADINGS for cell in words)
        # Two cells may be a title and its value, as in "Exported by, Nora".
        return named, len(words) + filled, -row.number if filled > 2 else row.number

    if not sheet.above:
        raise Unreadable(
            f"{sheet.place(first)} names a document, but no headings stand above it; "
            "add a row with a name for each column"
        )
    header = max(sheet.above, key=rank)
    between = [row for row in sheet.above if row.number > header.number]
    return replace(sheet, header=header, below=chain(between, [first], sheet.below))


def _add(grid: Grid, sheet: Sheet, likeness: Callable[[str], float]) -> None:
    headings = [" ".join(unescaped(cell).strip("\ufeff").split()) for cell in sheet.header.cells]
    rows = list(sheet.rows())
    width = max([len(headings), *(len(row.cells) for row in rows)])
    if width > MOST_FIELDS and any(headings[MOST_FIELDS:]):
        raise Unreadable(f"it is over the limit of {MOST_FIELDS:,} columns; keep those to learn")
    headings += [""] * (width - len(headings))
    columns = [_column(rows, index) for index in range(min(width, MOST_FIELDS))]

    def rank(index: int) -> tuple[float, bool]:
        names = sum(map(likeness, set(columns[index][:_PROBED_ROWS])))
        return names, name_key(headings[index]) in _DOCUMENT_HEADINGS

    at = max(range(len(columns)), key=rank, default=None)
    if at is None or not any(rank(at)):
        raise _no_names(headings, ())
    grid.document_heading = headings[at] = grid.document_heading or headings[at] or "document"
    fields: dict[str, list[str]] = {}
    for index, (heading, column) in enumerate(zip(headings, columns, strict=False)):
        if not heading or re.fullmatch(r"Unnamed: \d+", heading):  # as pandas names them
            if index != at and any(column):
                grid.notes.append(f"Give column {index + 1} a heading, if it is to be learned.")
            headings[index] = heading if index == at else ""
        elif headings.count(heading) > 1:
            raise Unreadable(f"it has two columns named {heading!r}; rename one")
        elif index != at:
            fields[heading] = column
    if not fields:
        raise Unreadable("it has only file names; add a column, with a heading, for each field")
    grid.headings += [name for name in headings if name and name not in grid.headings]
    for number, row in enumerate(rows):
        cells = {heading: column[number] for heading, column in fields.items()}
        grid.rows.append(GridRow(sheet.place(row), columns[at][number], cells))


def _column(rows: Sequence[Row], index: int) -> list[str]:
    cells = [row.cells[index] if index < len(row.cells) else "" for row in rows]
    cells = [encodable(unescaped(cell)).strip() for cell in cells]
    days = {
        number: row.typed[index].isoformat()[:10]
        for number, row in enumerate(rows)
        if isinstance(row.typed.get(index), date)
    }
    # A workbook knows its dates. Keep their look only if the look alone says the same.
    readings = DateKind(day_first=True), DateKind()
    fitting = [
        [kind.meaning_of_cell(cells[number]) in (day, day[:7]) for number, day in days.items()]
        for kind in readings
    ]
    order_shows = any(day[-2:] > "12" for day in days.values())
    if sum(map(all, fitting)) >= (1 if order_shows else 2):
        return cells
    return [days.get(number, cell) for number, cell in enumerate(cells)]


def _in_memory(table: Any) -> Sheet:
    if hasattr(table, "reset_index") and table.index.dtype.kind not in "iu":
        table = table.reset_index()
    if isinstance(table, Mapping):  # by column
        table = [
            dict(zip(table, cells, strict=False)) for cells in zip(*table.values(), strict=False)
        ]
    records = list(row_values(table))
    if not all(isinstance(record, dict) for _, record in records):
        raise Unreadable("its rows are no dicts; give a file, a DataFrame or a dict for each row")
    headings = list(dict.fromkeys(heading for _, record in records for heading in record))
    rows = [
        Row(int(place.split()[1]), [_text(record.get(heading)) for heading in headings])
        for place, record in records
    ]
    return Sheet("", "rows", Row(0, headings), True, [], rows)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):  # one blank makes pandas turn a column's 12 into 12.0
        return f"{value:.15g}"
    return "" if value is None else str(value)
