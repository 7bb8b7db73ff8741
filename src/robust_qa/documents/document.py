"""A document's text, and where each character of it stands."""

import json
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robust_qa.files.reading import SPLIT_IT, Unreadable

MOST_CHARACTERS = 10_000_000  # about 3,000 full pages
MOST_PAGES = 3000
CELL_SEPARATOR = " | "
RAISED = "^"  # before a superscript, so that "$40" with a footnote mark is not "$401"
TICKED, UNTICKED = "☒", "☐"
FULL_INSTALL = "the full install of robust-qa"


class Attachment(NamedTuple):
    """A file within a document. Its text runs to the start of the next."""

    name: str  # `lease.pdf`, or `Offer.eml/lease.pdf` within another attachment
    start: int


@dataclass(frozen=True)
class Document:
    """`name` is its path below the folder that was given. Only PDFs and pictures have pages.

    The text of its attachments follows its own. All but `page_at` count pages through the whole.
    """

    name: str
    path: Path
    text: str = field(repr=False)
    page_starts: tuple[int, ...] = field(default=(), repr=False)  # offsets into `text`
    # Left, top, right and bottom of each character, as shares of its page; NaN between words.
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)), repr=False, compare=False)
    scanned_pages: tuple[int, ...] = ()  # those whose text came from OCR
    warnings: tuple[str, ...] = ()  # a sentence on each part that is missing from `text`
    attachments: tuple[Attachment, ...] = ()

    def attachment_at(self, offset: int) -> str | None:
        """The name of the attached file that this text comes from, if it is not the main one."""
        begun = [one.name for one in self.attachments if one.start <= offset]
        return begun[-1] if begun else None

    def page_at(self, offset: int) -> int | None:
        """Counted from 1 within its file or attachment, as a PDF viewer does."""
        first = max((one.start for one in self.attachments if one.start <= offset), default=0)
        return bisect_right(self.page_starts, offset) - bisect_left(self.page_starts, first) or None

    def page_range(self, page: int) -> tuple[int, int]:
        """The offsets at which a page's text starts and ends."""
        bounds = (*self.page_starts, len(self.text))
        start, end = bounds[page - 1], bounds[page]
        # The line break before an attachment belongs to no page, and may have no box.
        return start, min([end, *(one.start - 1 for one in self.attachments if one.start > start)])

    def is_scanned(self, offset: int) -> bool:
        """Whether the text at this offset came from OCR, which can misread a letter or digit."""
        page = bisect_right(self.page_starts, offset)
        return page in self.scanned_pages and self.page_at(offset) is not None

    def to_bytes(self) -> bytes:
        """All that comes from the file's content: a line of JSON, then the boxes."""
        parts = [self.text, self.page_starts, self.scanned_pages, self.warnings, self.attachments]
        return json.dumps(parts).encode() + b"\n" + self.boxes.clip(-1, 2).astype("<f2").tobytes()

    @classmethod
    def from_bytes(cls, name: str, path: Path, data: bytes) -> "Document":
        end = data.index(b"\n")
        text, starts, scanned, warnings, attached = json.loads(data[:end])
        boxes = np.frombuffer(data, "<f2", offset=end + 1).reshape(-1, 4)
        document = cls(name, path, text, tuple(starts), boxes, tuple(scanned), tuple(warnings))
        return replace(document, attachments=tuple(map(Attachment._make, attached)))


@dataclass(frozen=True)
class Failure:
    """A file that could not be read. `message` is a sentence with its path, cause and remedy."""

    name: str
    path: Path
    message: str


def direction(text: str) -> str:
    """For HTML's `dir`, by most letters. A browser goes by the first, which may be a Latin name."""
    letters = Counter(map(unicodedata.bidirectional, text[:10_000]))
    return "rtl" if letters["R"] + letters["AL"] > letters["L"] else "ltr"


def could_join_number(before: str, superscript: str) -> bool:
    """`before` is the character before it. The "th" of "4th" does belong to its number."""
    is_ordinal = superscript[:2].lower() in ("st", "nd", "rd", "th")
    is_word = superscript[:1].isalnum() or superscript[:1] in ("-", "−")
    return superscript[:1].isdigit() or (before.isdigit() and is_word and not is_ordinal)


def check_length(characters: int, limit: int = MOST_CHARACTERS) -> None:
    if characters > limit:
        raise Unreadable(f"it is over the limit of {limit:,} characters; {SPLIT_IT}")


def check_pages(pages: int) -> None:
    if pages > MOST_PAGES:
        raise Unreadable(f"it is over the limit of {MOST_PAGES:,} pages; {SPLIT_IT}")
