"""Read the table that a user keeps: a row for each document, and a column for each field."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from robust_qa.documents import Document, Failure, find_documents, read_documents
from robust_qa.documents.files import Paths
from robust_qa.errors import UserError
from robust_qa.files.headings import QUESTION_HEADINGS, name_key
from robust_qa.files.json_values import looks_like_json
from robust_qa.files.reading import Unreadable, blaming, container_of, open_text
from robust_qa.progress import progress
from robust_qa.tables.grid import Grid, Table, name_matcher, read_grid
from robust_qa.tables.items import ItemTable
from robust_qa.tables.labelling import labels_of
from robust_qa.tables.predictions import (
    Predictions,
    confirming_heading,
    find_predictions,
    fingerprint,
    is_yes,
    unchanged_cells,
)
from robust_qa.task.examples import Example, Status, name_some

__all__ = ["FieldTable", "is_field_table", "read_field_table"]

logger = logging.getLogger(__name__)

WITHOUT_A_ROW = "Files without a row were left out"


@dataclass(frozen=True)
class FieldTable:
    examples: list[Example]  # one for each document and field; `located` gives them answers
    headings: list[str]  # in the user's order, with `document_heading`
    document_heading: str
    notes: list[str]
    documents: Mapping[str, Document] = field(default_factory=dict)  # by name, if they are at hand
    items: ItemTable | None = None

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "FieldTable":
        headings = list(dict.fromkeys(example.question for example in examples))
        return cls(list(examples), headings, "document", [])


def is_field_table(table: Table, names: Collection[str] = ()) -> bool:
    """And no file of questions or labels.

    The documents' `names` let it recognise file names that lack both an ending and a usual heading.
    """
    try:
        with blaming("the table"):
            if isinstance(table, str | Path):
                container = container_of(Path(table))
                if container == "parquet":
                    return False
                if container != "xlsx" and looks_like_json(open_text(Path(table)).first):
                    return False
            elif isinstance(table, Iterator):  # looking would use it up
                return False
            grid = read_grid(table, names)
    except (UserError, TypeError):
        return False
    if set(QUESTION_HEADINGS.split()) & set(map(name_key, grid.headings)):
        return False
    rows = grid.rows[:50]
    asks = any(
        2 * sum(row.cells.get(name, "")[1:].endswith("?") for row in rows) > len(rows)
        for name in grid.fields
    )
    return not asks and all(len(row.document) < 300 for row in rows)


def read_field_table(table: Table, documents: Paths) -> FieldTable:
    """Only the documents that have a row are read. What is left out is noted, and logged."""
    path = Path(table).expanduser() if isinstance(table, str | Path) else None
    source = path or "the table"
    if isinstance(table, Iterator):
        table = list(table)
    files = find_documents(documents, leave_out=[path] if path else [])
    with blaming(source):
        grid = read_grid(path or table, files)
        predictions = find_predictions(grid, path) if path else _extracted(grid, table)
        has_marks = _take_confirmations(grid, predictions)
        meant, notes = name_matcher(files), grid.notes
        named = _documents_with_rows(grid, files, meant)
    read = _read({name: files[name] for name in named}, notes)
    texts = {name: document.text for name, document in read.items()}
    rows = [(row, meant(row.document)) for row in grid.rows]
    labels = labels_of(grid, rows, texts, predictions, has_marks)
    # Whoever checks only some of a row's predictions picks the doubtful and the wrong ones.
    picked = {
        name
        for row, name in rows
        for heading in row.cells
        if (row.document, heading) in predictions.filled and (name, heading) not in labels
    }
    examples = [
        _example(name, heading, text, labels.get((name, heading)), name in picked)
        for name, text in texts.items()
        for heading in grid.fields
    ]
    for note in notes:
        logger.warning("%s: %s", path or "The table", note)
    return FieldTable(examples, grid.headings, grid.document_heading, notes, read)


def _example(
    name: str, heading: str, text: str, values: tuple[str, ...] | None, picked: bool
) -> Example:
    status = Status.ANSWERED if values else Status.UNANSWERABLE
    if values is None:
        status = Status.UNLABELLED
    return Example(
        f"{name}: {heading}",
        heading,
        text,
        status=status,
        document=name,
        values=values or (),
        chosen_by_doubt=picked and values is not None,
    )


def _extracted(grid: Grid, table: Table) -> Predictions:
    """The rows that `Reader.extract` gives remember what it predicted."""
    fingerprints = {
        (cell.document, cell.field): fingerprint(cell.text)
        for row in (table if isinstance(table, list | tuple) else ())
        for cell in getattr(row, "cells", {}).values()
    }
    return Predictions(set(fingerprints), unchanged_cells(grid, fingerprints))


def _take_confirmations(grid: Grid, predictions: Predictions) -> bool:
    """Move the column of confirmations, if there is one, out of the table."""
    heading = confirming_heading(grid, predictions)
    if heading is None:
        return False
    grid.headings.remove(heading)
    for row in grid.rows:
        if is_yes(row.cells.pop(heading, ""), row.place):
            predictions.confirmed |= {(row.document, name) for name in row.cells}
    return True


def _documents_with_rows(
    grid: Grid, files: Mapping[str, Path], meant: Callable[[str], str | None]
) -> list[str]:
    places, lost = defaultdict(list), []
    for row in grid.rows:
        if name := meant(row.document):
            places[name].append(row.place)
        else:
            lost.append(f"{row.place} ({row.document[:80] or 'no name'})")
    if not places:
        raise Unreadable(
            f"no name under {grid.document_heading!r} is among the documents, as {lost[0]} shows; "
            f"name the folder that holds them, or write the names as in {next(iter(files))!r}"
        )
    repeated = [name for name, rows in places.items() if len(rows) > 1]
    for sentence, names in (
        ("Rows without a file were left out", lost),
        (WITHOUT_A_ROW, [name for name in files if name not in places]),
        ("Documents with several rows have the values of them all", repeated),
    ):
        if names:
            grid.notes.append(f"{sentence} ({len(names)}): {name_some(names, 10)}.")
    return list(places)


def _read(files: Mapping[str, Path], notes: list[str]) -> dict[str, Document]:
    read = {}
    for document in progress(read_documents(files), "Reading", len(files), "document"):
        if isinstance(document, Failure):
            notes.append(f"{document.message} Its row was left out.")
        else:
            read[document.name] = document
    if not read:
        raise UserError(
            f"No document could be read. {notes[-1].removesuffix(' Its row was left out.')}"
        )
    return read
