"""The picture of a page, with the place of each character on it."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from robust_qa.documents.document import Document
from robust_qa.documents.formats import is_pdf
from robust_qa.files.reading import blaming


@dataclass(frozen=True)
class PageImage:
    png: bytes
    width: int
    height: int
    start: int  # the offset of the page's first character
    characters: np.ndarray  # the document's `boxes` for this page


def page_image(document: Document, page: int, longest_side: int = 1400) -> PageImage:
    """A page, counted from 1, of a PDF or a scan."""
    with blaming(document.path):
        if is_pdf(document.path):
            from robust_qa.documents.pdf import picture_of_page
        else:
            from robust_qa.documents.pictures import picture_of_page
        pixels = picture_of_page(document.path, page, longest_side)
    start, end = document.page_range(page)
    height, width, _ = pixels.shape
    return PageImage(_png(pixels), width, height, start, document.boxes[start:end])


def _png(pixels: np.ndarray) -> bytes:
    """Pillow would take 22 MB of the small install for this alone."""
    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), [(0, 0), (1, 0)])  # each opens with "no filter"
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # RGB, in 8 bits
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), 3), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
