"""Finetune the reader on the excerpts that the ranker finds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robust_qa.fields.copied.field import Ranked, excerpt_around, merged
from robust_qa.fields.copied.ranking import Labelled
from robust_qa.fields.copied.reading import Splice, slots_of, windows_of
from robust_qa.finetuning.starts import Start
from robust_qa.task.examples import Answer, Example, Status
from robust_qa.task.windows import Windows

_TARGETS = 6  # labels of a window, among which its values share evenly


def training_splice(served: Splice, cell: Labelled, ranked: Ranked) -> Splice:
    """What the reader will be shown, with an excerpt for any value that this lacks."""
    excerpts = list(served.excerpts)
    for places in filter(len, cell.places):
        if (served.moved(places) < 0).all():
            at_value = np.isin(ranked.places[:, 0], places[:, 0])
            best = (
                ranked.places[at_value][ranked.scores[at_value].argmax()]
                if at_value.any()
                else places[0]
            )
            excerpts.append(excerpt_around(served.text, *best.tolist()))
    return replace(served, excerpts=merged(excerpts))


def training_windows(start: Start, splices: Sequence[Splice], cells: Sequence[Labelled]) -> Windows:
    """Every place of every value is a label. A window that holds none is labelled "no answer"."""
    windows = windows_of(splices, start.tokenizer, start.settings.windows)
    labels = np.zeros((len(windows), _TARGETS, 2), np.int64)
    for window, index in enumerate(windows.example):
        slots = (slots_of(windows, window, splices[index].moved(p)) for p in cells[index].places)
        values = [own[own[:, 0] > 0] for own in slots if own.any()]
        for target in range(_TARGETS * bool(values)):
            turn, value = divmod(target, len(values))
            labels[window, target] = values[value][turn % len(values[value])]
    whole = np.array([cell.is_whole for cell in cells])[windows.example]
    return replace(windows, label=labels).subset(whole | labels.any(axis=(1, 2)))


def labelled_splices(splices: Sequence[Splice], cells: Sequence[Labelled]) -> list[Example]:
    """What the reader is shown, as plain questions. An export is calibrated and tried on these."""
    examples = []
    for splice, cell in zip(splices, cells, strict=True):
        passage, places = (
            splice.passage,
            splice.moved(np.concatenate([np.empty((0, 2), int), *cell.places])),
        )
        answers = tuple(
            Answer(passage[start:end], start) for start, end in places.tolist() if start >= 0
        )
        if answers:
            examples.append(
                Example(cell.example.id, splice.question, passage, answers, Status.ANSWERED)
            )
    return examples
