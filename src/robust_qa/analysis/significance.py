"""Gains with their intervals. A test that cannot be made gives NaN, read as "cannot tell"."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

LEVEL = 0.05
DRAWS = 2000
_DRAWS_AT_ONCE = 200
NOISE = 1e-9  # scores that differ by less are equal but for rounding


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    corrected = np.full(len(p), math.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


@dataclass(frozen=True)
class Difference:
    gain: float
    low: float
    high: float
    p: float
    variance: float
    lasting_variance: float  # what the choice of passages adds, which no number of seeds removes
    seeds: int

    def seeds_needed(self, tests: int) -> float:
        """How many seeds would find a gain of this size four times in five; infinite if none."""
        allowed = (self.gain / (stats.norm.isf(LEVEL / tests / 2) + stats.norm.ppf(0.8))) ** 2
        if allowed <= self.lasting_variance:
            return math.inf
        shrink = (self.variance - self.lasting_variance) / (allowed - self.lasting_variance)
        return max(math.ceil(self.seeds * shrink), self.seeds + 1)


def difference(
    a: np.ndarray, b: np.ndarray, passages: np.ndarray, domains: np.ndarray
) -> Difference:
    """The gain of `a` over `b`, each [seeds, questions], with a 95% interval.

    The bootstrap resamples seeds and passages together, passages within their domain. With a
    dozen seeds or passages its percentiles are too narrow, so its variance goes into a t interval.
    """
    both, seeds_only, passages_only, freedom = _bootstrap_variances(a, b, passages, domains)
    from_seeds = [(s.mean(axis=1).var(ddof=1) / len(s), len(s) - 1) for s in (a, b) if len(s) > 1]
    # Resampling n things understates their variance by a factor of (n - 1) / n.
    groups = len(set(domains))
    from_passages = max(both - seeds_only, 0) * (freedom + groups) / max(freedom, 1)
    parts = [*from_seeds, (from_passages, max(freedom, 1))]
    variance = sum(part for part, _ in parts)
    gain, seeds = float(a.mean() - b.mean()), max(len(a), len(b))
    if variance < NOISE:
        return Difference(gain, math.nan, math.nan, math.nan, 0, 0, seeds)

    t = stats.t(variance**2 / sum(part**2 / degrees for part, degrees in parts))  # Satterthwaite
    margin = t.isf(LEVEL / 2) * math.sqrt(variance)
    p = 2 * t.sf(abs(gain) / math.sqrt(variance))
    interaction = max(both - seeds_only - passages_only, 0)
    lasting = max(passages_only - interaction, 0)
    return Difference(gain, gain - margin, gain + margin, float(p), variance, lasting, seeds)


def _bootstrap_variances(
    a: np.ndarray, b: np.ndarray, passages: np.ndarray, domains: np.ndarray
) -> tuple[float, float, float, int]:
    """Of the gain, resampling both, seeds alone and passages alone; and the passages' freedom."""
    generator = np.random.default_rng(0)
    signed = np.concatenate([a, -b])
    even = np.concatenate([np.full(len(s), 1 / len(s)) for s in (a, b)])
    seed_weights = np.hstack([_resampled(generator, len(s), DRAWS) / len(s) for s in (a, b)])

    means, freedom = np.zeros((DRAWS, len(signed))), 0  # each run's score on each draw of passages
    for domain in np.unique(domains):
        inside = domains == domain
        _, passage, sizes = np.unique(passages[inside], return_inverse=True, return_counts=True)
        sums = np.stack([np.bincount(passage, run[inside]) for run in signed], axis=1)
        freedom += len(sizes) - 1
        for first in range(0, DRAWS, _DRAWS_AT_ONCE):
            counts = _resampled(generator, len(sizes), _DRAWS_AT_ONCE)
            drawn = counts @ sums / (counts @ sizes)[:, None]
            means[first : first + _DRAWS_AT_ONCE] += inside.mean() * drawn
    both = (means * seed_weights).sum(axis=1)
    return both.var(), (seed_weights @ signed.mean(axis=1)).var(), (means @ even).var(), freedom


def _resampled(generator: np.random.Generator, things: int, draws: int) -> np.ndarray:
    """[draws, things]: how often each thing is drawn."""
    return generator.multinomial(things, np.full(things, 1 / things), draws).astype(float)
