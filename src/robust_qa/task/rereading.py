"""Read a passage twice: all of it, and then only its likeliest sentences.

A small model is easily distracted, and never sees rivals from different windows side by side.
The second reading is folded into the logits of the first, so they decode as any others do.
"""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from robust_qa.task.examples import Example
from robust_qa.task.windows import Predict, Windows, spliced

# A full stop after an initial or a title such as "Dr" ends no sentence, nor does a wrapped line.
_FULL_STOP = r"""(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?]["”')]?\s+"""
SENTENCE_END = rf"{_FULL_STOP}|\n(?![a-z])\s*|[。！？]\s*"
_CLAUSE_END = rf"{SENTENCE_END}|[,;]\s+|[)，；]|(?=\()"
# Where to cut, and how many parts to keep. Clauses are for passages of too few sentences.
_CUTS = (SENTENCE_END, 4), (_CLAUSE_END, 2)


def reread(
    examples: Sequence[Example], windows: Windows, logits: np.ndarray, predict: Predict
) -> np.ndarray:
    """`logits` are what `predict` gave for `windows`."""
    kept = likeliest_parts(examples, windows, logits)
    if not kept:
        return logits
    shorter, logits = spliced(windows, kept), logits.copy()
    again = np.split(predict(shorter), shorter.slot_bounds[1:-1])
    for (index, places), shorter_logits in zip(kept.items(), again, strict=True):
        slots, at = windows.passage_slots(index)
        inside = np.isin(at, places)
        second = shorter_logits[1:][np.searchsorted(places, at[inside])]
        logits[slots[inside]] = _agreed(logits[slots[inside]], second)
    return logits


def likeliest_parts(
    examples: Sequence[Example], windows: Windows, logits: np.ndarray
) -> dict[int, np.ndarray]:
    """By example, the places of the tokens to read again. They fit into one of its windows."""
    ends = cache(lambda pattern, text: np.array([end.end() for end in re.finditer(pattern, text)]))
    kept = {}
    for index in np.unique(windows.example).tolist():
        slots, at = windows.passage_slots(index)
        places, place_of_slot = np.unique(at, return_inverse=True)
        starts = windows.passage_spans[places, 0]
        for pattern, count in _CUTS:
            part = np.searchsorted(ends(pattern, examples[index].context), starts, side="right")
            if len(np.unique(part)) > count:
                break
        else:
            continue
        shares = np.exp(logits[slots] - _log_total(logits[slots]))
        likelihood = np.bincount(part[place_of_slot], shares.sum(axis=1))
        best = np.argsort(-likelihood, kind="stable")[:count]
        room = windows.size[windows.of_example(index)].max()
        if (fitting := best[np.bincount(part)[best].cumsum() <= room]).size:
            kept[index] = places[np.isin(part, fitting)]
    return kept


def _agreed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The mean of two readings, with the first one's total probability.

    The rest of the passage and [CLS], which were read once, can then still be compared with it.
    """
    mean = (first + second) / 2
    return mean - _log_total(mean) + _log_total(first)


def _log_total(logits: np.ndarray) -> np.ndarray:
    return np.logaddexp.reduce(logits, axis=0, dtype=np.float64)
