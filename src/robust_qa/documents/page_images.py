"""The picture of a page, with the place of each character on it."""

from dataclasses import dataclass
from io import BytesIO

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
    from robust_qa.documents import pdf, pictures

    start, end = document.page_range(page)
    with blaming(document.path):
        source = pdf if is_pdf(document.path) else pictures
        picture = source.picture_of_page(document.path, page, longest_side)
    picture.save(png := BytesIO(), "PNG", compress_level=3)
    return PageImage(
        png.getvalue(), picture.width, picture.height, start, document.boxes[start:end]
    )
