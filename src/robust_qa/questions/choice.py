"""Choose among the candidates, and estimate the gain without flattery."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from robust_qa.analysis.gains import CLEAR, mean_and_error
from robust_qa.model.settings import ReaderSettings
from robust_qa.questions.calibration import with_abstention, with_confidence
from robust_qa.questions.candidates import Candidate
from robust_qa.questions.folds import Questions
from robust_qa.questions.steps import decide
from robust_qa.task.metrics import score_answer
from robust_qa.task.spans import NO_SPAN

_ALL = slice(None)


@dataclass(frozen=True)
class Outcome:
    """A candidate with its settings complete, and what it then answers to each question."""

    candidate: Candidate
    settings: ReaderSettings
    answers: pd.DataFrame


def outcome(
    candidate: Candidate, questions: Questions, fit_on: np.ndarray | slice = _ALL
) -> Outcome:
    """Confidence and abstention are fitted to the questions that the mask `fit_on` keeps."""
    pairs = list(zip(questions.examples, candidate.found, strict=True))
    rows = [
        (
            *score_answer(example, (found.spans or [NO_SPAN])[0].text, exact_numbers=True),
            (found.probabilities or [0.0])[0],
            found.no_answer_lead,
            found.no_answer_lead + candidate.settings.allowance(found.windows),
            bool(example.answers),
        )
        for example, found in pairs
    ]
    columns = ["f1", "exact_match", "probability", "lead", "allowed_lead", "answerable"]
    spans = pd.DataFrame(rows, columns=columns)
    evidence = spans.assign(negative=questions.negative)[fit_on]
    settings = with_confidence(with_abstention(candidate.settings, evidence), evidence)

    answers = pd.DataFrame(vars(decide(example, found, settings)[0]) for example, found in pairs)
    for metric in ("f1", "exact_match"):
        answers[metric] = spans[metric].where(answers["text"] != "", 100.0 * ~spans["answerable"])
    return Outcome(candidate, settings, answers.assign(probability=spans["probability"]))


def choose(outcomes: Sequence[Outcome], table: pd.DataFrame) -> Outcome:
    """The first is the best guess, which is left only for one that is clearly better on `table`.

    A hundred labels cannot rank close candidates, so taking the best score would mostly pick luck.
    """
    guess = outcomes[0]
    chosen, best_gain = guess, 0.0
    for rival in outcomes[1:]:
        gain, error = mean_and_error(rival.answers["f1"] - guess.answers["f1"], table)
        if gain > CLEAR * error and gain > best_gain:
            chosen, best_gain = rival, gain
    return chosen


def estimate(candidates: Sequence[Candidate], questions: Questions) -> pd.DataFrame:
    """Each fold under the choice that the other folds make, so no answer helped to pick itself."""
    table, parts = questions.table, []
    for fold in table["fold"].unique():
        others = questions.folds != fold
        outcomes = [outcome(candidate, questions, others) for candidate in candidates]
        chosen = choose(outcomes, table[table["fold"] != fold])
        # The start's abstention is fitted too, or adapting would be credited with that alone.
        before = next(tried for tried in outcomes if tried.candidate.blend is None)
        answers = chosen.answers.join(before.answers.add_prefix("before_"))
        parts.append(answers.assign(candidate=chosen.candidate.in_words())[~others])
    return table.join(pd.concat(parts))
