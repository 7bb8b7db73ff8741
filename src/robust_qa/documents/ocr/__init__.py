"""The text in a picture of a page, by the networks that come with RapidOCR."""

import re
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from robust_qa.documents.limits import time_for_ocr
from robust_qa.documents.reflow.lines import Page, Phrase, line_of, turned

LONGEST_SIDE = 2000  # pixels: 170 to the inch on a page of A4

_SHORTEST_SIDE = 736  # pixels; the engine finds lines poorly in a smaller picture
_LEAST_CONTRAST = 40  # of 255, between ink and paper
_MOST_DUST = 1000  # pixels of ink on a page that is blank
_LEGIBLE = 0.6  # the engine's confidence in a line
_SURE = 0.985  # below it, a line is read again with care
_UPRIGHT = 0.85  # its mean confidence; a page below it may be upside down
_FEWEST_LINES_IN_COLUMN = 4
_HALF_KNOWN = re.compile("[ươƯƠ]|[đĐ][ăâêôĂÂÊÔ]|[Α-ω]{4}")  # Vietnamese and Greek lose letters


class _Found(NamedTuple):
    text: str
    score: float
    unread: float  # the width of ink that gave no letter, in heights of the line
    picture: np.ndarray
    corners: np.ndarray  # clockwise from the top left of the text, in pixels


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


def read_picture(pixels: np.ndarray, width: float, typed: Page | None = None) -> Page:
    """For a page of that width. What it holds as `typed` text is kept, and not read again."""
    with time_for_ocr():
        found, turns = _upright_lines(pixels)
        found = [line if line.score > _SURE else _with_care(line) for line in found]
    page = typed or Page()
    size = np.array(pixels.shape[:2] if turns % 2 else pixels.shape[1::-1])
    typed_boxes = page.boxes[~np.isnan(page.boxes[:, 0])]
    legible, boxes = [], []
    for line in found:
        characters = _character_boxes(line, size, turns)
        if line.score >= _LEGIBLE and not _is_typed(characters, typed_boxes):
            legible.append(line)
            boxes.append(characters)
    unsure = sum(len(line.text) for line in found if line.score < _LEGIBLE)
    missed = all(line.score < _LEGIBLE for line in found) and _ink(pixels).sum() > _MOST_DUST
    if unsure > 10 + sum(len(line.text) for line in found) / 10 or missed:
        page.fault = "OCR could not make out all of"
    elif _has_unknown_letters(found):
        page.fault = "OCR reads Latin letters, Chinese and Japanese, and missed others on"
    if not legible:
        return page
    phrases = _phrases(legible, len(page.boxes), width / pixels.shape[1])
    if turns:  # they are upright on the page as it is shown, and the scan is not
        page.stamps, page.phrases = page.stamps + page.phrases, []
    page.phrases = _by_columns(sorted(phrases + page.phrases, key=lambda phrase: phrase.bottom))
    page.boxes, page.scanned = np.concatenate([page.boxes, *boxes]), True
    return page


def _has_unknown_letters(lines: list[_Found]) -> bool:
    """The engine passes over them, or takes them for Latin ones, and is sure of the rest."""
    text = "".join(line.text for line in lines)
    is_rule = re.compile(r"[\W_]{4,}").fullmatch  # of stars, say, which it does not count well
    unread = sum(line.unread for line in lines if not is_rule(line.text))
    return unread > 1 + len(text) / 50 or len(_HALF_KNOWN.findall(text)) > len(text) / 500


def _with_care(line: _Found) -> _Found:
    from robust_qa.documents.ocr.engine import read_line

    return _Found(*read_line(line.picture, quickly=False), line.picture, line.corners)


def _lines(pixels: np.ndarray) -> list[_Found]:
    """Wide margins cost time, and the engine can overlook a line that stands alone in them."""
    from robust_qa.documents.ocr.engine import find_lines, read_line

    ink = _ink(pixels)
    if not ink.any():
        return []
    (top, bottom), (left, right) = _around(ink.any(axis=1)), _around(ink.any(axis=0))
    return [
        _Found(*read_line(picture, quickly=True), picture, corners + np.array([left, top]))
        for corners, picture in find_lines(pixels[top:bottom, left:right])
    ]


def _ink(pixels: np.ndarray) -> np.ndarray:
    green = pixels[:, :, 1].astype(np.int16)
    return np.abs(green - int(np.median(green[::8, ::8]))) > _LEAST_CONTRAST


def _around(inked: Any) -> tuple[int, int]:
    first, last = np.flatnonzero(inked)[[0, -1]].tolist()
    margin = max((_SHORTEST_SIDE - (last - first)) // 2, 32)
    return max(first - margin, 0), last + margin


def _upright_lines(pixels: np.ndarray) -> tuple[list[_Found], int]:
    """Also the quarter turns, against the clock, after which the picture reads best."""
    readings = {0: _lines(pixels)}
    spans = [np.ptp(line.corners, axis=0) for line in readings[0]]
    if not spans:
        return [], 0
    across, down = np.sum(spans, axis=0)
    first = int(down > across)
    if first:
        readings = {1: _lines(np.rot90(pixels))}
    if _mean_score(readings[first]) < _UPRIGHT:
        readings[first + 2] = _lines(np.rot90(pixels, first + 2))
    best = max(readings, key=lambda turns: _mean_score(readings[turns]))
    return readings[best], best


def _mean_score(lines: list[_Found]) -> float:
    return float(np.mean([line.score for line in lines] or [0]))


def _character_boxes(line: _Found, size: np.ndarray, turns: int) -> np.ndarray:
    """Evenly along the line, as shares of the picture as it was given."""
    steps = np.linspace(0, 1, len(line.text) + 1)[:, None]
    top_left, top_right, bottom_right, bottom_left = line.corners / size
    upper = top_left + steps * (top_right - top_left)
    lower = bottom_left + steps * (bottom_right - bottom_left)
    boxes = turned(np.hstack([upper[:-1], lower[1:]]), turns, 1, 1)
    boxes[[character == " " for character in line.text]] = np.nan
    return boxes


def _is_typed(characters: np.ndarray, typed: np.ndarray) -> bool:
    (left, top), (right, bottom) = np.nanmin(characters, 0)[:2], np.nanmax(characters, 0)[2:]
    across, down = (typed[:, 0] + typed[:, 2]) / 2, (typed[:, 1] + typed[:, 3]) / 2
    inside = (left < across) & (across < right) & (top < down) & (down < bottom)
    return bool(inside.sum() > len(characters) * 0.6)


def _phrases(lines: list[_Found], first: int, scale: float) -> list[Phrase]:
    """With a crooked page set straight, so that a label is level with its value."""
    corners = np.array([line.corners for line in lines]) * scale
    run, fall = (corners[:, 1] - corners[:, 0] + corners[:, 2] - corners[:, 3]).T
    slope = np.average(fall / np.maximum(run, 1), weights=np.maximum(run, 1) ** 2)
    corners = corners @ np.array([[1, -slope], [slope, 1]])
    heights = np.maximum(corners[:, 2:, 1].mean(axis=1) - corners[:, :2, 1].mean(axis=1), 1)
    # A box has a margin, and is as high as the letters that happen to be in it.
    usual = np.median(heights)
    heights = 0.85 * np.where(np.abs(heights / usual - 1) < 0.3, usual, heights)
    phrases = []
    for line, box, height in zip(lines, corners, heights.tolist(), strict=True):
        left, right, middle = box[:, 0].min(), box[:, 0].max(), box[:, 1].mean()
        inset = height / 5
        phrases.append(
            Phrase(line.text, first, left + inset, right - inset, middle + height / 2, height)
        )
        first += len(line.text)
    return phrases


def _by_columns(phrases: list[Phrase]) -> list[Phrase]:
    """From the top down, but prose that stands in columns one column after the other."""
    prose = [phrase for phrase in phrases if line_of([phrase], 0).is_prose]
    for gutter in sorted(phrase.left - phrase.height / 2 for phrase in prose):
        left = [phrase for phrase in prose if phrase.right < gutter]
        right = [phrase for phrase in prose if phrase.left > gutter]
        if min(len(left), len(right)) < _FEWEST_LINES_IN_COLUMN:
            continue
        gutter = min(gutter, max(phrase.right for phrase in left) + 1)  # clauses' numbers hang out
        top = max(left[0].bottom, right[0].bottom) - 3 * left[0].height
        bottom = max(left[-1].bottom, right[-1].bottom) + left[0].height / 2
        beside = [phrase for phrase in phrases if top < phrase.bottom < bottom]
        first = [phrase for phrase in beside if phrase.left < gutter]
        second = [phrase for phrase in beside if phrase.left >= gutter]
        crossing = [phrase for phrase in first if phrase.right > gutter]
        if len(crossing) < len(first) / 4 and any(phrase.text[0].islower() for phrase in right):
            above = [phrase for phrase in phrases if phrase.bottom <= top]
            below = [phrase for phrase in phrases if phrase.bottom >= bottom]
            return above + first + _by_columns(second) + below
    return phrases
