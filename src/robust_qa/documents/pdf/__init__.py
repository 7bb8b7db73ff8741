"""A PDF's text and the pictures of its pages, from PDFium, with OCR where a page needs it."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.document import FULL_INSTALL, Document, check_length, check_pages
from robust_qa.documents.limits import SECONDS_FOR_PAGE, allow
from robust_qa.documents.ocr import LONGEST_SIDE, has_ocr, read_picture
from robust_qa.documents.pdf.annotations import flat_page
from robust_qa.documents.pdf.calls import as_shown
from robust_qa.documents.pdf.characters import Layer, seen_characters
from robust_qa.documents.pdf.drawings import Drawings, drawings_on, within
from robust_qa.documents.pdf.phrases import add_note, page_of
from robust_qa.documents.pdf.streams import has_hidden_layers, is_damaged
from robust_qa.documents.reflow import document_of
from robust_qa.documents.reflow.lines import Page
from robust_qa.files.reading import Unreadable
from robust_qa.progress import without_warnings

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_NEARLY_EMPTY = 400  # characters; a scanner or a court may stamp that many on a scan
_SMALLEST_SCAN = 0.08  # as a share of the page; a smaller picture is a logo or a signature
_UNDER_TEXT = 0.05  # the share of a picture that text covers, from which it is only a background
_OUTLINES = 1000  # curves, from which a page without text may show its letters as drawings
_DATA = (".xml", ".json", ".joboptions")
_NOT_READ = f"OCR, which needs {FULL_INSTALL}, is missing for"
_DAMAGED = "The file is damaged in part, so some of its text may be missing; get it again."
_XFA = "Its form shows only in Adobe Reader and was not read; print it to PDF from there."


def read_pdf(data: bytes, name: str) -> Document:
    damaged, layered = is_damaged(data), has_hidden_layers(data)
    pages, characters = [], 0
    with _opened(data) as pdf:
        check_pages(len(pdf))
        for number in range(1, len(pdf) + 1):
            try:
                pages.append(_read_page(pdf, number, layered))
            except pdfium.PdfiumError:
                pages.append(Page(fault="Damage hides all of"))
            if number % 10 == 0:
                allow(10 * SECONDS_FOR_PAGE)
            check_length(characters := characters + len(pages[-1].boxes))
        encrypted = raw.FPDF_GetSecurityHandlerRevision(pdf) >= 0  # its streams look like noise
        warnings = [_DAMAGED] if damaged and not encrypted else []
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            warnings.append(_XFA)
    if all(page.fault == _NOT_READ and len(page.boxes) < _NEARLY_EMPTY for page in pages):
        raise Unreadable(f"it is scanned, and OCR needs {FULL_INSTALL}")
    return document_of(name, Path(name), pages, warnings)


def embedded_files(data: bytes) -> list[tuple[str, bytes]]:
    """All but those for programs, such as the XML that repeats an electronic invoice."""
    with _opened(data) as pdf:
        files = map(pdf.get_attachment, range(pdf.count_attachments()))
        named = ((re.sub(r"^<\d+>", "", file.get_name()), file) for file in files)  # its folder
        return [(name, _content(file)) for name, file in named if not name.lower().endswith(_DATA)]


def _content(file: pdfium.PdfAttachment) -> bytes:
    try:
        return bytes(file.get_data())
    except pdfium.PdfiumError:
        return b""


def picture_of_page(data: bytes, number: int, longest_side: int) -> np.ndarray:
    with _opened(data) as pdf, closing(pdf[number - 1]) as sheet:
        return _picture(sheet, longest_side)


@contextmanager
def _opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    """This build of PDFium has no JavaScript, so a PDF's scripts never run."""
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as pdf:
            if pdf.get_formtype() != raw.FORMTYPE_XFA_FULL:
                with without_warnings():
                    pdf.init_forms()  # which draws the values that the file leaves to the viewer
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("it is encrypted; save a copy without the password") from None
        raise Unreadable("it is damaged or no PDF; get it again") from None


def _read_page(pdf: pdfium.PdfDocument, number: int, layered: bool) -> Page:
    sheet, notes = flat_page(pdf, number)
    with closing(sheet):
        size = sheet.get_size()
        drawings = drawings_on(sheet, layered)
        characters, layer = seen_characters(sheet, drawings)
        page = Page() if layer is Layer.GARBLED else page_of(characters, drawings.path_boxes, *size)
        for note, box in notes:
            add_note(page, note, as_shown(np.array([box]), sheet)[0], *size)
        if layer is Layer.OVER_SCAN:
            page.scanned = True
        elif layer is Layer.GARBLED or _needs_ocr(drawings, characters.boxes, size[0] * size[1]):
            if has_ocr():
                return read_picture(_picture(sheet, LONGEST_SIDE), size[0], page)
            page.fault = _NOT_READ
        return page


def _needs_ocr(drawings: Drawings, text: np.ndarray, page_area: float) -> bool:
    """Whether it has large pictures with next to no text on them, or letters that are drawn."""
    if _area(drawings.pictures) > _SMALLEST_SCAN * page_area:
        bare = [
            _area(text[within(text, picture)]) < _UNDER_TEXT * _area(picture[None])
            for picture in drawings.pictures
        ]
        if _area(drawings.pictures[bare]) > _SMALLEST_SCAN * page_area:
            return True
    return len(text) < _NEARLY_EMPTY and drawings.curves() > _OUTLINES


def _area(boxes: np.ndarray) -> float:
    return float(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1).sum())


def _picture(sheet: pdfium.PdfPage, longest_side: int) -> np.ndarray:
    """Rows of red, green and blue."""
    bitmap = sheet.render(longest_side / max(sheet.get_size()), rev_byteorder=True)
    return bitmap.to_numpy()[:, :, :3].copy()
