"""A run on tables of fields: `adapt`, and then what `answer` does with the scored documents."""

import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.hub import read_architecture
from robust_qa.model.manifest import EXPORTS_WELL
from robust_qa.pipelines.modeling.nodes import library_versions
from robust_qa.progress import without_warnings
from robust_qa.studies.corpus.field_tables import drawn_table, read_tables
from robust_qa.studies.corpus.split import by_file
from robust_qa.studies.kinds import Finetuning
from robust_qa.tables.cells import Cell
from robust_qa.tables.predictions import cells_of
from robust_qa.task.examples import Example


def learn_and_fill(
    finetuning: Finetuning,
    start: Path,
    train_on: list[Example],
    examples: dict[str, list[Example]],
    files: dict[str, Path],
    documents: dict[str, Path] | None = None,
) -> dict[str, Any]:
    """`cells` has a row for each example, in their order, and one for each cell of a line item."""
    from robust_qa.adaptation.procedure import adapt
    from robust_qa.model.device import best_device
    from robust_qa.model.fast_form import fast_form
    from robust_qa.reader import Reader

    with without_warnings():  # examples hold neither pages and boxes nor line items
        tables = read_tables(files, list((documents or {}).values()))
    settings = finetuning.adaptation(str(start), finetuning.recipe.seed)
    exports = read_architecture(start).kind in EXPORTS_WELL  # or `answer` would not use it
    began, cpu_began, rows = time.perf_counter(), time.process_time(), []
    with tempfile.TemporaryDirectory() as out:
        table = drawn_table(tables, train_on)
        adapted = adapt(table, out, settings=settings, onnx=exports, report=False)
        learning = time.process_time() - cpu_began
        reader = Reader.load(fast_form(adapted.model, wait=False))
        for key, part in examples.items():
            for name, labels in by_file(part).items():
                paths = {e.document: tables[name].documents[e.document].path for e in labels}
                filled = {row.document: row for row in reader.fill(paths)}
                own = {(d, h.casefold()): c for d in filled for h, c in filled[d].cells.items()}
                cells = [  # a field that was not learned stays empty
                    own.get((e.document, e.question.casefold())) or Cell(e.document, e.question)
                    for e in labels
                ]
                cells += [cell for row in filled.values() for cell in cells_of(row) if cell.row]
                rows += [_row(cell) | {"split": key, "table": name} for cell in cells]
    history = {
        **{key: adapted.findings.choice[key] for key in ("questions", "documents", "unlearned")},
        "estimate": adapted.estimate["after"],
        "learned_from": list(table.documents),
        "seconds": round(time.perf_counter() - began, 1),
        "cpu_learning": round(learning, 1),
        "cpu_filling": round(time.process_time() - cpu_began - learning, 1),
        "device": best_device().type,
        **library_versions(),
    }
    return {"cells": pd.DataFrame(rows).astype({"row": "Int64"}), "history": history}


def _row(cell: Cell) -> dict[str, Any]:
    """`start` and `end` are those of a cell's first value."""
    start, end = (cell.values[0].start, cell.values[0].end) if cell.values else (0, 0)
    plain = {key: getattr(cell, key) for key in ("document", "field", "row", "confidence", "check")}
    return plain | {"values": [found.value for found in cell.values], "start": start, "end": end}
