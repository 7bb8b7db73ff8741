"""From logits to answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robust_qa.study.recipe import Decoding
from robust_qa.task.examples import Example
from robust_qa.task.windows import Windows


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    start: int
    end: int
    score: float  # start logit + end logit


NO_SPAN = Span("", 0, 0, -np.inf)


def span_scores(
    windows: Windows, logits: np.ndarray, example: int, decoding: Decoding
) -> tuple[np.ndarray, np.ndarray]:
    """The score of every allowed span of one example, and the characters of each slot.

    Scores are [slots, lengths]: entry (i, k) starts at slot i and has shortest_answer + k tokens.
    Raw logits are compared across windows. A softmax per window would make the best guess of a
    window of filler look certain.
    """
    own_windows = windows.of_example(example)
    widest = int(windows.size[own_windows].max(initial=0))
    longest = max(min(decoding.longest_answer, widest), decoding.shortest_answer)
    scores, characters = [], []
    for window in own_windows:
        first, size = windows.first[window], windows.size[window]
        spans = windows.passage_spans[first : first + size]
        own = logits[windows.slot_bounds[window] + 1 : windows.slot_bounds[window + 1]]
        own = np.where((spans[:, 0] < spans[:, 1])[:, None], own.astype(np.float64), -np.inf)
        ends = np.concatenate([own[:, 1], np.full(longest - 1, -np.inf)])
        reachable = sliding_window_view(ends, longest)[:, decoding.shortest_answer - 1 :]
        scores.append(own[:, :1] + reachable)
        characters.append(spans)
    if not scores:
        return np.empty((0, 1)), np.empty((0, 2), np.int32)
    return np.concatenate(scores), np.concatenate(characters)


def ranked_spans(
    context: str, scores: np.ndarray, characters: np.ndarray, decoding: Decoding
) -> Iterator[Span]:
    """Distinct spans, best first. Overlapping windows offer the same one twice."""
    seen = set()
    for flat in _descending(scores.ravel()):
        slot, extra = divmod(flat, scores.shape[1])
        score = float(scores[slot, extra])
        if score == -np.inf:
            return
        start = int(characters[slot, 0])
        end = int(characters[slot + decoding.shortest_answer - 1 + extra, 1])
        if (start, end) not in seen:
            seen.add((start, end))
            yield Span(context[start:end], start, end, score)


def _descending(values: np.ndarray) -> Iterator[int]:
    if values.size:
        yield int(values.argmax())  # most callers stop here and never pay for the sort
        yield from np.argsort(-values, kind="stable")[1:].tolist()


def best_spans(
    examples: Sequence[Example], windows: Windows, logits: np.ndarray, decoding: Decoding
) -> list[Span]:
    best = []
    for index, example in enumerate(examples):
        scores, characters = span_scores(windows, logits, index, decoding)
        best.append(next(ranked_spans(example.context, scores, characters, decoding), NO_SPAN))
    return best
