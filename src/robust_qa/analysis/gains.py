"""Scores before and after adapting, with the gain's interval."""

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import ALL, METRICS
from robust_qa.analysis.significance import difference

CLEAR = 2.0  # standard errors


def gain_table(held_out: pd.DataFrame) -> pd.DataFrame:
    """Over all questions first, then for each domain if there are several."""
    domains = dict(list(held_out.groupby("domain", sort=False)))
    rows = []
    for name, part in ({ALL: held_out} | (domains if len(domains) > 1 else {})).items():
        for metric, label in METRICS.items():
            after, before = (
                part[key].to_numpy(float)[None] for key in (metric, f"before_{metric}")
            )
            found = difference(after, before, part["unit"].to_numpy(), part["domain"].to_numpy())
            means = before.mean(), after.mean()
            # No score lies outside 0 to 100, whatever a symmetric interval says.
            bounds = np.clip([found.low, found.high], -means[0], 100 - means[0])
            rows.append((name, len(part), label, *means, found.gain, *bounds))
    return pd.DataFrame(
        rows, columns=["domain", "questions", "metric", "before", "after", "gain", "low", "high"]
    )


def mean_and_error(gains: pd.Series, table: pd.DataFrame) -> tuple[float, float]:
    """Over the questions in `table`. Those on one passage rise and fall together."""
    mean = gains[table.index].mean()
    residuals = (gains[table.index] - mean).groupby(table["unit"])
    units = residuals.ngroups
    return mean, np.sqrt((residuals.sum() ** 2).sum() * units / max(units - 1, 1)) / len(table)
