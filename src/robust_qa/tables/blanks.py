"""Tell a blank that says "this document has none" from one that nobody has got to yet."""

import re
from collections.abc import Mapping, Sequence
from math import comb

from robust_qa.tables.grid import NO, YES, Grid, GridRow, split_cell
from robust_qa.tables.lookalikes import hold_such_values
from robust_qa.task.examples import name_some
from robust_qa.values import learn_kind

NOTHING, UNKNOWN = "-", "?"

_NONE = re.compile(
    r"[-–—]+|n/?a|n\.a\.?|\(?(?:none|blank)\)?|null|nan|not (?:stated|applicable)", re.I
)
_UNKNOWN = re.compile(r"\?+|tb[cd]|to ?do|#(?:N/A|NAME\?|[A-Z/0]+!)|=[A-Z]+\(.*\)", re.I)
_BY_CHANCE = 0.02


def values_of(cell: str) -> tuple[str, ...] | None:
    """Nothing for a blank or a dash. None for a question mark, or a formula's error."""
    if _UNKNOWN.fullmatch(cell):
        return None
    return () if _NONE.fullmatch(cell) else split_cell(cell)


def values_in(rows: Sequence[GridRow], heading: str) -> tuple[str, ...] | None:
    """Those in all of a document's rows."""
    known = [own for row in rows if (own := values_of(row.cells.get(heading, UNKNOWN))) is not None]
    return tuple(dict.fromkeys(value for own in known for value in own)) if known else None


def items_in(lines: Grid) -> dict[str, list[dict[str, str]]]:
    """As `ItemTable.rows`. A line of dashes, or a blank one with yes, says that there are none."""
    items: dict[str, list[dict[str, str]]] = {}
    used = {heading for row in lines.rows for heading, cell in row.cells.items() if cell}
    for row in lines.rows:
        known = {h: c for h, c in row.cells.items() if h in used and not _UNKNOWN.fullmatch(c)}
        if any(known.values()) or (known and row.confirmed == "yes"):
            item = {h: "" if _NONE.fullmatch(c) else " ".join(c.split()) for h, c in known.items()}
            items.setdefault(row.document, []).extend([item] if any(item.values()) else [])
    return items


def settle_blanks(grid: Grid, texts: Mapping[str, str]) -> list[str]:
    """Put a question mark in each blank that is no label, and say which those are.

    `texts` are the rows' documents, as far as they are at hand.
    """
    columns = {h: [row for row in grid.rows if h in row.cells] for h in grid.fields}
    marks = {h: {row.cells[h] for row in rows} - {"", UNKNOWN} for h, rows in columns.items()}
    answers = {h for h, own in marks.items() if own and all(map(_is_answer, own))}
    ticked = {h for h in answers if all(map(YES.fullmatch, marks[h]))}  # so a blank says no
    own = [row for row in grid.rows if not row.confirmed]
    untouched = {row for row in own if _is_untouched(row, answers, ticked, texts)}
    notes = []
    if names := [row.document for row in own if row in untouched]:
        notes.append(
            f"Rows with nothing from their document are unlabelled ({len(names)}): "
            f"{name_some(names)}. Put - in a cell to say that a document has no such value."
        )
    for heading, having in columns.items():
        rows = [row for row in having if not row.confirmed and row not in untouched]
        stretch, why = _gone_through(heading, rows, texts) if heading not in ticked else (rows, "")
        notes += [f"The column {heading!r} {why}."] if rows and why else []
        checked = {row for row in having if row.confirmed == "yes"} | set(stretch)
        is_used = any(row.cells[heading] for row in having)
        for row in having:
            if not row.cells[heading] and not (is_used and row in checked):
                row.cells[heading] = UNKNOWN
    return notes


def _is_answer(cell: str) -> bool:
    """A count may be 1 or 0 too."""
    return (
        not cell.isdigit() and cell != NOTHING and bool(YES.fullmatch(cell) or NO.fullmatch(cell))
    )


def _gone_through(
    heading: str, rows: Sequence[GridRow], texts: Mapping[str, str]
) -> tuple[Sequence[GridRow], str]:
    """The rows in which a blank says that there is no value, and why those are not all."""
    stretch = [rows[n] for n in filled_stretch([bool(row.cells[heading]) for row in rows])]
    remedy = "cells are unlabelled. Put - in those whose document has no such value"
    if not stretch:
        return [], "is empty, so it is unlabelled"
    known = [(values_of(row.cells[heading]), texts.get(row.document, "")) for row in stretch]
    blank = [texts.get(row.document, "") for row in stretch if not row.cells[heading]]
    filled = [(values, text) for values, text in known if values]
    if texts and len(blank) > len(stretch) / 2 and hold_such_values(blank, filled):
        return [], f"is mostly blank though its documents hold such values, so its blank {remedy}"
    if left := len(rows) - len(stretch):
        ends = f"{stretch[0].place} to {stretch[-1].place}"
        return stretch, f"is filled only from {ends}, so its other {left} {remedy}"
    return stretch, ""


def filled_stretch(filled: Sequence[bool]) -> range:
    """The rows that somebody went through for this column.

    A field that is often blank has its values anywhere. So blanks at either end count as not yet
    filled in only if chance would hardly have kept all the values away from there.
    """
    rows = [index for index, is_filled in enumerate(filled) if is_filled]
    if not rows:
        return range(0)
    ways = comb(len(filled), len(rows))
    start, stop = rows[0], rows[-1] + 1
    return range(
        start if comb(len(filled) - start, len(rows)) / ways < _BY_CHANCE else 0,
        stop if comb(stop, len(rows)) / ways < _BY_CHANCE else len(filled),
    )


def _is_untouched(
    row: GridRow, answers: set[str], ticked: set[str], texts: Mapping[str, str]
) -> bool:
    """Is the row blank, but for what does not come from its document, such as an owner?"""
    filled = [cell for cell in row.cells.values() if cell]
    if row.cells.keys() <= ticked or any(row.cells.get(heading) for heading in answers):
        return False
    if 2 * len(filled) > len(row.cells) or any(map(_NONE.fullmatch, filled)):
        return False
    if (text := texts.get(row.document)) is None:
        return not filled
    values = [value for cell in filled for value in split_cell(cell)]
    return not any(learn_kind([[value]], [text]).places(value, text) for value in values)
