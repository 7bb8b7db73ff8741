"""F1 against the number of labels, and what a trick is worth in labels."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from robust_qa.analysis.scores import f1_by_seed, rows_of
from robust_qa.analysis.significance import difference
from robust_qa.studies.findings.tables import deviation

Points = Mapping[str, tuple[str, int]]  # each variant's curve, and how many labels it learned from


def curve_table(answers: Mapping[str, pd.DataFrame], points: Points, unit: str) -> pd.DataFrame:
    """`low` and `high` bound a 95% interval over seeds and passages."""
    curves, rows = [curve for curve, _ in points.values()], []
    for name, (curve, size) in points.items():
        f1 = f1_by_seed(answers[name])
        questions = answers[name].iloc[: f1.shape[1]]
        groups = questions["passage"].to_numpy(), questions["domain"].to_numpy()
        mean = difference(f1, np.zeros_like(f1[:1]), *groups)
        low, high = np.clip([mean.low, mean.high], 0, 100)
        rows.append((curve, size, mean.gain, deviation(f1.mean(axis=1)), low, high))
    rows.sort(key=lambda row: (curves.index(row[0]), row[1]))
    table = pd.DataFrame(rows, columns=["variant", unit, "F1", "F1 SD", "low", "high"])
    return table.drop_duplicates(["variant", unit])  # sizes past the data are one sample


def labels_to_reach(f1: float, sizes: np.ndarray, scores: np.ndarray) -> float:
    """Where a curve first reaches `f1`: 0 if it starts above it, and infinite if it never does.

    More labels do no harm, so a dip is noise and is levelled. Between two sizes, F1 is taken to
    rise with the logarithm of the size.
    """
    rising = isotonic_regression(scores).x
    if f1 < rising[0]:
        return 0
    if f1 > rising[-1]:
        return math.inf
    reached = int(np.searchsorted(rising, f1))
    between = slice(max(reached - 1, 0), reached + 1)
    return float(np.exp(np.interp(f1, rising[between], np.log(sizes[between]))))


def worth_table(
    curves: pd.DataFrame, verdicts: pd.DataFrame, points: Points, unit: str
) -> pd.DataFrame:
    """For each contrast of two curves: the labels that the one without the trick needs to keep up.

    The interval is that of the gain, read off the same curve.
    """
    rows = []
    for contrast in verdicts.to_dict("records"):
        if contrast["with"] not in points or contrast["without"] not in points:
            continue
        (curve, size), (baseline, _) = points[contrast["with"]], points[contrast["without"]]
        if curve == baseline:
            continue
        f1 = rows_of(curves, variant=curve, **{unit: size})["F1"].item()
        sizes, scores = rows_of(curves, variant=baseline)[[unit, "F1"]].to_numpy().T
        needed = labels_to_reach(f1, sizes, scores)
        inside = 0 < needed < math.inf
        words = f"With {size:,} {unit}, {curve} scores as {baseline} does with "
        words += f"{'about ' if inside else ''}{_in_words(needed, sizes)}"
        if not math.isnan(contrast["low"]):
            ends = (f1 + contrast[end] - contrast["gain"] for end in ("low", "high"))
            low, high = (_in_words(labels_to_reach(end, sizes, scores), sizes) for end in ends)
            words += f" (interval: {low} to {high})" if low != high else ""
        worth = needed - size if inside else math.nan
        if abs(worth) >= 1:
            words += (
                f", so it {'is worth' if worth > 0 else 'costs'} about {abs(worth):,.0f} {unit}"
            )
        rows.append((curve, baseline, size, worth, f"{words}."))
    return pd.DataFrame(rows, columns=["variant", "against", unit, "worth", "in words"])


def _in_words(needed: float, sizes: np.ndarray) -> str:
    if needed == 0:
        return f"under {sizes[0]:,.0f}"
    return f"over {sizes[-1]:,.0f}" if needed == math.inf else f"{needed:,.0f}"
