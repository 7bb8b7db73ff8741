"""A run on tables of fields: it learns as `adapt` does, and fills in the scored tables."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from robust_qa.pipelines.modeling.nodes import library_versions
from robust_qa.reader import Reader
from robust_qa.studies.kinds import Finetuning
from robust_qa.task.examples import Example

_CELLS_AT_ONCE = 256


def learn_and_fill(
    finetuning: Finetuning, start: Path, train_on: list[Example], examples: dict[str, list[Example]]
) -> dict[str, Any]:
    from robust_qa.fields.fit import learn_from_words
    from robust_qa.fields.plan import ReaderPlan, learn_with_reader
    from robust_qa.finetuning.starts import Start

    began, recipe, how = time.perf_counter(), finetuning.recipe, finetuning.per_domain
    plan = ReaderPlan(recipe.epochs * how.reader, how.folds, reads=how.reader, compares=False)
    loaded = Start.load(str(start), finetuning.adaptation(str(start), recipe.seed))
    fitted = learn_with_reader(*learn_from_words(train_on, recipe.seed), loaded, plan)
    reader = fitted.reader()
    tables = [
        pd.DataFrame(_filled(reader, part)).assign(split=key) for key, part in examples.items()
    ]
    history = {
        "questions": fitted.findings.choice["questions"],
        "documents": fitted.findings.choice["documents"],
        "unlearned": fitted.findings.choice["unlearned"],
        "seconds": round(time.perf_counter() - began, 1),
        "device": fitted.weights.model(fitted.blend).device.type,
        **library_versions(),
    }
    return {"cells": pd.concat(tables, ignore_index=True), "history": history}


def _filled(reader: Reader, cells: Sequence[Example]) -> Iterator[dict[str, Any]]:
    """`start` and `end` are those of a cell's first value. A field not learned stays empty."""
    assert reader.fields
    for first in range(0, len(cells), _CELLS_AT_ONCE):
        asked = [(reader.fields.named(c.question), c) for c in cells[first:][:_CELLS_AT_ONCE]]
        answers = iter(reader.find([(field, cell.context) for field, cell in asked if field]))
        for field, cell in asked:
            values, places, confidence = [], [], 0.0
            if field:
                found = next(answers)
                values, places = found.written(field, cell.context), found.places
                confidence = found.confidence
            start, end = places[0] if places else (0, 0)
            yield {
                "document": cell.document,
                "field": cell.question,
                "values": values,
                "start": start,
                "end": end,
                "confidence": confidence,
            }
