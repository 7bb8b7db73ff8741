"""What int8 rounding, token pruning and bf16 cost each reader. Every reader always answers."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from robust_qa import Reader
from robust_qa.hub import DEFAULT_MODEL, locate_model, read_architecture
from robust_qa.model import export
from robust_qa.model.checkpoint import load_model
from robust_qa.model.predict import predict
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.task.examples import Example
from robust_qa.task.metrics import score_answer

MODELS = [
    DEFAULT_MODEL,
    "distilbert/distilbert-base-uncased-distilled-squad",
    "deepset/bert-base-cased-squad2",
]
FORMS = "rounded", "pruned", "fp32"


def answers(reader: Reader, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Their texts and their F1."""
    texts = [best.text for (best,) in reader.answer_examples(examples)]
    scores = [score_answer(example, text)[0] for example, text in zip(examples, texts, strict=True)]
    return np.array(texts), np.array(scores)


def other_forms(usual: Reader, folder: Path, forms: Sequence[str]) -> Iterator[Reader]:
    """Any architecture is pruned here, to show why most are not."""
    for form in forms:
        if form == "fp32":
            yield replace(usual, predict=partial(predict, load_model(folder)))
            continue
        kinds = (read_architecture(folder).kind,)
        with tempfile.TemporaryDirectory() as out, patch.object(export, "EXPORTS_WELL", kinds):
            export.export_int8(folder, Path(out), every_token=form == "rounded")
            yield Reader.load(out, always_answer=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="labelled questions")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS[:2])
    options = parser.parse_args()

    examples = [example for file in options.files for example in read_inputs([file], {}, ())]
    for model in options.models:
        usual = Reader.load(model, always_answer=True)
        texts, f1 = answers(usual, examples)
        print(f"{model}: F1 {f1.mean():.2f} on {len(examples)} questions", flush=True)
        readers = other_forms(usual, locate_model(model), options.forms)
        for form, reader in zip(options.forms, readers, strict=True):
            own_texts, own_f1 = answers(reader, examples)
            change, changed = own_f1 - f1, (own_texts != texts).mean()
            half = 1.96 * change.std(ddof=1) / len(change) ** 0.5
            print(f"  {form}: {change.mean():+.2f} ±{half:.2f}, {changed:.1%} changed", flush=True)


if __name__ == "__main__":
    main()
