"""Tidy tables of answers and scores."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from robust_qa.task.examples import Example, Status
from robust_qa.task.metrics import score_answer

OURS, COURSE = "ours", "course"
ALL, MACRO = "all questions", "mean of domains"
METRICS = {"f1": "F1", "exact_match": "EM"}
RUN_KEYS = ["variant", "seed", "split", "rule"]
COUNTS = ["matched", "given", "wanted"]  # of values, where the answers are cells of a table


def are_cells(table: pd.DataFrame) -> bool:
    return COUNTS[0] in table


def metrics_of(scores: pd.DataFrame) -> dict[str, str]:
    """What to call each column of scores."""
    return METRICS | {"exact_match": "cells right"} if are_cells(scores) else METRICS


def value_f1(counts: pd.DataFrame) -> pd.Series:
    """Where nothing is wanted and nothing is given, it is 100."""
    values = counts["given"] + counts["wanted"]
    return (200 * counts["matched"] / values).mask(values == 0, 100.0)


def answer_table(examples: Sequence[Example], answers: Iterable[Any]) -> pd.DataFrame:
    """A row for each question, from its span or prediction. An unlabelled one has no scores."""
    passages: dict[str, int] = {}
    rows = []
    for example, answer in zip(examples, answers, strict=True):
        labelled = example.status != Status.UNLABELLED
        scores = score_answer(example, answer.text) if labelled else (np.nan, np.nan)
        passage = passages.setdefault(example.context, len(passages))
        rows.append(
            (example.domain, example.id, passage, answer.text, answer.start, answer.end, *scores)
        )
    return pd.DataFrame(rows, columns=["domain", "id", "passage", "text", "start", "end", *METRICS])


def score_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Each domain, the mean over questions (the course's figure) and over domains (MRQA's)."""
    labelled = answers.dropna(subset="f1")
    means = {metric: (metric, "mean") for metric in METRICS}
    sums = {count: (count, "sum") for count in COUNTS if are_cells(answers)}

    def scores_by(keys: list[str]) -> pd.DataFrame:
        scores = labelled.groupby(keys, sort=False).agg(questions=("f1", "size"), **means, **sums)
        return scores.assign(f1=value_f1(scores)) if sums else scores

    domains, overall = scores_by([*RUN_KEYS, "domain"]), scores_by(RUN_KEYS)
    macro = domains.groupby(RUN_KEYS, sort=False).agg(questions=("questions", "sum"), **means)
    parts = [overall.assign(domain=ALL), macro.assign(domain=MACRO), domains]
    table = pd.concat(part.reset_index() for part in parts)[
        [*RUN_KEYS, "domain", "questions", *METRICS, *sums]
    ]
    run_order = table.groupby(RUN_KEYS, sort=False).ngroup().to_numpy()
    return table.iloc[np.argsort(run_order, kind="stable")].reset_index(drop=True)


def rows_of(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    return table[np.logical_and.reduce([table[key] == value for key, value in wanted.items()])]


def seed_scores(scores: pd.DataFrame, variant: str, metric: str, **wanted: object) -> np.ndarray:
    """One score for each seed; by default over all questions and under our rule."""
    return rows_of(scores, **{"variant": variant, "domain": ALL, "rule": OURS} | wanted)[
        metric
    ].to_numpy()


def f1_by_seed(answers: pd.DataFrame) -> np.ndarray:
    """One variant's labelled answers on one split, as [seeds, questions].

    F1 over values is a ratio of sums, and no mean over cells. So a cell gets its run's F1 plus its
    own pull on that ratio (the delta method): these have that F1 as their mean, and vary as it
    does when documents are resampled.
    """
    shape = answers["seed"].nunique(), -1
    if not are_cells(answers):
        return answers["f1"].to_numpy().reshape(shape)
    matched, given, wanted = (answers[count].to_numpy().reshape(shape) for count in COUNTS)
    f1 = value_f1(answers.groupby("seed", sort=False)[COUNTS].sum()).to_numpy()[:, None]
    values = given + wanted
    usual = values.mean(axis=1, keepdims=True)
    return f1 + (200 * matched - f1 * values) / np.where(usual, usual, 1)
