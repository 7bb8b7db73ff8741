"""A run on tables of fields: it learns as `adapt` does, and fills in the scored tables."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.pipelines.modeling.nodes import library_versions
from robust_qa.studies.kinds import Finetuning
from robust_qa.tables.cells import Cell
from robust_qa.task.examples import Example


def learn_and_fill(
    finetuning: Finetuning, start: Path, train_on: list[Example], examples: dict[str, list[Example]]
) -> dict[str, Any]:
    from robust_qa.adaptation.fitting import learn, reader_of
    from robust_qa.model.device import best_device
    from robust_qa.tables.reading import FieldTable

    began, settings = time.perf_counter(), finetuning.adaptation(str(start), finetuning.recipe.seed)
    if not finetuning.per_domain.reader:
        settings = replace(settings, without=("reader",))
    fitted = learn(FieldTable.of(train_on), settings)
    reader = reader_of(fitted)
    tables = [
        pd.DataFrame(map(_row, part, reader.cells_for(part))).assign(split=key)
        for key, part in examples.items()
    ]
    history = {
        "questions": fitted.findings.choice["questions"],
        "documents": fitted.findings.choice["documents"],
        "unlearned": fitted.findings.choice["unlearned"],
        "seconds": round(time.perf_counter() - began, 1),
        "device": best_device().type,
        **library_versions(),
    }
    return {"cells": pd.concat(tables, ignore_index=True), "history": history}


def _row(label: Example, cell: Cell | None) -> dict[str, Any]:
    """`start` and `end` are those of a cell's first value. A field not learned stays empty."""
    cell = cell or Cell(label.document, label.question)
    start, end = (cell.values[0].start, cell.values[0].end) if cell.values else (0, 0)
    return {
        "document": label.document,
        "field": label.question,
        "values": [found.value for found in cell.values],
        "start": start,
        "end": end,
        "confidence": cell.confidence,
    }
