"""Line items: the several rows that one document has in a table."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from robust_qa.tables.grid import Grid, GridRow

_OFTEN = 0.1  # of the documents; one amended contract or one typo makes no line items
_FARTHEST = 200  # rows, between two that differ and are yet taken for one


@dataclass(frozen=True)
class ItemShape:
    """How the user keeps line items, so that they come back that way. It holds only JSON values."""

    place: Literal["sheet", "file", "flat"]  # flat: each line repeats its document's own columns
    headings: list[str]  # all that stand there, in their order, also that of the file names
    title: str = ""  # of the sheet
    document_heading: str = "document"
    repeated: list[str] = field(default_factory=list)  # the document's own columns among them

    @property
    def fields(self) -> list[str]:
        return [h for h in self.headings if h != self.document_heading and h not in self.repeated]


@dataclass(frozen=True)
class ItemTable:
    """`rows` has each labelled document's items in the table's order, with equal ones kept.

    An empty list says that the document has none, and an empty text that the item has no such
    value. A cell that nobody knows is left out of its item.
    """

    headings: list[str]  # the items' own columns
    rows: Mapping[str, list[dict[str, str]]]  # by the document's name
    shape: ItemShape


def by_document(rows: Sequence[GridRow]) -> dict[str, list[GridRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.document].append(row)
    return groups


def item_fields(sheets: Sequence[Grid]) -> list[str]:
    """Those of the first sheet where two or more columns change together within its documents."""
    for sheet in sheets:
        documents = [rows for name, rows in by_document(sheet.rows).items() if name]
        changing = [
            {h for h in sheet.fields if len({row.cells[h] for row in rows} - {""}) > 1}
            for rows in documents
        ]
        count = sum(len(own) > 1 for own in changing)
        elsewhere = {h for other in sheets if other is not sheet for h in other.fields}
        stands_apart = elsewhere and any(len(own - elsewhere) > 1 for own in changing)
        if stands_apart or count >= max(min(len(documents) / 2, 2), _OFTEN * len(documents), 1):
            several = [rows for rows in documents if len(rows) > 1]
            varying = [h for h in sheet.fields if _varies(h, several)]
            if len(varying) < 2:
                continue
            others = {
                h for own in sheets if not set(varying) <= set(own.fields) for h in own.fields
            }
            # Beside a table of the documents, a column that it lacks belongs to the items.
            return [h for h in sheet.fields if h in varying or (others and h not in others)]
    return []


def _varies(heading: str, documents: Sequence[Sequence[GridRow]]) -> bool:
    """A document's own columns are repeated, or stand in its first row alone."""
    count = sum(
        any(row.cells[heading] not in ("", first.cells[heading]) for row in rest)
        for first, *rest in documents
    )
    return count > min(len(documents) / 4, max(_OFTEN * len(documents) / 2, 1))


def only(sheet: Grid, fields: Collection[str]) -> Grid:
    headings = [h for h in sheet.headings if h in fields or h == sheet.document_heading]
    rows = [
        replace(row, cells={h: cell for h, cell in row.cells.items() if h in fields})
        for row in sheet.rows
    ]
    return replace(sheet, headings=headings, rows=rows)


def rename(sheet: Grid, names: Mapping[str, str]) -> None:
    sheet.headings = [names.get(heading, heading) for heading in sheet.headings]
    for row in sheet.rows:
        row.cells = {names.get(heading, heading): cell for heading, cell in row.cells.items()}
        row.details = {names.get(heading, heading): line for heading, line in row.details.items()}


def paired(
    some: Sequence[frozenset[Hashable]], others: Sequence[frozenset[Hashable]]
) -> dict[int, int]:
    """The partner of each row among the others, the most alike first. A row is a set of cells."""
    waiting = defaultdict(list)
    for number, row in enumerate(others):
        waiting[row].append(number)
    # Equal rows first, so that a long statement takes no time that grows with its square.
    pairs = {number: waiting[row].pop(0) for number, row in enumerate(some) if waiting[row]}
    free = {number for numbers in waiting.values() for number in numbers}
    unlike = sorted(
        (-len(row & others[other]) / len(row | others[other]), abs(number - other), number, other)
        for number, row in enumerate(some)
        if number not in pairs
        for other in free
        if abs(number - other) < _FARTHEST and row & others[other]
    )
    for *_, number, other in unlike:
        if number not in pairs and other in free:
            pairs[number] = other
            free.remove(other)
    return pairs
