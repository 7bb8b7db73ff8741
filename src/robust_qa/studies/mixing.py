"""Mix the probabilities of several models, for ensembles and mixtures of experts alike."""

from collections.abc import Sequence

import numpy as np

from robust_qa.task.windows import Windows

_EXAMPLES_AT_ONCE = 256


def log_probabilities(
    windows: Windows, logits: np.ndarray, examples: slice | None = None
) -> np.ndarray:
    """One softmax per question, over the passage tokens of all its windows.

    [CLS] stays out of the sum but is shifted with the rest, so that it can still be compared.
    """
    examples = examples or slice(0, windows.example_count)
    bounds = windows.window_bounds[examples.start : examples.stop + 1]
    slots = windows.slot_bounds[bounds]
    scores = logits[slots[0] : slots[-1]].astype(np.float64)
    if not len(scores):
        return scores
    passage = scores.copy()
    passage[windows.slot_bounds[bounds[0] : bounds[-1]] - slots[0]] = -np.inf
    sizes = np.diff(slots)
    starts, sizes = (slots[:-1] - slots[0])[sizes > 0], sizes[sizes > 0]
    peak = np.repeat(np.maximum.reduceat(passage, starts), sizes, axis=0)
    total = np.repeat(np.add.reduceat(np.exp(passage - peak), starts), sizes, axis=0)
    return scores - peak - np.log(total)


def mix(
    windows: Windows, members: Sequence[np.ndarray], weights: np.ndarray | None = None
) -> np.ndarray:
    """The log of the members' weighted mean probabilities, which decodes as logits do.

    `weights` is [examples, members], and equal by default.
    """
    if weights is None:
        weights = np.full((windows.example_count, len(members)), 1 / len(members))
    slots = windows.slot_bounds[windows.window_bounds]
    mixed = np.empty((slots[-1], 2))
    for first in range(0, windows.example_count, _EXAMPLES_AT_ONCE):
        chunk = slice(first, min(first + _EXAMPLES_AT_ONCE, windows.example_count))
        sizes = np.diff(slots[chunk.start : chunk.stop + 1])
        with np.errstate(divide="ignore"):  # a weight of 0 switches a member off
            log_weights = np.repeat(np.log(weights[chunk]), sizes, axis=0).T
        terms = np.stack([log_probabilities(windows, logits, chunk) for logits in members])
        terms += log_weights[:, :, None]
        terms.sort(axis=0)  # so that the members' order cannot reach the last bit of the sum
        total = np.exp(terms - terms[-1]).sum(axis=0)
        mixed[slots[chunk.start] : slots[chunk.stop]] = terms[-1] + np.log(total)
    return mixed
