"""Export an adapted model to int8, and measure what that loses."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from robust_qa.analysis.gains import mean_and_error
from robust_qa.hub import read_architecture
from robust_qa.model.export import export_int8
from robust_qa.model.manifest import EXPORTS_WELL, FIELDS_FILE, MOST_ROUNDING_ERROR
from robust_qa.model.memory import release_freed_memory
from robust_qa.progress import without_warnings
from robust_qa.questions.folds import question_table
from robust_qa.reader import Reader
from robust_qa.task.examples import Example
from robust_qa.task.metrics import score_answer

_SCORED = 64
_AFFORDABLE = 0.5  # F1


def export_with_loss(
    model: Path, export: Path, examples: Sequence[Example], device: str | None
) -> dict[str, float]:
    """It is `kept` unless it loses more than is affordable, and more than chance would explain."""
    rounds_well = export_int8(model, export, examples=examples) <= MOST_ROUNDING_ERROR
    kept = rounds_well and read_architecture(model).kind in EXPORTS_WELL
    if (model / FIELDS_FILE).is_file():  # it is not pruned, and its spans are not the answers
        return {"kept": kept}
    release_freed_memory()
    scored = examples[:: -(-len(examples) // _SCORED) or 1]

    def f1(reader: Reader) -> pd.Series:
        with without_warnings():
            pairs = zip(scored, reader.answer_examples(scored), strict=True)
            return pd.Series(
                [score_answer(e, best.text, exact_numbers=True)[0] for e, (best,) in pairs]
            )

    full, small = f1(Reader.load(model, device=device)), f1(Reader.load(export))
    loss, error = mean_and_error(full - small, question_table(scored))
    kept = kept and not loss > max(_AFFORDABLE, error)
    return {"full_f1": full.mean(), "f1": small.mean(), "scored": len(scored), "kept": bool(kept)}
