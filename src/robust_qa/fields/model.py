"""A table's model: its columns, and how together they fill a document's cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from robust_qa.documents import Document
from robust_qa.fields.column import Column
from robust_qa.fields.computed import Checked, Computed
from robust_qa.fields.confidence import Calibration, marked
from robust_qa.fields.copied.column import Copied
from robust_qa.fields.familiar import Familiar, are_documents
from robust_qa.fields.items.model import CHECK_BELOW, Items
from robust_qa.fields.reading import SpanReader, question_for
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.values import Kind

_SCANNED = "It was read from a scan, so a letter or digit may be wrong."
_TWO = "Split the file: it seems to hold two documents, and this cell may be from either."
_UNLIKE = "The document is unlike those in your table."


@dataclass(frozen=True)
class Fields:
    columns: dict[str, Column]  # by heading, in the order of filling; those that could be learned
    calibrations: dict[str, Calibration]
    headings: tuple[str, ...]  # all of the user's, in their order
    document_heading: str = "document"
    check_below: float = 0.95  # a confidence
    familiar: Familiar = Familiar()
    items: Items | None = None

    @property
    def kinds(self) -> dict[str, Kind]:
        return {heading: column.kind for heading, column in self.columns.items()}

    def named(self, question: str) -> Column | None:
        """The column that a question asks for, whatever its letter case and spacing."""
        wanted = question.casefold().split()
        for heading, column in self.columns.items():
            if wanted in (heading.casefold().split(), question_for(heading).casefold().split()):
                return column
        return None

    def fill(self, documents: Sequence[Document], reader: SpanReader | None) -> list[list[Cell]]:
        """Each document's cells, in the order of the user's headings, and then its items'."""
        texts = [Text(document) for document in documents]
        rows: list[dict[str, Cell]] = [{} for _ in texts]
        for heading, column in self.columns.items():
            for row, cell in zip(rows, column.fill(texts, rows, reader), strict=True):
                row[heading] = cell
                if isinstance(column, Checked):
                    row |= column.compared(row)
        return [self._marked(text, row) for text, row in zip(texts, rows, strict=True)]

    def _marked(self, text: Text, row: dict[str, Cell]) -> list[Cell]:
        document, is_unlike = text.document, self.familiar.is_unlike(text)
        doubts = [_UNLIKE] if is_unlike else []
        copied = [column for column in self.columns.values() if isinstance(column, Copied)]
        if (parts := self.familiar.parts(text)) and are_documents(parts, copied):
            doubts.append(_TWO)
        doubts += document.warnings
        for heading, column in self.columns.items():
            row[heading] = marked(self.calibrations[heading].of(row[heading]), self.check_below)
            if isinstance(column, Computed):
                row[heading] = column.doubted(row[heading], row)
        own, cells = [row[heading] for heading in self.headings if heading in row], []
        for cell in own + (self.items.fill(text) if self.items else []):
            threshold = max(self.check_below, CHECK_BELOW) if cell.row else self.check_below
            cell = marked(cell, threshold, doubts)
            if is_unlike:  # the confidence was not fitted to such documents
                cell = replace(cell, confidence=min(cell.confidence, 0.5))
            if any(found.text and document.is_scanned(found.start) for found in cell.values):
                cell = replace(cell, reason=f"{cell.reason or ''} {_SCANNED}".strip())
            cells.append(cell)
        return cells
