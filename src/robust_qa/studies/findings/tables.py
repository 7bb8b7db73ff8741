"""The tables of one comparison. Each takes the tidy scores."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import (
    ALL,
    COUNTS,
    COURSE,
    MACRO,
    METRICS,
    OURS,
    f1_by_seed,
    metrics_of,
    rows_of,
    score_table,
    seed_scores,
)
from robust_qa.analysis.significance import difference, holm
from robust_qa.studies.findings.scoring import is_course_data
from robust_qa.studies.findings.seed_tests import brown_forsythe, f_test, welch
from robust_qa.task.examples import TEST

_METRIC_NAMED = {label: metric for metric, label in METRICS.items()}


def deviation(scores: np.ndarray) -> float:
    return float(scores.std(ddof=1)) if len(scores) > 1 else math.nan


def mean_with_interval(answers: pd.DataFrame) -> tuple[float, float, float, float]:
    """One variant's F1, its deviation over seeds, and a 95% interval over seeds and passages."""
    f1 = f1_by_seed(answers)
    groups = answers[["passage", "domain"]][: f1.shape[1]].to_numpy().T
    mean = difference(f1, np.zeros_like(f1[:1]), *groups)
    low, high = np.clip([mean.low, mean.high], 0, 100)
    return mean.gain, deviation(f1.mean(axis=1)), low, high


def _mean_and_deviation(column: str, scores: np.ndarray) -> dict[str, float]:
    return {column: scores.mean(), f"{column} SD": deviation(scores)}


def _of_the_course(scores: pd.DataFrame) -> bool:
    """By the domains, since results that were stored earlier have its rule for any data."""
    return is_course_data(set(scores["domain"]) - {ALL, MACRO})


def summary_table(scores: pd.DataFrame, variants: Sequence[str]) -> pd.DataFrame:
    rows = []
    for (split, variant), runs in _in_order(scores, variants):
        row = {"split": split, "variant": variant, "seeds": runs["seed"].nunique()}
        for metric, label in metrics_of(scores).items():
            row |= _mean_and_deviation(label, seed_scores(runs, variant, metric))
        if _of_the_course(runs):
            for metric, label in metrics_of(scores).items():
                values = seed_scores(runs, variant, metric, rule=COURSE)
                row |= _mean_and_deviation(f"{label}, course's rule", values)
        rows.append(row)
    return pd.DataFrame(rows)


def domain_table(scores: pd.DataFrame, variants: Sequence[str]) -> pd.DataFrame:
    rows = []
    for (split, variant), runs in _in_order(scores, variants):
        row = {"split": split, "variant": variant}
        domains = [domain for domain in runs["domain"].unique() if domain not in (ALL, MACRO)]
        for domain in [*domains, MACRO]:
            for metric, label in metrics_of(scores).items():
                values = seed_scores(runs, variant, metric, domain=domain)
                row |= _mean_and_deviation(f"{domain} {label}", values)
        rows.append(row)
    return pd.DataFrame(rows)


def interval_table(answers: pd.DataFrame, variants: Sequence[str]) -> pd.DataFrame:
    rows = []
    if not is_course_data(set(answers["domain"])):  # stored results may hold that rule all the same
        answers = answers[answers["rule"] != COURSE]
    for (split, variant), runs in _in_order(answers.dropna(subset="f1"), variants):
        for rule, own in runs.groupby("rule", sort=False):
            exact = own.drop(columns=COUNTS, errors="ignore").assign(f1=own["exact_match"])
            for label, scores in zip(metrics_of(own).values(), (own, exact), strict=True):
                mean, _, low, high = mean_with_interval(scores)
                rows.append((split, variant, rule, label, mean, low, high))
    return pd.DataFrame(rows, columns=["split", "variant", "rule", "metric", "mean", "low", "high"])


def field_table(answers: pd.DataFrame, variants: Sequence[str]) -> pd.DataFrame:
    """For a column of yes and no, the balanced accuracy stands as its F1."""
    cells = answers[answers["variant"].isin(variants)].copy()
    cells[COUNTS] = cells[COUNTS].add(cells["weight"], axis=0)
    cells["matched"] -= cells["weight"] * (cells["exact_match"] == 0)
    several = cells["domain"].nunique() > 1
    cells["domain"] = cells["domain"] + ": " + cells["field"] if several else cells["field"]
    return domain_table(score_table(cells), variants).filter(regex=f"^(?!{MACRO} )")


def _in_order(scores: pd.DataFrame, variants: Sequence[str]) -> list[tuple[tuple, pd.DataFrame]]:
    groups = dict(list(scores.groupby(["split", "variant"], sort=False)))
    keys = [(split, variant) for split in scores["split"].unique() for variant in variants]
    return [(key, groups[key]) for key in keys if key in groups]


def spread_table(scores: pd.DataFrame, variants: Sequence[str], split: str) -> pd.DataFrame:
    """Each variant's spread over seeds against the baseline's. F1 and EM are one family."""
    baseline, rows = variants[0], []
    for metric, label in metrics_of(scores).items():
        b, *others = (seed_scores(scores, name, metric, split=split) for name in variants)
        rows += [
            (
                name,
                baseline,
                label,
                deviation(a),
                deviation(b),
                f_test(a, b),
                brown_forsythe(a, b),
            )
            for name, a in zip(variants[1:], others, strict=True)
        ]
    columns = ["variant", "baseline", "metric", "SD", "baseline SD", "F-test p", "Brown-Forsythe p"]
    table = pd.DataFrame(rows, columns=columns)
    table.insert(6, "F-test Holm p", holm(table["F-test p"]))
    return table.assign(**{"Brown-Forsythe Holm p": holm(table["Brown-Forsythe p"])})


def pair_table(scores: pd.DataFrame, variants: Sequence[str], split: str) -> pd.DataFrame:
    """Welch's test over seeds, for every pair. It speaks of these very questions only."""
    tables = []
    for metric, label in metrics_of(scores).items():
        of = {name: seed_scores(scores, name, metric, split=split) for name in variants}
        rows = [
            (a, b, label, of[a].mean() - of[b].mean(), welch(of[a], of[b]))
            for b, a in combinations(variants, 2)
        ]
        table = pd.DataFrame(rows, columns=["variant", "against", "metric", "gain", "Welch p"])
        tables.append(table.assign(**{"Welch Holm p": holm(table["Welch p"])}))
    return pd.concat(tables, ignore_index=True)


def published_table(
    scores: pd.DataFrame,
    variants: Sequence[str],
    published: Mapping[str, Mapping[str, float]],
    split: str,
) -> pd.DataFrame:
    """A figure is `F1`, `EM`, `test F1`, `test EM`, `F-test F1`, `F-test EM` or a domain's F1."""

    def ours(variant: str, figure: str, rule: str) -> float:
        kind, _, label = figure.rpartition(" ")
        wanted = {"split": TEST if kind == "test" else split, "rule": rule}
        metric = _METRIC_NAMED.get(label, "f1")
        if label not in _METRIC_NAMED:
            wanted["domain"] = figure
        values = seed_scores(scores, variant, metric, **wanted)
        if kind == "F-test":
            return f_test(values, seed_scores(scores, variants[0], metric, **wanted))
        return float(values.mean()) if len(values) else math.nan

    rows = [
        (variant, figure, value, ours(variant, figure, COURSE), ours(variant, figure, OURS))
        for variant in variants
        for figure, value in published.get(variant, {}).items()
    ]
    unit = " p" if rows and all(row[1].startswith("F-test") for row in rows) else ""
    names = [f"published{unit}", f"ours{unit}, course's rule", f"ours{unit}"]
    table = pd.DataFrame(rows, columns=["variant", "figure", *names])
    return table if _of_the_course(rows_of(scores, split=split)) else table.drop(columns=names[1])
