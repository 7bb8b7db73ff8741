"""A corpus whose files are tables of fields: a row for each document, a column for each field."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from robust_qa.documents import find_documents
from robust_qa.progress import without_warnings
from robust_qa.studies.corpus.split import by_file
from robust_qa.tables.reading import WITHOUT_A_ROW, read_field_table
from robust_qa.task.examples import NOWHERE, Example, Status, name_some
from robust_qa.values import located

log = logging.getLogger(__name__)


def read_tables(files: Mapping[str, Path], documents: Sequence[Path]) -> list[Example]:
    """An example for each cell. `files` are by `<split>/<domain>`, and share the documents."""
    examples = []
    for name, path in files.items():
        with without_warnings():
            table = read_field_table(path, documents)
        for note in table.notes:
            if not note.startswith(WITHOUT_A_ROW):  # their rows may be in another table
                log.warning("%s: %s", path, note)
        split, _, domain = name.partition("/")
        examples += [replace(example, split=split, domain=domain) for example in table.examples]
    used = {example.document for example in examples}
    if unused := [name for name in find_documents(documents, files.values()) if name not in used]:
        log.warning("Documents that are not in the study (%d): %s.", len(unused), name_some(unused))
    return examples


def write_table(cells: Sequence[Example], path: Path) -> None:
    """Without blanks, so that reading it again gives these very labels."""
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for cell in cells:
        unknown = cell.status == Status.UNLABELLED
        rows[cell.document][cell.question] = "?" if unknown else "; ".join(cell.values) or "-"
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame.from_dict(rows, orient="index").to_csv(path, index_label="document")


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
