"""Scores before and after adapting, with the gain's interval."""

import pandas as pd

from robust_qa.analysis.scores import ALL, METRICS
from robust_qa.analysis.significance import difference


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
            rows.append((name, len(part), label, *means, found.gain, found.low, found.high))
    return pd.DataFrame(
        rows, columns=["domain", "questions", "metric", "before", "after", "gain", "low", "high"]
    )
