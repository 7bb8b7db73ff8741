"""Read the table that a user keeps: a row for each document, and a column for each field."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from robust_qa.documents import Document, Failure, find_documents, read_documents
from robust_qa.documents.files import Paths
from robust_qa.errors import UserError
from robust_qa.files.headings import QUESTION_HEADINGS, name_key
from robust_qa.files.json_values import looks_like_json
from robust_qa.files.reading import Unreadable, blaming, container_of, open_text
from robust_qa.progress import progress
from robust_qa.tables.blanks import items_in, settle_blanks, values_in
from robust_qa.tables.grid import Grid, Table, name_matcher, read_grid
from robust_qa.tables.items import ItemTable, by_document
from robust_qa.tables.loading import Loaded, load_tables, table_files
from robust_qa.tables.predictions import HOW_TO_CONFIRM, hide_predictions
from robust_qa.tables.restoring import restore
from robust_qa.task.examples import Example, Status, name_some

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
    return not asks and bool(rows) and all(len(row.document) < 300 for row in rows)


def read_field_table(table: Table, documents: Paths) -> FieldTable:
    """Only the documents that have a row are read. What is left out is noted, and logged."""
    return read_field_tables([table], documents)[0]


def read_field_tables(
    tables: Sequence[Table], documents: Paths, elsewhere: Collection[str] | None = ()
) -> list[FieldTable]:
    """One for each table. They share the documents, and the line items that any of them holds.

    Files are named that have no row here nor `elsewhere`; none, if that is not yet known.
    """
    files = find_documents(documents, leave_out=table_files(tables))
    loaded, shape = load_tables(tables, files)
    named = dict.fromkeys(name for table in loaded for name in _named(table, files))
    unused = [name for name in files if name not in named and name not in (elsewhere or ())]
    if unused and elsewhere is not None:
        loaded[0].notes.append(f"{WITHOUT_A_ROW} ({len(unused)}): {name_some(unused, 10)}.")
    read = _read({name: files[name] for name in named}, loaded[0].notes)
    texts = {name: document.text for name, document in read.items()}
    examples = []
    rows: dict[str, list[dict[str, str]]] = {}
    for table in loaded:
        with blaming(table.source):
            examples.append(_examples(table, texts))
            rows |= _items(table, texts)
        for note in table.notes:
            logger.warning("%s: %s", str(table.source).replace("the table", "The table"), note)
    items = ItemTable(shape.fields, rows, shape) if shape and rows else None
    first = next((table for table in loaded if table.own.rows), loaded[0]).own
    return [
        FieldTable(own, first.headings, first.document_heading, table.notes, read, items)
        for table, own in zip(loaded, examples, strict=True)
    ]


def _examples(table: Loaded, texts: Mapping[str, str]) -> list[Example]:
    hidden = _keep_labels(table.own, texts)
    if hidden:
        table.notes.append(
            f"Cells that nobody changed or confirmed were left out, as they are predictions "
            f"({len(hidden)}). To learn from them, {HOW_TO_CONFIRM}."
        )
    table.notes += settle_blanks(table.own, texts)
    # Whoever checks only some of a row's predictions picks the doubtful and the wrong ones.
    picked = set(hidden)
    return [
        _example(name, heading, texts[name], values_in(rows, heading), name in picked)
        for name, rows in by_document(table.own.rows).items()
        for heading in table.own.fields
    ]


def _items(table: Loaded, texts: Mapping[str, str]) -> dict[str, list[dict[str, str]]]:
    """A document's items are learned together, as a line that is left out would teach "no item"."""
    unchecked = dict.fromkeys(_keep_labels(table.lines, texts))
    if unchecked:
        table.notes.append(
            f"Line items that are still predictions were left out ({len(unchecked)} documents): "
            f"{name_some(unchecked)}. To learn from a document's items, confirm all of its lines."
        )
    return {name: own for name, own in items_in(table.lines).items() if name not in unchecked}


def _keep_labels(grid: Grid, texts: Mapping[str, str]) -> list[str]:
    grid.rows = [row for row in grid.rows if row.document in texts]
    hidden = hide_predictions(grid)
    for heading in grid.fields:
        restore(grid.rows, heading, lambda row: texts[row.document])
    return hidden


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


def _named(table: Loaded, files: Mapping[str, Path]) -> list[str]:
    """Give each row its file's name."""
    meant, rows = name_matcher(files), table.own.rows + table.lines.rows
    lost = {
        row.place: f"{row.place} ({row.document[:80] or 'no name'})"
        for row in rows
        if not meant(row.document)
    }
    for row in rows:
        row.document = meant(row.document) or ""
    with blaming(table.source):
        if not rows:
            raise Unreadable("it has no rows under its headings; add a row for each document")
        if not any(row.document for row in rows):
            raise Unreadable(
                f"no name under {table.own.document_heading!r} is among the documents, as "
                f"{lost[rows[0].place]} shows; name the folder that holds them, or write the "
                f"names as in {next(iter(files))!r}"
            )
    repeated = [name for name, own in by_document(table.own.rows).items() if name and own[1:]]
    for sentence, names in (
        ("Rows without a file were left out", list(lost.values())),
        ("Documents with several rows have the values of them all", repeated),
    ):
        if names:
            table.notes.append(f"{sentence} ({len(names)}): {name_some(names, 10)}.")
    return [row.document for row in rows if row.document]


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
