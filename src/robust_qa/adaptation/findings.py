"""What the folds say about the chosen model, in figures and in words."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from robust_qa.adaptation.advice import next_steps
from robust_qa.adaptation.candidates import Candidate
from robust_qa.adaptation.choice import Outcome, alike_in_answering, estimate, worth_of_answering
from robust_qa.adaptation.folds import Questions
from robust_qa.adaptation.gains import gain_table
from robust_qa.analysis.verdicts import gain_in_words
from robust_qa.hub import read_architecture

_TYPICAL_WINDOW = 200  # tokens


@dataclass(frozen=True)
class Findings:
    """In a Kedro study, each is an output of the catalog."""

    folds: dict[str, Any]
    choice: dict[str, Any]
    candidates: pd.DataFrame
    # A row for each labelled question. Columns that begin with `chosen_` are the saved model's
    # candidate under the saved settings; the others are the estimate.
    held_out: pd.DataFrame


def findings_of(outcomes: Sequence[Outcome], chosen: Outcome, questions: Questions) -> Findings:
    held_out = estimate([tried.trial for tried in outcomes], questions)
    held_out = held_out.join(chosen.answers.add_prefix("chosen_"))
    candidate, first = chosen.trial.candidate, outcomes[0].trial.candidate
    refused = chosen.answers["text"][questions.mismatched] == ""
    shown = alike_in_answering(outcomes, questions.table)
    choice = {
        "start": candidate.start,
        "candidate": candidate.in_words(),
        "blend": candidate.blend,
        "settings": asdict(chosen.settings),
        "questions": len(held_out),
        "unlabelled": questions.unlabelled,
        "mismatches": {"asked": len(refused), "abstained": int(refused.sum())},
        "answering": worth_of_answering(outcomes, questions.table),
        "next_steps": list(next_steps(shown, chosen, questions)),
        "summary": summary(candidate, first, gain_table(held_out).iloc[0], questions.unlabelled),
    }
    models = [read_architecture(tried.trial.final.start) for tried in shown]
    rows = [
        (
            tried.trial.candidate.start,
            tried.trial.candidate.in_words() + " (chosen)" * (tried is chosen),
            *tried.answers[["f1", "exact_match"]][~questions.mismatched].mean(),
            round(4e-6 * model.parameters),
            model.forward_flops(_TYPICAL_WINDOW) / models[0].forward_flops(_TYPICAL_WINDOW),
        )
        for tried, model in zip(shown, models, strict=True)
    ]
    folds = {"of_question": held_out["fold"].tolist(), "apart": questions.apart}
    candidates = pd.DataFrame(rows, columns=["start", "candidate", "F1", "EM", "MB", "time"])
    return Findings(folds, choice, candidates, held_out)


def summary(chosen: Candidate, first: Candidate, overall: Mapping[str, Any], blank: int) -> str:
    left_out = f" Rows that are unlabelled were not used: {blank}." if blank else ""
    if chosen == first:
        return (
            "Nothing beat the starting model on held-out questions, so its weights were kept. "
            f"It scores {overall['before']:.1f} F1 on your {overall['questions']} questions."
            + left_out
        )
    # Where every passage gains alike there is no interval, and no doubt either.
    low, high = np.nan_to_num([overall["low"], overall["high"]], nan=overall["gain"])
    doubt = "" if low > 0 else " So few questions cannot show that it is better."
    if high < 0:
        doubt = " That is worse than the starting model, which you may prefer to keep."
    other = "" if chosen.start == first.start else f"{Path(chosen.start).name} did best. "
    gain = gain_in_words(overall["gain"], overall["low"], overall["high"])
    return (
        f"{other}The model {'has' if chosen.fitted_decoding else 'is'} {chosen.in_words()}. On "
        f"held-out questions, adapting took F1 from {overall['before']:.1f} to "
        f"{overall['after']:.1f} ({gain}).{doubt}{left_out}"
    )
