"""A linear model over candidates of words, whose features are hashed into a table of weights.

A stretch's score is a sum over its first word, its last word, the words inside it and itself as a
whole. So thousands of spans cost little more than the few hundred words that they share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from robust_qa.task.examples import encodable

_BITS = 18
TABLE = 2**_BITS
_MIX = np.uint64(0x9E3779B97F4A7C15)

# The first weights have fixed meanings. STOP + n scores "nothing more" after n values.
STOP, STOPS = 0, 4
SEARCH, QUESTION, RANKER, READER, SEEN, BORDER = range(STOPS, STOPS + 6)
FIXED = 16

Feature = tuple[np.ndarray, np.ndarray | float]  # weights' numbers [items] or [items, n]; a value


@lru_cache(maxsize=1024)
def code_of(text: str) -> int:
    return int.from_bytes(blake2b(encodable(text).encode(), digest_size=8).digest(), "little")


def hashed(name: str, *codes: np.ndarray, value: np.ndarray | float = 1.0) -> Feature:
    """A feature for each combination of these codes."""
    mixed = np.full(np.shape(codes[0]), code_of(name), np.uint64)
    for code in codes:
        mixed = (mixed ^ code.astype(np.uint64)) * _MIX
        mixed ^= mixed >> np.uint64(29)
    return np.maximum((mixed * _MIX) >> np.uint64(64 - _BITS), FIXED), value


def measured(weight: int, values: np.ndarray) -> Feature:
    return np.full(len(values), weight), values


@dataclass(frozen=True)
class Features:
    numbers: np.ndarray  # [items, features] into the weights
    values: np.ndarray

    @classmethod
    def of(cls, count: int, features: Sequence[Feature] = ()) -> "Features":
        widths = [numbers.shape[1] if numbers.ndim > 1 else 1 for numbers, _ in features]
        table = cls(*(np.empty((count, sum(widths)), kind) for kind in (np.int32, np.float32)))
        column = 0
        for (numbers, values), width in zip(features, widths, strict=True):
            columns = slice(column, column + width) if numbers.ndim > 1 else column
            table.numbers[:, columns], table.values[:, columns] = numbers, values
            column += width
        return table

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", weights[self.numbers], self.values)


@dataclass(frozen=True)
class Candidates:
    """Chunks or spans of one document."""

    places: np.ndarray  # [candidates, 2]: [start, end) in the text
    whole: Features  # of each stretch
    first: np.ndarray  # [candidates] into the next three, which have a row for each word
    last: np.ndarray
    opening: Features
    closing: Features
    inside: Features

    @classmethod
    def without_words(cls, places: np.ndarray, whole: Features) -> "Candidates":
        none = np.zeros(len(places), int)
        return cls(places, whole, none, none, *[Features.of(1)] * 3)

    def __len__(self) -> int:
        return len(self.places)

    def scores(self, weights: np.ndarray) -> np.ndarray:
        inside = self.inside.scores(weights)
        through = np.cumsum(inside, dtype=np.float64)
        opening = self.opening.scores(weights) + inside - through
        closing = self.closing.scores(weights) + through
        return opening[self.first] + closing[self.last] + self.whole.scores(weights)


def log_bucket(counts: np.ndarray, steps: int = 1) -> np.ndarray:
    """The same number for counts of about the same size; `steps` buckets for each doubling."""
    return (steps * np.log2(np.maximum(counts, 0) + 1)).astype(int)
