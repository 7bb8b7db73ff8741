"""A page's pictures, which may hold text, and its lines and bars, which may cancel some."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.pdf.calls import as_shown, plain

_THICKEST_LINE = 3.5  # points, with the margin that PDFium adds
_DARK = 60  # of 255
_MOST_DEPTH = 15  # of forms within forms

_OF_PAGE = plain(raw.FPDFPage_GetObject, raw.FPDF_PAGEOBJECT)
_KIND = plain(raw.FPDFPageObj_GetType, ctypes.c_int)
_BOUNDS = plain(raw.FPDFPageObj_GetBounds)


@dataclass(frozen=True)
class Drawings:
    """Boxes, on the page as it is shown."""

    pictures: np.ndarray
    paths: list[Any]  # PDFium's handles
    path_boxes: np.ndarray

    def curves(self) -> int:
        return sum(count for count in map(raw.FPDFPath_CountSegments, self.paths) if count > 8)

    def lines(self) -> np.ndarray:
        left, top, right, bottom = self.path_boxes.T
        return self.path_boxes[(bottom - top < _THICKEST_LINE) & (right - left > bottom - top)]

    def dark_bars(self) -> Iterator[np.ndarray]:
        colour, filled, stroked = (
            [ctypes.c_uint() for _ in range(4)],
            ctypes.c_int(),
            ctypes.c_int(),
        )
        sizes = self.path_boxes[:, 2:] - self.path_boxes[:, :2]
        for index in np.flatnonzero(sizes.min(axis=1) > 2 * _THICKEST_LINE).tolist():
            raw.FPDFPath_GetDrawMode(path := self.paths[index], filled, stroked)
            if filled.value and raw.FPDFPageObj_GetFillColor(path, *colour):
                is_box = raw.FPDFPath_CountSegments(path) <= 5
                if is_box and max(part.value for part in colour[:3]) < _DARK:
                    yield self.path_boxes[index]


def drawings_on(page: pdfium.PdfPage) -> Drawings:
    handle, count = ctypes.byref(page.raw.contents), raw.FPDFPage_CountObjects(page)
    objects, kinds, bounds = _leaves(list(map(_OF_PAGE, repeat(handle), range(count))))
    boxes, is_path = as_shown(bounds, page), kinds == raw.FPDF_PAGEOBJ_PATH
    paths = [objects[index] for index in np.flatnonzero(is_path).tolist()]
    return Drawings(boxes[kinds == raw.FPDF_PAGEOBJ_IMAGE], paths, boxes[is_path])


def _leaves(objects: list[Any], depth: int = 0) -> tuple[list[Any], np.ndarray, np.ndarray]:
    """All but the text, each with its kind and its left, top, right and bottom."""
    kinds = np.fromiter(map(_KIND, objects), int, len(objects))
    others = np.flatnonzero(kinds != raw.FPDF_PAGEOBJ_TEXT)
    objects, kinds = [objects[index] for index in others.tolist()], kinds[others]
    sides = left, top, right, bottom = [ctypes.c_float() for _ in range(4)]
    pointers, found = list(map(ctypes.byref, (left, bottom, right, top))), []
    for one in objects:
        _BOUNDS(one, *pointers)
        found.append([side.value for side in sides])
    bounds = np.array(found).reshape(-1, 4)
    for index in np.flatnonzero(kinds == raw.FPDF_PAGEOBJ_FORM).tolist():
        if depth < _MOST_DEPTH:
            form = objects[index]
            count = raw.FPDFFormObj_CountObjects(form)
            inner = _leaves([raw.FPDFFormObj_GetObject(form, n) for n in range(count)], depth + 1)
            objects, kinds = objects + inner[0], np.concatenate([kinds, inner[1]])
            bounds = np.concatenate([bounds, _placed(inner[2], form)])
    return objects, kinds, bounds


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
        crossed = (np.abs(middles - level) < 0.15 * size) & within(
            boxes, np.array([left, 0, right, 1e9])
        )
        if crossed.any():
            beyond = max(boxes[crossed, 0].min() - left, right - boxes[crossed, 2].max())
            inked = (boxes[crossed, 2] - boxes[crossed, 0]).sum() > 0.6 * (right - left)
            if inked and beyond < 0.5 * size[crossed].max():
                struck |= crossed
    return struck
