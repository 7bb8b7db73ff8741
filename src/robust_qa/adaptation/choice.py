"""Choose among the candidates, and estimate the gain without flattery."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from robust_qa.adaptation.calibration import with_abstention, with_confidence
from robust_qa.adaptation.folds import Questions
from robust_qa.adaptation.settings import Adaptation
from robust_qa.adaptation.trials import Trial
from robust_qa.answering.settings import ReaderSettings
from robust_qa.answering.steps import decide
from robust_qa.task.metrics import score_answer
from robust_qa.task.spans import NO_SPAN

_CLEAR_HARM = 2.0  # standard errors
_FEWEST_TO_HARM = 20  # questions; a smaller domain counts in the mean alone
_WORTH_A_LARGER_MODEL = 1.0  # F1
_ALL = slice(None)


@dataclass(frozen=True)
class Outcome:
    """A candidate with its settings complete, and what it then answers to each question."""

    trial: Trial
    settings: ReaderSettings
    answers: pd.DataFrame


def outcome(trial: Trial, questions: Questions, fit_on: np.ndarray | slice = _ALL) -> Outcome:
    """Confidence and abstention are fitted to the questions that the mask `fit_on` keeps."""
    pairs = list(zip(questions.examples, trial.found, strict=True))
    rows = [
        (
            *score_answer(example, (found.spans or [NO_SPAN])[0].text, exact_numbers=True),
            (found.probabilities or [0.0])[0],
            found.no_answer_lead,
            found.no_answer_lead + trial.settings.allowance(found.windows),
            bool(example.answers),
        )
        for example, found in pairs
    ]
    columns = ["f1", "exact_match", "probability", "lead", "allowed_lead", "answerable"]
    spans = pd.DataFrame(rows, columns=columns)
    evidence = spans.assign(mismatched=questions.mismatched)[fit_on]
    settings = with_confidence(with_abstention(trial.settings, evidence), evidence)

    answers = pd.DataFrame(vars(decide(example, found, settings)[0]) for example, found in pairs)
    for metric in ("f1", "exact_match"):
        answers[metric] = spans[metric].where(answers["text"] != "", 100.0 * ~spans["answerable"])
    return Outcome(trial, settings, answers.assign(probability=spans["probability"]))


def mean_and_error(gains: pd.Series, table: pd.DataFrame) -> tuple[float, float]:
    """Over the questions in `table`. Those on one passage rise and fall together."""
    residuals = (gains[table.index] - (mean := gains[table.index].mean())).groupby(table["unit"])
    units = residuals.ngroups
    return mean, np.sqrt((residuals.sum() ** 2).sum() * units / max(units - 1, 1)) / len(table)


def _harms_a_domain(gains: pd.Series, table: pd.DataFrame) -> bool:
    domains = [rows for _, rows in table.groupby("domain") if len(rows) >= _FEWEST_TO_HARM]
    errors = (mean_and_error(gains, rows) for rows in domains)
    return any(mean + _CLEAR_HARM * error < 0 for mean, error in errors)


def choose(outcomes: Sequence[Outcome], table: pd.DataFrame, far_errors: float = 1) -> Outcome:
    """By mean F1 on the questions in `table`: how to answer, how far to move, and from which start.

    A long step forgets other kinds of question than the folds hold, so it has to gain a standard
    error. A later start is slower, and has to gain a point. That is no test of significance: a
    larger reader is nearly always the better one, and a hundred questions often cannot prove it.
    """

    def better(held: Outcome, challenger: Outcome, errors: float = 0, points: float = 0) -> Outcome:
        mean, error = mean_and_error(challenger.answers["f1"] - held.answers["f1"], table)
        return challenger if mean > errors * error + points else held

    best_of: dict[str, Outcome] = {}
    for tried in alike_in_answering(outcomes, table):
        start, far = tried.trial.candidate.start, tried.trial.candidate.moves_far
        if not _harms_a_domain(tried.answers["f1"] - outcomes[0].answers["f1"], table):
            best_of[start] = better(best_of.get(start, tried), tried, errors=far * far_errors)
    return reduce(partial(better, points=_WORTH_A_LARGER_MODEL), best_of.values())


def _f1_by_answering(
    outcomes: Sequence[Outcome], table: pd.DataFrame
) -> dict[tuple[bool, bool], float]:
    """Averaged over all weights, since one model's answers to a hundred questions are too noisy."""
    scores = defaultdict(list)
    for tried in outcomes:
        if tried.trial.candidate.fitted_decoding:
            scores[tried.trial.candidate.answering].append(tried.answers["f1"][table.index].mean())
    return {answering: float(np.mean(f1)) for answering, f1 in scores.items()}


def alike_in_answering(outcomes: Sequence[Outcome], table: pd.DataFrame) -> list[Outcome]:
    """The untouched starts, and the candidates that read and decode in the best way."""
    f1 = _f1_by_answering(outcomes, table)
    best = max(f1, key=f1.__getitem__, default=None)
    candidates = ((tried, tried.trial.candidate) for tried in outcomes)
    return [tried for tried, c in candidates if not c.fitted_decoding or c.answering == best]


def worth_of_answering(outcomes: Sequence[Outcome], table: pd.DataFrame) -> dict[str, float]:
    """The F1 that each trick gains by itself."""
    f1, tricks = _f1_by_answering(outcomes, table), {}
    for name, alone in {"a second reading": (True, False), "aiming at F1": (False, True)}.items():
        if {alone, (False, False)} <= f1.keys():
            tricks[name] = f1[alone] - f1[False, False]
    return tricks


def estimate(trials: Sequence[Trial], questions: Questions) -> pd.DataFrame:
    """Each fold under the choice that the other folds make, so no answer helped to pick itself."""
    table, parts = questions.table, []
    for fold in table["fold"].unique():
        others = questions.folds != fold
        outcomes = [outcome(trial, questions, others) for trial in trials]
        chosen = choose(outcomes, table[table["fold"] != fold])
        # The start's abstention is fitted too, or adapting would be credited with that alone.
        before = outcomes[0].answers.add_prefix("before_")
        words = chosen.trial.candidate.in_words()
        parts.append(chosen.answers.join(before).assign(candidate=words)[~others])
    return table.join(pd.concat(parts))


def with_fixed_blend(fitted: Outcome, settings: Adaptation) -> Outcome:
    """Without folds, only the starting weights have answers to questions that they have not seen.

    So the fixed blend takes over their settings.
    """
    recipe = replace(settings.recipe, blend=settings.fixed_blend) if settings.fixed_blend else None
    decoding = fitted.settings.decoding
    if settings.fixed_prior is not None:
        decoding = replace(decoding, length_prior=settings.fixed_prior)
    candidate = replace(fitted.trial.candidate, recipe=recipe)
    final = replace(fitted.trial.final, recipe=recipe)
    trial = replace(fitted.trial, candidate=candidate, final=final)
    return Outcome(trial, replace(fitted.settings, decoding=decoding), fitted.answers)
