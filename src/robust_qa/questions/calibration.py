"""Fit a candidate's confidence and abstention to its held-out answers.

The tables have a row for each question: the best span's `probability`, `f1` and `exact_match`,
the `lead` of "no answer" over it, the `allowed_lead` with its allowance for many windows, and
whether the question is `answerable`, or a `negative` pair.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from robust_qa.model.settings import DEFAULT_MARGIN, ReaderSettings, log_odds

FEWEST_ABSENT = 8  # with fewer questions that have no answer, the start's own curve is kept
_NEGATIVE_ODDS = 0.25  # against real questions, as a reader is taken to meet them
_OVERWHELMING = math.log(4)  # the log odds of "no answer" beyond which a reader abstains
_AFFORDABLE = 0.5  # F1 that abstaining may cost, where the labels do not show that it pays


def with_abstention(settings: ReaderSettings, table: pd.DataFrame) -> ReaderSettings:
    table = table[np.isfinite(table["lead"])]
    labelled, margin = table[~table["negative"]], settings.no_answer_margin
    margin = DEFAULT_MARGIN if margin is None else margin
    if (~table["answerable"]).sum() >= FEWEST_ABSENT and table["answerable"].any():
        midpoint, scale = _absence_curve(table)
        settings = replace(settings, no_answer_midpoint=midpoint, no_answer_scale=scale)
        margin = midpoint + _OVERWHELMING * scale + (table["allowed_lead"] - table["lead"]).mean()
    return replace(settings, no_answer_margin=_margin(labelled, margin))


def _absence_curve(table: pd.DataFrame) -> tuple[float, float]:
    lead, absent, negative = table["lead"], ~table["answerable"], table["negative"]
    weight = _NEGATIVE_ODDS * (~negative).sum() / max(negative.sum(), 1)
    weights = np.where(negative, weight, 1.0)

    def loss(line: np.ndarray) -> float:
        odds = line[0] * lead.to_numpy() + line[1]
        return float(weights @ (np.logaddexp(0, odds) - absent.to_numpy() * odds))

    # A few dozen questions may part cleanly, and would then make the curve a step.
    slope, intercept = minimize(loss, [0.3, 0.0], bounds=[(0.02, 0.5), (None, None)]).x
    return float(-intercept / slope), float(1 / slope)


def _margin(labelled: pd.DataFrame, proposed: float) -> float:
    """The margin that scores best, if enough labels show that abstaining pays.

    Else `proposed`, or more if that would cost right answers.
    """
    ordered = labelled.sort_values("allowed_lead", ascending=False)
    leads = ordered["allowed_lead"].to_numpy()
    gains = (100.0 * ~ordered["answerable"] - ordered["f1"]).cumsum().to_numpy() / len(ordered)
    if (gains > 0).any() and (~ordered["answerable"]).sum() >= FEWEST_ABSENT:
        last = int(gains.argmax())
        return float(leads[last : last + 2].mean() if last + 1 < len(leads) else leads[last] - 1)
    too_dear = leads[gains < -_AFFORDABLE]
    return float(max([proposed, *too_dear[:1] + 1]))


def with_confidence(settings: ReaderSettings, table: pd.DataFrame) -> ReaderSettings:
    """Platt's slope and intercept, drawn gently towards no change so that ten questions suffice."""
    table = table[~table["negative"] & (table["allowed_lead"] <= settings.no_answer_margin)]
    odds = table["probability"].map(log_odds).to_numpy(float)
    present = 1 - table["lead"].map(settings.absence).to_numpy(float)
    right = table["exact_match"].to_numpy() > 0

    def loss(line: np.ndarray) -> float:
        confidence = expit(line[0] * odds + line[1]) * present
        likelihood = np.where(right, confidence, 1 - confidence).clip(min=1e-12)
        return float(((line - [1, 0]) ** 2).sum() / 2 - np.log(likelihood).sum())

    # A slope well above 0 keeps the order of answers, and room for a threshold between them.
    slope, intercept = minimize(loss, [1.0, 0.0], bounds=[(0.2, None), (None, None)]).x
    return replace(settings, slope=float(slope), intercept=float(intercept))
