"""Which tricks helped, in words."""

import math
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import f1_by_seed
from robust_qa.analysis.significance import LEVEL, Difference, difference, holm

COLUMNS = ["trick", "with", "without", "gain", "low", "high", "p", "Holm p", "verdict"]
_MOST_SEEDS = 50  # beyond, the estimate leaps with the least change in the gain
_COLLAPSE = 15  # F1 below the baseline, for all of the interval


def verdict_table(
    answers: Mapping[str, pd.DataFrame],
    contrasts: Mapping[str, tuple[str, str]],
    untrained: Collection[str] = (),
    built_on_one_run: Collection[str] = (),
    paired: bool = False,
) -> pd.DataFrame:
    """`answers` holds each variant's labelled answers on one split, under one rule.

    An `untrained` variant is the same whatever the seed, so one run tells all about it. The
    seeds of a variant that is `built_on_one_run` of another say nothing of that run's luck.
    Then, as with one run or an ensemble, the verdict is about the very models that were trained.
    Seeds are `paired` where they decide little but the draw of labels, which variants share.
    """
    found, alone, constant = [], [], []
    for pair in contrasts.values():
        a, b = (f1_by_seed(answers[name]) for name in pair)
        questions = answers[pair[0]].iloc[: a.shape[1]]
        in_step = paired and np.array_equal(*(answers[name]["seed"] for name in pair))
        sides = (a - b, np.zeros_like(b[:1])) if in_step else (a, b)
        found.append(difference(*sides, *questions[["passage", "domain"]].to_numpy().T))
        trained = [runs for name, runs in zip(pair, (a, b), strict=True) if name not in untrained]
        alone.append(any(len(r) == 1 for r in trained) or bool({*pair} & {*built_on_one_run}))
        same = not alone[-1] and trained and not any(np.ptp(r.mean(axis=1)) for r in trained)
        constant.append((same and not in_step) or math.isnan(found[-1].p))
    p = np.where(constant, math.nan, [gap.p for gap in found])
    # Verdicts on recipes and verdicts on single models are two families of tests.
    corrected = np.fmax(holm(np.where(alone, math.nan, p)), holm(np.where(alone, p, math.nan)))
    tests, rows = int(np.isfinite(p[~np.array(alone, bool)]).sum()), []
    for i, ((label, pair), gap) in enumerate(zip(contrasts.items(), found, strict=True)):
        if alone[i]:
            verdict = _as_trained(gap, corrected[i], pair)
        elif constant[i]:
            verdict = "cannot tell, as the scores do not vary"
        else:
            verdict = _words(gap, corrected[i], tests)
        rows.append((label, *pair, gap.gain, gap.low, gap.high, p[i], corrected[i], verdict))
    return pd.DataFrame(rows, columns=COLUMNS)


def _as_trained(found: Difference, corrected_p: float, pair: tuple[str, str]) -> str:
    if not corrected_p < LEVEL:
        return "cannot tell from one run"
    if found.high < -_COLLAPSE:
        return f"{pair[0]} collapsed as trained; other seeds may differ"
    return f"{'better' if found.gain > 0 else 'worse'} as trained; other seeds may differ"


def _words(found: Difference, corrected_p: float, tests: int) -> str:
    if corrected_p < LEVEL:
        return "helps" if found.gain > 0 else "hurts"
    verdict = f"cannot tell among {tests} comparisons" if found.p < LEVEL else "cannot tell"
    needed = found.seeds_needed(tests)
    if needed > _MOST_SEEDS:
        return f"{verdict}; even {_MOST_SEEDS} seeds would not"
    return f"{verdict}; about {needed if needed < 20 else 5 * math.ceil(needed / 5)} seeds would"


def signed(value: float) -> str:
    return f"{round(value, 1) + 0.0:+.1f}".replace("-", "−")


def gain_in_words(gain: float, low: float, high: float) -> str:
    interval = "" if math.isnan(low) else f", interval {signed(low)} to {signed(high)}"
    return f"{signed(gain)} F1{interval}"


def spread_in_words(spreads: pd.DataFrame) -> str | None:
    """Follows Brown-Forsythe, since the F-test takes one failed run for a difference."""
    tested = spreads.dropna(subset="Brown-Forsythe Holm p")
    if tested.empty:
        return None
    changes = [
        f"{row['variant']} is {'steadier' if row['SD'] < row['baseline SD'] else 'less steady'} "
        f"than {row['baseline']} in {row['metric']}"
        for _, row in tested[tested["Brown-Forsythe Holm p"] < LEVEL].iterrows()
    ]
    baseline = tested["baseline"].iloc[0]
    return "; ".join(changes) or f"no variant is clearly more or less steady than {baseline}"
