"""Fit a linear model so that the right candidates win each choice that they are in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from robust_qa.fields.linear import FIXED, STOP, STOPS, TABLE, Candidates, Features

_ITERATIONS = 30
_LEEWAY = 3.0  # of the fixed weights, which every case informs, against that of a hashed one


@dataclass(frozen=True)
class Choice:
    """Masks over a case's candidates and then its `STOPS` ways to take nothing more."""

    right: np.ndarray  # any one of these will do
    among: np.ndarray
    weight: float = 1.0


@dataclass(frozen=True)
class Case:
    candidates: Candidates
    choices: list[Choice]


def value_choices(
    values: Sequence[np.ndarray], rivals: np.ndarray, stop_weight: float, max_values: int
) -> list[Choice]:
    """Each value must beat all that is wrong, and then "nothing more" must beat the `rivals`.

    `values` holds a mask for each. A field of one value at most has a single "nothing", which so
    also learns from each document as it would be without its value: a negative pair for free.
    """
    stops = np.eye(STOPS, dtype=bool)
    wrong, choices = ~np.any([np.zeros_like(rivals), *values], axis=0), []
    for count, value in enumerate(values):
        stop = stops[min(count, max_values - 1, STOPS - 1)]
        choices.append(Choice(np.append(value, stop & False), np.append(value | wrong, stop)))
    if stop_weight:
        stop = stops[min(len(values), STOPS - 1) if max_values > 1 else 0]
        choices.append(
            Choice(np.append(rivals & False, stop), np.append(rivals, stop), stop_weight)
        )
    return choices


def _matrix(parts: Sequence[Features], columns: np.ndarray) -> sparse.csr_array:
    numbers = np.concatenate([part.numbers for part in parts])
    values = np.concatenate([part.values for part in parts]).astype(float)
    rows = np.arange(len(numbers) + 1) * numbers.shape[1]
    shape = len(numbers), columns.max() + 1
    return sparse.csr_array((values.ravel(), columns[numbers].ravel(), rows), shape)


class Problem:
    """All cases side by side. Folds differ only in which choices count, so they share this."""

    def __init__(self, cases: Sequence[Case]) -> None:
        parts = [case.candidates for case in cases]
        groups = [
            [getattr(p, name) for p in parts] for name in ("whole", "opening", "closing", "inside")
        ]
        self.counts = np.zeros(TABLE)
        for group in groups:
            self.counts += np.bincount(
                np.concatenate([f.numbers.ravel() for f in group]), None, TABLE
            )
        self.used = np.flatnonzero((self.counts > 0) | (np.arange(TABLE) < FIXED))
        columns = np.zeros(TABLE, np.int32)
        columns[self.used] = np.arange(len(self.used))
        self.whole, self.opening, self.closing, self.inside = (_matrix(g, columns) for g in groups)

        words = np.cumsum([0, *(len(part.inside.numbers) for part in parts)])
        self.first = np.concatenate([p.first + at for p, at in zip(parts, words, strict=False)])
        self.last = np.concatenate([p.last + at for p, at in zip(parts, words, strict=False)])

        bounds = np.cumsum([0, *map(len, parts)])
        choices = [(n, choice) for n, case in enumerate(cases) for choice in case.choices]
        self.case_of = np.array([n for n, _ in choices], int)
        self.weight = np.array([choice.weight for _, choice in choices])
        # The stops are the same in every case, and stand last.
        rows = [
            np.r_[bounds[n] : bounds[n + 1], bounds[-1] : bounds[-1] + STOPS]
            for n in range(len(cases))
        ]
        self.right, self.among = (
            _members([rows[n][getattr(choice, side)] for n, choice in choices], bounds[-1] + STOPS)
            for side in ("right", "among")
        )

    def fit(
        self,
        learn_from: np.ndarray,
        prior: Mapping[int, float],
        penalty: float,
        scale: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        """A table of weights from the cases in a mask. `scale` is how freely each may move."""
        mean, scales = np.zeros(len(self.used)), np.broadcast_to(scale, TABLE)[self.used].copy()
        mean[list(prior)], scales[:FIXED] = list(prior.values()), scales[:FIXED].clip(max=1)
        scales[STOP : STOP + STOPS] *= _LEEWAY
        counted = self.weight * learn_from[self.case_of]

        def loss(moved: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self._loss(mean + scales * moved, counted)
            return value + penalty * (moved @ moved), scales * gradient + 2 * penalty * moved

        options = {"maxiter": _ITERATIONS, "maxcor": 5, "ftol": 1e-3}
        moved = minimize(loss, 0 * mean, jac=True, method="L-BFGS-B", options=options).x
        weights = np.zeros(TABLE, np.float32)
        weights[self.used] = mean + scales * moved
        return weights

    def _loss(self, weights: np.ndarray, counted: np.ndarray) -> tuple[float, np.ndarray]:
        """As `Candidates.scores`, and back again for the gradient."""
        inside = self.inside @ weights
        through = np.cumsum(inside)
        opening, closing = (
            self.opening @ weights + inside - through,
            self.closing @ weights + through,
        )
        scores = opening[self.first] + closing[self.last] + self.whole @ weights
        mass = np.exp(np.append(scores, weights[STOP : STOP + STOPS]).clip(-200, 200))
        right, among = self.right @ mass, self.among @ mass
        slopes = mass * ((counted / among) @ self.among - (counted / right) @ self.right)

        slopes, stops = slopes[:-STOPS], slopes[-STOPS:]
        opens, closes = (np.bincount(at, slopes, len(inside)) for at in (self.first, self.last))
        covering = np.cumsum(opens - closes) + closes
        gradient = slopes @ self.whole + opens @ self.opening + closes @ self.closing
        gradient += covering @ self.inside
        gradient[STOP : STOP + STOPS] += stops
        return float(counted @ np.log(among / right)), gradient


def _members(rows: Sequence[np.ndarray], columns: int) -> sparse.csr_array:
    indices, bounds = np.concatenate([np.empty(0, int), *rows]), np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(indices)), indices, bounds), (len(rows), columns))
