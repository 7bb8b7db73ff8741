"""Whether confidence says how often answers are right."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import rankdata

from robust_qa.analysis.canvas import COLOURS, canvas


def reliability_table(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> pd.DataFrame:
    """Bins of equal count."""
    parts = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(confidence)))
    rows = [(len(part), confidence[part].mean(), right[part].mean()) for part in parts]
    return pd.DataFrame(rows, columns=["questions", "confidence", "exact"])


def threshold_table(confidence: pd.Series, f1: pd.Series) -> pd.DataFrame:
    """Thresholds that keep ever fewer answers. `confidence` is NaN where none was given."""
    cuts = confidence.quantile([0.1, 0.25, 0.5, 0.75]).dropna()
    rows = [
        (threshold, round(100 * kept.mean()), f1[kept].mean())
        for threshold in np.unique([0, *np.floor(100 * cuts) / 100])
        if (kept := confidence >= threshold).any()
    ]
    return pd.DataFrame(rows, columns=["threshold", "answered, %", "F1 of those"])


def calibration_error(reliability: pd.DataFrame) -> float:
    gaps = (reliability["confidence"] - reliability["exact"]).abs()
    return float(np.average(gaps, weights=reliability["questions"]))


def auroc(confidence: np.ndarray, right: np.ndarray) -> float | None:
    """How often a right answer is surer than a wrong one. None unless there are both."""
    hits, misses = int(right.sum()), int((~right).sum())
    if not hits or not misses:
        return None
    return float((rankdata(confidence)[right].sum() - hits * (hits + 1) / 2) / (hits * misses))


def reliability_plot(reliability: pd.DataFrame) -> Figure:
    figure, (axis,) = canvas(3.6)
    axis.plot([0, 1], [0, 1], color="#777777", linestyle="--", label="perfect calibration")
    points = reliability["confidence"], reliability["exact"]
    axis.plot(*points, color=COLOURS[0], marker="o", label="held-out questions", clip_on=False)
    axis.set(xlabel="confidence", ylabel="share of exact answers", xlim=(0, 1), ylim=(0, 1))
    figure.legend(loc="outside right upper", frameon=False)
    return figure
