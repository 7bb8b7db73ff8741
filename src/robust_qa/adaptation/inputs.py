"""The labels that `adapt` is given: files of questions, tables of fields, or rows in memory."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.documents.files import Paths
from robust_qa.errors import UserError
from robust_qa.questions.labels import examples_from_rows
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.tables.reading import FieldTable, is_field_table, read_field_table
from robust_qa.task.examples import Example, Status


def listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)


def read_labels(
    data: Any, documents: Paths | None, columns: Mapping[str, str], no_answer: Sequence[str]
) -> tuple[list[Example], FieldTable | None]:
    """The examples, and the first table among them, whose headings the model will keep."""
    if isinstance(data, FieldTable):
        return data.examples, data
    if not isinstance(data, pd.DataFrame | Mapping):
        data = listed(data)
        if data and all(isinstance(row, Example) for row in data):
            return data, None
        if data and all(isinstance(row, str | os.PathLike) for row in data):
            return _from_files([Path(p).expanduser() for p in data], documents, columns, no_answer)
    if documents:
        table = read_field_table(data, documents)
        return table.examples, table
    try:
        return examples_from_rows(data, columns, no_answer), None
    except UserError:
        _ask_for_documents([data], "documents=")
        raise


def _from_files(
    paths: list[Path], documents: Paths | None, columns: Mapping[str, str], no_answer: Sequence[str]
) -> tuple[list[Example], FieldTable | None]:
    if not documents:
        try:
            return read_inputs(paths, columns, no_answer), None
        except UserError:
            _ask_for_documents([path for path in paths if path.is_file()], "--documents")
            raise

    tables, cells = [], {}
    for path in paths:
        if path.suffix.lower() in (".json", ".jsonl") or path.is_dir():
            examples = read_inputs([path], columns, no_answer)
        else:
            tables.append(read_field_table(path, documents))
            examples = tables[-1].examples
        # A later file corrects an earlier one, wherever it has a label.
        for example in examples:
            key = example.document or example.title or example.context, example.question
            if key not in cells or example.status != Status.UNLABELLED:
                cells[key] = example
    return list(cells.values()), tables[0] if tables else None


def _ask_for_documents(sources: Sequence[Any], option: str) -> None:
    if any(map(is_field_table, sources)):
        raise UserError(
            f"Name the folder of documents with {option}: the labels are a table with a row for "
            "each document, and hold no passages."
        ) from None
