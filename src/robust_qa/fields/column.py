"""What every way to fill a column has in common. `ways.py` lists the ways."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from robust_qa.fields.reading import SpanReader
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.task.examples import Example
from robust_qa.values import Kind, cell_counts

Arrays = Mapping[str, np.ndarray]
Cells = Mapping[str, Cell]  # of one document, by heading


class Column(Protocol):
    """A column's model. Filling needs no more than the small install has."""

    way: ClassVar[str]  # its name in `fields.json` and in the report

    @property
    def heading(self) -> str: ...

    @property
    def kind(self) -> Kind: ...

    def fill(
        self, texts: Sequence[Text], rows: Sequence[Cells], reader: SpanReader | None
    ) -> list[Cell]:
        """A cell for each text. `rows` has its cells of the columns that were filled before.

        The confidence is the column's own estimate, which the table then calibrates. A cell has
        `check` and a `reason` only for a doubt that is not in the confidence.
        """

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """JSON values and arrays, from which no single document's date or number can be had."""

    @classmethod
    def restored(cls, described: dict[str, Any], arrays: Arrays) -> Self: ...


@dataclass(frozen=True)
class Label:
    """One cell of the user's table. Its example's `answers` are the spans that a person marked."""

    example: Example
    text: Text
    fold: int

    @property
    def values(self) -> tuple[str, ...]:
        return self.example.values

    def with_values(self, values: Sequence[str]) -> Self:
        return replace(self, example=replace(self.example, values=tuple(values)))


@dataclass(frozen=True)
class Learned:
    """A column, and each label's cell as filled by a model that did not learn from its fold."""

    column: Column
    labels: Sequence[Label]
    held_out: Sequence[Cell]

    @cached_property
    def counts(self) -> np.ndarray:
        """[labels, matched | given | wanted] values."""
        counts = [
            cell_counts(self.column.kind, label.values, [found.value for found in cell.values])
            for label, cell in zip(self.labels, self.held_out, strict=True)
        ]
        return np.array(counts)

    @property
    def right(self) -> np.ndarray:
        matched, given, wanted = self.counts.T
        return (matched == given) & (given == wanted)

    def not_found(self, label: int) -> list[str]:
        """Those of a label's values that should stand in its document, and do not."""
        return []
