"""Find the header and the questions in rows of text, from a CSV file or a worksheet."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from robust_qa.files.source import Unreadable
from robust_qa.files.tables import _OPENING, MOST_ROWS_ABOVE_HEADER, SEPARATORS, Row, delimited_rows
from robust_qa.labels.columns import Columns, name_key
from robust_qa.labels.notes import Kind, Note
from robust_qa.labels.records import Record, row_record
from robust_qa.labels.tools import readers_for, tool_records

_TOOL_HEADERS = (
    {"annotation_id", "lead_time"},
    {"id", "annotations"},
    {"fields", "responses"},
    {"meta", "_task_hash"},
)


def delimited_records(
    text: str, columns: Columns, notes: list[Note]
) -> tuple[str, Iterator[Record]]:
    container, header, rows = delimited_table(text, columns)
    return container, _records(rows, header, columns, notes, sheet="")


def delimited_table(text: str, columns: Columns) -> tuple[str, Row, Iterator[Row]]:
    """The format's name, the header, and all rows, those down to the header included."""
    text = text.rstrip("\x1a")  # DOS's end of file
    if "\0" in text[:100] and "\n" not in text[: text.index("\0")]:
        raise Unreadable("it is not text in a known encoding; save it as CSV UTF-8, .xlsx or JSON")
    headers = {
        separator: likeliest_header(delimited_rows(text[:_OPENING], separator, False), columns)
        for separator in SEPARATORS
    }
    separator = max(headers, key=lambda separator: _likeness(headers[separator], columns))
    number, names = header = headers[separator]
    if not names:
        raise Unreadable("it is empty; add a header and questions or name another file")
    if not _is_header(names, columns):
        raise columns.missing(names, f"row {number}")

    # A space after each separator is the writer's habit, and no part of the passage.
    dialect: dict[str, Any] = {"skipinitialspace": all(name[:1] == " " for name in names[1:])}
    if separator == "\t" and _quotes_are_text(text, len(names)):
        dialect["quoting"] = csv.QUOTE_NONE
    return SEPARATORS[separator], header, delimited_rows(text, separator, **dialect)


def workbook_records(
    sheets: Iterable[tuple[str, list[Row]]], columns: Columns, notes: list[Note]
) -> Iterator[Record]:
    """The questions of every sheet that has the columns for them."""
    read, skipped = [], {}
    for name, rows in sheets:
        header = likeliest_header(rows, columns)
        if _is_header(header[1], columns):
            read.append(repr(name))
            yield from _records(rows, header, columns, notes, sheet=f" of sheet {name!r}")
        elif rows:
            skipped[f"sheet {name!r}"] = header
    if skipped and not read:
        sheet = max(skipped, key=lambda sheet: _likeness(skipped[sheet], columns))
        raise columns.missing(skipped[sheet][1], sheet)
    notes.extend(Note(sheet, Kind.SKIPPED, "has no question and passage") for sheet in skipped)
    if len(read) > 1:
        notes.append(Note("", Kind.FILE, f"the sheets {', '.join(read)} were read as one"))


def _quotes_are_text(text: str, width: int) -> bool:
    """Excel quotes the cells of a tab-separated file; scripts mostly just join them with tabs."""
    if '"' not in text:
        return False
    try:
        if all(len(cells) <= width for _, cells in delimited_rows(text, "\t")):
            return False
    except Unreadable:
        pass
    rows = delimited_rows(text, "\t", quoting=csv.QUOTE_NONE)
    return all(len(cells) in (1, width) for _, cells in rows)


def _is_header(names: list[str], columns: Columns) -> bool:
    """A tool may keep the question and the passage inside a cell, or number its questions."""
    return columns.is_header(names) or any(marks <= set(names) for marks in _TOOL_HEADERS)


def likeliest_header(rows: Iterable[Row], columns: Columns) -> Row:
    opening = list(islice(rows, MOST_ROWS_ABOVE_HEADER + 1))
    first = next((row for row in opening if _is_header(row[1], columns)), None)
    return first or max(opening, key=lambda row: _likeness(row, columns), default=(0, []))


def _likeness(row: Row, columns: Columns) -> tuple[bool, int, bool, int]:
    """Failing known names, the header is the first row of several cells."""
    number, cells = row
    several = sum(1 for cell in cells if cell.strip()) > 1
    return _is_header(cells, columns), columns.roles_among(cells), several, -number


def _records(
    rows: Iterable[Row], header: Row, columns: Columns, notes: list[Note], sheet: str
) -> Iterator[Record]:
    header_number, names = header[0], tuple(header[1])
    header_place = f"row {header_number}{sheet}"
    if not readers_for(names):
        columns.positions(names, header_place)  # refuses a faulty header, even above no row
    asking = [columns.name_of(role, names) for role in ("question", "context")]
    telling = [names.index(name) for name in asking if name] if all(asking) else range(len(names))
    above = ""
    for number, cells in rows:
        place = f"row {number}{sheet}"
        if number <= header_number:
            if number < header_number and len(cells) >= len(names) and all(map(str.strip, cells)):
                notes.append(Note(place, Kind.SKIPPED, "lies above the header"))
            continue
        if not sheet and any(map(str.strip, cells[len(names) :])):
            raise Unreadable(
                f"{place} has {len(cells)} cells under a header of {len(names)}; "
                "put quotes around each cell that contains the separator"
            )
        cells = cells + [""] * (len(names) - len(cells))
        if all(len(cells[i]) < 200 and name_key(cells[i]) == name_key(names[i]) for i in telling):
            notes.append(Note(place, Kind.SKIPPED, "repeats the header"))
        elif not any(cells[i].strip() for i in telling):
            notes.append(Note(place, Kind.SKIPPED, "has neither a question nor a passage"))
        elif records := tool_records(names, cells, columns, place):
            yield from records
        else:
            record = row_record(cells, columns.positions(names, header_place), place)
            # A merged cell, or a passage typed once for its questions, leaves blanks below it.
            if not record.context and any(label.text.strip() in above for label in record.labels):
                record.context, record.filled = above, True
            above = record.context or above
            yield record
