"""The line items in a file of labels that `review` wrote."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from robust_qa.documents import Document, find_documents, read_documents
from robust_qa.documents.files import Paths
from robust_qa.tables.items import ItemShape, ItemTable
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Example


def with_reviewed_items(
    examples: list[Example], table: FieldTable | None, paths: Sequence[Path], folder: Paths | None
) -> tuple[list[Example], FieldTable | None]:
    """They correct those of the table. As questions they are unlabelled, and are left out."""
    lines = []
    for path in (path for path in paths if path.suffix.lower() == ".jsonl" and path.is_file()):
        with path.open("rb") as file:
            lines += [json.loads(line) for line in file if b'"item_shape": {' in line]
    if not lines:
        return examples, table
    asked, own = {line["question"] for line in lines}, lines[-1]["review"]
    examples = [example for example in examples if example.question not in asked]
    items = ItemTable(own["item_headings"], {}, ItemShape(**own["item_shape"]))
    table = table or replace(FieldTable.of(examples), document_heading=items.shape.document_heading)
    items, rows = table.items or items, {line["document"]: line["items"] for line in lines}
    texts = {line["document"]: line["context"] for line in lines}
    documents = {name: Document(name, Path(name), text) for name, text in texts.items()}
    files = find_documents(folder) if folder else {}  # which also know where each word stands
    for read in read_documents({name: files[name] for name in texts if name in files}):
        if isinstance(read, Document) and read.text == texts[read.name]:
            documents[read.name] = read
    items = replace(items, rows={**items.rows, **rows})
    return examples, replace(table, items=items, documents={**table.documents, **documents})
