"""A document's line items, each cell with its place and its confidence."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from robust_qa.fields.column import Arrays
from robust_qa.fields.confidence import Calibration
from robust_qa.fields.items import chain
from robust_qa.fields.items.arithmetic import Arithmetic
from robust_qa.fields.items.locating import Place, Placed
from robust_qa.fields.items.tagger import Tagger
from robust_qa.fields.items.tokens import Tokens
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.tables.items import ItemShape
from robust_qa.values import Kind, stored_kind

CHECK_BELOW = 0.95  # a confidence
_LEANINGS = (0, 2, -2, 4, -4)  # log odds for more amounts or fewer, until they give the total
_NONE_FOUND = "No line items were found; add any that the document has."


@dataclass(frozen=True)
class ItemColumn:
    way: ClassVar[str] = "line items"

    heading: str
    kind: Kind
    as_printed: bool = False  # its cells keep each document's own form
    calibrations: Sequence[Calibration] = (Calibration(),) * 2  # of an empty cell, and of others

    def cell(self, tokens: Tokens, place: Place, confidence: float) -> Cell:
        text, words = tokens.text, tokens.words
        confidence = self.calibrations[bool(place)].confidence(confidence)
        cell = Cell(text.document.name, self.heading, (), confidence, False, kind=self.kind)
        if not place:
            return cell
        pieces = np.split(place, np.flatnonzero(np.diff(place) > 1) + 1)  # of a wrapped cell
        spans = [(int(words.starts[own[0]]), int(words.ends[own[-1]])) for own in pieces]
        printed = " ".join(text.text[start:end] for start, end in spans).replace(" | ", " ")
        value, doubt = self.kind.read(text.text, *spans[0])
        # The parser may take in more, such as a minus that no labelled value had.
        if self.kind.name == "text" or (self.as_printed and self.kind.is_same(value, printed)):
            value = (Kind() if self.as_printed else self.kind).written(printed)
        elif len(spans) > 1:
            doubt = f"Check {value}: the row has {printed}."
        values = (text.value_at(value, *spans[0]),)
        return replace(cell, values=values, check=bool(doubt), reason=doubt)


@dataclass(frozen=True)
class Items:
    columns: Sequence[ItemColumn]
    tagger: Tagger
    arithmetic: Arithmetic
    shape: ItemShape
    usually_some: bool  # so that a document without any is to be checked

    @property
    def headings(self) -> list[str]:
        return list(self.kinds)

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.heading: column.kind for column in self.columns}

    def fill(self, text: Text) -> list[Cell]:
        """Row by row, in the document's order."""
        rows = self.rows(Tokens(text, list(self.kinds.values()))) if text.text.strip("| \n") else []
        cells = [replace(cell, row=number) for number, row in enumerate(rows, 1) for cell in row]
        if not cells and self.usually_some:
            return self.blank_row(text.document.name, _NONE_FOUND)
        return cells

    def blank_row(self, name: str, reason: str) -> list[Cell]:
        return [Cell(name, h, reason=reason, row=1, kind=kind) for h, kind in self.kinds.items()]

    def rows(self, tokens: Tokens) -> list[list[Cell]]:
        scores, likeliest = self.tagger.scores(tokens), None
        for leaning in _LEANINGS:
            rows = [
                [own.cell(tokens, at.get(n, ()), sure[n]) for n, own in enumerate(self.columns)]
                for at, sure in _rows_of(
                    self.tagger.chances(scores, self.arithmetic.summed or 0, leaning)
                )
            ]
            likeliest = rows if likeliest is None else likeliest
            adds_up = self.arithmetic.check(tokens.text, rows) if rows else None
            if adds_up or (adds_up is None and not leaning):
                return rows
        return likeliest or []

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        described = asdict(self)
        return described, described.pop("tagger")

    @classmethod
    def restored(cls, described: dict[str, Any], arrays: Arrays) -> Self:
        columns = []
        for own in described["columns"]:
            kind, lines = stored_kind(own["kind"]), [Calibration(**c) for c in own["calibrations"]]
            columns.append(ItemColumn(own["heading"], kind, own["as_printed"], lines))
        arithmetic, shape = Arithmetic(**described["arithmetic"]), ItemShape(**described["shape"])
        return cls(columns, Tagger(**arrays), arithmetic, shape, described["usually_some"])


def _rows_of(chances: np.ndarray) -> list[tuple[Placed, list[float]]]:
    """The rows, from [tokens, columns, roles], and how sure each of their cells is.

    A cell is as sure as the least sure token up to the next row. So a row that was nearly taken
    leaves its doubt on the row before it.
    """
    in_column = chances[:, :, chain.IN_CELL].sum(axis=2)
    opens_row = chances[:, :, chain.OPENS_ROW].sum(axis=1)
    taken, opened = np.zeros_like(in_column), np.zeros_like(opens_row)
    rows: list[Placed] = []
    for at in np.flatnonzero(in_column.max(axis=1) > 1 - in_column.sum(axis=1)).tolist():
        column = int(in_column[at].argmax())
        role = chances[at, column, chain.IN_CELL].argmax()
        if not rows or role == chain.OPENS_ROW or (role == chain.OPENS_CELL and column in rows[-1]):
            rows.append({})
            opened[at] = 1
        rows[-1][column] = (*rows[-1].get(column, ()), at)
        taken[at, column] = 1
    if not rows:
        return []
    doubts = np.maximum(np.abs(taken - in_column), np.abs(opened - opens_row)[:, None])
    sure = 1 - np.maximum.reduceat(doubts, [0, *np.flatnonzero(opened)[1:]])
    is_filled = np.array([[column in row for column in range(sure.shape[1])] for row in rows])
    sure[~is_filled & (is_filled.mean(axis=0) > 0.75)] *= 0.8  # a gap where the others have a value
    return list(zip(rows, sure.tolist(), strict=True))
