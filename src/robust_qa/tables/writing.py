"""Write a filled table: the user's own columns with values alone, and each cell's details apart."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from robust_qa.errors import UserError
from robust_qa.files.json_lines import write_json_lines
from robust_qa.files.output import check_output_path, writing_output
from robust_qa.files.spreadsheets import write_csv
from robust_qa.tables.cells import Cell, Row
from robust_qa.tables.grid import FINGERPRINT
from robust_qa.tables.items import ItemShape
from robust_qa.tables.predictions import (
    CONFIRMED,
    HOW_TO_CONFIRM,
    details_path,
    fingerprint,
    record_predictions,
)

SUFFIXES = (".xlsx", ".csv", ".jsonl")
DETAILS = ["Document", "Field", "Value", "Check", CONFIRMED, "Confidence", "Page", "Sentence"]
DETAILS += ["Reason", FINGERPRINT]


def check_table_path(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse before the work what `write_table` would refuse after it."""
    inputs = list(inputs)
    check_output_path(path, SUFFIXES, inputs)
    if path.suffix.lower() == ".csv":
        check_output_path(details_path(path), SUFFIXES, inputs)


def write_table(rows: Iterable[Row], path: Path, shape: ItemShape | None = None) -> str:
    """In the format of the path's suffix. Returns a few sentences that sum it up."""
    check_table_path(path)
    rows = list(rows)  # a row holds a few sentences, and no document
    if not rows:
        raise UserError(f"Cannot write {path}: there are no documents; name a folder of them.")
    cells = [cell for row in rows for cell in row.cells.values()]
    summary = (
        f"Documents: {len(rows):,}. Cells to check: {sum(cell.check for cell in cells):,} "
        f"of {len(cells):,}"
    )
    if path.suffix.lower() == ".jsonl":
        write_json_lines((line for row in rows for line in json_rows(row)), path)
        return f"{summary}."
    details = DETAILS, map(_details, cells)
    if path.suffix.lower() == ".csv":
        write_csv(details, details_path(path))
        write_csv((list(rows[0]), (list(row.values()) for row in rows)), path)
        summary += f", marked in {details_path(path).name}; keep that file beside the table"
    else:
        from robust_qa.tables.workbook import write_filled_workbook

        with writing_output(path) as draft:
            write_filled_workbook(rows, details, draft)
        summary += ", coloured yellow"
    record_predictions(path, {(c.document, c.field): fingerprint(c.text) for c in cells})
    return (
        f"{summary}. `adapt` learns from the cells that you change. "
        f"To have it learn from the others too, {HOW_TO_CONFIRM}."
    )


def json_rows(row: Row) -> Iterator[dict[str, Any]]:
    """A line for each field that the model fills. `spans` has the place of each of `values`."""
    for heading in row:
        if cell := row.cells.get(heading):
            yield {
                "document": cell.document,
                "field": cell.field,
                "values": [found.value for found in cell.values],
                "confidence": float(cell.confidence),
                "check": bool(cell.check),
                "reason": cell.reason,
                "spans": [asdict(found) for found in cell.values],
            }


def _details(cell: Cell) -> Sequence[Any]:
    sentences = [found.sentence or found.text for found in cell.values]
    pages = list(dict.fromkeys(found.page for found in cell.values if found.page))
    return [
        cell.document,
        cell.field,
        cell.text,
        "yes" if cell.check else "",
        "yes" if cell.confirmed else "",
        round(float(cell.confidence), 3),
        pages[0] if len(pages) == 1 else "; ".join(map(str, pages)),
        "\n".join(dict.fromkeys(" ".join(sentence.split()) for sentence in sentences)),
        cell.reason or "",
        fingerprint(cell.text),
    ]
