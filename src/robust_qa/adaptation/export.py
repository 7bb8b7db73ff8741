"""Export an adapted model to int8, and measure what that loses."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from robust_qa.adaptation.card import write_card
from robust_qa.adaptation.outputs import EXPORT, MODEL, model_files
from robust_qa.adaptation.starts import Run
from robust_qa.answering.reader import Reader
from robust_qa.answering.settings import SETTINGS_FILE
from robust_qa.files.folders import replacing_folder
from robust_qa.model.export import export_int8
from robust_qa.model.manifest import ONNX_FILE
from robust_qa.progress import without_warnings
from robust_qa.task.examples import Example
from robust_qa.task.metrics import score_answer

_COMPARED = 32  # questions on which the export is compared with the model that it was made from
_SCORED = 256


def export_model(final: Run, card: str, out: Path, examples: Sequence[Example]) -> dict[str, float]:
    model, folder = out / MODEL, out / EXPORT

    def write() -> None:
        with replacing_folder(folder) as draft:
            export_int8(model, draft, examples=examples)
            write_card(card, draft, folder)

    store, basis = final.machine.store, (export_model, model_files(model))
    store.files(basis, [folder / ONNX_FILE, folder / SETTINGS_FILE], write)
    with without_warnings():
        return store.value((basis, "loss"), lambda: _loss(final, model, folder, examples[:_SCORED]))


def _loss(final: Run, model: Path, exported: Path, examples: Sequence[Example]) -> dict[str, float]:
    """A model answers its training questions so firmly that rounding shows no loss on them.

    So F1 is measured on the starting weights, exported in the same way.
    """
    saved, small = Reader.load(model, device=final.machine.device), Reader.load(exported)
    pairs = zip(*(r.answer_examples(examples[:_COMPARED]) for r in (saved, small)), strict=True)
    same = [(a.start, a.end) == (b.start, b.end) for (a,), (b,) in pairs]

    def f1(reader: Reader) -> float:
        answers = replace(reader, settings=saved.settings).answer_examples(examples)
        scored = zip(examples, answers, strict=True)
        return float(
            np.mean([score_answer(e, a.text, exact_numbers=True)[0] for e, (a,) in scored])
        )

    with tempfile.TemporaryDirectory() as scratch:
        if final.recipe:
            export_int8(final.start, Path(scratch), examples=examples)
            small = Reader.load(scratch)
        rounded = f1(small)
    full = f1(Reader.load(final.start, device=final.machine.device))
    counts = {"scored": len(examples), "compared": len(same), "same_answers": sum(same)}
    return {"full_f1": full, "f1": rounded, **counts}
