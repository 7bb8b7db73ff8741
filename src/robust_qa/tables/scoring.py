"""Compare a filled table with the true one, by the meaning of their values."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError
from robust_qa.files.headings import name_key
from robust_qa.files.json_values import json_values, looks_like_json
from robust_qa.files.reading import Unreadable, blaming, container_of, open_text
from robust_qa.tables.blanks import filled_stretch, values_of
from robust_qa.tables.grid import Grid, GridRow, name_matcher, read_grid
from robust_qa.tables.predictions import confirming_heading, find_predictions
from robust_qa.tables.reading import is_field_table
from robust_qa.values import Kind, cell_counts, learn_kind

Column = dict[str, tuple[str, ...]]  # each document's values


def are_field_tables(true_path: Path, filled_path: Path) -> bool:
    if is_field_table(true_path):
        return True
    if not is_field_table(filled_path):
        return False
    return is_field_table(true_path, [row.document for row in read_grid(filled_path).rows])


def score_tables(true_path: Path, filled_path: Path) -> dict[str, Any]:
    """F1 over (document, field, value) and the share of cells that are right, in percent."""
    with blaming(filled_path):
        filled = _read_filled(filled_path)
    names = {row.document for row in filled.rows if row.document}
    with blaming(true_path):
        true = read_grid(true_path, names)
        predictions = find_predictions(true, true_path)
    if heading := confirming_heading(true, predictions):
        true.headings.remove(heading)
    # Either table may be the one that has the folders and the endings.
    forth, back = name_matcher(names), name_matcher({row.document for row in true.rows})
    partners = {back(name): name for name in names} | {
        row.document: name for row in true.rows if (name := forth(row.document))
    }
    headings = {name_key(heading): heading for heading in filled.fields}
    partner_headings = {
        heading: heading if heading in filled.fields else headings.get(name_key(heading))
        for heading in true.fields
    }
    documents = list(dict.fromkeys(row.document for row in true.rows if row.document))
    if not any(partner_headings.values()) or not any(name in partners for name in documents):
        what = "document" if any(partner_headings.values()) else "field"
        raise UserError(
            f"{filled_path} has no {what} in common with {true_path}; check both files."
        )

    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for heading in true.fields:
        wanted = _true_column(true, heading)
        theirs = _column(filled.rows, partner_headings[heading] or "")
        given = {name: theirs.get(partners.get(name, ""), ()) for name in wanted}
        for name, (right, offered, expected) in column_counts(wanted, given).items():
            is_right = right == offered == expected and partners.get(name) in theirs
            totals[heading].update(
                right=right, given=offered, wanted=expected, cells=1, cells_right=int(is_right)
            )
    if not totals:
        raise UserError(f"{true_path} has no values to score against; give the true table first.")
    overall = sum(totals.values(), Counter())
    return _scores(overall) | {
        "fields": {heading: _scores(counts) for heading, counts in totals.items()},
        "missing_rows": [name for name in documents if name not in partners],
        "missing_columns": [name for name, partner in partner_headings.items() if not partner],
        "extra_rows": sorted(names - {partners.get(name) for name in documents}),
        "extra_columns": [name for name in filled.fields if name not in partner_headings.values()],
        "unlabelled": len(documents) * len(true.fields) - overall["cells"],
    }


def column_counts(wanted: Column, given: Column) -> dict[str, tuple[int, int, int]]:
    """For each document: how many values are right, given and wanted."""
    kind = learn_kind(list(wanted.values()), [""] * len(wanted))
    given = _respelled(kind, given)
    return {name: cell_counts(kind, values, given[name]) for name, values in wanted.items()}


def _read_filled(path: Path) -> Grid:
    if container_of(path) == "xlsx" or not looks_like_json((text := open_text(path)).first):
        return read_grid(path)
    rows: dict[str, dict[str, Any]] = {}
    for place, line in json_values(text)[1]:
        if not isinstance(line, dict) or not {"document", "field", "values"} <= line.keys():
            raise Unreadable(f"{place} lacks document, field or values; give a filled table")
        name = str(line["document"])
        rows.setdefault(name, {"document": name})[str(line["field"])] = line["values"]
    return read_grid(list(rows.values()))


def _column(rows: Collection[GridRow], heading: str) -> Column:
    column: Column = {}
    for row in rows:
        if row.document and heading in row.cells:
            values = values_of(row.cells[heading])
            if values is not None:
                column[row.document] = column.get(row.document, ()) + values
    return column


def _true_column(grid: Grid, heading: str) -> Column:
    """Without the blanks that nobody has got to, as `adapt` reads it."""
    rows = [row for row in grid.rows if any(row.cells.values())]
    stretch = filled_stretch([bool(row.cells.get(heading)) for row in rows])
    return _column([rows[index] for index in stretch], heading)


def _respelled(kind: Kind, column: Column) -> Column:
    """Into the true table's form, if the filled one clearly puts its days or commas otherwise."""
    own = learn_kind(list(column.values()), [""] * len(column))
    return {
        name: tuple(kind.respelled(value, own) for value in values)
        for name, values in column.items()
    }


def _scores(counts: Counter[str]) -> dict[str, Any]:
    right, given, wanted = counts["right"], counts["given"], counts["wanted"]
    return {
        "f1": 200 * right / (given + wanted) if given + wanted else 100.0,
        "precision": 100 * right / given if given else 0.0,
        "recall": 100 * right / wanted if wanted else 0.0,
        "cells_right": 100 * counts["cells_right"] / counts["cells"],
        "cells": counts["cells"],
    }
