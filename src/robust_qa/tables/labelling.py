"""Decide which cells of a table are labels."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal

from robust_qa.tables.blanks import filled_stretch, is_untouched, values_of
from robust_qa.tables.grid import Grid, GridRow
from robust_qa.tables.predictions import HOW_TO_CONFIRM, Key, Predictions
from robust_qa.task.examples import name_some
from robust_qa.values import DateKind, NumberKind

Labels = dict[Key, tuple[str, ...]]  # no values: the document has none. No entry: nobody knows

_EXPONENT = re.compile(r"-?\d(?:\.\d+)?[Ee][+-]\d\d")
_DAY_NUMBER = re.compile(r"[1-5]\d{4}")
_EXCEL_DAY_ZERO = date(1899, 12, 30)


def labels_of(
    grid: Grid,
    rows: Sequence[tuple[GridRow, str | None]],
    texts: Mapping[str, str],
    predictions: Predictions,
    has_marks: bool,
) -> Labels:
    """`rows` come with the document that each names."""
    readable = [(row, name) for row, name in rows if name and name in texts]
    filled_by_model = {document for document, _ in predictions.filled}
    confirmed = {document for document, _ in predictions.confirmed}
    own, untouched = [], []
    for row, name in readable:
        if row.document not in filled_by_model and row.document not in confirmed:
            if is_untouched(list(row.cells.values()), texts[name]):
                untouched.append(name)
            else:
                own.append(row)
    if untouched:
        grid.notes.append(
            f"Rows with nothing from their document are unlabelled ({len(untouched)}): "
            f"{name_some(untouched)}. Put - in a cell to say that a document has no such value."
        )
    gone_through = _gone_through(grid, own)

    labels: Labels = {}
    withheld = 0
    for row, name in readable:
        for heading, cell in row.cells.items():
            key, values = (row.document, heading), values_of(cell)
            if key in predictions.confirmed:
                counts = True
            elif key in predictions.filled:
                counts = key not in predictions.unchanged
                withheld += not counts
            elif has_marks and not predictions.filled:  # nothing tells which cells were changed
                counts = False
                withheld += 1
            else:
                counts = bool(cell) or (row.place, heading) in gone_through
            if counts and values is not None:
                values = tuple(_as_typed(value, texts[name]) for value in values)
                labels[name, heading] = tuple(
                    dict.fromkeys(labels.get((name, heading), ()) + values)
                )
    if withheld:
        grid.notes.append(_withheld_note(withheld, predictions))
    return labels


def _as_typed(value: str, text: str) -> str:
    """A spreadsheet that loses a cell's format shows 1250 as 1.25E+03, and a date as 41984."""
    if _EXPONENT.fullmatch(value) and value not in text:
        return f"{Decimal(value):f}"
    if _DAY_NUMBER.fullmatch(value) and not NumberKind().places(value, text):
        day = (_EXCEL_DAY_ZERO + timedelta(int(value))).isoformat()
        if any(DateKind(documents_day_first=way).places(day, text) for way in (True, False)):
            return day
    return value


def _gone_through(grid: Grid, rows: Sequence[GridRow]) -> set[tuple[str, str]]:
    """The cells, by their row's place and heading, where a blank says that there is no value."""
    cells = set()
    for heading in grid.fields:
        having = [row for row in rows if heading in row.cells]
        stretch = filled_stretch([bool(row.cells[heading]) for row in having])
        cells |= {(having[index].place, heading) for index in stretch}
        if having and not stretch:
            grid.notes.append(f"The column {heading!r} is empty, so it is unlabelled.")
        elif len(stretch) < len(having):
            grid.notes.append(
                f"The column {heading!r} is filled only from {having[stretch[0]].place} to "
                f"{having[stretch[-1]].place}, so its other {len(having) - len(stretch)} cells are "
                "unlabelled. Put - in those whose document has no such value."
            )
    return cells


def _withheld_note(count: int, predictions: Predictions) -> str:
    note = (
        f"Cells that nobody changed or confirmed were left out, as they are predictions ({count}). "
        f"To learn from them, {HOW_TO_CONFIRM}."
    )
    if predictions.source:
        note += f" If this is no copy of {predictions.source}, move it to another folder."
    return note
