"""A page's pictures, which may hold text, and its lines and bars, which may cancel some."""

import ctypes
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.pdf.calls import as_shown, plain

_THICKEST_LINE = 3.5  # points, with the margin that PDFium adds
_DARK = 60  # of 255
_MOST_DEPTH = 15  # of forms within forms
_KINDS = raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_TEXT

_OF_PAGE = plain(raw.FPDFPage_GetObject, raw.FPDF_PAGEOBJECT)
_KIND = plain(raw.FPDFPageObj_GetType, ctypes.c_int)
_BOUNDS = plain(raw.FPDFPageObj_GetBounds)


@dataclass(frozen=True)
class Drawings:
    """Boxes, on the page as it is shown."""

    pictures: np.ndarray
    paths: list[Any]  # PDFium's handles
    path_boxes: np.ndarray
    texts: list[Any]
    # Where each picture, path and text comes in the order of drawing.
    picture_order: np.ndarray
    path_order: np.ndarray
    order_of_texts: np.ndarray
    page_area: float
    has_hidden_layers: bool

    @cached_property
    def text_order(self) -> dict[int, float]:
        return dict(zip(map(address, self.texts), self.order_of_texts.tolist(), strict=True))

    def covers(self) -> Iterator[tuple[float, np.ndarray, bool]]:
        """The order and box of all that may hide earlier text, and whether it is a picture."""
        first = self.order_of_texts.min(initial=np.inf)
        for order, box in zip(self.picture_order.tolist(), self.pictures, strict=True):
            # Some programs put a scan's text under its picture.
            if order > first and np.prod(box[2:] - box[:2]) < self.page_area / 2:
                yield order, box, True
        for index in self._filled(self.path_order > first, _THICKEST_LINE):
            if not raw.FPDFPageObj_HasTransparency(self.paths[index]):
                yield self.path_order[index], self.path_boxes[index], False

    def curves(self) -> int:
        return sum(count for count in map(raw.FPDFPath_CountSegments, self.paths) if count > 8)

    def lines(self) -> np.ndarray:
        left, top, right, bottom = self.path_boxes.T
        return self.path_boxes[(bottom - top < _THICKEST_LINE) & (right - left > bottom - top)]

    def dark_bars(self) -> Iterator[np.ndarray]:
        colour = [ctypes.c_uint() for _ in range(4)]
        for index in self._filled(np.True_, 2 * _THICKEST_LINE):
            if raw.FPDFPageObj_GetFillColor(path := self.paths[index], *colour):
                is_box = raw.FPDFPath_CountSegments(path) <= 5
                if is_box and max(part.value for part in colour[:3]) < _DARK:
                    yield self.path_boxes[index]

    def _filled(self, among: Any, least_size: float) -> Iterator[int]:
        filled, stroked = ctypes.c_int(), ctypes.c_int()
        sizes = self.path_boxes[:, 2:] - self.path_boxes[:, :2]
        for index in np.flatnonzero(among & (sizes.min(axis=1) > least_size)).tolist():
            if raw.FPDFPath_GetDrawMode(self.paths[index], filled, stroked) and filled.value:
                yield index


def drawings_on(page: pdfium.PdfPage, has_hidden_layers: bool = False) -> Drawings:
    handle, count = ctypes.byref(page.raw.contents), raw.FPDFPage_CountObjects(page)
    objects, kinds, bounds, order = _leaves(list(map(_OF_PAGE, repeat(handle), range(count))))
    boxes = as_shown(bounds, page)
    pictures, paths, texts = (np.flatnonzero(kinds == kind) for kind in _KINDS)
    return Drawings(
        boxes[pictures],
        [objects[index] for index in paths.tolist()],
        boxes[paths],
        [objects[index] for index in texts.tolist()],
        order[pictures],
        order[paths],
        order[texts],
        math.prod(page.get_size()),
        has_hidden_layers,
    )


def address(handle: Any) -> int:
    return int.from_bytes(bytes(handle), sys.byteorder)


def _leaves(objects: list[Any], depth: int = 0) -> tuple[list[Any], Any, Any, Any]:
    """Each with its kind, its left, top, right and bottom (not of a text), and its order."""
    kinds = np.fromiter(map(_KIND, objects), int, len(objects))
    others = np.flatnonzero(kinds != raw.FPDF_PAGEOBJ_TEXT)
    sides = left, top, right, bottom = [ctypes.c_float() for _ in range(4)]
    pointers, found = list(map(ctypes.byref, (left, bottom, right, top))), []
    for index in others.tolist():
        _BOUNDS(objects[index], *pointers)
        found.append([side.value for side in sides])
    bounds, order = np.zeros((len(objects), 4)), np.arange(len(objects), dtype=float)
    bounds[others] = np.array(found).reshape(-1, 4)
    for index in np.flatnonzero(kinds == raw.FPDF_PAGEOBJ_FORM).tolist():
        if depth < _MOST_DEPTH:
            form = objects[index]
            count = raw.FPDFFormObj_CountObjects(form)
            inner = _leaves([raw.FPDFFormObj_GetObject(form, n) for n in range(count)], depth + 1)
            objects, kinds = objects + inner[0], np.concatenate([kinds, inner[1]])
            bounds = np.concatenate([bounds, _placed(inner[2], form)])
            order = np.concatenate([order, index + inner[3] / max(count, 1)])
    return objects, kinds, bounds, order


def _placed(bounds: np.ndarray, form: Any) -> np.ndarray:
    raw.FPDFPageObj_GetMatrix(form, matrix := raw.FS_MATRIX())
    xs, ys = bounds[:, [0, 0, 2, 2]], bounds[:, [1, 3, 1, 3]]
    xs, ys = matrix.a * xs + matrix.c * ys + matrix.e, matrix.b * xs + matrix.d * ys + matrix.f
    return np.stack([xs.min(axis=1), ys.max(axis=1), xs.max(axis=1), ys.min(axis=1)], axis=1)


def within(boxes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """By their middles."""
    across, down = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    return (frame[0] < across) & (across < frame[2]) & (frame[1] < down) & (down < frame[3])


def struck_out(boxes: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """A line through their middle that ends where they end. A table's rule runs on."""
    struck = np.zeros(len(boxes), bool)
    if not len(lines) or not len(boxes):
        return struck
    size = boxes[:, 3] - boxes[:, 1]
    middles, levels = boxes[:, 1] + 0.55 * size, (lines[:, 1] + lines[:, 3]) / 2
    rows = np.unique(middles[np.flatnonzero(np.diff(middles, prepend=-1))])
    near = np.abs(levels[:, None] - rows).min(axis=1, initial=1e9) < 0.2 * size.mean()
    for (left, _, right, _), level in zip(lines[near], levels[near], strict=True):
        along = within(boxes, np.array([left, 0, right, 1e9]))
        crossed = along & (np.abs(middles - level) < 0.15 * size)
        if crossed.any():
            beyond = max(boxes[crossed, 0].min() - left, right - boxes[crossed, 2].max())
            inked = (boxes[crossed, 2] - boxes[crossed, 0]).sum() > 0.6 * (right - left)
            if inked and beyond < 0.5 * size[crossed].max():
                struck |= crossed
    return struck
