"""Text that is on a page but does not show: under a box or a picture, or in a hidden layer."""

import ctypes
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
    last_cover = np.full(len(boxes), np.inf if drawings.has_hidden_layers else -1.0)
    last_cover[invisible] = -1
    for order, box, is_picture in drawings.covers():
        under = within(boxes, box) & ~(invisible & is_picture)
        last_cover[under] = np.maximum(last_cover[under], order)
    suspects: dict[int, list[int]] = {}  # characters, by the address of their text object
    for index in np.flatnonzero(last_cover >= 0).tolist():
        owner = address(raw.FPDFText_GetTextObject(text_page, int(indices[index])))
        if drawings.text_order.get(owner, np.inf) < last_cover[index]:
            suspects.setdefault(owner, []).append(index)
    found = np.zeros(len(boxes), bool)
    if suspects:
        page = text_page.page
        scale = min(2.0, 2000 / max(page.get_size()))
        whole = _picture(page, scale, [])
        for owners in _rounds(suspects, boxes):
            changed = np.abs(whole - _picture(page, scale, owners)) > _LEAST_CHANGE
            for index in (index for owner in owners for index in suspects[owner]):
                left, top, right, bottom = (boxes[index] * scale).clip(0)
                # Clear of the lines above and below.
                rows = slice(
                    int(top + 0.2 * (bottom - top)), int(bottom - 0.15 * (bottom - top)) + 1
                )
                found[index] = not changed[rows, round(left) : round(right) + 1].any()
    return found


def _rounds(suspects: dict[int, list[int]], boxes: np.ndarray) -> list[list[int]]:
    """Objects that lie on each other are taken away in turn, or one would pass for the other."""
    frames = np.array(
        [[*boxes[own, :2].min(0), *boxes[own, 2:].max(0)] for own in suspects.values()]
    )
    turns = np.zeros(len(frames), int)
    for index, frame in enumerate(frames):
        shared = np.minimum(frames[:index, 2:], frame[2:]) - np.maximum(
            frames[:index, :2], frame[:2]
        )
        taken = set(turns[:index][shared.min(axis=1) > 2].tolist())
        turns[index] = next(turn for turn in count() if turn not in taken)
    owners = np.array(list(suspects))
    return [owners[turns == turn].tolist() for turn in range(turns.max() + 1)]


def _picture(page: pdfium.PdfPage, scale: float, without: list[int]) -> np.ndarray:
    objects: list[Any] = [ctypes.cast(one, raw.FPDF_PAGEOBJECT) for one in without]
    for one in objects:
        raw.FPDFPageObj_SetIsActive(one, False)
    picture = page.render(scale, grayscale=True).to_numpy().astype(np.int16)
    for one in objects:
        raw.FPDFPageObj_SetIsActive(one, True)
    return picture
