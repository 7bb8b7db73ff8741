"""Tests of means and spreads over seeds. One that cannot be made gives NaN."""

import math

import numpy as np
from scipy import stats

from robust_qa.analysis.significance import NOISE


def _varies(scores: np.ndarray) -> bool:
    return len(scores) > 1 and bool(np.ptp(scores) > NOISE)


def f_test(a: np.ndarray, b: np.ndarray) -> float:
    """The two-sided test of equal variances, as the tuning report ran it."""
    if not (_varies(a) and _varies(b)):
        return math.nan
    ratio, freedom = a.var(ddof=1) / b.var(ddof=1), (len(a) - 1, len(b) - 1)
    return float(2 * min(stats.f.cdf(ratio, *freedom), stats.f.sf(ratio, *freedom)))


def brown_forsythe(a: np.ndarray, b: np.ndarray) -> float:
    """Equal spreads. Unlike the F-test, it keeps its level when a run now and then fails."""
    deviations = [np.abs(scores - np.median(scores)) for scores in (a, b)]
    if min(len(a), len(b)) < 3 or not any(map(_varies, deviations)):
        return math.nan
    return float(stats.levene(a, b, center="median").pvalue)


def welch(a: np.ndarray, b: np.ndarray) -> float:
    if min(len(a), len(b)) < 2 or not (_varies(a) or _varies(b)):
        return math.nan
    summaries = [(scores.mean(), scores.std(ddof=1), len(scores)) for scores in (a, b)]
    return float(stats.ttest_ind_from_stats(*summaries[0], *summaries[1], equal_var=False).pvalue)
