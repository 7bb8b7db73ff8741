"""Recognise a table that `answer` filled, so that a model never learns from its own guesses.

The table itself has only the user's headings and values. A fingerprint of each cell is kept in
its details: a sheet of the workbook, or a file beside the CSV. A hidden list in the folder has
them too, for a copy that was saved under another name or format. It holds no readable value.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from pathlib import Path

from robust_qa.errors import UserError
from robust_qa.files.headings import name_key
from robust_qa.files.reading import MB, Unreadable, blaming
from robust_qa.files.tables import read_sheets
from robust_qa.tables.grid import (
    FINGERPRINT,
    Grid,
    details_of,
    name_matcher,
    read_grid,
    split_cell,
)
from robust_qa.values import DateKind, NumberKind, kind_name

CONFIRMED = "Confirmed"
HOW_TO_CONFIRM = f"add a column `{CONFIRMED}` and put yes in each row that you have checked"

Key = tuple[str, str]  # a document and a field
Fingerprints = Mapping[Key, str]

_LIST = ".robust-qa-predictions"
_FORMAT = 1  # of a line in it, and of a fingerprint
_YES = re.compile(
    r"y|yes|x|true|1|ok|okay|done|confirmed|checked|ja|oui|s[ií]|[✓✔☑✅]\ufe0f?", re.I
)
_NO = re.compile(r"|n|no|false|0|-|nein|non|☐", re.I)
_LARGEST_NEIGHBOUR = 2 * MB


def details_path(table: Path) -> Path:
    return table.with_name(f"{table.stem}.details.csv")


@lru_cache(maxsize=1 << 14)
def fingerprint(cell: str) -> str:
    """It outlasts a spreadsheet's respelling of dates and numbers: one digest for each custom."""
    digests = []
    for european in (False, True):
        meanings = []
        for value in split_cell(cell):
            name = kind_name(value)
            kind = (
                DateKind(day_first=european)
                if name == "date"
                else NumberKind(decimal_comma=european)
            )
            meanings.append(kind.meaning_of_cell(value) if name in ("date", "number") else value)
        digests.append(hashlib.sha256(json.dumps(sorted(meanings)).encode()).hexdigest()[:8])
    return ":".join([f"v{_FORMAT}", *digests])


@dataclass
class Predictions:
    """Keyed by the documents' names as the table has them."""

    filled: set[Key] = field(default_factory=set)  # by a model, whatever stands there now
    unchanged: set[Key] = field(default_factory=set)
    confirmed: set[Key] = field(default_factory=set)
    source: str = ""  # the filled table, if only its likeness says that this is a copy of it


def find_predictions(grid: Grid, path: Path | None) -> Predictions:
    found = Predictions()
    details = grid.details
    if not details and path and path.suffix.lower() != ".xlsx" and details_path(path).is_file():
        with blaming(details_path(path)):
            sheets = read_sheets(details_path(path), lambda names: FINGERPRINT in names)
            details = [row for sheet in sheets if sheet.has_header for row in details_of(sheet)]
    if details:
        rows = {(row.get("Document", ""), row.get("Field", "")): row for row in details}
        fingerprints = {key: row[FINGERPRINT] for key, row in rows.items()}
        pairs = _pairs(grid, fingerprints)
        found.filled, found.unchanged = set(pairs), unchanged_cells(grid, fingerprints)
        found.confirmed = {
            key for key, own in pairs.items() if is_yes(rows[own].get(CONFIRMED, ""), "the details")
        }
    for entry in _entries(path) if path and not grid.details else ():
        fingerprints = {(document, name): mark for document, name, mark in entry["cells"]}
        filled, unchanged = set(_pairs(grid, fingerprints)), unchanged_cells(grid, fingerprints)
        same_name = path is not None and Path(entry["table"]).stem == path.stem
        if same_name or len(unchanged) > len(filled) / 3:
            found.filled |= filled
            found.unchanged |= unchanged
            found.source = "" if same_name or details else entry["table"]
    return found


def _pairs(grid: Grid, fingerprints: Fingerprints) -> dict[Key, Key]:
    """For each cell of the table that was predicted, its key then. Headings may be reworded."""
    meant = name_matcher({document for document, _ in fingerprints})
    names = dict.fromkeys(name for _, name in fingerprints)
    fields = {heading: heading for heading in grid.fields if heading in names}
    documents = {}
    for row in grid.rows:
        with suppress(UserError):
            documents[row.document] = meant(row.document) or ""

    def agreement(heading: str, name: str) -> float:
        marks = [
            (fingerprint(row.cells[heading]), fingerprints.get((documents[row.document], name)))
            for row in grid.rows
            if row.cells.get(heading) and row.document in documents
        ]
        return sum(now == then for now, then in marks) / max(len(marks), 1)

    for heading in grid.fields:
        free = [name for name in names if name not in fields.values()]
        if heading not in fields and free:
            best = max(free, key=lambda name: agreement(heading, name))
            if agreement(heading, best) > 1 / 3:
                fields[heading] = best
    return {
        (typed, heading): (document, name)
        for (typed, document), (heading, name) in product(documents.items(), fields.items())
        if (document, name) in fingerprints
    }


def unchanged_cells(grid: Grid, fingerprints: Fingerprints) -> set[Key]:
    pairs, columns = _pairs(grid, fingerprints), defaultdict(list)
    for row in grid.rows:
        for heading, cell in row.cells.items():
            if own := pairs.get((row.document, heading)):
                then = fingerprints[own].split(":")
                if len(then) != 3 or then[0] != f"v{_FORMAT}":
                    raise Unreadable(
                        f"its column {FINGERPRINT} was changed, or a newer release wrote it; "
                        "restore the column, or upgrade robust-qa"
                    )
                columns[heading].append(
                    ((row.document, heading), then, fingerprint(cell).split(":"))
                )
    unchanged: set[Key] = set()
    for cells in columns.values():
        # Saved in another country, a whole column changes its custom. One swapped day is an edit.
        unchanged |= max(
            (
                {key for key, then, now in cells if then[before] == now[after]}
                for before, after in ((1, 1), (2, 2), (1, 2), (2, 1))
            ),
            key=len,
        )
    return unchanged


def confirming_heading(grid: Grid, predictions: Predictions) -> str | None:
    """A user's own column of that name, which holds dates or names, is a field like any other."""
    predicted = {heading for _, heading in predictions.filled}
    for heading in grid.fields:
        if name_key(heading) == name_key(CONFIRMED) and heading not in predicted:
            marks = [row.cells.get(heading, "") for row in grid.rows]
            marks = [mark for mark in marks if not _NO.fullmatch(mark)]
            if predicted or (marks and all(map(_YES.fullmatch, marks))):
                return heading
    return None


def is_yes(mark: str, place: str) -> bool:
    mark = mark.strip()
    if not _YES.fullmatch(mark) and not _NO.fullmatch(mark):
        raise Unreadable(f"in {place}, {CONFIRMED} is {mark[:40]!r}; write yes, or leave it blank")
    return bool(_YES.fullmatch(mark))


def record_predictions(path: Path, fingerprints: Fingerprints) -> None:
    entry = {
        "format": _FORMAT,
        "table": path.name,
        "own_tables": list(_own_tables(path, {document for document, _ in fingerprints})),
        "cells": [[*key, mark] for key, mark in fingerprints.items()],
    }
    with path.resolve().with_name(_LIST).open("ab") as file:
        file.write(json.dumps(entry).encode() + b"\n")


def _own_tables(path: Path, documents: Collection[str]) -> Iterator[str]:
    """Those beside it that had rows for these documents before: they agree, but are no copies."""
    meant = name_matcher(documents)
    for other in path.resolve().parent.iterdir():
        if other.suffix.lower() not in (".csv", ".tsv", ".xlsx") or other.name == path.name:
            continue
        with suppress(UserError), blaming(other):
            if other.stat().st_size < _LARGEST_NEIGHBOUR:
                grid = read_grid(other, documents)
                shares_rows = any(meant(row.document) for row in grid.rows)
                if shares_rows and not find_predictions(grid, other).filled:
                    yield other.name


def _entries(table: Path) -> Iterator[dict]:
    """What was filled in this table's folder, and could have been copied to it."""
    with suppress(FileNotFoundError), table.resolve().with_name(_LIST).open("rb") as file:
        for line in file:
            with suppress(ValueError):  # cut short by a full disk
                entry = json.loads(line)
                if entry["format"] == _FORMAT and table.name not in entry["own_tables"]:
                    yield entry
