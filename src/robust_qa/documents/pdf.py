"""A PDF's characters and the pictures of its pages, from PDFium."""

import logging
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.document import Document, check_length
from robust_qa.documents.reflow import reflow
from robust_qa.documents.reflow.lines import HYPHEN, Word
from robust_qa.files.reading import MB, SPLIT_IT, Unreadable, blaming, too_large
from robust_qa.task.examples import name_some

logger = logging.getLogger(__name__)

MOST_PAGES = 3000
MOST_STREAM_BYTES = 64 * MB  # unpacked; PDFium takes twenty times a page's stream in memory
MOST_UNPACKED_BYTES = 1024 * MB

Box = tuple[float, float, float, float]

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_BLANKS = [0, *(code for code in range(0x3001) if chr(code).isspace())]
_CLINGING = [*map(ord, f"{HYPHEN}-.,;:)")]  # justifying may nudge them away from their word
_CHUNK = 4096  # bytes, which unpack to at most a thousand times as many
_FEWEST_WORDS = 20  # on a page that a picture fills; a scanner may stamp a few on it
_SPACE = 0.15  # the narrowest, in heights of the type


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
    pages, scanned, characters = [], [], 0
    with _opened(path) as pdf:
        if len(pdf) > MOST_PAGES:
            raise Unreadable(f"it is over the limit of {MOST_PAGES:,} pages; {SPLIT_IT}")
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page:
                text_page = page.get_textpage()
                characters += text_page.count_chars()
                check_length(characters)
                words = _words(text_page)
                if len(words) < _FEWEST_WORDS and _is_picture(page):
                    scanned.append(str(number))
                pages.append(words)
    if len(scanned) == len(pages):
        raise Unreadable("it is scanned, with pictures in place of text; run OCR on it")
    if scanned:
        logger.warning("%s: pages that are pictures need OCR: %s.", path, name_some(scanned))
    return Document(name, path, *reflow(pages))


def page_image(document: Document, page: int, longest_side: int = 1400) -> PageImage:
    """A page, counted from 1, of a document that is a PDF."""
    start, end = document.page_range(page)
    glyphs, png = document.glyphs[start:end], BytesIO()
    boxes = np.full((len(glyphs), 4), np.nan)
    with blaming(document.path), _opened(document.path) as pdf, closing(pdf[page - 1]) as sheet:
        with closing(sheet.render(longest_side / max(sheet.get_size()))) as bitmap:
            bitmap.to_pil().save(png, "PNG", compress_level=3)
            size, to_pixel = (bitmap.width, bitmap.height), bitmap.get_posconv(sheet).to_bitmap
        text_page = sheet.get_textpage()
        for index in np.flatnonzero(glyphs >= 0):
            left, bottom, right, top = text_page.get_charbox(int(glyphs[index]), loose=True)
            corners = np.sort([to_pixel(left, top), to_pixel(right, bottom)], axis=0)
            boxes[index] = (corners / size).ravel()
    return PageImage(png.getvalue(), *size, start, boxes)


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


def _words(text_page: pdfium.PdfTextPage) -> list[Word]:
    """In the order in which they are drawn, which nearly every program makes the reading order."""
    handle, count = text_page.raw, text_page.count_chars()
    if not count:
        return []
    codes = np.fromiter(map(partial(raw.FPDFText_GetUnicode, handle), range(count)), "<u4", count)
    left, top, right, bottom = _upright_boxes(text_page).T
    inked = ~np.isin(codes, _BLANKS)
    broken = np.r_[True, np.isin(codes[:-1], [ord("\n"), ord(HYPHEN)])]
    # Some programs make a space by moving on, and PDFium then often misses it.
    gaps = np.r_[np.nan, np.where(inked[1:] & inked[:-1], left[1:] - right[:-1], np.nan)]
    letter_spacing = np.fmax(np.fmin(np.roll(gaps, 1), np.roll(gaps, -1)), 0)
    apart = (gaps - letter_spacing > _SPACE * (top - bottom)) & ~np.isin(codes, _CLINGING)
    opens = inked & (apart | broken | ~np.roll(inked, 1))
    starts = np.flatnonzero(opens)
    ends = np.flatnonzero(inked & np.r_[(opens | ~inked)[1:], True]) + 1
    text = codes.clip(max=0x10FFFF).tobytes().decode("utf-32-le", "surrogatepass")
    texts = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    fields = starts, broken[starts], left[starts], right[ends - 1], bottom[starts], top[starts]
    return list(map(Word, texts, *(field.tolist() for field in fields)))


def _upright_boxes(text_page: pdfium.PdfTextPage) -> np.ndarray:
    """Left, top, right and bottom of each character, once the page is turned as it is shown."""
    handle, rectangles = text_page.raw, (raw.FS_RECTF * text_page.count_chars())()
    for index, rectangle in enumerate(rectangles):
        raw.FPDFText_GetLooseCharBox(handle, index, rectangle)
    boxes: np.ndarray = np.frombuffer(rectangles, np.float32).reshape(-1, 4)
    boxes = np.nan_to_num(boxes).clip(-1e9, 1e9)  # a faulty PDF can scale text beyond any number
    for _ in range(text_page.page.get_rotation() // 90):
        boxes = np.roll(boxes, 1, axis=1) * [1, -1, 1, -1]
    return boxes


def _is_picture(page: pdfium.PdfPage) -> bool:
    bounds = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return covered > np.prod(page.get_size()) / 2
