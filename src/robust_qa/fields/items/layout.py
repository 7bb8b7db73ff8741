"""The lines and cells of a text, and the heading above each, also on a later page."""

import re
from functools import cached_property

import numpy as np

from robust_qa.documents import Document
from robust_qa.fields.text import LETTERS, Words

_GAPS = (r"\s", r"\||\t|  ", r"\n")  # before a word, a cell and a line
_CHARACTERS_ACROSS = 100  # of a page of plain text
_CELLS_ACROSS = 20


def at_offset(values: np.ndarray, offset: int) -> np.ndarray:
    """Each one's neighbour at that distance, or 0 beyond the ends."""
    return np.pad(values, abs(offset))[abs(offset) + offset :][: len(values)]


class Layout:
    """Each array has an entry for each of the `words`, of which there is at least one."""

    def __init__(self, document: Document, words: Words) -> None:
        self.document, self.words = document, words
        self.gap = np.zeros(len(words) + 1, int)  # from 0 for none to 3 for a line break
        for width, pattern in enumerate(_GAPS, 1):
            self.gap[np.searchsorted(words.starts, self._ends_of(pattern))] = width
        self.gap = np.append(len(_GAPS), self.gap[1:-1])
        self.run, self.cell, self.line = (np.cumsum(self.gap >= n) - 1 for n in (1, 2, 3))
        breaks, borders = np.append(0, self._ends_of("\n")), self._ends_of(r"\||\t")
        line = np.searchsorted(breaks, words.starts, "right") - 1
        bounds = np.searchsorted(borders, np.append(breaks, len(words.text)), "right")
        # Empty cells count too.
        self.column = np.searchsorted(borders, words.starts, "right") - bounds[line]
        self.columns = np.diff(bounds)[line] + 1
        self.left, self.right = self._across(words.starts - breaks[line])

    def _ends_of(self, pattern: str) -> np.ndarray:
        return np.array([found.end() for found in re.finditer(pattern, self.words.text)], int)

    def _across(self, indent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As shares of the page's width: by the boxes, or else by cells, or else by characters."""
        starts, ends, boxes = self.words.starts, self.words.ends, self.document.boxes
        left, right = indent / _CHARACTERS_ACROSS, (indent + ends - starts) / _CHARACTERS_ACROSS
        left = np.where(self.columns > 1, self.column / _CELLS_ACROSS, left)
        right = np.where(self.columns > 1, left + 0.5 / _CELLS_ACROSS, right)
        if len(boxes) < ends[-1]:
            return left, right
        unplaced = np.isnan(boxes[starts, 0] + boxes[ends - 1, 2])
        return np.where(unplaced, left, boxes[starts, 0]), np.where(
            unplaced, right, boxes[ends - 1, 2]
        )

    @cached_property
    def _heading_lines(self) -> list[slice]:
        """Several cells, with words in all and next to no numbers."""
        first = np.flatnonzero(self.gap == len(_GAPS))
        ends = np.append(first[1:], len(self.gap))
        is_letters = np.isin(self.words.shape, LETTERS)
        letters = np.add.reduceat(is_letters, first)
        numbers = np.add.reduceat((self.words.exact > 0) & ~is_letters, first)
        cells = self.cell[ends - 1] - self.cell[first] + 1
        is_heading = (cells > 2) & (letters >= cells - 1) & (letters < 4 * cells)
        is_heading &= 8 * numbers < letters
        return list(map(slice, first[is_heading], ends[is_heading]))

    @cached_property
    def _tables(self) -> list[tuple[slice, slice]]:
        """Headings, and the words under each. A far narrower one only heads a row's details."""
        lines: list[slice] = []
        for line in self._heading_lines:
            if not lines or line.stop - line.start > 0.8 * (lines[-1].stop - lines[-1].start):
                lines.append(line)
        ends = [*(line.stop for line in lines), len(self.gap)]
        return list(zip(lines, map(slice, ends, ends[1:]), strict=True))

    @cached_property
    def table(self) -> np.ndarray:
        """A code that is the same under the same heading."""
        codes = np.zeros(len(self.gap), np.uint64)
        for line, under in self._tables:
            codes[under] = self.words.word[line][:4].sum()
        return codes

    @cached_property
    def word_over(self) -> np.ndarray:
        """The word of that heading which is nearest across the page, or else -1."""
        over, middle = np.full(len(self.gap), -1), (self.left + self.right) / 2
        for line, under in self._tables:
            order = line.start + np.argsort(middle[line], kind="stable")
            order = order[self.words.exact[order] > 0]
            between = (self.right[order[:-1]] + self.left[order[1:]]) / 2
            over[under] = order[np.searchsorted(between, middle[under])]
        return over
