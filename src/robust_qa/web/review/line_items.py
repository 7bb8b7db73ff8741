"""In a review, a document's line items are one question, whose values are their cells, by rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from robust_qa.errors import UserError
from robust_qa.tables.cells import Cell, Value

_Any = TypeVar("_Any")


@dataclass(frozen=True)
class ItemsProposal(Cell):
    cells: tuple[Cell, ...] = ()  # one for each of its values


def items_question(headings: Sequence[str]) -> str:
    """It names the columns, so that a label never passes to other ones."""
    return f"Line items: {', '.join(headings)}"


def in_rows(cells: Sequence[_Any], headings: Sequence[str]) -> list[dict[str, _Any]]:
    if len(cells) % len(headings):
        raise UserError("Each line item needs a cell in every column; reload the page.")
    firsts = range(0, len(cells), len(headings))
    return [dict(zip(headings, cells[n : n + len(headings)], strict=True)) for n in firsts]


def items_proposal(name: str, rows: Sequence[Mapping[str, Cell]], headings: Sequence[str]) -> Cell:
    """A blank row only says that one may be missing, so its mark stays and it does not."""
    grid = [[row.get(heading, Cell(name, heading)) for heading in headings] for row in rows]
    every = [cell for row in grid for cell in row]
    cells = tuple(cell for row in grid if any(own.values for own in row) for cell in row)
    return ItemsProposal(
        name,
        items_question(headings),
        tuple(cell.values[0] if cell.values else Value("") for cell in cells),
        min((cell.confidence for cell in every), default=0.0),
        any(cell.check for cell in every),
        next((cell.reason for cell in every if cell.reason), None),
        cells=cells,
    )
