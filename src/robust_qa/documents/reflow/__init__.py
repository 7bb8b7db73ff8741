"""From phrases placed on pages back to running text.

A page knows no paragraphs. Its text breaks at the end of every line, at hyphens, and around its
header and footer, and a model misreads each such break.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, count, pairwise
from pathlib import Path

import numpy as np

from robust_qa.documents.document import CELL_SEPARATOR, Document
from robust_qa.documents.reflow.asides import (
    mark_footnotes,
    mark_page_breaks,
    mark_running_lines,
    with_asides_once,
    without_line_numbers,
)
from robust_qa.documents.reflow.endings import mark_cells, mark_endings, mark_indented_rows
from robust_qa.documents.reflow.hyphens import mend_hyphens
from robust_qa.documents.reflow.lines import HYPHEN, Line, Page, Phrase, drawn_lines, line_of
from robust_qa.documents.reflow.order import in_reading_order
from robust_qa.documents.reflow.tables import tables_in
from robust_qa.task.examples import name_some


def document_of(
    name: str, path: Path, pages: Sequence[Page], warnings: Iterable[str] = ()
) -> Document:
    faults = defaultdict(list)
    for number, page in enumerate(pages, 1):
        if page.fault:
            faults[page.fault].append(str(number))
    lost = [
        f"{fault} {'page' if len(numbers) == 1 else 'pages'} {name_some(numbers)}."
        for fault, numbers in faults.items()
    ]
    scanned = tuple(number for number, page in enumerate(pages, 1) if page.scanned)
    return Document(name, path, *_reflow(pages), scanned, (*warnings, *lost))


def _reflow(pages: Sequence[Page]) -> tuple[str, tuple[int, ...], np.ndarray]:
    """A `Document`'s text, page starts and boxes: a paragraph or a table's row to a line."""
    phrases = [without_line_numbers(page.phrases) for page in pages]
    lines = list(map(_lines, phrases, tables_in(phrases), count(1)))
    everything = list(chain(*lines))
    mark_cells(everything)
    mark_running_lines(lines)
    mark_footnotes(lines)
    page_numbers = mark_page_breaks(everything)
    for line in everything:
        line.aside &= not line.row  # equal rows at the top of two pages are no header

    body = [line for line in everything if not line.aside]
    mark_endings(body, {after for line, after in pairwise(everything) if line.aside})
    mark_indented_rows(body)
    mend_hyphens(body)
    for number, page in enumerate(pages, 1):
        for phrase in page.stamps:
            stamp = line_of([phrase], number)
            stamp.aside = True
            lines[number - 1].append(stamp)

    texts, boxes = zip(*map(_written, with_asides_once(lines, page_numbers), pages), strict=True)
    starts = tuple(accumulate(map(len, texts[:-1]), initial=0))
    return "".join(texts).replace(HYPHEN, "-"), starts, np.concatenate(boxes)


def _lines(phrases: list[Phrase], tables: list[list[Line]], page: int) -> list[Line]:
    in_tables = {phrase.first for row in chain(*tables) for phrase in row.phrases}
    lines = in_reading_order(
        drawn_lines([own for own in phrases if own.first not in in_tables], page)
    )
    for rows in tables:
        at = next((n for n, line in enumerate(lines) if line.bottom > rows[0].bottom), len(lines))
        lines[at:at] = rows
    return lines


def _is_label_and_value(line: Line) -> bool:
    """Its colon parts the two already, and a model reads "Supplier: Acme" best."""
    if len(line.cells) != 1 or line.text.endswith(":"):
        return False
    return line.phrases[min(line.cells) - 1].text.endswith(":")


def _written(lines: list[Line], page: Page) -> tuple[str, np.ndarray]:
    pieces: list[tuple[str, int]] = []  # each with the row of its first box, if it has any
    for line in lines:
        starts = [] if line.row or _is_label_and_value(line) else sorted(line.cells)
        row = [line.phrases[start:end] for start, end in pairwise([0, *starts, None])]
        space = ""
        for column, cell in enumerate(line.row or ([[], *row] if line.indented else row)):
            if column:
                pieces.append((space + CELL_SEPARATOR.strip(), -1))
                space = " "
            for phrase in cell:
                pieces += [(space, -1), (phrase.text, phrase.first)]
                space = "" if phrase.text.endswith(HYPHEN) and phrase is not cell[-1] else " "
        pieces.append(("\n" if line.ending is None else line.ending, -1))
    text = "".join([piece for piece, _ in pieces])
    boxes, at = np.full((len(text), 4), np.nan, np.float32), 0
    for piece, first in pieces:
        if first >= 0:
            boxes[at : at + len(piece)] = page.boxes[first : first + len(piece)]
        at += len(piece)
    return text, boxes
