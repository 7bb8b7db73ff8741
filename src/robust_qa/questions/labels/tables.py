"""Find the questions in the sheets of a table."""

from collections.abc import Iterator, Sequence

from robust_qa.files.reading import Unreadable
from robust_qa.files.tables import Sheet
from robust_qa.questions.labels.columns import SYNONYMS, Columns
from robust_qa.questions.labels.notes import Kind, Note
from robust_qa.questions.labels.records import Record, row_record
from robust_qa.questions.labels.tools import readers_for, tool_records

# A tool may keep the question and the passage inside a cell, or number its questions.
_TOOL_HEADERS = (
    {"annotation_id", "lead_time"},
    {"id", "annotations"},
    {"fields", "responses"},
    {"meta", "_task_hash"},
)


def header_score(columns: Columns, names: Sequence[str]) -> float:
    if columns.is_header(names) or any(marks <= set(names) for marks in _TOOL_HEADERS):
        return 1
    return columns.roles_among(names) / len(SYNONYMS)


def sheet_records(sheets: Sequence[Sheet], columns: Columns, notes: list[Note]) -> Iterator[Record]:
    """The questions of every sheet that has the columns for them."""
    if not any(sheet.header.cells for sheet in sheets):
        raise Unreadable("it is empty; add a header and questions or name another file")
    read = [sheet for sheet in sheets if sheet.has_header]
    if not read:
        closest = max(sheets, key=lambda sheet: header_score(columns, sheet.header.cells))
        raise columns.missing(closest.header.cells, closest.place(closest.header))
    if len(read) > 1:
        names = ", ".join(repr(sheet.name) for sheet in read)
        notes.append(Note("", Kind.FILE, f"the sheets {names} were read as one"))
    for sheet in sheets:
        if sheet.has_header:
            yield from _records(sheet, columns, notes)
        else:
            notes.append(Note(f"sheet {sheet.name!r}", Kind.SKIPPED, "has no question and passage"))


def _records(sheet: Sheet, columns: Columns, notes: list[Note]) -> Iterator[Record]:
    names, header_place = tuple(sheet.header.cells), sheet.place(sheet.header)
    if not readers_for(names):
        columns.positions(names, header_place)  # refuses a faulty header, even above no row
    asking = [columns.name_of(role, names) for role in ("question", "context")]
    telling = [names.index(name) for name in asking if name] if all(asking) else range(len(names))
    skipped = [
        (row, "lies above the header")
        for row in sheet.above
        if len(row.cells) >= len(names) and all(map(str.strip, row.cells))
    ]
    above = ""
    for row in sheet.rows():
        if not any(row.cells[index].strip() for index in telling):
            skipped.append((row, "has neither a question nor a passage"))
        elif records := tool_records(names, row.cells, columns, sheet.place(row)):
            yield from records
        else:
            record = row_record(row.cells, columns.positions(names, header_place), sheet.place(row))
            # A merged cell, or a passage typed once for its questions, leaves blanks below it.
            if not record.context and any(label.text.strip() in above for label in record.labels):
                record.context, record.filled = above, True
            above = record.context or above
            yield record
    skipped += [(row, "repeats the header") for row in sheet.repeats]
    notes.extend(Note(sheet.place(row), Kind.SKIPPED, why) for row, why in sorted(skipped))
