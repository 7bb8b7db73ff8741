"""A judged column. A document is scored by its most telling sentence, which is the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from robust_qa.fields.column import Arrays, Cells
from robust_qa.fields.judged.embedder import Embedder, stored_embedder
from robust_qa.fields.judged.sentences import Sentences, sentences_of
from robust_qa.fields.reading import SpanReader
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell, Value
from robust_qa.values import Kind

YES = {"yes", "y", "x", "true", "1", "ja", "j", "oui", "si", "sí", "sì", "sim", "✓", "✔", "☒", "☑"}
NO = {"no", "n", "", "false", "0", "nein", "non", "nee", "não", "-", "☐"}
_LUCK = "Your rows do not yet show that the documents tell this column's answers."
_ARRAYS = "terms", "weights", "directions", "slopes", "biases"


@cache
def possible_cells(answers: int, fewest: int, most: int) -> np.ndarray:
    """[cells, answers]: whether each cell has each answer."""
    chosen = [own for size in range(fewest, most + 1) for own in combinations(range(answers), size)]
    return np.array([[answer in own for answer in range(answers)] for own in chosen])


@dataclass(frozen=True)
class Judged:
    way: ClassVar[str] = "judged"
    kind: ClassVar[Kind] = Kind()

    heading: str
    answers: Sequence[str]  # as the table spells them; "" if a blank is one
    sizes: Sequence[int]  # the fewest and the most of them in a cell
    leaning: Sequence[float]  # log odds for each, which count in deciding and not in its chance
    terms: np.ndarray = field(repr=False)  # in order
    weights: np.ndarray = field(repr=False)  # [terms, answers]
    directions: np.ndarray = field(repr=False)  # [the embedder's width, answers]
    slopes: np.ndarray = field(repr=False)  # from a document's score to each answer's log odds
    biases: np.ndarray = field(repr=False)  # of each possible cell
    embedder: Embedder | None = field(default=None, repr=False)
    may_be_luck: bool = False  # that its held-out answers were right

    def fill(
        self, texts: Sequence[Text], rows: Sequence[Cells], reader: SpanReader | None
    ) -> list[Cell]:
        return [self.cell(text, self.scores(text)) for text in texts]

    def scores(self, text: Text) -> np.ndarray:
        """[sentences, answers]"""
        own = sentences_of(text)
        scores = own.vectors(self.embedder) @ self.directions
        known = np.isin(own.terms, self.terms)
        weights = self.weights[np.searchsorted(self.terms, own.terms[known])]
        np.add.at(scores, own.owners[known], weights)
        return scores

    def cell(self, text: Text, scores: np.ndarray) -> Cell:
        name, is_list = text.document.name, self.sizes[1] > 1
        if not len(scores):
            return Cell(name, self.heading, is_list=is_list)
        cells = possible_cells(len(self.answers), *self.sizes)
        odds = cells @ (np.logaddexp.reduce(scores) * self.slopes) + self.biases
        chances = np.exp(odds - np.logaddexp.reduce(odds))
        best = (odds + cells @ self.leaning).argmax()
        values = [self._value(text, *pair) for pair in zip(self.answers, scores.T, strict=True)]
        taken = tuple(values[n] for n in np.flatnonzero(cells[best]) if values[n].value)
        pairs = zip(values, (chances @ cells).tolist(), strict=True)
        choices = tuple(sorted(pairs, key=lambda choice: -choice[1]))
        cell = Cell(
            name, self.heading, taken, float(chances[best]), choices=choices, is_list=is_list
        )
        return replace(cell, check=self.may_be_luck, reason=_LUCK if self.may_be_luck else None)

    def _value(self, text: Text, answer: str, scores: np.ndarray) -> Value:
        """A no may rest on silence: no sentence stands out, nor is the best one on the heading."""
        own, best = sentences_of(text), scores.argmax()
        stands_out = np.exp(scores - scores[best]).sum() < 2
        is_on_heading = np.isin(own.terms[own.owners == best], Sentences(self.heading).stems).any()
        if answer.casefold() in NO and not (stands_out or is_on_heading):
            return Value(answer)
        return text.value_at(answer, *own.places[best].tolist())

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        described = {one.name: getattr(self, one.name) for one in fields(self) if one.repr}
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return described, arrays | (self.embedder.arrays if self.embedder else {})

    @classmethod
    def restored(cls, described: dict[str, Any], arrays: Arrays) -> "Judged":
        embedder = stored_embedder(arrays) if len(arrays["directions"]) else None
        parts: dict[str, Any] = {name: arrays[name] for name in _ARRAYS}
        return cls(**described, **parts, embedder=embedder)
