"""A copied column, and the steps from a document to its cell. Fitting takes the same steps."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, ClassVar, Self

import numpy as np

from robust_qa.fields.column import Arrays, Cells
from robust_qa.fields.copied import features
from robust_qa.fields.copied.deciding import SHORTLIST, Decision, Shortlist, decide_values
from robust_qa.fields.copied.doubts import Doubts
from robust_qa.fields.linear import RANKER, STOP, TABLE, Candidates, code_of
from robust_qa.fields.reading import SpanReader, Splice, excerpt_around, merged, question_for
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell, Value
from robust_qa.values import Kind, stored_kind

_UNREAD_SHARE = 0.05  # of the weakest chosen value's weight, which unread spans may hold together
_CHOICES = 10
_WORD, _DIGIT = re.compile(r"\w+"), re.compile(r"\d")


@dataclass(frozen=True)
class Ranked:
    """A document's spans for one column, with the ranker's score for each over "nothing"."""

    text: Text
    places: np.ndarray
    scores: np.ndarray
    seen: frozenset[int]
    known: np.ndarray  # whether the model has seen each hashed pair of words


@dataclass(frozen=True)
class Copied:
    way: ClassVar[str] = "copied"

    heading: str
    kind: Kind
    max_tokens: int  # words and signs in a value
    max_values: int  # in a cell
    optional: bool  # whether any labelled cell is empty
    searched: int = 0  # chunks in which spans are ranked
    # How the ranker, the reader and "nothing" are weighed. None where the reader adds nothing.
    by_words: Sequence[float] = ()
    with_reader: Sequence[float] | None = None
    eagerness: float = 1.0  # the odds against a value up to which it is still given
    asks_below: float = 0.97  # the probability by the words alone from which on nothing is read
    doubts: Doubts = Doubts()
    known: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    search: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    ranker: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    seen: frozenset[int] = field(default=frozenset(), repr=False)  # the table's names, by `code`

    def fill(
        self, texts: Sequence[Text], rows: Sequence[Cells], reader: SpanReader | None
    ) -> list[Cell]:
        ranked = [self.rank(text) for text in texts]
        decisions = [self.decide(self.shortlist(own), self.by_words) for own in ranked]
        unsure = [n for n, own in enumerate(decisions) if self.wants_reader(own)]
        if reader and self.with_reader and unsure:
            splices = [self.splice(ranked[n], decisions[n]) for n in unsure]
            scores = reader.scores(splices, [ranked[n].places for n in unsure])
            for n, own in zip(unsure, scores, strict=True):
                decisions[n] = self.decide(self.shortlist(ranked[n], own), self.with_reader)
        return list(map(self.cell, ranked, decisions))

    def chunks(self, text: Text) -> Candidates:
        match = features.question_match(text.words, self.heading)
        return features.chunks_of(text.words, text.pairs, match, self.max_tokens)

    def best_chunks(self, text: Text, chunks: Candidates, scores: np.ndarray) -> np.ndarray:
        """All in order, but for those that hold nothing of this column's kind."""
        order = np.argsort(-scores, kind="stable")
        if self.kind.name == "text":
            return order
        starts = np.sort(text.mentions(self.kind).places[:, 0])
        before, through = np.searchsorted(starts, chunks.places.T)
        return order[(through > before)[order]]

    def spans(
        self, text: Text, chunks: Candidates, scores: np.ndarray, searched: np.ndarray
    ) -> Candidates:
        """Those in the `searched` chunks."""
        search, shares = np.full(len(text.words), -np.inf), scores - np.logaddexp.reduce(scores)
        for chunk in searched[np.argsort(scores[searched])]:
            search[chunks.first[chunk] : chunks.last[chunk] + 1] = max(shares[chunk], -10) / 2
        match = features.question_match(text.words, self.heading)
        if self.kind.name == "text":
            return features.text_spans(text.words, search, match, self.max_tokens)
        return features.mention_spans(text.words, search, match, text.mentions(self.kind))

    def candidates(self, text: Text, search: np.ndarray) -> Candidates:
        chunks = self.chunks(text)
        scores = chunks.scores(search)
        searched = self.best_chunks(text, chunks, scores)[: self.searched]
        return self.spans(text, chunks, scores, searched)

    def rank(self, text: Text) -> Ranked:
        spans = self.candidates(text, self.search)
        scores = spans.scores(self.ranker) - self.ranker[STOP]
        return Ranked(text, spans.places, scores, self.seen, self.known)

    def code(self, meaning: str) -> int:
        """Of a name, with its digits hidden: a number could be found by trying them all."""
        return code_of(_DIGIT.sub("0", meaning) if self.kind.name == "text" else "")

    def shortlist(self, ranked: Ranked, reader: np.ndarray | None = None) -> Shortlist:
        """`reader` has a score for each ranked span, which is -inf where it was not read."""
        reader = np.zeros(len(ranked.scores)) if reader is None else reader
        # The best by both together, and by the reader alone, whom the words may mislead.
        by_both, by_reader = np.argsort(-ranked.scores - reader), np.argsort(-reader)
        kept = np.union1d(by_both[:SHORTLIST], by_reader[: SHORTLIST // 4 * reader.any()])
        kept = kept[np.isfinite(reader[kept])]
        places = ranked.places[kept]
        if self.kind.name == "text":
            spans = [ranked.text.text[start:end] for start, end in places.tolist()]
            meanings = [self.kind.meaning(span) or "" for span in spans]
            phrases = [f" {' '.join(_WORD.findall(span.casefold()))} " for span in spans]
        else:
            mentions = ranked.text.mentions(self.kind)
            at = np.searchsorted(mentions.places[:, 0], places[:, 0])
            meanings, phrases = [mentions.meanings[n] for n in at], [""] * len(at)
        seen = np.array([self.code(meaning) in ranked.seen for meaning in meanings], float)
        return Shortlist(places, meanings, phrases, ranked.scores[kept], reader[kept], seen)

    def decide(self, shortlist: Shortlist, weights: Sequence[float]) -> Decision:
        return decide_values(
            shortlist, np.array(weights), self.max_values, self.optional, self.eagerness
        )

    def wants_reader(self, by_words: Decision) -> bool:
        return bool(by_words.ranking) and by_words.probability < self.asks_below

    def splice(self, ranked: Ranked, so_far: Decision, most: int | None = None) -> Splice:
        """Excerpts around the best spans, until the rest could hardly change the decision."""
        mass = np.exp(self.by_words[RANKER] * ranked.scores - so_far.weakest)
        excerpts: list[tuple[int, int]] = []
        while mass.any() and len(excerpts) < (most or self.searched):
            if excerpts and mass.sum() < _UNREAD_SHARE:
                break
            start, end = ranked.places[mass.argmax()].tolist()
            excerpts.append(excerpt_around(ranked.text.text, start, end))
            for low, high in merged(excerpts):
                mass[(low <= ranked.places[:, 0]) & (ranked.places[:, 1] <= high)] = 0
        return Splice(question_for(self.heading), ranked.text.text, merged(excerpts))

    def cell(self, ranked: Ranked, decision: Decision) -> Cell:
        text, places = ranked.text, decision.shortlist.places.tolist()
        values, doubts = [], []
        for span in sorted(decision.spans, key=places.__getitem__):
            (start, end), score = places[span], decision.shortlist.ranker[span]
            reading = self.kind.read(text.text, start, end)
            values.append(text.value_at(reading.value, start, end))
            doubts.append(reading.doubt)
            doubts += self.doubts.of(self.heading, self.kind, text, ranked.known, values[-1], score)
        if not values and not self.optional:
            doubts.append("Look for a value: none was found, but each of your rows has one.")
        choices = []
        for span, probability in decision.ranking[:_CHOICES]:
            start, end = places[span]
            value = self.kind.read(text.text, start, end).value
            choices.append((Value(value, text.text[start:end], start, end), probability))
        reason = " ".join(dict.fromkeys(filter(None, doubts))) or None
        return Cell(
            text.document.name,
            self.heading,
            tuple(values),
            decision.probability,
            check=bool(reason),
            reason=reason,
            choices=tuple(choices),
            kind=self.kind,
            is_list=self.max_values > 1,
        )

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        seen = np.array(sorted(self.seen), np.uint64)
        arrays = {"search": self.search, "ranker": self.ranker, "seen": seen, "known": self.known}
        described = {one.name: getattr(self, one.name) for one in fields(self) if one.repr}
        return described | {"kind": self.kind.stored(), "doubts": asdict(self.doubts)}, arrays

    @classmethod
    def restored(cls, described: dict[str, Any], arrays: Arrays) -> Self:
        parts: dict[str, Any] = {name: arrays[name].reshape(TABLE) for name in ("search", "ranker")}
        parts |= {
            "seen": frozenset(arrays["seen"].tolist()),
            "kind": stored_kind(described["kind"]),
        }
        if "doubts" in described:
            parts |= {"doubts": Doubts(**described["doubts"]), "known": arrays["known"]}
        return cls(**described | parts)
