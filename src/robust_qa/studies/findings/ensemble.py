"""How an ensemble's score grows with its members."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from robust_qa.studies.findings.routing import f1_per_question
from robust_qa.studies.mixing import mix
from robust_qa.task.examples import Example
from robust_qa.task.settings import Decoding
from robust_qa.task.windows import Windows

_TEAMS = 12  # tried at each size
_SIZES = 12


def growth_table(
    examples: Sequence[Example], windows: Windows, members: Sequence[np.ndarray], decoding: Decoding
) -> pd.DataFrame:
    """F1 of teams drawn at random, never picked by their score."""
    generator, count, rows = np.random.default_rng(0), len(members), []
    for size in np.unique(np.linspace(1, count, _SIZES).round().astype(int)).tolist():
        teams = (
            list(combinations(range(count), size))
            if math.comb(count, size) <= _TEAMS
            else [tuple(generator.choice(count, size, replace=False)) for _ in range(_TEAMS)]
        )
        mixes = (mix(windows, [members[index] for index in team]) for team in teams)
        f1 = [f1_per_question(examples, windows, logits, decoding).mean() for logits in mixes]
        rows.append((size, len(teams), np.mean(f1), min(f1), max(f1)))
    return pd.DataFrame(rows, columns=["members", "teams", "F1", "lowest", "highest"])
