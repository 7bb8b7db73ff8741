"""F1 against the number of labels, and what a trick is worth in labels."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from robust_qa.analysis.scores import rows_of
from robust_qa.analysis.significance import LEVEL
from robust_qa.studies.corpus.split import count_units, name_of_units
from robust_qa.studies.curves import SIZE
from robust_qa.studies.findings.tables import mean_with_interval
from robust_qa.studies.study import Comparison
from robust_qa.task.examples import Example

Points = Mapping[str, tuple[str, int]]  # each variant's curve, and how many labels it learned from


def drawn_points(
    samples: Mapping[str, list[Example]], curves: Mapping[str, list[str]], asked: Mapping[str, Any]
) -> dict[str, Any]:
    """The `unit` of labels, the `points`, and those that are `short` of the size they asked for."""
    counts = {name: count_units(sample) for name, sample in samples.items()}
    examples = [example for sample in samples.values() for example in sample]
    domains = len({example.domain for example in examples})
    return {
        "unit": name_of_units(examples),
        "points": {name: (curve, counts[name]) for curve in curves for name in curves[curve]},
        "short": [name for name in counts if counts[name] < (asked[name] or 0) * domains],
    }


def as_drawn(
    comparison: Comparison, titles: Mapping[str, str], drawn: Mapping[str, Any]
) -> tuple[Comparison, dict[str, str]]:
    """Sizes past the data are one sample. It is tested once, under the size that it has."""
    first: dict[tuple[str, int], str] = {}
    twin = {name: name for name in comparison.variants}
    twin |= {name: first.setdefault(tuple(point), name) for name, point in drawn["points"].items()}

    def sized(text: str, name: str) -> str:
        if name not in drawn["short"]:
            return text
        return SIZE.sub(f", {drawn['points'][name][1]:,} {drawn['unit']}", text)

    labels: dict[tuple[str, str], str] = {}
    for label, (a, b) in comparison.contrasts.items():
        labels.setdefault((twin[a], twin[b]), sized(label, twin[a]))
    contrasts = {label: pair for pair, label in labels.items()}
    kept = replace(comparison, variants=tuple(dict.fromkeys(twin.values())), contrasts=contrasts)
    return kept, {**titles, **{name: sized(titles[name], name) for name in kept.variants}}


def curve_table(answers: Mapping[str, pd.DataFrame], points: Points, unit: str) -> pd.DataFrame:
    curves = [curve for curve, _ in points.values()]
    rows = [(*point, *mean_with_interval(answers[name])) for name, point in points.items()]
    rows.sort(key=lambda row: (curves.index(row[0]), row[1]))
    return pd.DataFrame(rows, columns=["variant", unit, "F1", "F1 SD", "low", "high"])


def size_table(curves: pd.DataFrame, unit: str) -> pd.DataFrame:
    """A row for each method, and a column for each size."""
    columns: dict[str, pd.Series] = {}
    for size, points in curves.set_index("variant").groupby(unit):
        columns |= {f"{size:,}": points["F1"], f"{size:,} SD": points["F1 SD"]}
    return pd.DataFrame(columns, curves["variant"].unique()).reset_index(names=f"labelled {unit}")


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

    The interval is that of the gain, read off the same curve. Only a clear gain has a worth.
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
        worth, bounds = math.nan, ""
        if not math.isnan(contrast["low"]):
            ends = (f1 + contrast[end] - contrast["gain"] for end in ("low", "high"))
            low, high = (_in_words(labels_to_reach(end, sizes, scores), sizes) for end in ends)
            bounds = f"{low} to {high}" if low != high else low
            words += f" (interval: {bounds})" if low != high else ""
        if not contrast["Holm p"] < LEVEL:
            words += ", but the two cannot be told apart"
        elif inside and abs(worth := needed - size) >= 1:
            gives = "is worth" if worth > 0 else "costs"
            words += f", so it {gives} about {abs(worth):,.0f} {unit}"
        rows.append((curve, baseline, size, _in_words(needed, sizes), bounds, worth, f"{words}."))
    columns = ["variant", "against", unit, "as good as", "interval", "worth", "in words"]
    return pd.DataFrame(rows, columns=columns)


def _in_words(needed: float, sizes: np.ndarray) -> str:
    if needed == 0:
        return f"under {sizes[0]:,.0f}"
    return f"over {sizes[-1]:,.0f}" if needed == math.inf else f"{needed:,.0f}"
