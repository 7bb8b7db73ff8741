"""The reader's part. A cell's excerpts are spliced into one passage, so that rivals meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from robust_qa.task.examples import Example
from robust_qa.task.settings import Windowing
from robust_qa.task.windows import Predict, Windows, cut_windows

_GAP = " ... "
_AROUND = 130  # characters that the reader sees on either side of a span


@dataclass(frozen=True)
class Splice:
    question: str
    text: str  # the whole document
    excerpts: Sequence[tuple[int, int]]  # in order, and apart

    @property
    def passage(self) -> str:
        return _GAP.join(self.text[low:high] for low, high in self.excerpts)

    def moved(self, places: np.ndarray) -> np.ndarray:
        """Places in the document as places in the passage, or as -1 if they are not in it."""
        moved, offset = np.full(places.shape, -1), 0
        for low, high in self.excerpts:
            inside = (low <= places[:, 0]) & (places[:, 1] <= high)
            moved[inside] = places[inside] - low + offset
            offset += high - low + len(_GAP)
        return moved


def windows_of(splices: Sequence[Splice], tokenizer: Tokenizer, windowing: Windowing) -> Windows:
    examples = [Example(splice.question, splice.question, splice.passage) for splice in splices]
    return cut_windows(examples, tokenizer, windowing)


def slots_of(windows: Windows, window: int, places: np.ndarray) -> np.ndarray:
    """[places, start | end]: slots for places in the passage, or 0 where the window lacks them."""
    first = windows.first[window]
    tokens = windows.passage_spans[first : first + windows.size[window]]
    start = np.searchsorted(tokens[:, 1], places[:, 0], side="right") + 1
    end = np.searchsorted(tokens[:, 0], places[:, 1])
    inside = (tokens[0, 0] <= places[:, 0]) & (places[:, 1] <= tokens[-1, 1]) & (start <= end)
    return np.stack([start, end], axis=1) * inside[:, None]


def reader_scores(
    splice: Splice, index: int, windows: Windows, logits: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """For each place in the document, how far it leads "no answer"; -inf if it was not read."""
    scores, moved, nothing = np.full(len(places), -np.inf), splice.moved(places), np.inf
    for window in windows.of_example(index):
        slots, own = slots_of(windows, window, moved), logits[windows.slot_bounds[window] :]
        found = np.where(slots[:, 0] > 0, own[slots[:, 0], 0] + own[slots[:, 1], 1], -np.inf)
        scores, nothing = np.maximum(scores, found), min(nothing, own[0].sum())
    return scores - nothing


@dataclass(frozen=True)
class SpanReader:
    tokenizer: Tokenizer
    windowing: Windowing
    predict: Predict

    def scores(self, splices: Sequence[Splice], places: Sequence[np.ndarray]) -> list[np.ndarray]:
        """`reader_scores` for each splice's places, from one call of the model."""
        windows = windows_of(splices, self.tokenizer, self.windowing)
        logits = self.predict(windows)
        pairs = enumerate(zip(splices, places, strict=True))
        return [reader_scores(splice, n, windows, logits, own) for n, (splice, own) in pairs]


def question_for(heading: str) -> str:
    """What the reader is asked."""
    return heading if "?" in heading else f"What is the {heading.lower()}?"


def excerpt_around(text: str, start: int, end: int) -> tuple[int, int]:
    """Cut at spaces, if there are any."""
    low, high = max(start - _AROUND, 0), min(end + _AROUND, len(text))
    if low and (space := text.find(" ", low, start)) >= 0:
        low = space + 1
    if high < len(text) and (space := text.rfind(" ", end, high)) >= 0:
        high = space
    return low, high


def merged(excerpts: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for low, high in sorted(excerpts):
        if joined and low <= joined[-1][1]:
            low, high = joined[-1][0], max(high, joined.pop()[1])
        joined.append((low, high))
    return joined
