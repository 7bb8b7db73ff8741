"""A document's text, and where each character of it stands."""

from bisect import bisect_right
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from robust_qa.files.reading import SPLIT_IT, Unreadable

MOST_CHARACTERS = 10_000_000  # about 3,000 full pages
CELL_SEPARATOR = " | "


@dataclass(frozen=True)
class Document:
    """`name` is its path below the folder that was given. Only a PDF has pages and glyphs."""

    name: str
    path: Path
    text: str = field(repr=False)
    page_starts: tuple[int, ...] = field(default=(), repr=False)  # offsets into `text`
    # For each character of `text`, its number within its PDF page; -1 where we added it.
    glyphs: np.ndarray = field(default_factory=lambda: np.empty(0, int), repr=False, compare=False)

    def page_at(self, offset: int) -> int | None:
        """Counted from 1, as a PDF viewer does, whatever number is printed on the page."""
        return bisect_right(self.page_starts, offset) or None

    def page_range(self, page: int) -> tuple[int, int]:
        """The offsets at which a page's text starts and ends."""
        bounds = (*self.page_starts, len(self.text))
        return bounds[page - 1], bounds[page]


@dataclass(frozen=True)
class Failure:
    """A file that could not be read. `message` is a sentence with its path, cause and remedy."""

    name: str
    path: Path
    message: str


def check_length(characters: int, limit: int = MOST_CHARACTERS) -> None:
    if characters > limit:
        raise Unreadable(f"it is over the limit of {limit:,} characters; {SPLIT_IT}")
