"""A document's line items, each cell with its place and its confidence."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from robust_qa.fields.column import Arrays
from robust_qa.fields.confidence import Calibration
from robust_qa.fields.items import chain
from robust_qa.fields.items.locating import Place, Placed
from robust_qa.fields.items.tagger import Tagger
from robust_qa.fields.items.tokens import Tokens
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.tables.items import ItemShape
from robust_qa.values import Kind, stored_kind

CHECK_BELOW = 0.95  # a confidence
_IN_PIECES = "This row has another value that may belong here."
_NONE_FOUND = "No line items were found; add any that the document has."


@dataclass(frozen=True)
class ItemColumn:
    way: ClassVar[str] = "line items"

    heading: str
    kind: Kind
    as_printed: bool = False  # its cells keep each document's own form
    calibration: Calibration = Calibration()

    def cell(self, tokens: Tokens, place: Place, confidence: float) -> Cell:
        text, confidence = tokens.text, self.calibration.confidence(confidence)
        cell = Cell(text.document.name, self.heading, (), confidence, False, kind=self.kind)
        if not place:
            return cell
        pieces = np.split(place, np.flatnonzero(np.diff(place) > 1) + 1)  # of a wrapped cell
        spans = [(int(tokens.words.starts[at[0]]), int(tokens.words.ends[at[-1]])) for at in pieces]
        value, doubt = self.kind.read(text.text, *spans[0])
        printed = " ".join(text.text[start:end] for start, end in spans).replace(" | ", " ")
        if not self.kind.is_same(value, self.kind.written(printed)) and self.kind.name != "text":
            # The parser took in more, such as a minus that no labelled value had.
            doubt = doubt or (_IN_PIECES if len(spans) > 1 else None)
        elif self.as_printed or self.kind.name == "text":
            value = (Kind() if self.as_printed else self.kind).written(printed)
        return replace(
            cell, values=(text.value_at(value, *spans[0]),), check=bool(doubt), reason=doubt
        )


@dataclass(frozen=True)
class Items:
    columns: Sequence[ItemColumn]
    tagger: Tagger
    shape: ItemShape
    usually_some: bool = True  # so that a document without any is to be checked

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.heading: column.kind for column in self.columns}

    def fill(self, text: Text) -> list[Cell]:
        """Row by row, in the document's order."""
        rows = self.rows(Tokens(text, list(self.kinds.values()))) if text.text.strip("| \n") else []
        if not rows and self.usually_some:
            return self.blank_row(text.document.name, _NONE_FOUND)
        return [replace(cell, row=n) for n, (_, row) in enumerate(rows, 1) for cell in row]

    def blank_row(self, name: str, reason: str) -> list[Cell]:
        return [Cell(name, h, reason=reason, row=1, kind=kind) for h, kind in self.kinds.items()]

    def rows(self, tokens: Tokens) -> list[tuple[Placed, list[Cell]]]:
        chances = chain.chances(self.tagger.scores(tokens)[:, None], self.tagger.moves)[0]
        return [
            (
                placed,
                [
                    own.cell(tokens, placed.get(n, ()), sure[n])
                    for n, own in enumerate(self.columns)
                ],
            )
            for placed, sure in _likeliest(chain.by_column(chances[:, 0]))
        ]

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        columns = [asdict(column) | {"kind": column.kind.stored()} for column in self.columns]
        described = {
            "columns": columns,
            "shape": asdict(self.shape),
            "usually_some": self.usually_some,
        }
        return described, asdict(self.tagger)

    @classmethod
    def restored(cls, described: dict[str, Any], arrays: Arrays) -> Self:
        columns = [
            ItemColumn(
                **own
                | {
                    "kind": stored_kind(own["kind"]),
                    "calibration": Calibration(**own["calibration"]),
                }
            )
            for own in described["columns"]
        ]
        shape = ItemShape(**described["shape"])
        return cls(**described | {"columns": columns, "shape": shape}, tagger=Tagger(**arrays))


def _likeliest(chances: np.ndarray) -> list[tuple[Placed, list[float]]]:
    """The rows, from [tokens, columns, roles], and how sure each of their cells is.

    A cell is as sure as the least sure token up to the next row. So a row that was nearly taken
    leaves its doubt on the row before it.
    """
    in_column = chances[:, :, chain.IN_CELL].sum(axis=2)
    opens_row = chances[:, :, chain.OPENS_ROW].sum(axis=1)
    taken, opened = np.zeros_like(in_column), np.zeros_like(opens_row)
    rows: list[dict[int, list[int]]] = []
    for at in np.flatnonzero(in_column.max(axis=1) > 1 - in_column.sum(axis=1)).tolist():
        column = int(in_column[at].argmax())
        role = chances[at, column, chain.IN_CELL].argmax()
        if not rows or role == chain.OPENS_ROW or (role == chain.OPENS_CELL and column in rows[-1]):
            rows.append({})
            opened[at] = 1
        rows[-1].setdefault(column, []).append(at)
        taken[at, column] = 1
    if not rows:
        return []
    doubts = np.maximum(np.abs(taken - in_column), np.abs(opened - opens_row)[:, None])
    sure = 1 - np.maximum.reduceat(doubts, [0, *np.flatnonzero(opened)[1:]])
    placed = [{column: tuple(place) for column, place in row.items()} for row in rows]
    return list(zip(placed, sure.tolist(), strict=True))
