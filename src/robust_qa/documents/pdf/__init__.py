"""A PDF's characters and the pictures of its pages, from PDFium."""

import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.document import Document, check_length, check_pages
from robust_qa.documents.pdf.characters import seen_characters
from robust_qa.documents.pdf.phrases import page_of
from robust_qa.documents.reflow import reflow
from robust_qa.files.reading import MB, Unreadable, blaming, too_large
from robust_qa.task.examples import name_some

MOST_STREAM_BYTES = 64 * MB  # unpacked; PDFium takes twenty times a page's stream in memory
MOST_UNPACKED_BYTES = 1024 * MB

Box = tuple[float, float, float, float]

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_CHUNK = 4096  # bytes, which unpack to at most a thousand times as many


@dataclass(frozen=True)
class PageImage:
    """Each box is left, top, right and bottom, as shares of the image's width and height."""

    png: bytes
    width: int
    height: int
    start: int  # the offset of the page's first character
    characters: np.ndarray  # a box for each character of the page's text; NaN between words

    def boxes(self, start: int, end: int) -> list[Box]:
        """One for each line of the document's `text[start:end]` that stands on this page."""
        chosen = self.characters[max(start - self.start, 0) : max(end - self.start, 0)]
        boxes: list[Box] = []
        for left, top, right, bottom in chosen[~np.isnan(chosen[:, 0])].tolist():
            if boxes and boxes[-1][1] < (top + bottom) / 2 < boxes[-1][3] and left >= boxes[-1][0]:
                line = boxes.pop()
                left, top = line[0], min(top, line[1])
                right, bottom = max(right, line[2]), max(bottom, line[3])
            boxes.append((left, top, right, bottom))
        return boxes


def read_pdf(path: Path, name: str) -> Document:
    _check_unpacked_size(path.read_bytes())
    pages, lost, characters = [], [], 0
    with _opened(path) as pdf:
        check_pages(len(pdf))
        for number in range(1, len(pdf) + 1):
            with closing(_flat_page(pdf, number)) as sheet:
                seen, over_scan = seen_characters(sheet)
                characters += len(seen.codes)
                check_length(characters)
                page = page_of(seen, *sheet.get_size())
                page.scanned = over_scan
                if len(seen.codes) < 100 and not over_scan and _is_picture(sheet):
                    lost.append(str(number))
                pages.append(page)
    if len(lost) == len(pages):
        raise Unreadable("it is scanned, with pictures in place of text; run OCR on it")
    warnings = (f"Pages that are pictures need OCR: {name_some(lost)}.",) if lost else ()
    scanned = tuple(number for number, page in enumerate(pages, 1) if page.scanned)
    return Document(name, path, *reflow(pages), scanned, warnings)


def _flat_page(pdf: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    """With the values of its form and the text that was typed onto it as part of the page."""
    page = pdf[number - 1]
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP):
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
            page.close()
            return pdf[number - 1]
    return page


def page_image(document: Document, page: int, longest_side: int = 1400) -> PageImage:
    """A page, counted from 1, of a document that is a PDF."""
    start, end = document.page_range(page)
    png = BytesIO()
    with blaming(document.path), _opened(document.path) as pdf:
        sheet = pdf[page - 1]
        picture = sheet.render(longest_side / max(sheet.get_size())).to_pil()
        picture.save(png, "PNG", compress_level=3)
    return PageImage(
        png.getvalue(), picture.width, picture.height, start, document.boxes[start:end]
    )


def _check_unpacked_size(data: bytes) -> None:
    """PDFium has no limit to set, so the deflated streams, pictures aside, are measured first."""
    total = 0
    for stream in re.finditer(rb"stream\r?\n(?=x)", data):
        entries = data[max(stream.start() - 1000, 0) : stream.start()].rpartition(b" obj")[2]
        if re.search(rb"/(Image|EmbeddedFile)\b", entries):
            continue
        inflater, size = zlib.decompressobj(), 0
        with suppress(zlib.error):
            for start in range(stream.end(), len(data), _CHUNK):
                size += len(inflater.decompress(data[start : start + _CHUNK]))
                if size > MOST_STREAM_BYTES:
                    raise too_large(MOST_STREAM_BYTES, "remove its largest drawings")
                if inflater.eof:
                    break
        if (total := total + size) > MOST_UNPACKED_BYTES:
            raise too_large(MOST_UNPACKED_BYTES)


@contextmanager
def _opened(path: Path) -> Iterator[pdfium.PdfDocument]:
    """No form environment is started, so a PDF's scripts and actions never run."""
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(path)) as pdf:
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("it is encrypted; save a copy without the password") from None
        raise Unreadable("it is damaged or no PDF; get it again") from None


def _is_picture(page: pdfium.PdfPage) -> bool:
    bounds = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return covered > np.prod(page.get_size()) / 2
