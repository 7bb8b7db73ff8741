"""What the labelled rows show to add up: a column to a total, or two columns to a third."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.values import Kind

_CENT = 0.0101
_USUALLY = 0.8
_FEWEST = 4  # documents or rows, to show a rule


def sizes_of(kinds: Sequence[Kind], rows: Sequence[Sequence[str]]) -> np.ndarray:
    """[rows, columns], with NaN for all that is no number."""
    sizes = np.full((len(rows), len(kinds)), np.nan)
    for row, column in np.ndindex(sizes.shape):
        if (kind := kinds[column]).name == "number" and (value := rows[row][column]):
            sizes[row, column] = kind.size(kind.meaning_of_cell(value))
    return sizes


def _adds_up(text: Text, kind: Kind, sizes: np.ndarray) -> bool:
    """Whether the sum stands in the document, apart from any row that has it too."""
    total, there = np.nansum(sizes), text.mentions(kind).sizes
    return bool((abs(there - total) < _CENT).sum() > (abs(sizes - total) < _CENT).sum())


def _multiplies(sizes: np.ndarray) -> np.ndarray:
    """For each row of two factors and a product. A price may be rounded to its cents."""
    return ~(abs(sizes[:, 0] * sizes[:, 1] - sizes[:, 2]) > _CENT + 0.001 * abs(sizes[:, 2]))


@dataclass(frozen=True)
class Arithmetic:
    summed: int | None = None  # the number of a column
    product: Sequence[int] = ()  # and those of two factors and their product

    @classmethod
    def of(cls, kinds: Sequence[Kind], tables: Sequence[tuple[Text, np.ndarray]]) -> "Arithmetic":
        rows, summed, products = np.concatenate([sizes for _, sizes in tables]), [], []
        for n, kind in enumerate(kinds):
            holds = [
                _adds_up(text, kind, own[:, n]) for text, own in tables if np.nansum(own[:, n])
            ]
            if len(holds) >= _FEWEST and np.mean(holds) >= _USUALLY:
                summed.append((np.nansum(abs(rows[:, n])), n))  # a small sum stands there by chance
        for three in permutations(np.flatnonzero(~np.isnan(rows).all(axis=0)).tolist(), 3):
            telling = rows[(abs(rows[:, three] - 1) > 0).all(axis=1)][:, three]
            if len(telling) >= _FEWEST and _multiplies(telling).mean() >= _USUALLY:
                products.append(three)
        return cls(max(summed)[1] if summed else None, min(products, default=()))

    def check(self, text: Text, rows: list[list[Cell]]) -> bool | None:
        """Mark the cells that break a rule. And do the rows give the total, if they should?"""
        kinds = [cell.kind for cell in rows[0]]
        sizes, n = sizes_of(kinds, [[cell.text for cell in row] for row in rows]), self.summed
        for wrong in np.flatnonzero(~_multiplies(sizes[:, self.product])) if self.product else ():
            reason = "{} times {} does not give {}.".format(
                *(rows[0][n].field for n in self.product)
            )
            for column in self.product:
                rows[wrong][column] = replace(rows[wrong][column], check=True, reason=reason)
        if n is None or not np.nansum(sizes[:, n]):
            return None
        if _adds_up(text, kinds[n], sizes[:, n]):
            return True
        reason = "Look for a missing or wrong row: this column adds up to no total in the document."
        for row in rows:
            row[n] = replace(row[n], check=True, reason=reason)
        return False
