"""Find the headings, the column of file names and the cells of a table of fields."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from functools import cache
from itertools import chain, pairwise, zip_longest
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

from robust_qa.documents.names import match_document
from robust_qa.errors import UserError
from robust_qa.files.headings import DOCUMENT_HEADINGS, name_key
from robust_qa.files.memory import row_values
from robust_qa.files.reading import Unreadable
from robust_qa.files.rows import Row
from robust_qa.files.spreadsheets import rejoined, unescaped
from robust_qa.files.tables import Sheet, read_sheets
from robust_qa.tables.cells import CONFIRMED
from robust_qa.task.examples import encodable, name_some
from robust_qa.values import DateKind
from robust_qa.values.prose import is_prose

Table = str | Path | Iterable[Any]  # a file, a pandas DataFrame or dicts

FINGERPRINT = "Fingerprint"  # the heading that marks the details of a filled table
HELP_SHEET = "How to correct"
MOST_FIELDS = 1000

_FILE_NAME = re.compile(
    r"[^\n;\t|]{1,300}\.(?:pdf|docx?|txt|x?html?|md|rtf|odt|eml|msg|pptx|png|jpe?g|tiff?)", re.I
)
_DOCUMENT_HEADINGS = {*DOCUMENT_HEADINGS.split(), "filepath", "source", "sourcefile"}
_BETWEEN_CLAUSES = re.compile(r"(?<=[.!?]); (?=[A-Z])")
_WIDE_NUMBER = re.compile(r"[\d\uff0c-\uff0f]+")  # as a Japanese or Chinese keyboard types it
_ISO = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_TOTAL = re.compile(
    r"(?:grand |sub-?)?(?:tota+l[es]?|s[ou]m(?:me|m?a)?|gesamt\w*|average)[\W\d]*", re.I
)
YES = re.compile(
    r"y|yes|x|true|wahr|vrai|1|ok|okay|done|confirmed|checked|ja|oui|s[ií]|[✓✔☑✅]\ufe0f?", re.I
)
NO = re.compile(r"n|no|false|falsch|faux|0|-|nein|non|☐", re.I)
_PROBED_ROWS = 200

Details = dict[str, str]  # a line in a filled table's details, which is about one cell


@dataclass(eq=False)
class GridRow:
    place: str  # for messages
    document: str  # as it was typed
    cells: dict[str, str]  # by heading; without those that its sheet lacks
    confirmed: str | None = None  # yes, no or blank, if its sheet has that column
    details: dict[str, Details] = field(default_factory=dict)  # of the cells that a model filled


@dataclass(eq=False)
class Grid:
    """A sheet, or several as one."""

    headings: list[str] = field(default_factory=list)  # in the user's order, without Confirmed
    document_heading: str = ""
    rows: list[GridRow] = field(default_factory=list)
    layout: list[str | None] = field(default_factory=list)  # every column; None for Confirmed
    title: str = ""

    @property
    def fields(self) -> list[str]:
        return [heading for heading in self.headings if heading != self.document_heading]


@dataclass
class Book:
    """One of the user's tables."""

    source: Path | str
    sheets: list[Grid] = field(default_factory=list)
    details: list[Details] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def joined(sheets: Sequence[Grid]) -> Grid:
    first = sheets[0] if sheets else Grid(["document"], "document")
    headings = dict.fromkeys(chain(first.headings, *(sheet.fields for sheet in sheets)))
    return replace(first, headings=list(headings), rows=[row for own in sheets for row in own.rows])


def split_cell(cell: str) -> tuple[str, ...]:
    if _WIDE_NUMBER.fullmatch(cell):
        cell = normalize("NFKC", cell)
    values: list[str] = []
    for line in re.split(r"[\r\n]", cell):
        values += _BETWEEN_CLAUSES.split(line) if is_prose(line) else line.split(";")
    return tuple(dict.fromkeys(filter(None, (" ".join(value.split()) for value in values))))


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
    """All rows as they stand, be they line items or predictions."""
    return joined(read_book(table, names).sheets)


def read_book(table: Table, names: Collection[str] = (), document_heading: str = "") -> Book:
    """`names` are the documents, if they are known. Call it within `blaming`."""
    meant = name_matcher(names)
    usual = _DOCUMENT_HEADINGS | {name_key(document_heading)} - {""}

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
        return 0.5 * any(name_key(cell) in usual for cell in cells)

    if not isinstance(table, str | Path):
        book = Book("the table")
        book.sheets.append(_grid(_in_memory(table), likeness, usual, book))
        return book
    book, sheets = Book(Path(table)), read_sheets(Path(table), score)
    skipped = defaultdict(list)
    for sheet in sheets:
        if FINGERPRINT in sheet.header.cells:
            book.details += details_of(sheet)
        elif sheet.is_hidden:
            skipped["Hidden sheets"].append(sheet.name)
        elif score(sheet.header.cells):
            book.sheets.append(_grid(_with_header(sheet), likeness, usual, book))
        elif sheet.name != HELP_SHEET:
            skipped["Sheets that name no document"].append(sheet.name)
    if not book.sheets:
        raise _no_names(sheets[0].header.cells if sheets else [], names)
    book.notes += [f"{which} were skipped: {name_some(own)}." for which, own in skipped.items()]
    return book


def details_of(sheet: Sheet) -> list[Details]:
    names = sheet.header.cells
    if lost := [name for name in ("Document", "Field", "Value") if name not in names]:
        raise Unreadable(f"its details lack the column {lost[0]}; restore it")
    rows = (dict(zip(names, map(unescaped, row.cells), strict=False)) for row in sheet.rows())
    return list(map(rejoined, rows))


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
    for upper, lower in pairwise(sheet.above):
        if header in (upper, lower) and (names := _two_tiers(upper, lower)):
            header = Row(lower.number, names)
    between = [row for row in sheet.above if row.number > header.number]
    return replace(sheet, header=header, below=chain(between, [first], sheet.below))


def _two_tiers(upper: Row, lower: Row) -> list[str]:
    """The headings, if the upper row groups some of the lower one's and has others of its own."""
    pairs = list(zip_longest(*(map(str.strip, row.cells) for row in (upper, lower)), fillvalue=""))
    groups = any(low and not up for up, low in pairs) and sum(bool(up) for up, _ in pairs) > 1
    has_own = any(up and low in ("", up) for up, low in pairs)
    if not groups or not has_own or lower.number > upper.number + 1:
        return []
    names, group = [], ""
    for up, low in pairs:
        group = up or group
        names.append(f"{group} {low}" if low and lower.cells.count(low) > 1 else low or up)
    return names


def _grid(sheet: Sheet, likeness: Callable[[str], float], usual: set[str], book: Book) -> Grid:
    names = [" ".join(unescaped(cell).strip("\ufeff").split()) for cell in sheet.header.cells]
    rows = list(sheet.rows())
    if any(names[MOST_FIELDS:]):
        raise Unreadable(f"it is over the limit of {MOST_FIELDS:,} columns; keep those to learn")
    width = min(max([len(names), *(len(row.cells) for row in rows)]), MOST_FIELDS)
    names = [name or f"Unnamed: {n}" for n, name in enumerate([*names, *[""] * width][:width])]
    if twice := [name for name in names if names.count(name) > 1]:
        raise Unreadable(f"it has two columns named {twice[0]!r}; rename one")
    columns = {name: _column(rows, index) for index, name in enumerate(names)}
    at = _document_column(columns, likeness, usual)
    marks = _confirming_column({name: own for name, own in columns.items() if name != at})
    unnamed = [name for name in names if re.fullmatch(r"Unnamed: \d+", name)]  # as in pandas
    for name in unnamed:
        if name not in (at, marks) and any(columns[name]):
            book.notes.append(f"Give column {names.index(name) + 1} a heading, to have it learned.")
    kept = [name for name in rejoined(dict.fromkeys(names)) if name not in (*unnamed, marks)]
    if not set(kept) - {at}:
        raise Unreadable("it has only file names; add a column, with a heading, for each field")
    heading = "document" if at in unnamed else at
    layout = [None if name == marks else heading if name == at else name for name in names]
    headings = [name for name in layout if name and (name in kept or name == heading)]
    grid = Grid(headings, heading, [], layout, sheet.name)
    for number, row in enumerate(rows):
        cells = rejoined({name: column[number] for name, column in columns.items()})
        place, document = sheet.place(row), cells[at]
        if not likeness(document) and _TOTAL.fullmatch(next(filter(None, cells.values()), "")):
            book.notes.append(f"The totals in {place} were left out.")
            continue
        confirmed = confirmation(cells[marks], place) if marks else None
        grid.rows.append(GridRow(place, document, {h: cells[h] for h in grid.fields}, confirmed))
    _name_further_rows(grid.rows)
    return grid


def _document_column(
    columns: Mapping[str, list[str]], likeness: Callable[[str], float], usual: set[str]
) -> str:
    def rank(heading: str) -> tuple[bool, float, bool]:
        """Where the files are numbered, any column of numbers names some by chance."""
        cells = list(filter(None, columns[heading][:_PROBED_ROWS]))
        is_usual = name_key(heading) in usual
        clear = sum(likeness(cell) > 0 and (is_usual or not cell.isdigit()) for cell in cells)
        counts = not is_usual and cells[1:] == [str(n) for n in range(1, len(cells) + 1)][1:]
        names = sum(map(likeness, set(cells))) / (3 if counts else 1)
        return 2 * clear > len(columns[heading][:_PROBED_ROWS]), names, is_usual

    best = max(columns, key=rank, default=None)
    if best is None or not any(rank(best)):
        raise _no_names(list(columns), ())
    return best


def _confirming_column(columns: dict[str, list[str]]) -> str | None:
    """One of that name with dates or names is a field. Pasted rows bring theirs without a name."""
    for heading, cells in reversed(columns.items()):
        are_marks = all(YES.fullmatch(cell) or NO.fullmatch(cell) for cell in filter(None, cells))
        if name_key(heading) == name_key(CONFIRMED) and (are_marks or "no" in cells):
            return heading
        if heading.startswith("Unnamed: ") and are_marks and "no" in cells:
            return heading
    return None


def confirmation(mark: str, place: str) -> str:
    if mark and not YES.fullmatch(mark) and not NO.fullmatch(mark):
        raise Unreadable(f"in {place}, {CONFIRMED} is {mark[:40]!r}; write yes or no")
    return mark and ("yes" if YES.fullmatch(mark) else "no")


def _name_further_rows(rows: Sequence[GridRow]) -> None:
    """Where it is the sheet's habit to name a document only in the first of its rows."""
    named = [row for row in rows if row.document]
    followed = sum(bool(row.document and not below.document) for row, below in pairwise(rows))
    if followed > max(len(named) / 2, 1):
        for above, row in pairwise(rows):
            row.document = row.document or above.document


def _column(rows: Sequence[Row], index: int) -> list[str]:
    shown = [row.cells[index] if index < len(row.cells) else "" for row in rows]
    stored = [row.stored.get(index, "") for row in rows]
    days = {number: day for number, day in enumerate(stored) if _ISO.fullmatch(day)}
    cells = [
        own or encodable(unescaped(cell)).strip() for own, cell in zip(stored, shown, strict=True)
    ]
    # A workbook knows its dates. Keep their look only if the look alone says the same.
    whole = {number: date.fromisoformat(f"{day}-01"[:10]) for number, day in days.items()}
    looks = {n: shown[n] if day[7:] else f"{whole[n]:%B %Y}" for n, day in days.items()}
    fitting = sum(
        all(kind.meaning_of_cell(looks[number]) == day for number, day in days.items())
        for kind in (DateKind(day_first=True), DateKind())
    )
    order_shows = any(day.day > 12 for day in whole.values())
    dates = looks if fitting >= (1 if order_shows else 2) else whole
    return [str(dates.get(number, cell)) for number, cell in enumerate(cells)]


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
        return "\n".join(map(_text, value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):  # one blank makes pandas turn a column's 12 into 12.0
        return f"{value:.15g}"
    return "" if value is None else str(value)
