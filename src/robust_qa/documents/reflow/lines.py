"""Words as PDFium places them, and the lines that they form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

HYPHEN = "\x02"  # PDFium's mark for a hyphen at the end of a line
BULLETS = "•◦▪‣●■\uf0b7"
_ITEM_MARK = re.compile(rf"[{BULLETS}*–-]|\(?(\w{{1,2}}|[ivx]+)[.)]")
_NEIGHBOURS = 3  # lines on either side, whose right ends show a column's edge

# Distances are in heights of a line's type.
SLACK = 0.25  # within which two places or distances are the same
_WIDE_GAP = 0.8  # between a table's cells, or in a badly justified line
CELL_GAP = 2.0  # only between cells
_WIDEST_SPACE = 8.0  # between the two words of a justified line
_NARROWEST_COLUMN = 12  # shorter lines are an address, a list or a form


class Word(NamedTuple):
    text: str
    glyph: int  # the number of its first character on the page
    after_break: bool  # PDFium sees one at each new line, and often at a superscript
    left: float
    right: float
    bottom: float
    top: float


@dataclass(slots=True)
class Line:
    words: list[Word]
    page: int
    left: float
    right: float
    bottom: float
    height: float
    cells: dict[int, float]  # the words that start a table's cell, and the gap before each
    evenly_spaced: bool
    cell_edge: float | None = None  # in a table, where the cell before the line's last one ends
    indented: bool = False  # a row whose first cell is empty
    running: bool = False  # a header or footer
    ending: str = "\n"  # or a space where the text was only wrapped, or a cell's separator

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def is_wide(self) -> bool:
        return self.right - self.left > _NARROWEST_COLUMN * self.height

    @property
    def starts_lower_case(self) -> bool:
        return self.words[0].text[0].islower()


def lines_of(words: list[Word], page: int) -> Iterator[Line]:
    firsts = [
        index
        for index, word in enumerate(words)
        if word.after_break and not (index and _side_by_side(words[index - 1], word))
    ]
    for first, last in pairwise([*firsts, len(words)]):
        row = words[first:last]
        height = max(median_low(word.top - word.bottom for word in row), 1)
        gaps = [(after.left - before.right) / height for before, after in pairwise(row)]
        cells = {index: gap for index, gap in enumerate(gaps, 1) if gap > _WIDE_GAP}
        if cells.keys() == {1} and cells[1] < CELL_GAP and _ITEM_MARK.fullmatch(row[0].text):
            cells = {}
        even = not gaps or max(gaps) < min(_WIDEST_SPACE, min(gaps) + SLACK)
        bottom = median_low(word.bottom for word in row)
        yield Line(row, page, row[0].left, row[-1].right, bottom, height, cells, even)


def _side_by_side(before: Word, after: Word) -> bool:
    return after.left > before.left and after.bottom < before.top and before.bottom < after.top


def around(lines: list[Line], index: int) -> list[Line]:
    return lines[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
