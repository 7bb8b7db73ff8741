"""One field's model, and the steps from a document to its cell. Fitting takes the same steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from robust_qa.fields.copied import features
from robust_qa.fields.copied.deciding import SHORTLIST, Decision, Shortlist, decide_values
from robust_qa.fields.copied.linear import RANKER, Features, Stretches
from robust_qa.fields.words import Words, code_of
from robust_qa.model.settings import log_odds, logistic
from robust_qa.values import Kind

_AROUND = 130  # characters that the reader sees on either side of a span
_UNREAD_SHARE = 0.05  # of the weakest chosen value's weight, which unread spans may hold together


def bounded_odds(probability: float) -> float:
    """Log odds. Beyond 99%, the errors that are left do not depend on how sure the model is."""
    return min(log_odds(probability), 4.5)


def question_for(heading: str) -> str:
    """What the reader is asked."""
    return heading if "?" in heading else f"What is the {heading.lower()}?"


class Text:
    """A document, with what its fields share."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, Words.of(text)
        self._mentions: dict[Kind, features.Mentions] = {}

    @cached_property
    def pairs(self) -> Features:
        return features.word_pairs(self.words)

    @property
    def phrases(self) -> np.ndarray:
        """Its hashed pairs of words, without those of signs or numbers, which any text has."""
        is_word = np.isin(self.words.shape, features.LETTERS)
        pairs = is_word & np.roll(is_word, -1)
        return self.pairs.numbers[pairs if pairs.any() else ~pairs, 1]

    def mentions(self, kind: Kind) -> features.Mentions:
        if kind not in self._mentions:
            self._mentions[kind] = features.Mentions.of(kind, self.text)
        return self._mentions[kind]


@dataclass(frozen=True)
class Judge:
    """Weighs the ranker, the reader and "nothing", and turns the result into a confidence."""

    weights: tuple[float, ...]
    slope: float = 1.0
    intercept: float = 0.0

    def confidence(self, probability: float) -> float:
        return logistic(self.slope * bounded_odds(probability) + self.intercept)


@dataclass(frozen=True)
class Field:
    heading: str
    kind: Kind
    longest: int  # words and signs in a value
    most: int  # values in a cell
    optional: bool  # whether any labelled cell is empty
    searched: int = 0  # chunks in which spans are ranked
    by_words: Judge = Judge(())
    with_reader: Judge | None = None  # None where the reader adds nothing
    search: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    ranker: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    seen: frozenset[int] = field(default=frozenset(), repr=False)  # codes of the table's values

    @property
    def question(self) -> str:
        return question_for(self.heading)

    def chunks(self, text: Text) -> Stretches:
        match = features.question_match(text.words, self.heading)
        return features.chunks_of(text.words, text.pairs, match, self.longest)

    def best_chunks(self, text: Text, chunks: Stretches, scores: np.ndarray) -> np.ndarray:
        """All in order, but for those that hold nothing of this field's kind."""
        order = np.argsort(-scores, kind="stable")
        if self.kind.name == "text":
            return order
        before, through = np.searchsorted(
            np.sort(text.mentions(self.kind).places[:, 0]), chunks.places.T
        )
        return order[(through > before)[order]]

    def spans(
        self, text: Text, chunks: Stretches, scores: np.ndarray, searched: np.ndarray
    ) -> Stretches:
        """Those in the `searched` chunks."""
        search, shares = np.full(len(text.words), -np.inf), scores - np.logaddexp.reduce(scores)
        for chunk in searched[np.argsort(scores[searched])]:
            search[chunks.first[chunk] : chunks.last[chunk] + 1] = max(shares[chunk], -10) / 2
        match = features.question_match(text.words, self.heading)
        if self.kind.name == "text":
            return features.text_spans(text.words, search, match, self.longest)
        return features.mention_spans(text.words, search, match, text.mentions(self.kind))

    def rank(self, text: Text) -> "Ranked":
        chunks = self.chunks(text)
        scores = chunks.scores(self.search)
        searched = self.best_chunks(text, chunks, scores)[: self.searched]
        spans = self.spans(text, chunks, scores, searched)
        return Ranked(
            text.text, spans.places, spans.scores(self.ranker) - self.ranker[0], self.seen
        )

    def shortlist(self, ranked: "Ranked", reader: np.ndarray | None = None) -> Shortlist:
        """`reader` has a score for each ranked span, which is -inf where it was not read."""
        reader = np.zeros(len(ranked.scores)) if reader is None else reader
        # The best by both together, and by the reader alone, whom the words may mislead.
        by_both, by_reader = np.argsort(-ranked.scores - reader), np.argsort(-reader)
        kept = np.union1d(by_both[:SHORTLIST], by_reader[: SHORTLIST // 4 * reader.any()])
        kept = kept[np.isfinite(reader[kept])]
        places = ranked.places[kept]
        meanings = [
            self.kind.meaning(ranked.text[start:end]) or "" for start, end in places.tolist()
        ]
        seen = np.array([code_of(meaning) in ranked.seen for meaning in meanings], float)
        return Shortlist(places, meanings, ranked.scores[kept], reader[kept], seen)

    def decide(self, shortlist: Shortlist, judge: Judge) -> Decision:
        return decide_values(shortlist, np.array(judge.weights), self.most, self.optional)

    def worth_reading(self, ranked: "Ranked", so_far: Decision) -> list[tuple[int, int]]:
        """Excerpts around the best spans, until the rest could hardly change the decision."""
        mass = np.exp(self.by_words.weights[RANKER] * ranked.scores - so_far.weakest)
        excerpts: list[tuple[int, int]] = []
        while mass.any() and len(excerpts) < self.searched:
            if excerpts and mass.sum() < _UNREAD_SHARE:
                break
            start, end = ranked.places[mass.argmax()].tolist()
            excerpts.append(excerpt_around(ranked.text, start, end))
            for low, high in merged(excerpts):
                mass[(low <= ranked.places[:, 0]) & (ranked.places[:, 1] <= high)] = 0
        return merged(excerpts)


@dataclass(frozen=True)
class Ranked:
    """A document's spans for one field, with the ranker's score for each over "nothing"."""

    text: str
    places: np.ndarray
    scores: np.ndarray
    seen: frozenset[int]


def excerpt_around(text: str, start: int, end: int) -> tuple[int, int]:
    """Cut at spaces, if there are any."""
    low, high = max(start - _AROUND, 0), min(end + _AROUND, len(text))
    if low and (space := text.find(" ", low, start)) >= 0:
        low = space + 1
    if high < len(text) and (space := text.rfind(" ", end, high)) >= 0:
        high = space
    return low, high


def merged(excerpts: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for low, high in sorted(excerpts):
        if joined and low <= joined[-1][1]:
            low, high = joined[-1][0], max(high, joined.pop()[1])
        joined.append((low, high))
    return joined
