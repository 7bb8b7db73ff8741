"""Dictionaries of examples, windows and logits are keyed by question set, the reported one first.

Plots and statistics are imported inside the nodes, so that building the graph does not wait.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import OURS, rows_of, score_table
from robust_qa.answering.settings import ReaderSettings
from robust_qa.errors import UserError
from robust_qa.locations import SAMPLE
from robust_qa.studies.clusters import nearest_cluster
from robust_qa.studies.findings.scoring import under_both_rules
from robust_qa.studies.findings.work import Training, loss_table, run_table, work_table
from robust_qa.studies.mixing import mix
from robust_qa.studies.study import Comparison, Study
from robust_qa.task.examples import TEST, Example, Status, name_some
from robust_qa.task.settings import Decoding
from robust_qa.task.windows import Windows

Arrays = dict[str, np.ndarray]
Examples = dict[str, list[Example]]


def score_runs(
    examples: Examples,
    windows: dict[str, Windows],
    logits: dict[str, Arrays],
    histories: dict[str, Any],
    reader: ReaderSettings,
    variant: str,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    tables = [
        under_both_rules(
            part,
            windows[key],
            run[key],
            {e.domain: reader for e in part} | _adapted(reader, histories.get(seed, {})),
            variant=variant,
            seed=int(seed),
            split=key,
        )
        for seed, run in logits.items()
        for key, part in examples.items()
    ]
    return pd.concat(tables, ignore_index=True), histories


def _adapted(reader: ReaderSettings, history: dict[str, Any]) -> dict[str, ReaderSettings]:
    """By domain, if the run made a model for each."""
    return {
        domain: replace(
            reader,
            decoding=Decoding(**choice["decoding"]),
            no_answer_margin=choice.get("no_answer_margin"),
        )
        for domain, choice in history.get("choices", {}).items()
    }


def score_ensemble(
    examples: Examples,
    windows: dict[str, Windows],
    members: list[Arrays],
    reader: ReaderSettings,
    variant: str,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    from robust_qa.studies.findings.ensemble import growth_table

    mixed = {key: mix(part, [member[key] for member in members]) for key, part in windows.items()}
    answers, _ = score_runs(examples, windows, {"0": mixed}, {}, reader, variant)
    key = next(iter(examples))
    return answers, growth_table(
        examples[key], windows[key], [m[key] for m in members], reader.decoding
    )


def diagnose_mixture(
    examples: Examples,
    windows: dict[str, Windows],
    gating: dict[str, Arrays],
    reader: ReaderSettings,
) -> pd.DataFrame:
    from robust_qa.studies.findings.mixtures import diagnosis_table

    key = next(iter(examples))
    return pd.concat(
        diagnosis_table(
            examples[key],
            windows[key],
            run[f"{key}.experts"],
            run[f"{key}.weights"],
            reader.decoding,
        ).assign(seed=int(seed))
        for seed, run in gating.items()
    )


def gather(answers: list[pd.DataFrame], training: Training) -> tuple[pd.DataFrame, ...]:
    joined = pd.concat(answers, ignore_index=True)
    return joined, score_table(joined), run_table(training), loss_table(training)


def _reported(
    answers: pd.DataFrame, variants: Sequence[str], split: str
) -> dict[str, pd.DataFrame]:
    groups = rows_of(answers, split=split, rule=OURS).dropna(subset="f1").groupby("variant")
    return {name: groups.get_group(name) for name in variants}


def _labelled(examples: list[Example]) -> np.ndarray:
    return np.array([example.status != Status.UNLABELLED for example in examples])


def compare(
    answers: pd.DataFrame,
    examples: list[Example],
    comparison: Comparison,
    split: str,
    untrained: Sequence[str] = (),
    built_on_one_run: Sequence[str] = (),
) -> dict[str, Any]:
    from robust_qa.analysis.disagreements import disagreements
    from robust_qa.analysis.verdicts import verdict_table
    from robust_qa.studies.findings import tables

    variants = comparison.variants
    reported = _reported(answers, variants, split)
    scores = score_table(answers[answers["variant"].isin(variants)])
    labelled = [example for example in examples if example.status != Status.UNLABELLED]
    found = {
        "verdicts": verdict_table(reported, comparison.pairs, untrained, built_on_one_run),
        "summary": tables.summary_table(scores, variants),
        "domains": tables.domain_table(scores, variants),
        "spread": tables.spread_table(scores, variants, split),
        "pairs": tables.pair_table(scores, variants, split),
        "disagreements": disagreements(reported, labelled),
    }
    if comparison.published:
        found["published"] = tables.published_table(scores, variants, comparison.published, split)
    return found


def plot_comparison(
    scores: pd.DataFrame,
    pairs: pd.DataFrame,
    comparison: Comparison,
    split: str,
    settings: dict[str, float],
    losses: pd.DataFrame | None = None,
) -> dict[str, Any]:
    from robust_qa.studies.findings import plots

    scores = rows_of(scores, split=split)
    figures = {"boxplot": plots.boxplot(scores, comparison.variants, pairs)}
    if comparison.sweep:
        figures["sweep"] = plots.sweep_plot(scores, settings, comparison.sweep)
    if losses is not None:
        figures["loss"] = plots.loss_plot(losses, comparison.variants)
    return figures


def plot_growth(growth: pd.DataFrame) -> Any:
    from robust_qa.studies.findings.plots import growth_plot

    return growth_plot(growth)


def judge_mixtures(
    diagnoses: dict[str, pd.DataFrame], answers: pd.DataFrame, split: str, control: str | None
) -> pd.DataFrame:
    from robust_qa.studies.findings.mixtures import mixture_table

    return mixture_table(
        diagnoses, _reported(answers, [control], split)[control] if control else None
    )


def describe_clusters(
    examples: list[list[Example]], embeddings: list[np.ndarray], centres: np.ndarray
) -> tuple[Any, ...]:
    from robust_qa.studies.findings.cluster_plots import passage_map
    from robust_qa.studies.findings.clusters import makeup_table, passage_table, telling_words

    joined = [example for part in examples for example in part]
    passages = passage_table(joined, np.concatenate(embeddings), centres)
    words = telling_words(passages, len(centres))
    return passages, makeup_table(passages, len(centres)), words, passage_map(passages, words)


def score_by_cluster(
    answers: pd.DataFrame,
    examples: list[Example],
    embeddings: np.ndarray,
    centres: np.ndarray,
    split: str,
    variants: list[str],
) -> tuple[pd.DataFrame, Any]:
    from robust_qa.studies.findings.cluster_plots import heat_map
    from robust_qa.studies.findings.clusters import expert_matrix

    clusters = nearest_cluster(embeddings[_labelled(examples)], centres)
    matrix = expert_matrix(_reported(answers, variants, split), clusters, len(centres))
    return matrix, heat_map(matrix)


def submit(answers: pd.DataFrame) -> pd.DataFrame:
    """From the variant's first seed, never its best."""
    part = rows_of(answers, split=TEST, rule=OURS, seed=answers["seed"].iloc[0])
    if (repeated := part["id"][part["id"].duplicated()]).size:
        raise UserError(
            f"Test domains share the ids {name_some(repeated)}; a submission needs each once."
        )
    return part.sort_values("id")[["id", "text"]].set_axis(["Id", "Predicted"], axis=1)


def write_report(
    study: Study,
    comparisons: dict[str, Comparison],
    examples: list[Example],
    runs: pd.DataFrame,
    variants: dict[str, Any],
    **findings: Any,
) -> str:
    from robust_qa.analysis.pages.render import STUDY_TEMPLATE, render

    labelled = [example for example in examples if example.status != Status.UNLABELLED]
    quoted = {
        name: {caption: pd.DataFrame(rows[1:], columns=rows[0]) for caption, rows in part.items()}
        for name, part in study.published_clusters.items()
    }
    return render(
        STUDY_TEMPLATE,
        title=study.title or study.name,
        study=study,
        comparisons=comparisons,
        variants=variants,
        on_sample=study.corpus.path == str(SAMPLE.resolve()),
        scored={"questions": len(labelled), "passages": len({e.context for e in labelled})},
        work=work_table(variants, runs),
        quoted=quoted,
        **findings,
    )
