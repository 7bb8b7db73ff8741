"""The characters of a PDF's page that a person can see, as arrays.

PDFium answers for one character at a time, and those calls take most of the time of reading.
"""

import ctypes
import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.reflow.lines import HYPHEN, turned

_BLANK = np.array([code == 0 or chr(code).isspace() for code in range(0x3002)])
_UNPRINTED = np.array([code < 32 and chr(code) != HYPHEN for code in range(0x3002)])
_NEARLY_WHITE = 245
_PALE = 170  # a grey that suits a watermark
_LEAST_CONTRAST = 12  # of 255, between ink and paper


def _plain(function: Any) -> Callable[..., int]:
    """Without ctypes' conversion of arguments, a call is much quicker."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(ctypes.c_int))


_LOOSE_BOX = _plain(raw.FPDFText_GetLooseCharBox)
_FILL_COLOUR = _plain(raw.FPDFText_GetFillColor)


class Layer(Enum):
    """What kind of text a page has."""

    PRINTED = auto()
    OVER_SCAN = auto()  # invisible, as OCR software lays it over the picture
    GARBLED = auto()  # in a font that does not say which letters its shapes are


@dataclass(frozen=True)
class Characters:
    """In the order of drawing, without the blanks."""

    codes: np.ndarray
    boxes: np.ndarray  # left, top, right, bottom in points, on the page as it is shown
    blanks: np.ndarray  # how many blanks come before each
    lines: np.ndarray  # how many of PDFium's line breaks come before each
    turns: np.ndarray  # the direction of writing, in quarter turns clockwise
    pale: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Characters":
        return Characters(*(values[chosen] for values in vars(self).values()))


def seen_characters(page: pdfium.PdfPage) -> tuple[Characters, Layer]:
    text_page = page.get_textpage()
    codes = _codes(text_page)
    small = np.minimum(codes, len(_BLANK) - 1)
    blank = _BLANK[small]
    inked = np.flatnonzero(~(blank | _UNPRINTED[small] | (codes == 0x200B) | (codes == 0xFEFF)))
    ends_line = (codes == ord("\n")) | (codes == ord(HYPHEN))
    blanks, lines = np.cumsum(blank)[inked], (np.cumsum(ends_line) - ends_line)[inked]
    boxes = as_shown(_boxes(text_page, inked), page)

    # Colour changes between words and direction between lines, so one character answers for each.
    words = np.flatnonzero(np.diff(blanks, prepend=-1))
    greys = np.repeat(_greys(text_page, inked[words]), np.diff(words, append=len(inked)))
    firsts = np.flatnonzero(np.diff(lines, prepend=-1))
    angles, invisible = _angles_and_modes(text_page, inked[firsts].tolist())
    lengths = np.diff(firsts, append=len(inked))
    turns = np.repeat((angles / (math.pi / 2) + page.get_rotation() // 90) % 4, lengths)
    invisible = np.repeat(invisible, lengths)

    width, height = page.get_size()
    left, top, right, bottom = boxes.T
    seen = (right > 0) & (left < width) & (bottom > 0) & (top < height)
    over_scan = bool(invisible.any()) and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    doubtful = seen & ((greys > _NEARLY_WHITE) | invisible)
    if doubtful.any() and not over_scan:
        seen &= ~_without_ink(page, boxes, words, doubtful)
    found = Characters(codes[inked], boxes, blanks, lines, turns, greys > _PALE)
    private = (codes >= 0xE000) & (codes < 0xF900)
    unknown = (_UNPRINTED[small] & ~blank) | private | (codes == 0) | (codes == 0xFFFD)
    layer = Layer.OVER_SCAN if over_scan and invisible.mean() > 0.5 else Layer.PRINTED
    if unknown.sum() > 10 + len(codes) / 4:
        layer = Layer.GARBLED
    return found if seen.all() else found[seen], layer


def _codes(text_page: pdfium.PdfTextPage) -> np.ndarray:
    count = text_page.count_chars()
    buffer = (ctypes.c_ushort * (2 * count + 1))()
    if raw.FPDFText_GetText(text_page, 0, count, buffer) == count + 1:
        codes = np.asarray(buffer)[:count].astype("<u4")
    else:  # it skipped or split some, so its places are not those of the boxes
        each = map(raw.FPDFText_GetUnicode, repeat(text_page.raw), range(count))
        codes = np.fromiter(each, "<u4", count).clip(max=0x10FFFF)
    codes[codes == 0xFFFE] = ord(HYPHEN)
    return codes


def _fill(function: Callable[..., Any], *arguments: Iterable[Any]) -> None:
    deque(map(function, *arguments), maxlen=0)


def _boxes(text_page: pdfium.PdfTextPage, indices: np.ndarray) -> np.ndarray:
    boxes = (ctypes.c_float * (4 * len(indices)))()
    places = map(ctypes.byref, repeat(boxes), range(0, 16 * len(indices), 16))
    _fill(_LOOSE_BOX, repeat(ctypes.byref(text_page.raw.contents)), indices.tolist(), places)
    found = np.asarray(boxes).reshape(-1, 4)
    if not np.abs(found).max(initial=0) < 1e9:  # a faulty PDF can scale text beyond any number
        found = np.nan_to_num(found).clip(-1e9, 1e9)
    return found


def _greys(text_page: pdfium.PdfTextPage, indices: np.ndarray) -> np.ndarray:
    """By the green in their colour, from 0 for black to 255 for white."""
    greens, other = (ctypes.c_uint * len(indices))(), repeat(ctypes.byref(ctypes.c_uint()))
    places = map(ctypes.byref, repeat(greens), range(0, 4 * len(indices), 4))
    handle = repeat(ctypes.byref(text_page.raw.contents))
    _fill(_FILL_COLOUR, handle, indices.tolist(), other, places, other, other)
    return np.asarray(greens)


def _angles_and_modes(text_page: pdfium.PdfTextPage, indices: list[int]) -> tuple[np.ndarray, ...]:
    handle, matrix = text_page.raw, raw.FS_MATRIX()
    angles, invisible = [], []
    for index in indices:
        raw.FPDFText_GetMatrix(handle, index, matrix)  # its own angle takes italics for turned
        angles.append(-math.atan2(matrix.b, matrix.a))
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(handle, index))
        invisible.append(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    return np.nan_to_num(angles), np.array(invisible, bool)


def as_shown(boxes: np.ndarray, page: pdfium.PdfPage) -> np.ndarray:
    """From PDF's own coordinates, which run upwards from anywhere."""
    left, bottom, right, top = page.get_bbox()
    boxes = (boxes - np.array([left, top, left, top], "f4")) * np.array([1, -1, 1, -1], "f4")
    return turned(boxes, page.get_rotation() // 90, right - left, top - bottom)


def _without_ink(
    page: pdfium.PdfPage, boxes: np.ndarray, words: np.ndarray, doubtful: np.ndarray
) -> np.ndarray:
    """White text may stand on a dark ground. Only a picture of the page can tell."""
    scale = min(1.0, 2000 / max(page.get_size()))
    picture = page.render(scale, grayscale=True).to_numpy()
    unseen = np.zeros(len(boxes), bool)
    for start, end in zip(words, [*words[1:], len(boxes)], strict=True):
        if doubtful[start]:
            corners = (boxes[start:end] * scale).clip(0).astype(int)
            (left, top), (right, bottom) = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
            inset = (bottom - top) // 4  # clear of the lines above and below
            patch = picture[top + inset : bottom - inset + 1, left : right + 1]
            unseen[start:end] = not patch.size or np.ptp(patch) < _LEAST_CONTRAST
    return unseen
