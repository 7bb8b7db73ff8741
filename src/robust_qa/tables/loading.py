"""Open a user's tables together, and part the documents' own rows from their line items."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from robust_qa.files.reading import blaming
from robust_qa.files.tables import read_sheets
from robust_qa.tables.cells import Row
from robust_qa.tables.grid import FINGERPRINT, Book, Grid, Table, details_of, joined, read_book
from robust_qa.tables.items import ItemShape, by_document, item_fields, only, rename
from robust_qa.tables.predictions import (
    attach_details,
    cell_details,
    cells_of,
    details_path,
    items_path,
    likeness,
)


@dataclass
class Loaded:
    source: Path | str
    own: Grid  # the documents' own columns
    lines: Grid
    notes: list[str]


def table_files(tables: Sequence[Table]) -> list[Path]:
    """With those that `answer` writes beside a CSV file."""
    paths = [Path(table).expanduser() for table in tables if isinstance(table, str | Path)]
    return [own for path in paths for own in (path, details_path(path), items_path(path))]


def load_tables(
    tables: Sequence[Table],
    names: Collection[str] = (),
    fields: Sequence[str] = (),
    document_heading: str = "",
) -> tuple[list[Loaded], ItemShape | None]:
    """`names` are the documents and `fields` those of the line items, as far as they are known."""
    given = table_files(tables)[::3]
    books = [_book(table, names, document_heading, given) for table in tables]
    sheets = [sheet for book in books for sheet in book.sheets]
    predicted = [line["Field"] for book in books for line in book.details if line.get("Row")]
    typed = [sheet for book in books if not (predicted and book.details) for sheet in book.sheets]
    fields = list(dict.fromkeys([*(fields or item_fields(typed)), *predicted]))

    spelled, item_sheets = {heading.casefold(): heading for heading in fields}, []
    for sheet in sheets:
        having = {h: spelled[h.casefold()] for h in sheet.fields if h.casefold() in spelled}
        if having and (len(having) == len(spelled) or item_fields([sheet])):
            rename(sheet, having)
            item_sheets.append(sheet)
    plain = [row for sheet in sheets if sheet not in item_sheets for row in sheet.rows]
    described = {(row.document, heading) for row in plain for heading in row.cells}
    loaded = []
    for book in books:
        with blaming(book.source):
            own = []
            for sheet in book.sheets:
                part = (
                    only(sheet, set(sheet.fields) - set(fields)) if sheet in item_sheets else sheet
                )
                attach_details(part, [line for line in book.details if not line.get("Row")])
                own.append(part if part is sheet else _one_row_each(part, described))
            lines = joined([only(sheet, fields) for sheet in book.sheets if sheet in item_sheets])
            attach_details(lines, [line for line in book.details if line.get("Row")])
        own.sort(key=lambda part: not part.rows)  # the first gives the order of the headings
        loaded.append(Loaded(book.source, joined(own), lines, book.notes))
    if not item_sheets:
        return loaded, None
    first = item_sheets[0]
    repeated = [heading for heading in first.fields if heading not in fields]
    shape = ItemShape("flat", first.headings, first.title, first.document_heading, repeated)
    if len(item_sheets) < len(sheets):
        shape = replace(shape, place="sheet" if first.title else "file")
    return loaded, shape


def _book(table: Table, names: Collection[str], heading: str, given: Sequence[Path]) -> Book:
    if not isinstance(table, str | Path):
        return _in_memory(table, names, heading)
    with blaming(path := Path(table).expanduser()):
        book = read_book(path, names, heading)
    if path.suffix.lower() == ".xlsx":
        return book
    if not book.details and (details := details_path(path)).is_file():
        with blaming(details):
            for sheet in read_sheets(details, lambda cells: FINGERPRINT in cells):
                book.details += details_of(sheet) if sheet.has_header else []
    if (beside := items_path(path)).is_file() and beside not in given:
        with blaming(beside):
            book.sheets += read_book(beside, names, heading).sheets
    return book


def _in_memory(table: Table, names: Collection[str], heading: str) -> Book:
    """The rows that `Reader.extract` gives hold their items, and remember what it predicted."""
    rows = list(table) if isinstance(table, Iterator) else table
    filled = [row for row in rows if isinstance(row, Row)] if isinstance(rows, list | tuple) else []
    items = [item for row in filled for item in row.items]
    has_own = not items or any(len(row) > 2 for row in filled)  # beside its name and Confirmed
    with blaming("the table"):
        book = read_book(rows if has_own else items, names, heading)
        book.sheets += read_book(items, names, heading).sheets if items and has_own else []
    lines = (cell_details(cell) for row in filled for cell in cells_of(row))
    return replace(book, details=[{key: str(own) for key, own in line.items()} for line in lines])


def _one_row_each(sheet: Grid, described: set[tuple[str, str]]) -> Grid:
    """Of the cells that the lines repeat, and that are not `described` on another sheet."""
    rows = []
    for first, *rest in by_document(sheet.rows).values():
        for heading in sheet.fields:
            cells = list(dict.fromkeys(filter(None, (r.cells[heading] for r in (first, *rest)))))
            if cells[1:] and (line := first.details.get(heading)):  # corrected in one line only
                cells = [cell for cell in cells if not likeness(cell, line)] or cells
            first.cells[heading] = "\n".join(cells)
            if (first.document, heading) in described:
                del first.cells[heading]
        if any(row.confirmed == "no" for row in rest):
            first.confirmed = "no"
        rows += [first] if first.cells else []
    return replace(sheet, rows=rows)
