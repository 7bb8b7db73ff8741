"""Tell a person's cells from predictions, so that a model never learns from its own guesses.

A row with `no` under Confirmed is a prediction. The details keep what each cell said, which shows
a change. Their fingerprint only tells whether that change was made in the table or in the details.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from robust_qa.files.digests import text_digest
from robust_qa.files.reading import Unreadable
from robust_qa.tables.blanks import NOTHING, UNKNOWN
from robust_qa.tables.cells import CONFIRMED, Cell, Row
from robust_qa.tables.grid import FINGERPRINT, Details, Grid, GridRow, confirmation, name_matcher
from robust_qa.tables.items import by_document, paired
from robust_qa.tables.restoring import restore
from robust_qa.values import DateKind, NumberKind, kind_name

HOW_TO_CONFIRM = f"put yes under `{CONFIRMED}` in each row that you have checked"

_FORMAT = "v2"  # v1 lacks the exact digest, and its tables have no column Confirmed
_CUSTOMS = None, False, True  # as it is spelled, and as an American and a European would read it
_NO_UNIT = re.compile(r"[\d\s.,;'’()+\-−]")


def details_path(table: Path) -> Path:
    return table.with_name(f"{table.stem.removesuffix('.items')}.details.csv")


def items_path(table: Path) -> Path:
    return table.with_name(f"{table.stem}.items.csv")


def cells_of(row: Row) -> Iterator[Cell]:
    """In the order of the headings, and then those of the line items."""
    for own in (row, *row.items):
        yield from (own.cells[heading] for heading in own if heading in own.cells)


def cell_details(cell: Cell) -> dict[str, Any]:
    sentences = [" ".join((found.sentence or found.text).split()) for found in cell.values]
    pages = list(dict.fromkeys(found.page for found in cell.values if found.page))
    return {
        "Document": cell.document,
        "Row": cell.row or "",
        "Field": cell.field,
        "Value": cell.text,
        "Check": "yes" if cell.check else "",
        CONFIRMED: "yes" if cell.confirmed else "",
        "Confidence": round(float(cell.confidence), 3),
        "Attachment": "; ".join(dict.fromkeys(v.attachment for v in cell.values if v.attachment)),
        "Page": pages[0] if len(pages) == 1 else "; ".join(map(str, pages)),
        "Sentence": "\n".join(dict.fromkeys(filter(None, sentences))),
        "Reason": cell.reason or "",
        FINGERPRINT: ":".join([_FORMAT, *_digests(cell.text)]),
    }


@lru_cache(maxsize=1 << 14)
def _meanings(cell: str, european: bool | None) -> list[str]:
    """They outlast a spreadsheet's respelling of dates, numbers and truth values."""
    meanings = []
    for value in dict.fromkeys(" ".join(value.split()) for value in re.split(r"[;\r\n]", cell)):
        if european is not None and (name := kind_name(value)) in ("date", "number"):
            kinds = DateKind(day_first=european), NumberKind(decimal_comma=european)
            value = kinds[name == "number"].meaning_of_cell(value)
        meanings.append(value.upper() if value.lower() in ("true", "false") else value)
    return sorted(filter(None, meanings))


@lru_cache(maxsize=1 << 14)
def _digests(cell: str) -> list[str]:
    return [text_digest(json.dumps(_meanings(cell, custom)))[:8] for custom in _CUSTOMS]


def likeness(cell: str, line: Details) -> int:
    """To what was predicted: 2 for its very text, 1 for its meaning, and else 0."""
    version, *stored = line[FINGERPRINT].split(":")
    if version not in ("v1", _FORMAT):
        raise Unreadable(
            f"its column {FINGERPRINT} was changed, or a newer release wrote it; "
            "restore the column, or upgrade robust-qa"
        )
    exact, *others = _digests(cell)
    return 2 if exact in stored else int(any(digest in stored for digest in others))


def attach_details(grid: Grid, details: Sequence[Details]) -> None:
    """Rows may have been sorted, added and removed, and headings reworded."""
    predicted: dict[str, dict[str, dict[str, Details]]] = defaultdict(lambda: defaultdict(dict))
    for line in details:
        predicted[line["Document"]][line.get("Row", "")][line["Field"]] = line
    meant = name_matcher(predicted)
    for name, rows in by_document(grid.rows).items():
        then = list(predicted.get(meant(name) or "", {}).values())
        partners = dict.fromkeys(range(len(rows) if then else 0), 0)
        if then and details[0].get("Row"):
            said = [{h: line["Value"] for h, line in lines.items()} for lines in then]
            partners = paired([_keys(row.cells) for row in rows], list(map(_keys, said)))
        for number, partner in partners.items():
            row = rows[number]
            row.details = dict(then[partner])
            is_old = any(line[FINGERPRINT].startswith("v1") for line in row.details.values())
            if not row.confirmed:
                row.confirmed = "no" if row.confirmed is None or is_old else "yes"
    for lost in dict.fromkeys(
        line["Field"] for line in details if line["Field"] not in grid.fields
    ):
        having = [row for row in grid.rows if lost in row.details]
        agreeing = {
            h: sum(likeness(row.cells[h], row.details[lost]) for row in having if row.cells.get(h))
            for h in grid.fields
            if not any(h in row.details for row in having)
        }
        for row in having if any(agreeing.values()) else ():
            row.details[max(agreeing, key=agreeing.__getitem__)] = row.details.pop(lost)


def _keys(cells: dict[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset((h, digest) for h, cell in cells.items() for digest in _digests(cell)[1:])


def hide_predictions(grid: Grid) -> list[str]:
    """Put a question mark in each cell that no person vouches for. Gives each one's document."""
    hidden = []
    for heading in grid.fields:
        rows = [row for row in grid.rows if heading in row.cells]
        unchanged = _unchanged([row for row in rows if heading in row.details], heading)
        for row in rows:
            label: str | None = row.cells[heading]
            if line := row.details.get(heading):
                label = _label(row, heading, line, row in unchanged)
            elif row.details:  # the model has no such column
                label = label or UNKNOWN
            elif row.confirmed == "no" and label:
                label = None
            hidden += [row.document] if label is None else []
            row.cells[heading] = UNKNOWN if label is None else label
    return hidden


def _label(row: GridRow, heading: str, line: Details, is_unchanged: bool) -> str | None:
    cell = row.cells[heading]
    in_table, in_details = likeness(cell, line), likeness(line["Value"], line)
    confirmed = row.confirmed, confirmation(line.get(CONFIRMED, "").strip(), "the details")
    if not is_unchanged and in_table > in_details:
        cell = line["Value"].strip()  # it was corrected there
    elif not is_unchanged and in_details:
        return cell or NOTHING
    return (cell or NOTHING) if "yes" in confirmed else None


def _unchanged(rows: Sequence[GridRow], heading: str) -> set[GridRow]:
    """Both sides are read now, so that reading values better makes no cell look changed."""
    restore(rows, heading, lambda row: row.details[heading]["Value"])

    def is_same(row: GridRow, before: bool, after: bool) -> bool:
        then, now = row.details[heading]["Value"], row.cells[heading]
        units = {_NO_UNIT.sub("", cell) for cell in (then, now) if kind_name(cell) == "number"}
        return _meanings(then, before) == _meanings(now, after) and len(units - {""}) < 2

    # Saved in another country, a whole column changes its custom. One swapped day is an edit.
    customs = (False, False), (True, True), (False, True), (True, False)
    return max(({row for row in rows if is_same(row, *custom)} for custom in customs), key=len)
