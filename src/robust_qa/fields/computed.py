"""Columns that follow from others: a sum or a difference, a fixed share, or a later date."""

import calendar
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from math import prod
from typing import Any, ClassVar, NamedTuple

from robust_qa.fields.column import Arrays, Cells
from robust_qa.fields.copied.column import Copied
from robust_qa.fields.reading import SpanReader
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.values import Kind, stored_kind
from robust_qa.values.amounts import plain
from robust_qa.values.kind import Mention

Row = Mapping[str, tuple[Kind, str]]  # by heading: its kind, and its value's meaning or ""


class Formula(NamedTuple):
    factors: dict[str, float]  # by heading. A date's is 1, and a term's 1 or -1.
    days: int = 0

    def size(self, row: Row) -> float | None:
        """As `Kind.size` has it. A blank amount beside others is zero."""
        parts = [(*row[heading], factor) for heading, factor in self.factors.items()]
        sizes = [kind.size(meaning) if meaning else None for kind, meaning, _ in parts]
        if parts[0][0].name == "number":
            amounts = [(size, part[2]) for size, part in zip(sizes, parts, strict=True) if part[1]]
            is_whole = amounts and all(size is not None for size, _ in amounts)
            return sum((size or 0) * factor for size, factor in amounts) if is_whole else None
        if None in sizes or not sizes[0]:
            return None
        day = date.fromordinal(int(sizes[0]))
        for (_, term, sign), days in zip(parts[1:], sizes[1:], strict=True):
            if not term.endswith("month"):
                return day.toordinal() + round(sign * (days or 0)) + self.days
            year, month = divmod(12 * day.year + day.month - 1 + int(sign * float(term[:-6])), 12)
            last = calendar.monthrange(year := min(max(year, 1), 9000), month + 1)[1]
            day = date(year, month + 1, min(day.day, last))
        return day.toordinal() + self.days

    def holds(self, heading: str, row: Row) -> bool:
        """But for the rounding of an amount's last digit."""
        (kind, meaning), size = row[heading], self.size(row)
        own = kind.size(meaning) if meaning else None
        if own is None or size is None:
            return not meaning and size is None
        places = max(getattr(kind, "decimals", 0), len(meaning.partition(".")[2]))
        return abs(own - size) <= (0.0101 if places == 2 else 0.501 / 10**places)


def _row(cells: Cells) -> Row:
    return {h: (c.kind, c.text and c.kind.meaning_of_cell(c.text)) for h, c in cells.items()}


@dataclass(frozen=True)
class Computed:
    way: ClassVar[str] = "computed"

    heading: str
    kind: Kind
    formula: Formula
    holds: float  # in this share of the rows
    places: int  # the decimals to which an amount is rounded

    def fill(
        self, texts: Sequence[Text], rows: Sequence[Cells], reader: SpanReader | None
    ) -> list[Cell]:
        return list(map(self.cell, rows))

    def cell(self, row: Cells) -> Cell:
        parts = {heading: row[heading] for heading in self.formula.factors}
        size, values = self.formula.size(_row(parts)), []
        if size is not None:
            meaning = plain(Decimal(f"{size + 1e-7:.{self.places}f}"))  # a half goes up
            if self.kind.name == "date":
                meaning = date.fromordinal(min(max(int(size), 1), 3_000_000)).isoformat()
            evidence = next(one for part in parts.values() for one in part.values)
            values = [replace(evidence, value=self.kind.write(Mention(0, 0, meaning), ""))]
        document = next(iter(parts.values())).document
        confidence = self.holds * prod(part.confidence for part in parts.values())
        cell = Cell(document, self.heading, tuple(values), confidence, False, kind=self.kind)
        return self.doubted(cell, row)

    def doubted(self, cell: Cell, row: Cells) -> Cell:
        """Marked if any of the cells is from which it follows."""
        if cell.reason or not (parts := [h for h in self.formula.factors if row[h].check]):
            return cell
        reason = f"Check {' and '.join(parts)}, from which this follows."
        return replace(cell, check=True, reason=reason)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return vars(self) | {"kind": self.kind.stored()}, {}

    @classmethod
    def restored(cls, described: dict[str, Any], arrays: Arrays) -> "Computed":
        kind, formula = stored_kind(described.pop("kind")), Formula(*described.pop("formula"))
        return cls(kind=kind, formula=formula, **described)


@dataclass(frozen=True)
class Checked(Copied):
    way: ClassVar[str] = "copied, and checked against other columns"

    formula: Sequence[Any] = ()

    def compared(self, row: Cells) -> dict[str, Cell]:
        """The cells that do not add up, marked."""
        formula = Formula(*self.formula)
        cells = {heading: row[heading] for heading in (*formula.factors, self.heading)}
        if formula.holds(self.heading, _row(cells)):
            return {}
        reason = (
            f"{self.heading} does not follow from {' and '.join(formula.factors)} as it should."
        )
        return {
            heading: replace(cell, check=True, reason=f"{cell.reason or ''} {reason}".strip())
            for heading, cell in cells.items()
        }
