"""A fitted model, and what the folds say about it: whether to use it, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from robust_qa.analysis.gains import CLEAR, gain_table, mean_and_error
from robust_qa.finetuning.fitted import USABLE, Findings
from robust_qa.questions.calibration import FEWEST_ABSENT
from robust_qa.questions.choice import Outcome, estimate
from robust_qa.questions.folds import Questions
from robust_qa.task.metrics import score_answer


def findings_of(outcomes: Sequence[Outcome], chosen: Outcome, questions: Questions) -> Findings:
    held_out = estimate([tried.candidate for tried in outcomes], questions)
    overall, candidate = gain_table(held_out).iloc[0], chosen.candidate
    refused = chosen.answers["text"][questions.negative] == ""
    absent = sum(not example.answers for example in questions.examples)
    words = summary(overall, candidate.blend is None, _trivial_rival(held_out, questions))
    if questions.unlabelled:
        words += f" Rows that are unlabelled were not used: {questions.unlabelled}."
    choice = {
        "start": candidate.start.name,
        "before": outcomes[0].candidate.start.name,
        "candidate": candidate.in_words(),
        "blend": candidate.blend or 0.0,
        "is_best_guess": chosen is outcomes[0],
        "settings": asdict(chosen.settings),
        "questions": len(held_out),
        "unlabelled": questions.unlabelled,
        "negative_pairs": {
            "asked": len(refused),
            "abstained": int(refused.sum()),
            "fitted": absent >= FEWEST_ABSENT,
        },
        "summary": words,
    }
    rows = [
        (
            tried.candidate.start.name,
            tried.candidate.in_words() + " (chosen)" * (tried is chosen),
            *tried.answers[["f1", "exact_match"]][~questions.negative].mean(),
        )
        for tried in outcomes
    ]
    folds = {"of_question": held_out["fold"].tolist(), "apart": questions.apart}
    candidates = pd.DataFrame(rows, columns=["start", "candidate", "F1", "EM"])
    return Findings(folds, choice, candidates, held_out)


def _trivial_rival(held_out: pd.DataFrame, questions: Questions) -> str | None:
    """A way to answer without any model, if the model is not clearly better than it."""
    rivals = {
        "returning the whole passage": [score_answer(e, e.context)[0] for e in questions.labelled],
        "never answering": [score_answer(e, "")[0] for e in questions.labelled],
    }
    for name, f1 in rivals.items():
        gain, error = mean_and_error(held_out["f1"] - pd.Series(f1), held_out)
        if gain <= CLEAR * error and np.mean(f1) > held_out["f1"].mean() / 2:
            return f"{name}, which scores {np.mean(f1):.0f}"
    return None


def summary(overall: Mapping[str, Any], kept_start: bool, trivial_rival: str | None = None) -> str:
    before, after = f"{overall['before']:.0f}", f"{overall['after']:.0f}"
    change = f"on questions that it had not seen, F1 went from {before} to {after}"
    if trivial_rival:
        return (
            f"Do not rely on this model: {change}, which is not clearly better than "
            f"{trivial_rival}. Check that each question has one right span, and label more."
        )
    if overall["after"] < USABLE:
        return (
            f"Use this model only for proposals that a person checks: {change}, so many answers "
            "are wrong. Read the errors in the report, and label more questions."
        )
    if kept_start:
        return (
            f"Use this model: on questions that it had not seen, F1 is {after}. Finetuning made "
            "it worse, so it keeps the starting weights, with its confidence fitted to your labels."
        )
    # Where every passage gains alike there is no interval, and no doubt either.
    low, high = np.nan_to_num([overall["low"], overall["high"]], nan=overall["gain"])
    if high < 0:
        return f"Keep the starting model: {change}."
    if low > 0:
        return f"Use this model: {change.replace('went', 'rose')}."
    return (
        f"Use this model: {change}. These are too few questions to prove a gain, but finetuning "
        "helps in most domains."
    )
