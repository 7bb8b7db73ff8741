"""The picture of a page, with the place of each character on it."""

import struct
import zlib
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import numpy as np

from robust_qa.documents.attachments import files_within
from robust_qa.documents.document import Document
from robust_qa.documents.formats import format_of
from robust_qa.documents.reflow.lines import turned
from robust_qa.files.reading import blaming


@dataclass(frozen=True)
class PageImage:
    png: bytes
    width: int
    height: int
    start: int  # the offset of the page's first character
    characters: np.ndarray  # the document's `boxes` for this page


def page_image(document: Document, page: int, longest_side: int = 1400) -> PageImage:
    """A PDF's or a scan's page, upright. It is counted from 1 through all attachments."""
    start, end = document.page_range(page)
    with blaming(document.path):
        data: Any = document.path.read_bytes()
        name = document.path.name
        if attachment := document.attachment_at(start):
            data, name = dict(files_within(data, name)).get(attachment, b""), attachment
        if format_of(data, name) == "pdf":
            from robust_qa.documents.pdf import picture_of_page
        else:
            from robust_qa.documents.pictures import picture_of_page
        earlier = bisect_right(document.page_starts, start) - (document.page_at(start) or 0)
        pixels = picture_of_page(data, page - earlier, longest_side)
    boxes = document.boxes[start:end].astype(float)
    turns = _turns(document.text[start:end], boxes)
    pixels = np.rot90(pixels, turns)
    height, width, _ = pixels.shape
    return PageImage(_png(pixels), width, height, start, turned(boxes, -turns % 4, 1, 1))


def _turns(text: str, boxes: np.ndarray) -> int:
    """The quarter turns, against the clock, after which most Latin words run to the right."""
    is_latin = np.array([sign.isascii() and sign.isalnum() for sign in text], bool)
    steps = np.diff(boxes[:, :2] + boxes[:, 2:], axis=0)[is_latin[1:] & is_latin[:-1]]
    along = np.nan_to_num(steps) @ [[1, 0, -1, 0], [0, 1, 0, -1]]  # right, down, left and up
    return int(np.bincount(along.argmax(axis=1), minlength=1).argmax())


def _png(pixels: np.ndarray) -> bytes:
    """Pillow would take 22 MB of the small install for this alone."""
    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), [(0, 0), (1, 0)])  # each opens with "no filter"
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # RGB, in 8 bits
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), 3), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
