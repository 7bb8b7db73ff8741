"""Weigh the ranker against the reader, and fit the confidence, on scores of held-out documents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from robust_qa.fields.copied.deciding import Shortlist
from robust_qa.fields.copied.field import Field, Judge, bounded_odds
from robust_qa.fields.copied.linear import FIXED, RANKER, READER, SEEN, STOP, STOPS
from robust_qa.fields.copied.ranking import Labelled
from robust_qa.fields.copied.softmax import Case, Problem, value_choices

RIGHT_UNCHECKED = 0.95  # the share of the cells without a mark that should be right
_LEAST_UNCHECKED = 0.6  # a cell that is a toss-up is marked, however right the others are
_PENALTY = 1.0


def judge_problem(
    field: Field, cells: Sequence[Labelled], shortlists: Sequence[Shortlist]
) -> Problem:
    cases = []
    for cell, shortlist in zip(cells, shortlists, strict=True):
        masks = [
            _is_value(field, value, places, shortlist)
            for value, places in zip(cell.example.values, cell.places, strict=True)
        ]
        found = [mask for mask in masks if mask.any()]
        meanings = [shortlist.meanings[int(mask.argmax())] for mask in found]
        # Where the value is not on the shortlist, "nothing" is the best that can be said.
        stops = field.most > 1 or not found
        choices = value_choices(found, shortlist.rivals_of(meanings), stops, field.most)
        cases.append(Case(shortlist.stretches(), choices if cell.is_whole else []))
    return Problem(cases)


def _is_value(field: Field, value: str, places: np.ndarray, shortlist: Shortlist) -> np.ndarray:
    same = np.array(shortlist.meanings, str) == field.kind.meaning_of_cell(value)
    if same.any() or not len(same) or not len(places):
        return same
    # A long value has many cuts, and the nearest one is far better than nothing.
    starts, ends = shortlist.places[:, :1], shortlist.places[:, 1:]
    shared = np.minimum(ends, places[:, 1]) - np.maximum(starts, places[:, 0])
    nearness = (shared / (np.maximum(ends, places[:, 1]) - np.minimum(starts, places[:, 0]))).max(
        axis=1
    )
    return (nearness == nearness.max()) & (nearness > 0)


def usual_weights(field: Field, reads: bool) -> tuple[float, ...]:
    weights, trust = np.zeros(FIXED), 0.6 if reads else 1.0  # the two know much the same
    weights[STOP : STOP + STOPS] = trust * (field.ranker[STOP : STOP + STOPS] - field.ranker[STOP])
    weights[[RANKER, READER, SEEN]] = trust, 0.5 * reads, 0.5
    return tuple(weights.tolist())


def fit_judge(field: Field, problem: Problem, learn_from: np.ndarray, reads: bool) -> Judge:
    prior = dict(enumerate(usual_weights(field, reads)))
    scale = np.ones(len(field.ranker))
    scale[[RANKER, READER]] = 0.3
    return Judge(tuple(problem.fit(learn_from, prior, _PENALTY, scale)[:FIXED].tolist()))


def calibrated(
    judges: Mapping[str, Judge], headings: Sequence[str], probability: np.ndarray, right: np.ndarray
) -> dict[str, Judge]:
    """One slope for all fields, and for each an intercept that is drawn towards the common one."""
    own = np.array([list(judges).index(heading) for heading in headings], int)
    odds = np.array([bounded_odds(p) for p in probability])

    def loss(line: np.ndarray) -> float:
        fitted = line[0] * odds + line[1] + line[2:][own]
        # A few dozen documents hold few errors, and some of those are the table's own.
        pull = 20 * (line[0] - 1) ** 2 + line[1] ** 2 / 4 + 4 * (line[2:] ** 2).sum()
        return float((np.logaddexp(0, fitted) - right * fitted).sum() + pull)

    bounds = [(0.2, None)] + [(None, None)] * (len(judges) + 1)
    slope, common, *shifts = minimize(loss, np.eye(len(bounds))[0], bounds=bounds).x.tolist()
    return {
        heading: replace(judge, slope=slope, intercept=common + shift)
        for (heading, judge), shift in zip(judges.items(), shifts, strict=True)
    }


def check_below(confidence: np.ndarray) -> float:
    """The lowest confidence from which on the cells are expected to be right often enough.

    Counting the held-out errors instead would let two or three of them decide.
    """
    ordered = np.sort(confidence)[::-1]
    share = np.cumsum(ordered) / np.arange(1, len(ordered) + 1)
    return float(
        ordered[(share >= RIGHT_UNCHECKED) & (ordered >= _LEAST_UNCHECKED)].min(
            initial=RIGHT_UNCHECKED
        )
    )
