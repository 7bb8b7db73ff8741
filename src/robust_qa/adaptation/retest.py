"""Score the first starting model and the adapted one on fixed questions, round after round."""

from collections.abc import Sequence

import pandas as pd

from robust_qa.adaptation.folds import question_table
from robust_qa.adaptation.gains import gain_table
from robust_qa.analysis.verdicts import gain_in_words
from robust_qa.answering.reader import Reader
from robust_qa.errors import UserError
from robust_qa.task.examples import Example, Status, name_some
from robust_qa.task.metrics import answer_words, score_answer


def unseen_questions(test: Sequence[Example], training: Sequence[Example]) -> list[Example]:
    def pair(example: Example) -> tuple[str, ...]:
        return " ".join(example.context.split()), *answer_words(example.question)

    learned = {pair(example) for example in training if example.status != Status.UNLABELLED}
    labelled = [example for example in test if example.status != Status.UNLABELLED]
    if not labelled:
        raise UserError("No test question has a label; give a labelled file with --test.")
    if repeated := [example.id for example in labelled if pair(example) in learned]:
        raise UserError(
            f"The test questions {name_some(repeated)} are among those to learn from, which would "
            "flatter the model; take them out of one of the files."
        )
    return labelled


def gains_on(examples: Sequence[Example], before: Reader, after: Reader) -> pd.DataFrame:
    table = question_table(examples)
    for prefix, reader in {"before_": before, "": after}.items():
        answers = zip(examples, reader.answer_examples(examples), strict=True)
        scores = [score_answer(e, best.text, exact_numbers=True) for e, (best,) in answers]
        table[[f"{prefix}f1", f"{prefix}exact_match"]] = scores
    return gain_table(table)


def in_words(gains: pd.DataFrame) -> str:
    overall = gains.iloc[0]
    return (
        f"On your {overall['questions']} test questions, F1 went from {overall['before']:.1f} to "
        f"{overall['after']:.1f} ({gain_in_words(*overall[['gain', 'low', 'high']])})."
    )
