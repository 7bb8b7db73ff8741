"""Long documents are mostly windows without an answer. Keep those that tempt the model."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robust_qa.study.recipe import Decoding
from robust_qa.task.examples import Example
from robust_qa.task.spans import span_scores
from robust_qa.task.windows import Windows

_LONGEST_ANSWER = 15, 256  # the range within which it is fitted


def keep_windows(windows: Windows, kept: np.ndarray) -> Windows:
    """Examples keep their numbers, and those that lose every window have none."""
    own = {name: getattr(windows, name)[kept] for name in ("example", "first", "size", "label")}
    return replace(windows, **own)


def slots_of(windows: Windows, kept: np.ndarray) -> np.ndarray:
    """A mask over logits, from a mask over windows."""
    return np.repeat(kept, windows.size + 1)


def window_appeal(windows: Windows, logits: np.ndarray) -> np.ndarray:
    """The score of each window's best span."""
    appeal = np.empty(len(windows))
    for example in np.unique(windows.example):
        own = windows.of_example(example)
        best_at_slot = span_scores(windows, logits, example, Decoding())[0].max(axis=1)
        appeal[own] = np.maximum.reduceat(
            best_at_slot, np.cumsum(windows.size[own]) - windows.size[own]
        )
    return appeal


def most_appealing(windows: Windows, appeal: np.ndarray, count: int) -> np.ndarray:
    """A mask of up to `count` windows of each question. An appeal of -inf rules a window out."""
    order = np.lexsort((-appeal, windows.example))
    rank = np.empty(len(windows), int)
    rank[order] = np.arange(len(windows)) - windows.window_bounds[windows.example[order]]
    return (rank < count) & (appeal > -np.inf)


def training_windows(
    examples: Sequence[Example], labelled: Windows, plain: Windows, appeal: np.ndarray, count: int
) -> Windows:
    """Every window that holds an answer, and the `count` most appealing of those that do not.

    A window that repeats the answer's text is no fair example of "not in here", and is left out.
    """
    known = dict(
        zip(zip(plain.example.tolist(), plain.first.tolist(), strict=True), appeal, strict=True)
    )
    holds, own = labelled.label[:, 0] > 0, np.full(len(labelled), -np.inf)
    for window in np.flatnonzero(~holds):
        index, first = int(labelled.example[window]), int(labelled.first[window])
        spans = labelled.passage_spans[first : first + labelled.size[window]]
        text = examples[index].context[spans[0, 0] : spans[-1, 1]].casefold()
        if not any(answer.text.casefold() in text for answer in examples[index].answers):
            own[window] = known[index, first]
    return keep_windows(labelled, holds | most_appealing(labelled, own, count))


def fitted_decoding(labelled: Windows) -> Decoding:
    """Room for nearly all of the user's answers and a quarter more, but not for one freak."""
    holding = labelled.label[:, 0] > 0
    _, first = np.unique(labelled.example[holding], return_index=True)
    lengths = np.diff(labelled.label[holding][first])[:, 0] + 1
    if not lengths.size:
        return Decoding()
    longest = math.ceil(1.25 * np.quantile(lengths, 0.98, method="higher"))
    return Decoding(longest_answer=int(np.clip(longest, *_LONGEST_ANSWER)))
