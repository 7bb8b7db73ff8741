"""Dictionaries of examples, windows and logits are keyed by question set, the reported one first.

Plots and statistics are imported inside the nodes, so that building the graph does not wait.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import OURS, f1_by_seed, rows_of, score_table
from robust_qa.errors import UserError
from robust_qa.model.settings import ReaderSettings
from robust_qa.progress import without_warnings
from robust_qa.studies.clusters import nearest_cluster
from robust_qa.studies.corpus.field_tables import drawn_table, read_tables
from robust_qa.studies.corpus.split import by_file
from robust_qa.studies.findings.scoring import under_each_rule
from robust_qa.studies.findings.work import Training, loss_table, run_table, validation_table
from robust_qa.studies.mixing import mix
from robust_qa.studies.study import Comparison
from robust_qa.task.examples import TEST, Example, Status, name_some
from robust_qa.task.settings import Decoding
from robust_qa.task.windows import Windows

Arrays = dict[str, np.ndarray]
Examples = dict[str, list[Example]]
Titles = dict[str, str]  # what tables and figures call each variant


def score_runs(
    examples: Examples,
    windows: dict[str, Windows],
    logits: dict[str, Arrays],
    histories: dict[str, Any],
    reader: ReaderSettings,
    variant: str,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    tables = [
        under_each_rule(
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


def score_cells(
    examples: Examples,
    cells: dict[str, pd.DataFrame],
    histories: dict[str, Any],
    files: dict[str, Path],
    variant: str,
    documents: dict[str, Path] | None = None,
) -> dict[str, Any]:
    """Runs go by `<seed>` or `<seed>-<set>`. Measures and filled tables are of the first split."""
    from robust_qa.studies.findings.fields import cell_table, rows_from, scored

    with without_warnings():
        tables = read_tables(files, list((documents or {}).values()))
    first, answers, measures, outputs = next(iter(examples)), [], [], {}
    for seed in dict.fromkeys(run.partition("-")[0] for run in cells):
        filled = pd.concat(own for run, own in cells.items() if run.partition("-")[0] == seed)
        for key, part in examples.items():
            split, parts = rows_of(filled, split=key), []
            for name, labels in by_file(part).items():
                own = split[split["table"] == name] if "table" in split else _of(split, labels)
                table, counts = scored(drawn_table(tables, labels), own)
                parts.append(table)
                if key == first:
                    domain = labels[0].domain
                    measures.append(counts.assign(variant=variant, seed=int(seed), domain=domain))
            run = {"variant": variant, "seed": int(seed), "split": key}
            answers.append(cell_table(part, pd.concat(parts), **run))
    for run_name, own in cells.items():
        outputs[run_name] = rows_from(rows_of(own, split=first))
    gathered = {"answers": answers, "measures": measures}
    outputs |= {name: pd.concat(parts, ignore_index=True) for name, parts in gathered.items()}
    return outputs | {"training": histories}


def _of(cells: pd.DataFrame, labels: list[Example]) -> pd.DataFrame:
    return cells[cells["document"].isin({label.document for label in labels})]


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


def gather_validation(training: Training) -> pd.DataFrame:
    return validation_table(training)


def _titled(table: pd.DataFrame, titles: Titles) -> pd.DataFrame:
    return table.assign(variant=table["variant"].astype(str).map(titles))


def _as_shown(
    comparison: Comparison, titles: Titles, drawn: dict[str, Any] | None
) -> tuple[Comparison, Titles]:
    from robust_qa.studies.findings.curves import as_drawn

    if drawn:
        comparison, titles = as_drawn(comparison, titles, drawn)
    return comparison.titled(titles), titles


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
    titles: Titles,
    untrained: Sequence[str] = (),
    built_on_one_run: Sequence[str] = (),
    measures: list[pd.DataFrame] | None = None,
    drawn: dict[str, Any] | None = None,
) -> dict[str, Any]:
    from robust_qa.analysis.disagreements import disagreements
    from robust_qa.analysis.verdicts import verdict_table
    from robust_qa.studies.findings import fields, tables

    comparison, titles = _as_shown(comparison, titles, drawn)
    answers, variants = _titled(answers, titles), comparison.variants
    reported = _reported(answers, variants, split)
    scores = score_table(answers[answers["variant"].isin(variants)])
    labelled = [example for example in examples if example.status != Status.UNLABELLED]
    found = {
        "verdicts": verdict_table(
            reported, comparison.pairs, untrained, built_on_one_run, paired=bool(measures)
        ),
        "summary": tables.summary_table(scores, variants),
        "intervals": tables.interval_table(answers, variants),
        "domains": tables.domain_table(scores, variants),
        "spread": tables.spread_table(scores, variants, split),
        "pairs": tables.pair_table(scores, variants, split),
        "disagreements": disagreements(reported, labelled),
    }
    if measures:
        found["fields"] = tables.field_table(answers, variants)
        counts = _titled(pd.concat(measures, ignore_index=True), titles)
        found |= fields.measure_tables(counts, variants, comparison.pairs)
    if comparison.published:
        found["published"] = tables.published_table(scores, variants, comparison.published, split)
    return found


def plot_comparison(
    scores: pd.DataFrame,
    pairs: pd.DataFrame,
    comparison: Comparison,
    split: str,
    titles: Titles,
    swept: dict[str, float],
    losses: pd.DataFrame | None = None,
    validation: pd.DataFrame | None = None,
    drawn: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """`swept` gives the variants that lie along the comparison's sweep, by their titles."""
    from robust_qa.studies.findings import plots

    comparison, titles = _as_shown(comparison, titles, drawn)
    scores, variants = rows_of(_titled(scores, titles), split=split), comparison.variants
    figures = {"boxplot": plots.boxplot(scores, variants, pairs)}
    if comparison.sweep and swept:
        baseline = None if variants[0] in swept else variants[0]
        figures["sweep"] = plots.sweep_plot(scores, swept, comparison.sweep, baseline)
    if losses is not None:
        figures["loss"] = plots.loss_plot(_titled(losses, titles), variants)
    if validation is not None:
        figures["validation"] = plots.validation_plot(_titled(validation, titles), variants)
    return figures


def count_labels(**samples_and_curves: Any) -> dict[str, Any]:
    from robust_qa.studies.findings.curves import drawn_points

    return drawn_points(**samples_and_curves)


def trace_curves(
    answers: pd.DataFrame,
    verdicts: pd.DataFrame,
    drawn: dict[str, Any],
    comparison: Comparison,
    split: str,
    titles: Titles,
) -> tuple[Any, ...]:
    from robust_qa.studies.findings.curves import curve_table, size_table, worth_table
    from robust_qa.studies.findings.plots import curve_plot

    comparison, titles = _as_shown(comparison, titles, drawn)
    reported, unit = _reported(_titled(answers, titles), comparison.variants, split), drawn["unit"]
    points = {titles[n]: point for n, point in drawn["points"].items() if titles[n] in reported}
    table = curve_table(reported, points, unit)
    levels = {name: f1_by_seed(own).mean() for name, own in reported.items() if name not in points}
    worth = worth_table(table, verdicts, points, unit)
    return table, size_table(table, unit), worth, curve_plot(table, unit, levels)


def plot_growth(growth: pd.DataFrame) -> Any:
    from robust_qa.studies.findings.plots import growth_plot

    return growth_plot(growth)


def judge_mixtures(
    diagnoses: dict[str, pd.DataFrame],
    answers: pd.DataFrame,
    split: str,
    control: str | None,
    titles: Titles,
) -> pd.DataFrame:
    from robust_qa.studies.findings.mixtures import mixture_table

    return mixture_table(
        {titles[name]: diagnosis for name, diagnosis in diagnoses.items()},
        _reported(answers, [control], split)[control] if control else None,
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
    titles: Titles,
) -> tuple[pd.DataFrame, Any]:
    from robust_qa.studies.findings.cluster_plots import heat_map
    from robust_qa.studies.findings.clusters import expert_matrix

    clusters = nearest_cluster(embeddings[_labelled(examples)], centres)
    reported = _reported(_titled(answers, titles), [titles[name] for name in variants], split)
    matrix = expert_matrix(reported, clusters, len(centres))
    return matrix, heat_map(matrix)


def submit(answers: pd.DataFrame) -> pd.DataFrame:
    """From the variant's first seed, never its best."""
    part = rows_of(answers, split=TEST, rule=OURS, seed=answers["seed"].iloc[0])
    if (repeated := part["id"][part["id"].duplicated()]).size:
        raise UserError(
            f"Test domains share the ids {name_some(repeated)}; a submission needs each once."
        )
    return part.sort_values("id")[["id", "text"]].set_axis(["Id", "Predicted"], axis=1)


def write_report(**findings: Any) -> str:
    from robust_qa.studies.findings.report import report_page

    return report_page(**findings)
