"""One short training window for each question: its answer beside its most tempting rival.

Spliced into one window, the two compete in one softmax, as they do when a whole document is
decoded. A long document then costs no more to train on than a paragraph.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robust_qa.task.examples import Example
from robust_qa.task.windows import Windows, spliced

WHOLE = 256  # tokens; a passage of up to this many is trained on as it is
AROUND_ANSWER, AROUND_RIVAL = 112, 64
_MARGIN = 16  # at least this much stays on each side of an answer


def excerpts(
    examples: Sequence[Example], labelled: Windows, read: Windows, logits: np.ndarray
) -> Windows:
    """`logits` are the starting model's on `read`, whose passages are those of `labelled`."""
    generator = np.random.default_rng(0)
    kept, labels = {}, []
    for index in np.unique(labelled.example).tolist():
        rows = labelled.of_example(index)
        slots, places = read.passage_slots(index)
        start_logits = logits[slots, 0]
        if labelled.label[rows].any():
            found, label = _answered(
                examples[index], labelled, rows, places, start_logits, generator
            )
        else:
            passage = labelled.first[rows[0]], (labelled.first + labelled.size)[rows].max()
            size = min(WHOLE, labelled.size[rows].max())
            found = _stretch(places[start_logits.argmax()] - size // 2, size, *passage)
            label = [0, 0]
        kept[index] = found
        labels.append(label)
    return replace(spliced(labelled, kept), label=np.array(labels, np.int64).reshape(-1, 2))


def _stretch(first: int, size: int, low: int, high: int) -> np.ndarray:
    """`size` places from `first`, moved or cut to lie within [low, high)."""
    first = max(low, min(first, high - size))
    return np.arange(first, min(first + size, high))


def _answered(
    example: Example,
    labelled: Windows,
    rows: np.ndarray,
    places: np.ndarray,
    start_logits: np.ndarray,
    generator: np.random.Generator,
) -> tuple[np.ndarray, list[int]]:
    window = rows[(labelled.label[rows, 0] > 0).argmax()]
    low, high = labelled.first[window] + labelled.label[window] - 1
    passage = labelled.first[rows[0]], (labelled.first + labelled.size)[rows].max()
    room, length = labelled.size[rows].max(), high - low + 1
    if len(rows) == 1 and room <= WHOLE:
        return np.arange(*passage), labelled.label[window].tolist()

    # The answer's place is drawn, or the model would learn to look in the middle.
    spare = min(AROUND_ANSWER, room - length)
    margin = min(_MARGIN, spare // 2)
    kept = _stretch(low - generator.integers(margin, spare - margin + 1), length + spare, *passage)
    size = min(AROUND_RIVAL, room - len(kept))
    outside = (places < kept[0]) | (places > kept[-1])
    for place in places[outside][np.argsort(-start_logits[outside], kind="stable")] if size else ():
        rival = _stretch(place - size // 2, size, *passage)
        spans = labelled.passage_spans[rival]
        text = example.context[spans[0, 0] : spans[-1, 1]].casefold()
        # A stretch that repeats the answer's text is no fair example of a wrong place.
        if not any(answer.text.casefold() in text for answer in example.answers):
            kept = np.union1d(kept, rival)
            break
    return kept, (np.searchsorted(kept, [low, high]) + 1).tolist()
