"""All documents and fields at once."""

from typing import Any

from robust_qa.tables.cells import Cell
from robust_qa.web.review.background import Background
from robust_qa.web.review.labels import Label
from robust_qa.web.review.sources import Item

ROWS_AT_ONCE = 100
STATES = "decided", "proposed", "doubtful", "waiting"

Content = Label | Cell | None


def grid_page(background: Background, first: int, only_doubtful: bool) -> dict[str, Any]:
    worklist = background.worklist
    items = sorted(worklist.source.items, key=lambda item: item.name)
    rows = {item: own for item in items if (own := _of_item(background, item, False))}
    states = [_state(content) for own in rows.values() for content in own]
    if only_doubtful:
        rows = {item: own for item, own in rows.items() if "doubtful" in map(_state, own)}

    def shown(question: str, content: Content) -> dict[str, Any]:
        values = [value.value for value in content.values] if content else []
        if values and (columns := worklist.source.columns(question)):
            values = [f"{len(values) // len(columns):,} row{'s' * (len(values) > len(columns))}"]
        return {"question": question, "state": _state(content), "values": values}

    def row(item: Item) -> dict[str, Any]:
        cells = list(map(shown, item.questions, _of_item(background, item, True)))
        return {"key": item.key, "name": item.name, "cells": cells}

    return {
        "rows": list(map(row, list(rows)[first : first + ROWS_AT_ONCE])),
        "total": len(rows),
        "at_once": ROWS_AT_ONCE,
        "counts": {state: states.count(state) for state in STATES},
        "failures": sorted(worklist.failures.values()),
    }


def _of_item(background: Background, item: Item, with_values: bool) -> list[Content]:
    """Empty for a document that cannot be read."""
    worklist = background.worklist
    if item not in worklist.cells or worklist.awaits_table(item):
        return [None] * len(item.questions)
    pairs = zip(worklist.cells[item], item.questions, strict=False)
    return [worklist.label(cell) or background.final(cell, q, with_values) for cell, q in pairs]


def _state(content: Content) -> str:
    if isinstance(content, Cell):
        return "doubtful" if content.check else "proposed"
    return "decided" if content else "waiting"
