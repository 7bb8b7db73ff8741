"""What the labelled documents have in common, to tell when a file is not just one more of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from robust_qa.fields.column import Column
from robust_qa.fields.linear import TABLE
from robust_qa.fields.text import Text, documents_with

_FAMILIAR = 0.6  # of the share of known words that an unusual labelled document has
_LIKELY, _SURE = 0.25, 0.4
_OPENING = 48  # words and signs


@dataclass(frozen=True)
class Familiar:
    ARRAYS: ClassVar = "known", "opening"

    # Whether each hashed pair of words was in any labelled document, and the share of
    # such that a document must have to count as one of their kind.
    known: np.ndarray = field(default_factory=lambda: np.ones(TABLE, bool), repr=False)
    least_known: float = 0.0
    # How much likelier each hashed word is in a document's opening, and what an opening adds up to.
    opening: np.ndarray = field(default_factory=lambda: np.zeros(TABLE), repr=False)
    least_opening: float = 1.0

    @classmethod
    def of(cls, texts: Sequence[Text]) -> "Familiar":
        documents = documents_with(texts)
        known_to_others = [(documents[text.phrases] > 1).mean() for text in texts]
        words = [text.pairs.numbers[:, 0] for text in texts]
        early = np.bincount(np.concatenate([np.unique(w[:_OPENING]) for w in words]), None, TABLE)
        later = np.concatenate([own[_OPENING:] for own in words])
        by_chance = np.bincount(later, None, TABLE) * _OPENING * len(texts) / max(len(later), 1)
        # One document is left out of each count, so that its own words do not flatter it.
        opening = np.log((early - 1).clip(min=0.1) / (by_chance + 1)).clip(min=0).astype(np.float32)
        own = [_openings(text, opening)[0] for text in texts]
        least_known = _FAMILIAR * float(np.quantile(known_to_others, 0.1))
        return cls(documents > 0, least_known, opening, max(float(np.median(own)) * 0.4, 1))

    def is_unlike(self, text: Text) -> bool:
        return bool(self.known[text.phrases].mean() < self.least_known)

    def parts(self, text: Text) -> list[Text]:
        """If some later lines read like a document's opening: what is before, and what follows."""
        if len(text.words) < 2 * _OPENING:
            return []
        lines = text.words.line_starts[:-1]
        lines = lines[(lines > 1.5 * _OPENING) & (lines < len(text.words) - _OPENING)]
        scores = _openings(text, self.opening)[lines]
        cuts: list[int] = []
        for line in lines[np.argsort(-scores, kind="stable")][
            : (scores >= self.least_opening).sum()
        ]:
            if all(abs(line - cut) > 2 * _OPENING for cut in cuts):
                cuts.append(line)
        if not cuts:
            return []
        # A heading may be repeated on each page, so the last one is tried beside the likeliest.
        first, *others = text.words.starts[[min(cuts), *{cuts[0], max(cuts)}]].tolist()
        return [Text.of(text.text[:first]), *(Text.of(text.text[cut:]) for cut in others)]


def _openings(text: Text, weights: np.ndarray) -> np.ndarray:
    """How much the words from each one on read like an opening. The nearer ones count for more."""
    words = text.pairs.numbers[:, 0]
    order = np.argsort(words, kind="stable")
    is_repeat = np.zeros(len(words), bool)
    is_repeat[order[1:]] = (np.diff(words[order]) == 0) & (np.diff(order) < _OPENING)
    return np.convolve(weights[words] * ~is_repeat, np.linspace(0.5, 1, _OPENING))[_OPENING - 1 :]


def are_documents(parts: Sequence[Text], columns: Sequence[Column]) -> bool:
    """Whether a later part has values of its own, and mostly other ones than the first part."""
    same, different = np.zeros((2, len(parts) - 1), int)
    for column in columns:
        first, *later = column.fill(parts, [{}] * len(parts), None)
        for number, cell in enumerate(later):
            if all(own.values and own.confidence > _LIKELY for own in (first, cell)):
                agree = bool({v.value for v in first.values} & {v.value for v in cell.values})
                same[number] += agree
                is_sure = all(own.confidence > _SURE and not own.check for own in (first, cell))
                different[number] += is_sure and not agree
        if (same - different >= 2).all():  # as on each page of one invoice
            return False
    return bool((different >= same.clip(min=2)).any())
