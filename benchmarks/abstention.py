"""What a reader does with a question about the wrong passage, and what abstaining costs it."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from robust_qa import Reader
from robust_qa.hub import DEFAULT_MODEL
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.task.examples import Example
from robust_qa.task.metrics import score_answer


def on_other_passages(examples: Sequence[Example]) -> list[Example]:
    """Each question with the first other passage from half the file further on."""
    count, mismatched = len(examples), []
    for index, example in enumerate(examples):
        passages = (examples[(index + step) % count].context for step in range(count // 2, count))
        other = next(passage for passage in passages if passage != example.context)
        mismatched.append(replace(example, context=other))
    return mismatched


def figures(reader: Reader, examples: Sequence[Example]) -> dict[str, float]:
    # An abstention comes first, so the second of two is what would have been answered.
    real = list(zip(examples, reader.answer_examples(examples, top_k=2), strict=True))
    f1 = sum(score_answer(example, found[0].text)[0] for example, found in real)
    always = sum(score_answer(e, found[0].text or found[-1].text)[0] for e, found in real)
    wrong = [best for (best,) in reader.answer_examples(on_other_passages(examples))]
    totals = {
        "F1": f1,
        "F1 lost by abstaining": always - f1,
        "mismatches refused, %": 100 * sum(not best.text for best in wrong),
        "answered at 0.5 or more, %": 100
        * sum(bool(a.text) and a.confidence >= 0.5 for a in wrong),
    }
    return {name: total / len(examples) for name, total in totals.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="labelled, each in its domain's folder")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    reader = Reader.load(options.model)
    rows = {
        file.parent.name: figures(reader, read_inputs([file], {}, ())) for file in options.files
    }
    table = pd.DataFrame(rows)
    print(table.assign(mean=table.mean(axis=1)).round(2).to_string())


if __name__ == "__main__":
    main()
