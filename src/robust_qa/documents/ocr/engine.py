"""Find the lines in a picture, and read them."""

import re
from typing import Any

import cv2
import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess
from rapidocr.utils.process_img import get_rotate_crop_image

from robust_qa.documents.ocr import networks
from robust_qa.documents.reflow.lines import UNSPACED

_PIXELS_TO_SEARCH = 500_000  # 80 to the inch on a page are enough to find its lines
_LOWEST_LINE = 11  # pixels, as the finder sees it; lower ones are sought again, enlarged
_LIGATURE = re.compile(r"\bAE(?=[a-zæøå]{2})")  # the reader takes Æ for two capitals


def find_lines(pixels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The corners of each, and its picture."""
    pixels = np.ascontiguousarray(pixels[:, :, ::-1])  # the networks take blue first
    scale = min((_PIXELS_TO_SEARCH / pixels[:, :, 0].size) ** 0.5, 2)
    boxes = _boxes(pixels, scale)
    heights = [min(cv2.minAreaRect(box)[1]) for box in boxes]
    if scale < 1 and np.median(heights or [0]) * scale < _LOWEST_LINE:
        boxes = _boxes(pixels, min(2 * scale, 1.2))
    return [(box, _trimmed(get_rotate_crop_image(pixels, box))) for box in boxes]


def read_line(picture: np.ndarray, quickly: bool) -> tuple[str, float, float]:
    """Its text, the mean confidence in a letter, and the width of ink that gave no letter.

    One line at a time: in a batch, the padding costs more than is saved.
    """
    height = networks.QUICK_HEIGHT if quickly else networks.HEIGHT
    width = max(round(networks.HEIGHT * picture.shape[1] / picture.shape[0]), networks.HEIGHT)
    chances = _run(networks.reader(height), cv2.resize(picture, (width, height)))  # step, letter
    best, alphabet = chances.argmax(axis=1), networks.alphabet()
    starts = np.flatnonzero(np.diff(best, prepend=-1))  # a letter may last for several steps
    letters = [alphabet[number] for number in best[starts]]
    inked = [bool(letter.strip()) for letter in letters]
    scores = np.maximum.reduceat(chances.max(axis=1), starts)[inked]
    text = _LIGATURE.sub("Æ", " ".join("".join(letters).split()))
    reach = 0.7 if max(text, default="") >= UNSPACED else 0.35  # half a letter's width, or more
    unread = _unread(picture, (starts[inked] + 0.5) / len(best), reach)
    return text, float(scores.mean()) if text else 0.0, unread


def _run(network: Any, picture: np.ndarray) -> np.ndarray:
    given = picture.transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
    return network.run(None, {"x": given})[0][0]


def _boxes(pixels: np.ndarray, scale: float) -> list[np.ndarray]:
    size = [max(round(side * scale / 32), 1) * 32 for side in pixels.shape[1::-1]]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    chances = _run(networks.finder(), cv2.resize(pixels, size, interpolation=method))
    outline = DBPostProcess(box_thresh=0.5, unclip_ratio=1.6, use_dilation=True)
    return list(outline(chances[None], pixels.shape[:2])[0])


def _ink(line: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(np.ascontiguousarray(line), cv2.COLOR_BGR2GRAY)
    light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1].astype(bool)
    return ~light if light[[0, -1]].mean() > 0.5 else light


def _trimmed(line: np.ndarray) -> np.ndarray:
    """The finder leaves wide margins around small print, whose letters would be too narrow."""
    rows = np.flatnonzero(_ink(line).any(axis=1))
    if len(rows) < len(line) / 3:
        return line
    margin = len(rows) // 4
    return line[max(rows[0] - margin, 0) : rows[-1] + margin + 1]


def _unread(line: np.ndarray, places: np.ndarray, reach: float) -> float:
    """In heights of the line, as is `reach`. The letters' `places` are shares of its width."""
    height, width, _ = line.shape
    tall = np.flatnonzero(_ink(line).sum(axis=0) > height / 6)  # unlike a rule or a row of dots
    distances = np.abs(tall[:, None] - places * width).min(axis=1, initial=width)
    return float((distances > reach * height).sum() / height)
