"""Learn to score sentences for an answer: from its name, and from the rows that have it or not.

The name finds the likeliest sentences of each document. What those of the answer's rows share,
and the others lack, is then added to it, as in Rocchio's relevance feedback. With a few dozen
rows that does better than fitting the weights to the labels.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from robust_qa.fields.column import Label
from robust_qa.fields.judged.embedder import Embedder
from robust_qa.fields.judged.sentences import Sentences, sentences_of

_NAME_WORDS, _NAME_MEANING = 4.0, 10.0  # the score of a sentence that is just the name
_STEP_WORDS, _STEP_MEANING, _STEPS = 100.0, 40.0, 3
_WIDEST_GAP = 13.0  # that one step opens; in forms, whose sentences repeat, it would bury the name
_MARKED = 20.0  # added to the score of a sentence that a person marked


class Corpus:
    """The labelled documents' sentences. Weights are a vector: the terms', then a direction."""

    def __init__(self, labels: Sequence[Label], names: str, embedder: Embedder | None) -> None:
        each = [sentences_of(label.text) for label in labels]
        counts = [len(own.places) for own in each]
        self.embedder, self.first = embedder, np.cumsum([0, *counts[:-1]])
        self.document = np.repeat(np.arange(len(each)), counts)
        self.vectors = np.concatenate([own.vectors(embedder) for own in each], dtype=np.float32)
        self.marked = np.concatenate(list(map(_marked, labels)))
        # What stands in one document alone teaches nothing, and is not kept.
        distinct = np.concatenate([np.unique(own.terms) for own in each])
        self.terms = np.union1d(np.flatnonzero(np.bincount(distinct) > 1), Sentences(names).stems)
        owners = np.concatenate([own.owners + at for own, at in zip(each, self.first, strict=True)])
        terms = np.concatenate([own.terms for own in each])
        kept = np.isin(terms, self.terms)
        at = owners[kept], np.searchsorted(self.terms, terms[kept])
        shape = sum(counts), len(self.terms)
        self.has = sparse.csr_array((np.ones(kept.sum(), np.float32), at), shape)
        self.spread = np.array([np.isin(self.terms, own.terms) for own in each])  # by document
        self.rarity = np.log1p(sum(counts) / (1 + self.has.sum(axis=0)))
        # As if each sentence were a tf-idf vector of length one.
        self.scale = (self.rarity / max(np.sqrt(self.has @ self.rarity**2).mean(), 1)) ** 2

    def scores(self, weights: np.ndarray) -> np.ndarray:
        by_term, direction = np.split(weights.astype(np.float32), [len(self.terms)])
        return self.has @ by_term + self.vectors @ direction

    def by_name(self, name: str) -> np.ndarray:
        words = self.rarity * np.isin(self.terms, Sentences(name).stems)
        direction = self.embedder.vector(name) if self.embedder else np.empty(0)
        return np.append(_NAME_WORDS * words / (words.sum() or 1), _NAME_MEANING * direction)

    def moved(self, weights: np.ndarray, towards: np.ndarray, away: np.ndarray) -> np.ndarray:
        """Towards some documents and away from others: the further, the more there are of both."""
        shares = towards / max(towards.sum(), 1) - away / max(away.sum(), 1)
        fewer, by_documents = min(towards.sum(), away.sum()), shares @ self.spread
        for _ in range(_STEPS):
            scores = self.scores(weights) + _MARKED * self.marked
            attention = np.exp(scores - np.logaddexp.reduceat(scores, self.first)[self.document])
            attention = (attention * shares[self.document]).astype(np.float32)
            terms, direction = attention @ self.has, attention @ self.vectors
            # A term counts as far as the whole documents bear it out.
            trust = self.scale * np.sqrt((by_documents * np.sign(terms)).clip(0))
            step = np.append(_STEP_WORDS * trust * terms, _STEP_MEANING * direction)
            gap = step @ np.append(terms, direction)
            weights = weights + step / max(1, gap / _WIDEST_GAP) * fewer / (fewer + 2)
        return weights


def _marked(label: Label) -> np.ndarray:
    starts, ends = sentences_of(label.text).places.T
    spans = [(starts < s.end) & (s.start < ends) for s in label.example.answers if s.start >= 0]
    return np.any([np.zeros(len(starts), bool), *spans], axis=0)
