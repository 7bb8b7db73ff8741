"""Compare a filled table with the true one, by the meaning of their values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError
from robust_qa.files.headings import name_key
from robust_qa.files.json_values import json_values, looks_like_json
from robust_qa.files.reading import Unreadable, blaming, container_of, open_text
from robust_qa.tables.blanks import NOTHING, UNKNOWN, items_in, settle_blanks, values_in
from robust_qa.tables.cells import Cell, Row, Value
from robust_qa.tables.grid import Grid, GridRow, Table, joined, name_matcher, read_grid
from robust_qa.tables.items import by_document, paired, rename
from robust_qa.tables.loading import Loaded, load_tables
from robust_qa.tables.reading import FieldTable, is_field_table
from robust_qa.tables.restoring import restore
from robust_qa.task.examples import Status
from robust_qa.values import Kind, cell_counts, learn_kind

Column = Mapping[Any, tuple[str, ...]]  # the values in each of its cells
# Counts by document and heading, for intervals. Line items stand under two headings of their own.
Tallies = dict[tuple[str, str], Counter[str]]
ITEM_ROWS, ITEM_CELLS = "\0rows", "\0cells"


def are_field_tables(true_path: Path, filled_path: Path) -> bool:
    if is_field_table(true_path):
        return True
    if not is_field_table(filled_path):
        return False
    return is_field_table(true_path, [row.document for row in read_grid(filled_path).rows])


def score_tables(
    true: Table | FieldTable, filled: Table, tallies: Tallies | None = None
) -> dict[str, Any]:
    """Figures in percent: of the documents' own cells, and under `items` of their line items.

    `filled` may be the rows of `Reader.extract`. Where its marks are at hand, `unmarked` is the
    share of the cells that have none, and `unmarked_right` the share of those that are right.
    """
    filled = _from_json_lines(filled) if isinstance(filled, Path) else list(filled)
    (given,), shape = load_tables([filled])
    names = {row.document for row in given.own.rows + given.lines.rows if row.document}
    if isinstance(true, FieldTable):
        wanted, fields = as_loaded(true), true.items.headings if true.items else []
    else:
        (wanted,), own = load_tables([true], names, shape.fields if shape else ())
        fields = own.fields if own else []
    if fields and (not shape or fields != shape.fields):
        (given,), _ = load_tables([filled], fields=fields)
    extra_rows, missing_rows = _align_rows(wanted, given)
    extra, missing = _align_columns(wanted.own, given.own)
    extra_of_items, missing_of_items = _align_columns(wanted.lines, given.lines)
    no_field = len(missing + missing_of_items) == len(wanted.own.fields + wanted.lines.fields)
    if not isinstance(true, FieldTable) and (no_field or len(extra_rows) == len(names)):
        raise UserError(
            f"{given.source} has no {'field' if no_field else 'document'} in common with "
            f"{wanted.source}; check both files."
        )
    tallies = {} if tallies is None else tallies
    scores = _own_scores(wanted.own, given.own, tallies)
    scores |= _item_scores(wanted.lines, given.lines, tallies)
    if not scores:
        raise UserError(
            f"{wanted.source} has no values to score against; give the true table first."
        )
    return {"fields": {}, "unlabelled": 0, **scores} | {
        "missing_rows": missing_rows,
        "missing_columns": missing + missing_of_items,
        "extra_rows": extra_rows,
        "extra_columns": extra + extra_of_items,
    }


def column_counts(wanted: Column, given: Column) -> dict[Any, tuple[int, int, int]]:
    """For each document: how many values are right, given and wanted."""
    kind, given = _comparable(wanted, given)
    return {name: cell_counts(kind, values, given[name]) for name, values in wanted.items()}


def _comparable(wanted: Column, given: Column) -> tuple[Kind, Column]:
    """Either column may show how to read the other's 1.250 or 03/04/2020."""
    kind, own = (
        learn_kind(list(column.values()), ["; ".join(other.get(key, ())) for key in column])
        for column, other in ((wanted, given), (given, wanted))
    )
    return kind, {key: tuple(kind.respelled(v, own) for v in cell) for key, cell in given.items()}


def _own_scores(true: Grid, filled: Grid, tallies: Tallies) -> dict[str, Any]:
    for row in true.rows:
        row.confirmed = row.confirmed and "yes"  # it was given as the truth
    settle_blanks(true, {})
    ours, theirs = by_document(true.rows), by_document(filled.rows)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for heading in true.fields:
        wanted = {
            n: own for n, rows in ours.items() if (own := values_in(rows, heading)) is not None
        }
        given = {name: values_in(theirs[name], heading) for name in wanted}
        counts = column_counts(wanted, {name: own or () for name, own in given.items()})
        for name, count in counts.items():
            is_right = len(set(count)) == 1 and given[name] is not None
            tallies[name, heading] = Counter(_tally(count, is_right, theirs[name], [heading]))
            totals[heading].update(tallies[name, heading])
    if not totals:
        return {}
    overall = sum(totals.values(), Counter())
    return _scores(overall) | {
        "fields": {heading: _scores(counts) for heading, counts in totals.items()},
        "unlabelled": len(ours) * len(true.fields) - overall["cells"],
    }


def _item_scores(true: Grid, filled: Grid, tallies: Tallies) -> dict[str, Any]:
    """Rows are paired by likeness. An empty cell counts only where the other has a value."""
    if not (labelled := items_in(true)):
        return {}
    ours = [GridRow("", name, item) for name, items in labelled.items() for item in items]
    theirs = [row for row in filled.rows if row.document in labelled and any(row.cells.values())]
    kinds = {}
    for heading in true.fields:
        columns = [
            {
                (name, number): (row.cells[heading],)
                for name, rows in by_document(side).items()
                for number, row in enumerate(rows)
                if row.cells.get(heading)
            }
            for side in (ours, theirs)
        ]
        kinds[heading], respelled = _comparable(*columns)
        having = [
            row for rows in by_document(theirs).values() for row in rows if row.cells.get(heading)
        ]
        for row, (value,) in zip(having, respelled.values(), strict=True):
            row.cells[heading] = value

    def meanings(row: GridRow) -> frozenset[tuple[str, str]]:
        cells = {h: cell for h in kinds if (cell := row.cells.get(h))}
        return frozenset((h, kinds[h].meaning_of_cell(cell)) for h, cell in cells.items())

    true_rows, given_rows = by_document(ours), by_document(theirs)
    for name in labelled:
        given, sizes = given_rows[name], [len(meanings(row)) for row in true_rows[name]]
        rows = tallies[name, ITEM_ROWS] = Counter(wanted=len(sizes))
        cells = tallies[name, ITEM_CELLS] = Counter(wanted=sum(sizes))
        partners = paired(list(map(meanings, given)), list(map(meanings, true_rows[name])))
        for number, row in enumerate(given):
            item = true_rows[name][partners[number]].cells if number in partners else None
            counts = [
                cell_counts(kinds[h], *([own] if own else [] for own in (cell, row.cells.get(h))))
                for h, cell in (item or dict.fromkeys(kinds, "")).items()
            ]
            is_right = bool(item) and all(len(set(own)) == 1 for own in counts)
            rows.update(_tally((is_right, 1, 0), is_right, [row], row.details))
            cells.update(right=sum(own[0] for own in counts), given=sum(own[1] for own in counts))
    rows, cells = (
        sum((tallies[n, h] for n in labelled), Counter()) for h in (ITEM_ROWS, ITEM_CELLS)
    )
    figures = {key: own for key, own in _scores(rows).items() if key.startswith("unmarked")}
    for name, tally in {"rows": rows, "cells": cells}.items():
        own = _scores(tally)
        figures |= {name: tally["wanted"], f"{name}_f1": own["f1"], f"{name}_right": own["recall"]}
    return {"items": figures}


def _tally(
    counts: Sequence[int], is_right: bool, rows: Sequence[GridRow], headings: Iterable[str]
) -> dict[str, int]:
    checks = [row.details[h].get("Check") for row in rows for h in headings if h in row.details]
    is_unmarked = bool(checks) and not any(checks)
    return dict(zip(("right", "given", "wanted"), counts, strict=True)) | {
        "cells": 1,
        "cells_right": int(is_right),
        "with_details": int(bool(checks)),
        "unmarked": int(is_unmarked),
        "unmarked_right": int(is_unmarked and is_right),
    }


def _scores(counts: Counter[str]) -> dict[str, Any]:
    def share(part: str, whole: str) -> float:
        return 100 * counts[part] / max(counts[whole], 1)

    values = counts["given"] + counts["wanted"]
    marks = {"unmarked": share("unmarked", "cells")}
    marks["unmarked_right"] = share("unmarked_right", "unmarked")
    return {
        "f1": 200 * counts["right"] / values if values else 100.0,
        "precision": share("right", "given"),
        "recall": share("right", "wanted"),
        "cells_right": share("cells_right", "cells"),
        "cells": counts["cells"],
        **(marks if counts["with_details"] else {}),
    }


def _align_rows(true: Loaded, filled: Loaded) -> tuple[list[str], list[str]]:
    """Give the filled rows the true ones' names. Returns the extra names, and the missing ones."""
    for grid in (true.own, true.lines, filled.own, filled.lines):
        grid.rows = [row for row in grid.rows if row.document]
    ours, theirs = (by_document(table.own.rows + table.lines.rows) for table in (true, filled))
    # Either table may be the one that has the folders and the endings.
    forth, back = name_matcher(theirs), name_matcher(ours)
    partners = {name: back(name) for name in theirs} | {forth(name) or "": name for name in ours}
    for name, rows in theirs.items():
        for row in rows:
            row.document = partners[name] or name
    found = {partners[name] for name in theirs}
    return sorted(n for n in theirs if not partners[n]), [n for n in ours if n not in found]


def _align_columns(true: Grid, filled: Grid) -> tuple[list[str], list[str]]:
    """As `_align_rows`. Either table may have lost its formats, which the other then shows."""
    ours = {name_key(heading): heading for heading in true.fields}
    names = {h: h if h in true.fields else ours.get(name_key(h), h) for h in filled.fields}
    rename(filled, names)
    for heading in true.fields:
        for grid, other in ((true, filled), (filled, true)):
            restore(grid.rows, heading, _text_in(other, heading))
    extra = [heading for heading, name in names.items() if name not in true.fields]
    return extra, [heading for heading in true.fields if heading not in names.values()]


def _text_in(grid: Grid, heading: str) -> Callable[[GridRow], str]:
    rows = by_document(grid.rows)
    return lambda row: "; ".join(own.cells.get(heading, "") for own in rows[row.document][:200])


def as_loaded(table: FieldTable) -> Loaded:
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for cell in table.examples:
        is_known = cell.status != Status.UNLABELLED
        rows[cell.document][cell.question] = "\n".join(cell.values) or (
            NOTHING if is_known else UNKNOWN
        )
    fields = list(dict.fromkeys(example.question for example in table.examples))
    own, lines = Grid(fields, "", [GridRow("", *row) for row in rows.items()]), joined([])
    if items := table.items:
        none = [dict.fromkeys(items.headings, NOTHING)]
        listed = [
            GridRow("", n, dict(item)) for n, own in items.rows.items() for item in own or none
        ]
        lines = Grid(items.headings, "", listed)
    return Loaded("The test table", own, lines, [])


def _from_json_lines(path: Path) -> Table:
    with blaming(path):
        if container_of(path) == "xlsx" or not looks_like_json((text := open_text(path)).first):
            return path
        cells: dict[str, list[Cell]] = defaultdict(list)
        for place, line in json_values(text)[1]:
            if not isinstance(line, dict) or not {"document", "field", "values"} <= line.keys():
                raise Unreadable(f"{place} lacks document, field or values; give a filled table")
            listed = line["values"] if isinstance(line["values"], list) else [line["values"]]
            values = tuple(Value(str(value)) for value in listed if value is not None)
            name, check, row = str(line["document"]), bool(line.get("check")), line.get("row")
            cells[name].append(Cell(name, str(line["field"]), values, check=check, row=row))
    return [Row.of("document", name, own) for name, own in cells.items()]
