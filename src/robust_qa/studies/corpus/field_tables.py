"""A corpus whose files are tables of fields: a row for each document, a column for each field."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from robust_qa.adaptation.inputs import read_labels
from robust_qa.documents import Document, find_documents
from robust_qa.errors import UserError
from robust_qa.files.spreadsheets import table_of, write_csv
from robust_qa.progress import without_warnings
from robust_qa.studies.corpus.split import by_file
from robust_qa.tables.reading import WITHOUT_A_ROW, FieldTable
from robust_qa.tables.scoring import as_loaded
from robust_qa.task.examples import NOWHERE, Example, name_some
from robust_qa.values import located

log = logging.getLogger(__name__)

_ITEMS = "-items"  # ends the name of the file that has a table's line items
_SUFFIXES = ".csv", ".tsv", ".xlsx"
_ALSO_CALLED = {"train": "old", "test": "new"}  # as in the bundled examples


def _table_of(folder: Path, split: str) -> Path | None:
    names = split, _ALSO_CALLED.get(split, split)
    paths = (folder / f"{name}{suffix}" for name in names for suffix in _SUFFIXES)
    return next(filter(Path.is_file, paths), None)


def find_sets(folder: Path, wanted: Sequence[str]) -> tuple[str, ...]:
    found = sorted(path.name for path in folder.glob("*") if _table_of(path, "train"))
    if missing := [name for name in wanted or found or ["<set>"] if name not in found]:
        raise UserError(
            f"Correct corpus.path or corpus.domains: there is no {folder / missing[0]}/train.csv."
        )
    return tuple(dict.fromkeys(wanted or found))


def find_tables(folder: Path, splits: Sequence[str], sets: Sequence[str]) -> dict[str, Path]:
    """By `<split>/<set>`. A set need not have every split."""
    paths = {
        f"{split}/{name}": _table_of(folder / name, split) for name in sets for split in splits
    }
    return {name: path for name, path in paths.items() if path}


def with_items(table: Path) -> list[Path]:
    items = table.with_stem(table.stem + _ITEMS)
    return [table, items] if items.is_file() else [table]


def read_tables(files: Mapping[str, Path], documents: Sequence[Path] = ()) -> dict[str, FieldTable]:
    """By `<split>/<domain>`. They share the `documents`, or each has a folder of its own name."""
    tables = {}
    for name, path in files.items():
        if any(path in with_items(other)[1:] for other in files.values()):
            continue
        with without_warnings():
            _, table = read_labels(with_items(path), documents or path.with_suffix(""), {}, ())
        if not (table and table.examples):
            raise UserError(
                f"Give a table with a row for each document in place of {path}. "
                f"Its line items go beside it, as in invoices{_ITEMS}.csv."
            )
        for note in table.notes:
            if not (documents and note.startswith(WITHOUT_A_ROW)):  # it may be in another table
                log.warning("%s: %s", path, note)
        split, _, domain = name.partition("/")
        examples = [replace(example, split=split, domain=domain) for example in table.examples]
        tables[name] = replace(table, examples=examples)
    used = {name for table in tables.values() for name in table.documents}
    if documents and (unused := find_documents(documents, files.values()).keys() - used):
        names = name_some(sorted(unused))
        log.warning("Documents that are not in the study (%d): %s.", len(unused), names)
    return tables


def cells_of(tables: Mapping[str, FieldTable]) -> list[Example]:
    return [example for table in tables.values() for example in table.examples]


def drawn_table(tables: Mapping[str, FieldTable], cells: Sequence[Example]) -> FieldTable:
    """One table of these cells, with their whole documents and those documents' line items."""
    parts = [(tables[name], own) for name, own in by_file(cells).items()]
    examples: list[Example] = []
    documents: dict[str, Document] = {}
    rows = {}
    for table, own in parts:
        names = {}
        for cell in own:
            if cell.document not in names:  # two splits may use one file name
                document = table.documents[cell.document]
                name = cell.document
                if documents.get(name, document).path != document.path:
                    name = f"{cell.split}/{name}"
                names[cell.document], documents[name] = name, replace(document, name=name)
                if table.items and cell.document in table.items.rows:
                    rows[name] = table.items.rows[cell.document]
            examples.append(replace(cell, document=names[cell.document]))
    items = next((replace(table.items, rows=rows) for table, _ in parts if table.items), None)
    return replace(parts[0][0], examples=examples, documents=documents, items=items)


def write_table(table: FieldTable, path: Path) -> None:
    """Without blanks, so that reading it again gives these very labels."""
    labels = as_loaded(table)
    path.parent.mkdir(parents=True, exist_ok=True)
    for grid, file in ((labels.own, path), (labels.lines, path.with_stem(path.stem + _ITEMS))):
        if rows := [{"document": row.document, **row.cells} for row in grid.rows]:
            write_csv(table_of(rows), file)


def text_table(cells: Sequence[Example]) -> pd.DataFrame:
    texts = {cell.document: cell.context for cell in cells}
    return pd.DataFrame(texts.items(), columns=["document", "text"])


def place_table(cells: Sequence[Example]) -> pd.DataFrame:
    """A row for each place where a cell's values stand. A cell that is nowhere has no `start`."""
    rows = []
    for table in by_file(cells).values():
        for cell in located(table)[0]:
            label = cell.split, cell.domain, cell.document, cell.question, "; ".join(cell.values)
            for place in cell.answers:
                found = place.start != NOWHERE
                rows.append((*label, place.text, place.start, place.end) if found else label)
    columns = ["split", "domain", "document", "field", "label", "text", "start", "end"]
    places = pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)
    return places.astype({"start": "Int64", "end": "Int64"}).drop_duplicates(ignore_index=True)
