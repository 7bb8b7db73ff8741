"""Which questions should a person label first: those the reader is least sure of, or any?

Each file is labelled already. A draw sets some passages aside for scoring, reveals a few labels
from the rest in each order, and finetunes on them as they are.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from robust_qa import Reader
from robust_qa.analysis.significance import difference
from robust_qa.hub import locate_model
from robust_qa.model.checkpoint import load_model
from robust_qa.model.predict import predict
from robust_qa.model.training.finetune import finetune
from robust_qa.model.training.recipe import Recipe
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.task.examples import Example, shuffle_key
from robust_qa.task.metrics import score_answer
from robust_qa.task.windows import cut_windows

START = "deepset/tinyroberta-squad2"
RECIPE = Recipe(
    epochs=2,
    batch_size=8,
    learning_rate=5e-5,
    warmup=0.1,
    schedule="linear",
    clip=1.0,
    freeze_embeddings=True,
)
HELD_OUT, UNLABELLED, LABELS = 200, 256, 64


def f1_and_confidence(reader: Reader, examples: Sequence[Example]) -> np.ndarray:
    answers = zip(examples, reader.answer_examples(examples), strict=True)
    return np.array([(score_answer(e, best.text)[0], best.confidence) for e, (best,) in answers]).T


def finetuned(reader: Reader, labels: Sequence[Example], seed: int) -> Reader:
    model = load_model(locate_model(START))
    windows = cut_windows(labels, reader.tokenizer, reader.settings.windows, train=True)
    finetune(model, windows, replace(RECIPE, seed=seed))
    return replace(reader, predict=partial(predict, model))


def draw(reader: Reader, file: Path, seed: int) -> pd.DataFrame:
    """The F1 of each held-out question: at the start, and after labelling in each order."""
    examples = read_inputs([file], {}, ())
    held_out = sorted(examples, key=lambda e: shuffle_key(seed, e.context))[:HELD_OUT]
    passages = {e.context for e in held_out}
    others = (e for e in examples if e.context not in passages)
    unlabelled = sorted(others, key=lambda e: shuffle_key(seed, e.id))[:UNLABELLED]
    f1, confidence = f1_and_confidence(reader, unlabelled)
    scores = {"start": f1_and_confidence(reader, held_out)[0]}
    for order, chosen in {"random": range(LABELS), "doubt": confidence.argsort()[:LABELS]}.items():
        trained = finetuned(reader, [unlabelled[index] for index in chosen], seed)
        scores[order] = f1_and_confidence(trained, held_out)[0]
        # What `adapt` would report as the starting model's score.
        scores[f"start on {order} labels"] = f1[chosen].mean()
    return pd.DataFrame({"passage": [shuffle_key(0, e.context).hex() for e in held_out], **scores})


def summary(scores: pd.DataFrame) -> str:
    means = ", ".join(f"{k} {v:.1f}" for k, v in scores.mean(numeric_only=True).items())
    doubt, random = (scores[order].to_numpy()[None] for order in ("doubt", "random"))
    lead = difference(doubt, random, scores["passage"].to_numpy(), np.zeros(len(scores)))
    return f"{means}; doubt - random {lead.gain:+.1f} ({lead.low:+.1f} to {lead.high:+.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="name one again for another draw")
    files = parser.parse_args().files

    reader, draws = Reader.load(START, always_answer=True), []
    for seed, file in enumerate(files):
        draws.append(draw(reader, file, seed))
        print(f"{file}, seed {seed}: {summary(draws[-1])}")
        print(f"  so far: {summary(pd.concat(draws))}", flush=True)


if __name__ == "__main__":
    main()
