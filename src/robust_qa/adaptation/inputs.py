"""The labels that `adapt` is given: files of questions, tables of fields, or rows in memory."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.documents.files import Paths
from robust_qa.errors import UserError
from robust_qa.questions.labels import examples_from_rows
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.tables.reading import FieldTable, is_field_table, read_field_tables
from robust_qa.tables.reviewed import with_reviewed_items
from robust_qa.task.examples import Example, Status

_SOURCES = str, os.PathLike, pd.DataFrame, list  # where several are given; a list holds rows
_JSON = ".json", ".jsonl"


def listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def read_labels(
    data: Any,
    documents: Paths | None,
    columns: Mapping[str, str],
    no_answer: Sequence[str],
    elsewhere: Collection[str] | None = (),
) -> tuple[list[Example], FieldTable | None]:
    """The examples, and the first table among them, whose headings the model will keep."""
    if isinstance(data, FieldTable):
        return data.examples, data
    if isinstance(data, Mapping) and all(isinstance(own, pd.DataFrame) for own in data.values()):
        data = data.values()  # a workbook's sheets, as pandas reads them
    if not isinstance(data, pd.DataFrame | Mapping):
        data = listed(data)
        if data and all(isinstance(row, Example) for row in data):
            return data, None
        if documents and data and all(isinstance(own, _SOURCES) for own in data):
            return _with_documents(data, documents, columns, no_answer, elsewhere)
        if data and all(isinstance(row, str | os.PathLike) for row in data):
            paths = [Path(path).expanduser() for path in data]
            try:
                return with_reviewed_items(
                    read_inputs(paths, columns, no_answer), None, paths, None
                )
            except UserError:
                _ask_for_documents([path for path in paths if path.is_file()], "--documents")
                raise
    if documents:
        return _with_documents([data], documents, columns, no_answer, elsewhere)
    try:
        return examples_from_rows(data, columns, no_answer), None
    except UserError:
        _ask_for_documents([data], "documents=")
        raise


def _with_documents(
    sources: list[Any],
    documents: Paths,
    columns: Mapping[str, str],
    no_answer: Sequence[str],
    elsewhere: Collection[str] | None,
) -> tuple[list[Example], FieldTable | None]:
    def is_table(own: Any) -> bool:
        return not isinstance(own, Path) or not (own.suffix.lower() in _JSON or own.is_dir())

    sources = [Path(s).expanduser() if isinstance(s, str | os.PathLike) else s for s in sources]
    given = list(filter(is_table, sources))
    tables = read_field_tables(given, documents, elsewhere) if given else []
    remaining, cells = iter(tables), {}
    for own in sources:
        labels = (
            next(remaining).examples if is_table(own) else read_inputs([own], columns, no_answer)
        )
        # A later file corrects an earlier one, wherever it has a label.
        for example in labels:
            key = example.document or example.title or example.context, example.question
            if key not in cells or example.status != Status.UNLABELLED:
                cells[key] = example
    paths = [own for own in sources if not is_table(own)]
    return with_reviewed_items(list(cells.values()), next(iter(tables), None), paths, documents)


def _ask_for_documents(sources: Sequence[Any], option: str) -> None:
    if any(map(is_field_table, sources)):
        raise UserError(
            f"Name the folder of documents with {option}: the labels are a table with a row for "
            "each document, and hold no passages."
        ) from None
