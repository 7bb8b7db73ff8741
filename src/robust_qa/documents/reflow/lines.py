"""Phrases as they stand on a page, and the lines that they form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

HYPHEN = "\x02"  # PDFium's mark for a hyphen at the end of a line
BULLETS = "•◦▪‣●■\uf0b7"
SENTENCE_END = re.compile(r"""[.!?:。]["”’')\]]*(\^\S+)?$""")
UNSPACED = "\u2e80"  # from here on come Chinese and Japanese, which put no spaces between words
_NEIGHBOURS = 3  # lines on either side, whose right ends show a column's edge

# Distances are in heights of a line's type.
SLACK = 0.25  # within which two places or distances are the same
WIDE_GAP = 0.8  # between a table's cells, or in a badly justified line
_NARROWEST_COLUMN = 12  # shorter lines are an address, a list or a form


class Phrase(NamedTuple):
    """Words with ordinary spaces between them. Its place is measured from the top left."""

    text: str
    first: int  # the row of its first character in the page's boxes
    left: float
    right: float
    bottom: float
    height: float
    ruled: bool = False  # it starts a table's cell, however close the one before is


@dataclass
class Page:
    phrases: list[Phrase] = field(default_factory=list)  # in the order of drawing
    stamps: list[Phrase] = field(default_factory=list)  # watermarks, and text at another angle
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))  # as a `Document`'s
    scanned: bool = False
    fault: str | None = None  # a sentence that lacks only its last words, such as "page 3"


@dataclass(slots=True, eq=False)
class Line:
    phrases: list[Phrase]
    page: int
    text: str
    left: float
    right: float
    bottom: float
    height: float
    cells: frozenset[int] = frozenset()  # the phrases that start a table's cell
    row: Sequence[list[Phrase]] = ()  # all of its cells, empty or wrapped, if its table is known
    indented: bool = False  # a row whose first cell is empty
    aside: bool = False  # a header, footer, footnote or stamp: no part of the running text
    ending: str | None = None  # a line break, a space where it only wrapped, or a cell's separator

    @property
    def middle(self) -> float:
        return self.bottom - self.height / 2

    @property
    def is_wide(self) -> bool:
        return self.right - self.left > _NARROWEST_COLUMN * self.height

    @property
    def is_prose(self) -> bool:
        """Whether it is long, and more than a row of cells."""
        if self.right - self.left <= _NARROWEST_COLUMN * self.height:
            return False
        spaces, gaps = self.text.count(" "), len(self.phrases) - 1
        if not gaps:
            return spaces >= 4 or self.text[-1] >= UNSPACED
        return spaces > 4 * gaps or (spaces == gaps >= 4 and self.is_even)

    @property
    def is_even(self) -> bool:
        """As a justified line is: single words, with one distance between them."""
        if not 0 < self.text.count(" ") < len(self.phrases):
            return False
        gaps = self.gaps()
        return max(gaps) - min(gaps) < SLACK

    @property
    def starts_lower_case(self) -> bool:
        return self.text[0].islower()

    @property
    def is_unfinished(self) -> bool:
        return not SENTENCE_END.search(self.text[-12:])

    def gaps(self) -> list[float]:
        return [
            (after.left - before.right) / self.height for before, after in pairwise(self.phrases)
        ]


def line_of(phrases: list[Phrase], page: int) -> Line:
    if len(phrases) == 1:
        text, _, left, right, bottom, height, _ = phrases[0]
        return Line(phrases, page, text, left, right, bottom, height)
    longest = max(phrases, key=lambda phrase: len(phrase.text))
    text = " ".join([phrase.text for phrase in phrases])
    left, right = phrases[0].left, phrases[-1].right
    return Line(phrases, page, text, left, right, longest.bottom, longest.height)


def drawn_lines(phrases: list[Phrase], page: int) -> list[Line]:
    """Phrases that are drawn one after the other, from left to right on one level."""
    rows: list[list[Phrase]] = []
    for phrase in phrases:
        last = rows[-1][-1] if rows else None
        if last and phrase.left > last.left and is_level(last, phrase):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [line_of(row, page) for row in rows]


def is_level(one: Phrase | Line, other: Phrase | Line) -> bool:
    apart = abs(one.bottom - one.height / 2 - other.bottom + other.height / 2)
    return apart < 0.225 * (one.height + other.height)


def turned(boxes: np.ndarray, turns: int, width: float, height: float) -> np.ndarray:
    """Where they stand once their page has been given some quarter turns clockwise."""
    for _ in range(turns % 4):
        left, top, right, bottom = boxes.T
        boxes = np.stack([height - bottom, left, height - top, right], axis=1)
        width, height = height, width
    return boxes


def around(lines: list[Line], index: int) -> list[Line]:
    return lines[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
