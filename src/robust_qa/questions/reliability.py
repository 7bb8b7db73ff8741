"""Whether confidence says how often answers are right."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from robust_qa.analysis.canvas import COLOURS, canvas

_GOOD = 90  # F1
_TELLING = 0.65  # AUROC, below which a threshold drops good answers nearly as often as poor ones


def reliability_table(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> pd.DataFrame:
    """Bins of equal count."""
    parts = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(confidence)))
    rows = [(len(part), confidence[part].mean(), right[part].mean()) for part in parts]
    return pd.DataFrame(rows, columns=["questions", "confidence", "exact"])


def recommended_threshold(held_out: pd.DataFrame) -> dict[str, float] | None:
    """The lowest that leaves good answers, or else the one that keeps the surer half."""
    given = held_out[held_out["text"] != ""]
    confidence, f1 = given["confidence"].to_numpy(), given["f1"].to_numpy()
    if (auroc(confidence, f1 >= 50) or 0) < _TELLING or f1.mean() >= _GOOD:
        return None
    for value in np.floor(100 * np.quantile(confidence, np.arange(0.1, 0.51, 0.05))) / 100:
        kept = confidence >= value
        if f1[kept].mean() >= _GOOD:
            break
    answered = round(100 * kept.sum() / len(held_out))
    return {"value": float(value), "answered": answered, "f1": round(f1[kept].mean())}


def auroc(confidence: np.ndarray, right: np.ndarray) -> float | None:
    """How often a right answer is surer than a wrong one. None unless there are both."""
    return float(roc_auc_score(right, confidence)) if right.any() and not right.all() else None


def reliability_plot(reliability: pd.DataFrame) -> Figure:
    figure, (axis,) = canvas(3.6)
    axis.plot([0, 1], [0, 1], color="#777777", linestyle="--", label="perfect calibration")
    points = reliability["confidence"], reliability["exact"]
    axis.plot(*points, color=COLOURS[0], marker="o", label="held-out questions", clip_on=False)
    axis.set(xlabel="confidence", ylabel="share of exact answers", xlim=(0, 1), ylim=(0, 1))
    figure.legend(loc="outside right upper", frameon=False)
    return figure
