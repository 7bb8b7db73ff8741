"""The F1 that bf16 and the int8 export lose. Every reader always answers."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from robust_qa import Reader
from robust_qa.hub import DEFAULT_MODEL, locate_model
from robust_qa.model.checkpoint import load_model
from robust_qa.model.predict import predict
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.task.examples import Example
from robust_qa.task.metrics import score_answer

FP32_STRIDE = 4  # fp32 is slow, and differs little


def f1(reader: Reader, examples: Sequence[Example]) -> np.ndarray:
    answers = zip(examples, reader.answer_examples(examples), strict=True)
    return np.array([score_answer(example, best.text)[0] for example, (best,) in answers])


def in_words(change: np.ndarray) -> str:
    half = 1.96 * change.std(ddof=1) / len(change) ** 0.5
    return f"{change.mean():+.2f} ±{half:.2f} on {len(change)} questions"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="that the export was made from")
    options = parser.parse_args()

    usual, small = (Reader.load(m, always_answer=True) for m in (options.model, options.export))
    exact = replace(usual, predict=partial(predict, load_model(locate_model(options.model))))
    by_bf16, by_export = [], []
    for file in options.files:
        examples = read_inputs([file], {}, ())
        scores = f1(usual, examples)
        by_export.append(f1(small, examples) - scores)
        by_bf16.append(scores[::FP32_STRIDE] - f1(exact, examples[::FP32_STRIDE]))
        print(f"{file}: F1 {scores.mean():.1f}, export {in_words(by_export[-1])}", flush=True)
    print(f"Reader against fp32: {in_words(np.concatenate(by_bf16))}")
    print(f"the export against Reader: {in_words(np.concatenate(by_export))}")


if __name__ == "__main__":
    main()
