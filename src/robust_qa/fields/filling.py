"""Fill a row for each file, several at once, and none twice."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from itertools import islice
from typing import Any

from robust_qa.documents import Document, Failure
from robust_qa.documents.resuming import Rows, finished_rows
from robust_qa.errors import UserError
from robust_qa.fields.model import Fields
from robust_qa.tables.cells import Cell, Row, Value

log = logging.getLogger(__name__)

Fill = Callable[[Sequence[Document]], list[list[Cell]]]
DOCUMENTS_AT_ONCE = 16  # enough windows for each core to take its own


def rows_of(
    fields: Fields, documents: Iterable[Document | Failure], fill: Fill, key: str | None
) -> Iterator[Row]:
    """With a `Reader.key`, no document's cells are worked out twice."""
    failures, count, remaining = [], 0, iter(documents)
    while batch := list(islice(remaining, DOCUMENTS_AT_ONCE)):
        count += len(batch)
        readable = [document for document in batch if isinstance(document, Document)]
        filled = cache(partial(fill, readable))  # at the first document that is not finished
        failures += [document for document in batch if isinstance(document, Failure)]
        if len(failures) == count < DOCUMENTS_AT_ONCE:
            break
        for document in batch:
            if isinstance(document, Failure):
                log.warning("%s", document.message)
                cells = [Cell(document.name, h, reason=document.message) for h in fields.columns]
                if fields.items and not cells:
                    cells = fields.items.blank_row(document.name, document.message)
            else:
                for warning in document.warnings:
                    log.warning("%s: %s", document.name, warning)
                work = partial(_as_json, filled, readable.index(document))
                stored = finished_rows(key, document, "fields", work)
                cells = [_restored(fields, **cell) for cell in stored]
            yield row_of(fields, document.name, cells)
    if failures and len(failures) == count:
        raise UserError(f"No document could be read. {failures[-1].message}")


def row_of(fields: Fields, document: str, cells: Sequence[Cell]) -> Row:
    items = fields.items.headings if fields.items else ()
    return Row.of(fields.document_heading, document, cells, fields.headings, items)


def _as_json(filled: Callable[[], list[list[Cell]]], number: int) -> Rows:
    return [asdict(replace(cell, kind=None, choices=())) for cell in filled()[number]]  # type: ignore[arg-type]


def _restored(fields: Fields, values: Rows, **rest: Any) -> Cell:
    kinds = fields.items.kinds if fields.items and rest["row"] else fields.kinds
    rest |= {"kind": kinds[rest["field"]], "choices": ()}
    return Cell(values=tuple(Value(**value) for value in values), **rest)
