"""Fit decoding to the lengths of the user's answers. No score has a part in it."""

import math

import numpy as np

from robust_qa.task.settings import Decoding
from robust_qa.task.windows import Windows

_LONGEST_ANSWER = 15, 256  # the range within which it is fitted


def fitted_decoding(labelled: Windows) -> Decoding:
    """Room for nearly all of the user's answers and a quarter more, but not for one freak."""
    holding = labelled.label[:, 0] > 0
    _, first = np.unique(labelled.example[holding], return_index=True)
    lengths = np.diff(labelled.label[holding][first])[:, 0] + 1
    if not lengths.size:
        return Decoding()
    longest = math.ceil(1.25 * np.quantile(lengths, 0.98, method="higher"))
    longest = int(np.clip(longest, *_LONGEST_ANSWER))
    return Decoding(
        longest_answer=longest, pool_texts=True, expected_f1=True, overlap_confidence=True
    )
