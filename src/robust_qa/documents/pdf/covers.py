"""Text that is on a page but does not show: under a box or a picture, or in a hidden layer."""

import ctypes
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from robust_qa.documents.pdf.drawings import Drawings, address, within

_LEAST_CHANGE = 12  # of 255


def hidden(
    text_page: pdfium.PdfTextPage,
    indices: np.ndarray,
    boxes: np.ndarray,
    invisible: np.ndarray,
    drawings: Drawings,
) -> np.ndarray:
    """For each character. The order of drawing names suspects, and pictures of the page decide."""
    last_cover = np.where(~invisible & drawings.has_hidden_layers, np.inf, -1)
    for order, box, is_picture in drawings.covers():
        under = within(boxes, box) & ~(invisible & is_picture)
        last_cover[under] = np.maximum(last_cover[under], order)
    suspects: dict[int, list[int]] = {}  # characters, by the address of their text object
    for index in np.flatnonzero(last_cover >= 0).tolist():
        owner = address(raw.FPDFText_GetTextObject(text_page, int(indices[index])))
        if drawings.text_order.get(owner, np.inf) < last_cover[index]:
            suspects.setdefault(owner, []).append(index)
    found = np.zeros(len(boxes), bool)
    for owners in _rounds(suspects, boxes):
        own = [index for owner in owners for index in suspects[owner]]
        found[own] = ~_shows(text_page.page, owners, boxes[own])
    # PDFium drops a letter that is typed exactly on the same one, so the hidden one stands in.
    shown = boxes[~found]
    bare = [index for index in np.flatnonzero(found) if not _overlaps(shown, boxes[index]).any()]
    if bare:
        found[bare] = ~_shows(text_page.page, drawings.text_order, boxes[bare])
    return found


def in_place(boxes: np.ndarray, lines: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """The characters' order, with what was typed over hidden text in that text's line."""
    places, across = np.arange(len(boxes)), np.zeros(len(boxes))
    for line in np.unique(lines[covered]):
        typed = ~covered & within(boxes, _band(_frame(boxes[covered & (lines == line)])))
        if typed.any():
            joined = np.isin(lines, [line, *lines[typed]])
            places[joined], across[joined] = places[lines == line][0], boxes[joined, 0]
    return np.lexsort((across, places))


def _rounds(suspects: dict[int, list[int]], boxes: np.ndarray) -> list[list[int]]:
    """Objects that lie on each other are taken away in turn, or one would pass for the other."""
    frames = np.array([_frame(boxes[own]) for own in suspects.values()])
    turns = np.zeros(len(frames), int)
    for index, frame in enumerate(frames):
        taken = set(turns[:index][_overlaps(frames[:index], frame)].tolist())
        turns[index] = next(turn for turn in count() if turn not in taken)
    return [np.array(list(suspects))[turns == turn].tolist() for turn in np.unique(turns)]


def _shows(page: pdfium.PdfPage, owners: Iterable[int], boxes: np.ndarray) -> np.ndarray:
    """For each box, whether it looks any different without those text objects."""
    scale, pictures = min(2.0, 2000 / max(page.get_size())), []
    for is_active in (False, True):
        for owner in owners:
            raw.FPDFPageObj_SetIsActive(ctypes.cast(owner, raw.FPDF_PAGEOBJECT), is_active)
        pictures.append(page.render(scale, grayscale=True).to_numpy().astype(np.int16))
    changed = np.abs(pictures[0] - pictures[1]) > _LEAST_CHANGE
    bands = (np.rint(_band(box) * scale).clip(0).astype(int) for box in boxes)
    return np.array([changed[y0 : y1 + 1, x0 : x1 + 1].any() for x0, y0, x1, y1 in bands])


def _frame(boxes: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _band(box: np.ndarray) -> np.ndarray:
    """Clear of the lines above and below, and of the letters on either side."""
    width, height = box[2:] - box[:2]
    inset = min(width, height) / 4
    return box + np.array([inset, 0.2 * height, -inset, -0.15 * height])


def _overlaps(boxes: np.ndarray, box: np.ndarray) -> Any:
    band = _band(box)
    return (boxes[:, :2] < band[2:]).all(axis=1) & (boxes[:, 2:] > band[:2]).all(axis=1)
