"""From phrases placed on pages back to running text.

A page knows no paragraphs. Its text breaks at the end of every line, at hyphens, and around its
header and footer, and a model misreads each such break.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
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
from robust_qa.documents.reflow.lines import HYPHEN, Line, Page, drawn_lines, line_of
from robust_qa.documents.reflow.order import in_reading_order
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
    lines = [
        in_reading_order(drawn_lines(without_line_numbers(page.phrases), number))
        for number, page in enumerate(pages, 1)
    ]
    everything = list(chain(*lines))
    mark_cells(everything)
    mark_running_lines(lines)
    mark_footnotes(lines)
    page_numbers = mark_page_breaks(everything)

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


def _is_label_and_value(line: Line) -> bool:
    """Its colon parts the two already, and a model reads "Supplier: Acme" best."""
    if len(line.cells) != 1 or line.text.endswith(":"):
        return False
    return line.phrases[min(line.cells) - 1].text.endswith(":")


def _written(lines: list[Line], page: Page) -> tuple[str, np.ndarray]:
    pieces: list[tuple[str, int]] = []  # each with the row of its first box, if it has any
    for line in lines:
        if line.indented:
            pieces.append((CELL_SEPARATOR[1:], -1))
        cells = () if _is_label_and_value(line) else line.cells
        for index, phrase in enumerate(line.phrases):
            if index:
                pieces.append((CELL_SEPARATOR if index in cells else " ", -1))
            pieces.append((phrase.text, phrase.first))
        pieces.append(("\n" if line.ending is None else line.ending, -1))
    text = "".join([piece for piece, _ in pieces])
    boxes, at = np.full((len(text), 4), np.nan, np.float32), 0
    for piece, first in pieces:
        if first >= 0:
            boxes[at : at + len(piece)] = page.boxes[first : first + len(piece)]
        at += len(piece)
    return text, boxes
