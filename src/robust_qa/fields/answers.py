"""A field's cell, as a table holds it and as the answer to a question."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from robust_qa.documents import Document, Failure, read_documents
from robust_qa.documents.resuming import Rows, finished_rows
from robust_qa.errors import UserError
from robust_qa.fields.copied.field import Field
from robust_qa.fields.model import Fields, Found
from robust_qa.progress import progress
from robust_qa.questions.documents import sentence_around
from robust_qa.questions.steps import Prediction
from robust_qa.tables.cells import Cell, Row, Value

log = logging.getLogger(__name__)

Find = Callable[[Sequence[tuple[Field, str]]], list[Found]]
_DOCUMENTS_AT_ONCE = 8  # enough windows for each core to take its own


def rows_of(
    fields: Fields, files: Mapping[str, Path], find: Find, key: str | None
) -> Iterator[Row]:
    """With a `reader_key`, no document's cells are worked out twice."""

    failures = 0
    documents = progress(read_documents(files), "filling in", len(files), "document")
    for document, work in _in_batches(fields, documents, find):
        if isinstance(document, Failure):
            log.warning("%s", document.message)
            if (failures := failures + 1) == len(files):
                raise UserError(f"No document could be read. {document.message}")
            cells = [
                Cell(document.name, heading, reason=document.message) for heading in fields.fields
            ]
        else:
            for warning in document.warnings:
                log.warning("%s: %s", document.name, warning)
            stored = finished_rows(key, document, "fields", work)
            cells = [_restored(**cell) for cell in stored]
        yield Row(fields.document_heading, document.name, cells, fields.headings)


def _in_batches(
    fields: Fields, documents: Iterator[Document | Failure], find: Find
) -> Iterator[tuple[Document | Failure, Callable[[], Rows]]]:
    """Each document, and a call that gives its cells. The first such call fills a whole batch."""

    def fill(batch: list[Document]) -> dict[str, Rows]:
        asked = [(field, document) for document in batch for field in fields.fields.values()]
        found = find([(field, document.text) for field, document in asked])
        cells = defaultdict(list)
        for (field, document), own in zip(asked, found, strict=True):
            cell = asdict(cell_of(field, own, document, fields.check_below))
            cells[document.name].append(
                {k: v for k, v in cell.items() if k not in ("kind", "choices")}
            )
        return cells

    def cells_of(name: str, filled: Callable[[], dict[str, Rows]]) -> Rows:
        return filled()[name]

    while batch := list(islice(documents, _DOCUMENTS_AT_ONCE)):
        filled = cache(partial(fill, [one for one in batch if isinstance(one, Document)]))
        for document in batch:
            yield document, partial(cells_of, document.name, filled)


def _restored(values: Rows, **rest: Any) -> Cell:
    return Cell(values=tuple(Value(**value) for value in values), **rest)


def cell_of(field: Field, found: Found, document: Document, check_below: float) -> Cell:
    values = []
    for start, end in found.places:
        text, sentence = document.text[start:end], sentence_around(document.text, start, end)
        page = document.page_at(start)
        values.append(Value(field.kind.written(text), text, start, end, page, sentence))
    doubts = [
        f"{value.text} can be read in two ways, and your table did not show which is meant."
        for value in values
        if field.kind.is_ambiguous(value.text)
    ]
    if found.unfamiliar:
        doubts.append("The document is unlike those in your table.")
    check = found.confidence < check_below or bool(doubts or document.warnings)
    doubts += document.warnings
    if any(document.is_scanned(value.start) for value in values):
        doubts.append("It was read from a scan, so a letter or digit may be wrong.")
    reason = " ".join(doubts) or None
    return Cell(document.name, field.heading, tuple(values), found.confidence, check, reason)


def predictions_of(found: Found, text: str, abstains: bool, threshold: float) -> list[Prediction]:
    """Each value once, the likeliest first, behind an abstention if there is a reason for one."""
    decision, spans = found.decision, []
    for span, probability in decision.ranking:
        start, end = found.shortlist.places[span].tolist()
        confidence = found.judge.confidence(probability)
        if decision.spans:
            confidence = (
                found.confidence if span in decision.spans else min(confidence, found.confidence)
            )
        spans.append(Prediction(text[start:end], start, end, confidence))
    if not spans or (abstains and not decision.spans):
        reason = "the passage seems not to hold the answer"
    elif spans[0].confidence < threshold:
        reason = "no answer reaches the threshold"
    else:
        return spans
    nothing = found.judge.confidence(1 - sum(share for _, share in decision.ranking))
    return [Prediction("", 0, 0, nothing, reason), *spans]
