"""The characters of a PDF's page that a person can see, as arrays."""

import ctypes
import math
from dataclasses import dataclass
from enum import Enum, auto
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.pdf.calls import character_boxes, character_colours
from robust_qa.documents.pdf.covers import hidden, in_place
from robust_qa.documents.pdf.drawings import Drawings, struck_out, within
from robust_qa.documents.reflow.lines import HYPHEN

_BLANK = np.array([code == 0 or chr(code).isspace() for code in range(0x3002)])
_UNPRINTED = np.array([code < 32 and chr(code) != HYPHEN for code in range(0x3002)])
_NEARLY_WHITE = 245
_PALE = 170  # a grey that suits a watermark
_LEAST_CONTRAST = 12  # of 255, between ink and paper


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
    unseen: np.ndarray  # the width of the characters before each that were left out

    def __getitem__(self, chosen: np.ndarray) -> "Characters":
        return Characters(*(values[chosen] for values in vars(self).values()))


def seen_characters(page: pdfium.PdfPage, drawings: Drawings) -> tuple[Characters, Layer]:
    text_page = page.get_textpage()
    codes = _codes(text_page)
    small = np.minimum(codes, len(_BLANK) - 1)
    blank = _BLANK[small]
    inked = np.flatnonzero(~(blank | _UNPRINTED[small] | (codes == 0x200B) | (codes == 0xFEFF)))
    ends_line = (codes == ord("\n")) | (codes == ord(HYPHEN))
    blanks, lines = np.cumsum(blank)[inked], (np.cumsum(ends_line) - ends_line)[inked]
    boxes = character_boxes(text_page, inked)

    # Colour changes between words and direction between lines, so one character answers for each.
    words = np.flatnonzero(np.diff(blanks, prepend=-1))
    colours = character_colours(text_page, inked[words])
    greys = np.repeat(
        np.where(colours[:, 3], colours[:, :3].min(axis=1), 255), np.diff(words, append=len(inked))
    )
    firsts = np.flatnonzero(np.diff(lines, prepend=-1))
    angles, invisible = _angles_and_modes(text_page, inked[firsts].tolist())
    lengths = np.diff(firsts, append=len(inked))
    turns = np.repeat((angles / (math.pi / 2) + page.get_rotation() // 90) % 4, lengths)
    invisible = np.repeat(invisible, lengths)

    width, height = page.get_size()
    left, top, right, bottom = boxes.T
    seen = (right > 0) & (left < width) & (bottom > 0) & (top < height)
    over_scan = bool(invisible.any()) and len(drawings.pictures) > 0
    seen &= ~struck_out(boxes, drawings.lines())
    covered = hidden(text_page, inked, boxes, invisible, drawings)
    seen &= ~covered
    doubtful = (greys > _NEARLY_WHITE) | invisible
    for bar in drawings.dark_bars():
        doubtful |= within(boxes, bar)
    if doubtful.any() and not over_scan:
        seen &= ~_without_ink(page, boxes, words, doubtful)
    unseen = np.cumsum(np.where(seen, 0, right - left))
    found = Characters(codes[inked], boxes, blanks, lines, turns, greys > _PALE, unseen)
    if covered.any():
        found = _reordered(found, in_place(boxes, lines, covered), seen)
    elif not seen.all():
        found = found[seen]
    private = (codes >= 0xE000) & (codes < 0xF900)
    unknown = (_UNPRINTED[small] & ~blank) | private | (codes == 0) | (codes == 0xFFFD)
    layer = Layer.OVER_SCAN if over_scan and invisible.mean() > 0.5 else Layer.PRINTED
    if unknown.sum() > 10 + len(codes) / 4:
        layer = Layer.GARBLED
    return found, layer


def _reordered(characters: Characters, order: np.ndarray, seen: np.ndarray) -> Characters:
    """Those that are seen. Where two have become neighbours and touch, no blank parts them."""
    widths = characters.boxes[:, 2] - characters.boxes[:, 0]
    characters.unseen[order] = np.cumsum(np.where(seen, 0, widths)[order])
    found = characters[order := order[seen[order]]]
    left, top, right, bottom = found.boxes.T
    touch = (np.diff(order) != 1) & (np.abs(left[1:] - right[:-1]) < 0.15 * (bottom - top)[1:])
    found.blanks[1:] = found.blanks[:1] + np.cumsum((np.diff(found.blanks) != 0) & ~touch)
    return found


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


def _angles_and_modes(text_page: pdfium.PdfTextPage, indices: list[int]) -> tuple[np.ndarray, ...]:
    handle, matrix = text_page.raw, raw.FS_MATRIX()
    angles, invisible = [], []
    for index in indices:
        raw.FPDFText_GetMatrix(handle, index, matrix)  # its own angle takes italics for turned
        angles.append(-math.atan2(matrix.b, matrix.a))
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(handle, index))
        invisible.append(mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    return np.nan_to_num(angles), np.array(invisible, bool)


def _without_ink(
    page: pdfium.PdfPage, boxes: np.ndarray, words: np.ndarray, doubtful: np.ndarray
) -> np.ndarray:
    """White text may stand on a dark ground, and a dark bar may cover it. A picture tells."""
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
