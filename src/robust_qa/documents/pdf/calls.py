"""Ask PDFium about many things at once. It answers for one at a time, and such calls add up."""

import ctypes
from collections import deque
from collections.abc import Callable
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.reflow.lines import turned

_AT_ONCE = 4096


def plain(function: Any, result: Any = None) -> Callable[..., Any]:
    """Without ctypes' checks of the arguments, which take most of a call's time."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(result))


_BOX, _COLOUR = plain(raw.FPDFText_GetLooseCharBox), plain(raw.FPDFText_GetFillColor)


def character_boxes(text_page: pdfium.PdfTextPage, indices: np.ndarray) -> np.ndarray:
    found = _collected(_BOX, text_page, indices, outputs=1)
    return as_shown(found.view(np.float32), text_page.page)


def character_colours(text_page: pdfium.PdfTextPage, indices: np.ndarray) -> np.ndarray:
    """Red, green, blue and opacity, from 0 to 255."""
    return _collected(_COLOUR, text_page, indices, outputs=4)


def as_shown(boxes: np.ndarray, page: pdfium.PdfPage) -> np.ndarray:
    """Left, top, right and bottom, from PDF's own coordinates, which run upwards from anywhere."""
    if not np.abs(boxes).max(initial=0) < 1e9:  # a faulty PDF can scale text beyond any number
        boxes = np.nan_to_num(boxes).clip(-1e9, 1e9)
    left, bottom, right, top = page.get_bbox()
    x0, y0, x1, y1 = boxes.T
    boxes = np.stack([x0 - left, top - y0, x1 - left, top - y1]).T
    return turned(boxes, page.get_rotation() // 90, right - left, top - bottom)


def _collected(
    function: Callable[..., Any], text_page: pdfium.PdfTextPage, indices: np.ndarray, outputs: int
) -> np.ndarray:
    """The four numbers that it writes for each character, through one pointer or through four."""
    numbers, pointers = _buffer()
    handle = repeat(ctypes.byref(text_page.raw.contents))
    found = np.empty((len(indices), 4), np.uint32)
    for first in range(0, len(indices), _AT_ONCE):
        some = indices[first : first + _AT_ONCE].tolist()
        numbers[: len(some)] = 0
        deque(map(function, handle, some, *pointers[:outputs]), maxlen=0)
        found[first : first + len(some)] = numbers[: len(some)]
    return found


@cache  # one is enough, as only one thread is in PDFium at a time
def _buffer() -> tuple[np.ndarray, list[list[Any]]]:
    memory = (ctypes.c_uint32 * (4 * _AT_ONCE))()
    pointers = [ctypes.byref(memory, 4 * place) for place in range(len(memory))]
    return np.asarray(memory).reshape(-1, 4), [pointers[column::4] for column in range(4)]
