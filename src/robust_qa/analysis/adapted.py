"""What the held-out folds say about an adapted model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import rankdata

from robust_qa.analysis.canvas import COLOURS, canvas
from robust_qa.analysis.choice import fit_margin, outcomes
from robust_qa.analysis.disagreements import describe
from robust_qa.analysis.scores import ALL, METRICS
from robust_qa.analysis.significance import difference
from robust_qa.analysis.verdicts import gain_in_words
from robust_qa.study.adaptation import UNTOUCHED
from robust_qa.task.examples import Example

_SHOWN = 8


def gain_table(held_out: pd.DataFrame) -> pd.DataFrame:
    domains = dict(list(held_out.groupby("domain", sort=False)))
    rows = []
    for name, own in ({ALL: held_out} | (domains if len(domains) > 1 else {})).items():
        # A domain of one passage can only be resampled by question.
        several = own.groupby("domain")["passage"].transform("nunique") > 1
        units = np.where(several, own["passage"], own.index)
        for metric, label in METRICS.items():
            after, before = (own[key].to_numpy(float)[None] for key in (metric, f"before_{metric}"))
            found = difference(after, before, units, own["domain"].to_numpy())
            rows.append(
                (
                    name,
                    len(own),
                    label,
                    before.mean(),
                    after.mean(),
                    found.gain,
                    found.low,
                    found.high,
                )
            )
    return pd.DataFrame(
        rows, columns=["domain", "questions", "metric", "before", "after", "gain", "low", "high"]
    )


def candidate_in_words(name: str, reread: bool) -> str:
    if name == UNTOUCHED:
        return "the starting model"
    if not float(name):
        second = "a second reading and " if reread else ""
        return f"the starting weights, with {second}decoding fitted to your labels"
    weights = f"weights {float(name):.0%} of the way from the start to the finetuned"
    if float(name) == 1:
        weights = "the finetuned weights"
    return weights + (", with a second reading" if reread else "")


def candidate_scores(tables: Mapping[str, pd.DataFrame], chosen: str, reread: bool) -> pd.DataFrame:
    rows = []
    for name, table in tables.items():
        found = outcomes(table, fit_margin(table))
        label = candidate_in_words(name, reread) + (" (chosen)" if name == chosen else "")
        rows.append((label, found["f1"].mean(), found["exact_match"].mean()))
    return pd.DataFrame(rows, columns=["candidate", "F1", "EM"])


def summary_in_words(candidate: str, overall: Mapping[str, Any], reread: bool) -> str:
    if candidate == UNTOUCHED:
        return (
            "Nothing beat the starting model on held-out questions, so its weights were kept. "
            f"It scores {overall['before']:.1f} F1 on your {overall['questions']} questions."
        )
    gain = gain_in_words(overall["gain"], overall["low"], overall["high"])
    doubt = "" if overall["low"] > 0 else " So few questions cannot show that it is better."
    return (
        f"The model has {candidate_in_words(candidate, reread)}. On held-out questions, adapting "
        f"took F1 from {overall['before']:.1f} to {overall['after']:.1f} ({gain}).{doubt}"
    )


def reliability_table(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> pd.DataFrame:
    """Bins of equal count."""
    parts = np.array_split(np.argsort(confidence, kind="stable"), min(bins, len(confidence)))
    rows = [(len(part), confidence[part].mean(), right[part].mean()) for part in parts]
    return pd.DataFrame(rows, columns=["questions", "confidence", "exact"])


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


def errors_and_suspects(
    held_out: pd.DataFrame, examples: Sequence[Example]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """A label is suspect if the model agrees before and after adapting, firmly, on other words."""
    wrong = held_out[held_out["f1"] < 50].sort_values(["f1", "share"], ascending=[True, False])
    steady = (wrong["start"] == wrong["before_start"]) & (wrong["end"] == wrong["before_end"])
    suspect = steady & (wrong["f1"] == 0) & (wrong[["share", "before_share"]].min(axis=1) > 0.8)

    def shown(rows: pd.DataFrame) -> list[dict[str, Any]]:
        found = []
        for index, row in rows.head(_SHOWN).iterrows():
            example, label = examples[index], examples[index].label
            text, note = (
                example.context[row["start"] : row["end"]],
                f"confidence {row['confidence']:.2f}",
            )
            sides = [
                {"name": "model", "text": text, "span": (row["start"], row["end"]), "note": note}
            ]
            if label:
                sides.append(
                    {
                        "name": "label",
                        "text": label.text,
                        "span": (label.start, label.end),
                        "note": "",
                    }
                )
            found.append(describe(example, sides))
        return found

    return shown(wrong[~suspect]), shown(wrong[suspect])
