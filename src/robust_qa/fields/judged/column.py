"""A judged column. A document is scored by its most telling sentence, which is the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from robust_qa.fields.column import Arrays, Cells
from robust_qa.fields.judged.sentences import sentences_of
from robust_qa.fields.reading import SpanReader
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.values import Kind


@dataclass(frozen=True)
class Judged:
    way: ClassVar[str] = "judged"
    kind: ClassVar[Kind] = Kind()

    heading: str
    answers: Sequence[str]  # as the table spells them; "" if a blank is one
    is_list: bool  # whether a cell may have several
    weights: np.ndarray  # [answers, terms]
    biases: np.ndarray

    def fill(
        self, texts: Sequence[Text], rows: Sequence[Cells], reader: SpanReader | None
    ) -> list[Cell]:
        return [self.cell(text) for text in texts]

    def cell(self, text: Text) -> Cell:
        own = sentences_of(text)
        if not len(own.places):
            return Cell(text.document.name, self.heading, is_list=self.is_list)
        scores = np.array([np.bincount(own.owners, w[own.terms]) for w in self.weights])
        odds = np.logaddexp.reduce(scores, axis=1) + self.biases
        if self.is_list:
            chances = np.exp(-np.logaddexp(0, -odds))
            taken = chances > 0.5
            confidence = np.where(taken, chances, 1 - chances).prod()
        else:
            chances = np.exp(odds - np.logaddexp.reduce(odds))
            taken, confidence = np.arange(len(odds)) == odds.argmax(), chances.max()
        places = own.places[scores.argmax(axis=1)].tolist()
        values = [text.value_at(a, *place) for a, place in zip(self.answers, places, strict=True)]
        choices = sorted(zip(values, chances.tolist(), strict=True), key=lambda pair: -pair[1])
        return Cell(
            text.document.name,
            self.heading,
            tuple(one for one, take in zip(values, taken, strict=True) if take and one.value),
            float(confidence),
            check=False,
            choices=tuple(choices),
            is_list=self.is_list,
        )

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        described = {"heading": self.heading, "answers": self.answers, "is_list": self.is_list}
        return described, {"weights": self.weights, "biases": self.biases}

    @classmethod
    def restored(cls, described: dict[str, Any], arrays: Arrays) -> "Judged":
        return cls(**described, **arrays)
