"""Scans and photos as files of their own. A TIFF may hold many pages."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from robust_qa.documents.document import Document, check_pages
from robust_qa.documents.ocr import LONGEST_SIDE, read_picture
from robust_qa.documents.reflow import document_of
from robust_qa.documents.reflow.lines import Page
from robust_qa.files.reading import Unreadable

_FORMATS = ["PNG", "JPEG", "TIFF"]  # Pillow knows others, and starts a program for some


def read_pictures(data: bytes, name: str) -> Document:
    with _opened(data) as file:
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
    check_pages(count)
    pages = []
    for number in range(1, count + 1):
        try:
            picture = picture_of_page(data, number, LONGEST_SIDE)
        except Unreadable:
            if count == 1:
                raise
            pages.append(Page(fault="Damage hides all of"))
        else:
            pages.append(read_picture(picture, picture.shape[1]))
    return document_of(name, Path(name), pages)


def picture_of_page(data: bytes, number: int, longest_side: int) -> np.ndarray:
    """The way up that the camera recorded, and on white where it is transparent."""
    with _opened(data) as file:
        file.seek(number - 1)
        picture = ImageOps.exif_transpose(file)
        if picture.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        if picture.has_transparency_data:
            paper = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(paper, picture.convert("RGBA"))
        picture = picture.convert("L" if picture.mode in ("1", "L") else "RGB")
        picture.thumbnail((longest_side, longest_side))
        return np.asarray(picture.convert("RGB"))


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield Image.open(BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise Unreadable("it has too many pixels; scan it at a lower resolution") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError):
        raise Unreadable("it is damaged or no PNG, JPEG or TIFF; get it again") from None
