from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial

from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from robust_qa.pipelines.reporting import nodes
from robust_qa.pipelines.wiring import Inputs, wire
from robust_qa.studies import names
from robust_qa.studies.grid import Grid, lineage, run_name
from robust_qa.studies.kinds import Ensemble, Finetuning, Mixture
from robust_qa.studies.study import FINDINGS, Comparison
from robust_qa.studies.variants import Resolved, learning_curves


def create_pipeline(grid: Grid) -> Pipeline:
    scoring = [node for variant in grid.variants.values() for node in _scoring(grid, variant)]
    findings = [*_whole_study(grid), *_clusters(grid)]
    for name in grid.comparisons:
        curves = list(_curves(grid, name))
        drawn = f"drawn__{name}" if curves else None
        findings += [_comparison(grid, name, drawn), _plots(grid, name, drawn), *curves]
    return Pipeline([*scoring, *findings, _report(grid, [*scoring, *findings])])


def _of_kind(grid: Grid, kind: type) -> list[str]:
    return [name for name, variant in grid.variants.items() if isinstance(variant.settings, kind)]


def _validated(grid: Grid, variants: Collection[str]) -> list[str]:
    """Those that are scored during training."""
    runs = (run for run in grid.runs if run.select and run.train)
    return list(dict.fromkeys(run.variant.name for run in runs if run.variant.name in variants))


def _by_seed(variant: Resolved, kind: str) -> dict[str, str]:
    return {str(seed): f"{run_name(variant, seed)}.{kind}" for seed in variant.seeds}


def _scoring(grid: Grid, variant: Resolved) -> Iterator[Node]:
    """These lie in the variant's namespace, so that kedro-viz draws all its seeds as one box."""
    name, sets = variant.name, grid.scored_sets(variant)
    examples = {part.key: names.questions(part.questions) for part in sets}
    histories, scored = _by_seed(variant, "history"), [f"{name}.answers", f"{name}.training"]
    if grid.study.corpus.of_tables:
        own = {r.name.partition(".seed_")[2]: r.name for r in grid.runs if r.variant is variant}
        filled: dict[str, Inputs] = {
            "examples": examples,
            "cells": {key: f"{run}.cells" for key, run in own.items()},
            "histories": {key: f"{run}.history" for key, run in own.items()},
            "files": "corpus",
            "documents": "documents" if grid.study.documents else None,
        }
        made = {kind: f"{name}.{kind}" for kind in ("answers", "training", "measures")}
        made |= {key: f"{run}.filled" for key, run in own.items()}
        yield wire(nodes.score_cells, filled, made, "score", name, variant=name)
        return
    shared: dict[str, Inputs] = {
        "examples": examples,
        "windows": {part.key: names.windows(part) for part in sets},
        "reader": f"params:readers.{name}",
    }
    if isinstance(variant.settings, Ensemble):
        members = [run for parent in variant.parents for run in _by_seed(parent, "logits").values()]
        outputs = [f"{name}.answers", f"table__{name}-growth"]
        yield wire(
            nodes.score_ensemble,
            shared | {"members": members},
            outputs,
            "score",
            name,
            variant=name,
        )
        yield wire(
            nodes.plot_growth, {"growth": outputs[1]}, f"figure__{name}-growth", "plot", name
        )
        return
    runs = {"logits": _by_seed(variant, "logits"), "histories": histories}
    yield wire(nodes.score_runs, shared | runs, scored, "score", name, variant=name)
    if isinstance(variant.settings, Mixture):
        inputs = shared | {"gating": _by_seed(variant, "gating")}
        yield wire(nodes.diagnose_mixture, inputs, f"{name}.diagnosis", "diagnose", name)


def _whole_study(grid: Grid) -> Iterator[Node]:
    trained = [name for name in grid.variants if name not in _of_kind(grid, Ensemble)]
    yield wire(
        nodes.gather,
        {
            "answers": [f"{name}.answers" for name in grid.variants],
            "training": {name: f"{name}.training" for name in trained},
        },
        ["answers", "scores", "runs", "losses"],
        "gather",
        FINDINGS,
    )
    if validated := _validated(grid, grid.variants):
        training: Inputs = {name: f"{name}.training" for name in validated}
        yield wire(
            nodes.gather_validation,
            {"training": training},
            "table__validation",
            "gather-validation",
            FINDINGS,
        )
    if mixtures := _of_kind(grid, Mixture):
        yield wire(
            nodes.judge_mixtures,
            {"diagnoses": {name: f"{name}.diagnosis" for name in mixtures}, "answers": "answers"},
            "table__mixtures",
            "judge-mixtures",
            FINDINGS,
            split=grid.reported.name,
            control=grid.study.seed_control,
            titles=grid.titles,
        )
    if grid.study.submit in grid.variants:
        yield wire(
            nodes.submit,
            {"answers": f"{grid.study.submit}.answers"},
            "submission",
            "submit",
            FINDINGS,
        )


def _comparison(grid: Grid, name: str, drawn: str | None) -> Node:
    comparison, parameters = grid.comparisons[name], f"params:comparisons.{name}"
    variants = [grid.variants[variant] for variant in comparison.variants]
    tables = ["verdicts", "summary", "intervals", "domains", "spread", "pairs"]
    if of_tables := grid.study.corpus.of_tables:
        tables += ["fields", "measures", "effects"]
    if comparison.published:
        tables.append("published")
    return wire(
        nodes.compare,
        {
            "answers": "answers",
            "examples": names.questions(grid.reported),
            "comparison": parameters,
            "measures": [f"{variant.name}.measures" for variant in variants] if of_tables else None,
            "drawn": drawn,
        },
        {kind: f"table__{name}-{kind}" for kind in tables}
        | {"disagreements": f"disagreements__{name}"},
        f"compare-{name}",
        FINDINGS,
        split=grid.reported.name,
        titles=grid.titles,
        built_on_one_run=[variant.title for variant in variants if variant.shares_a_run],
        untrained=[
            variant.title
            for variant in variants
            if isinstance(variant.settings, Finetuning)
            and not (variant.settings.recipe.epochs or variant.parents)
            and not of_tables  # whose folds differ from seed to seed
        ],
    )


def _swept(grid: Grid, comparison: Comparison) -> dict[str, float]:
    """Each variant's value, by its title. A baseline that differs in other keys too has none."""
    key = comparison.sweep
    if key in (None, "subsample"):  # a learning curve has a plot of its own
        return {}
    variants = [grid.variants[name] for name in comparison.variants]
    if variants[1:] and variants[0].differs_from(variants[1]) - {key}:
        del variants[0]
    return {variant.title: variant.value_of(key or "") for variant in variants}


def _plots(grid: Grid, name: str, drawn: str | None) -> Node:
    comparison = grid.comparisons[name]
    swept, validated = _swept(grid, comparison), _validated(grid, comparison.variants)
    plots = {
        "boxplot": True,
        "sweep": swept,
        "loss": comparison.loss_curves,
        "validation": validated,
    }
    return wire(
        nodes.plot_comparison,
        {
            "scores": "scores",
            "pairs": f"table__{name}-pairs",
            "losses": "losses" if comparison.loss_curves else None,
            "validation": "table__validation" if validated else None,
            "drawn": drawn,
            "comparison": f"params:comparisons.{name}",
        },
        {kind: f"figure__{name}-{kind}" for kind, wanted in plots.items() if wanted},
        f"plot-{name}",
        FINDINGS,
        split=grid.reported.name,
        titles=grid.titles,
        swept=swept,
    )


def _curves(grid: Grid, name: str) -> Iterator[Node]:
    if not (curves := learning_curves(grid.comparisons[name].variants, grid.variants)):
        return
    points = {variant for variants in curves.values() for variant in variants}
    samples = {  # every seed draws as many, so one stands for all
        run.variant.name: names.questions(lineage(run.train.questions)[0])
        for run in grid.runs
        if run.train and run.variant.name in points
    }
    asked = {point: grid.variants[point].value_of("subsample") for point in samples}
    count = partial(wire, nodes.count_labels, curves=curves, asked=asked)
    yield count({"samples": samples}, f"drawn__{name}", f"count-{name}", FINDINGS)
    tables = [f"table__{name}-{kind}" for kind in ("curve", "sizes", "worth")]
    yield wire(
        nodes.trace_curves,
        {
            "answers": "answers",
            "verdicts": f"table__{name}-verdicts",
            "drawn": f"drawn__{name}",
            "comparison": f"params:comparisons.{name}",
        },
        [*tables, f"figure__{name}-curve"],
        f"curves-{name}",
        FINDINGS,
        split=grid.reported.name,
        titles=grid.titles,
    )


def _expert_families(grid: Grid, clustering: str) -> dict[str, list[str]]:
    families = defaultdict(list)
    for name, variant in grid.variants.items():
        if variant.cluster_index is not None and grid.clustering_of(variant) == clustering:
            families[name.rpartition("_")[0]].append(name)
    return families


def _clusters(grid: Grid) -> Iterator[Node]:
    control = [name for name in grid.variants if name == grid.study.seed_control]
    for name in grid.clusterings:
        text = grid.study.clusterings[name].by
        sets = list(dict.fromkeys([*grid.fitted_sets(name), grid.reported]))
        yield wire(
            nodes.describe_clusters,
            {
                "examples": [names.questions(part) for part in sets],
                "embeddings": [names.embeddings(part, text) for part in sets],
                "centres": names.centres(name),
            },
            [
                f"passages__{name}",
                f"table__{name}-makeup",
                f"table__{name}-words",
                f"figure__{name}-map",
            ],
            f"describe-{name}",
            FINDINGS,
        )
        for family, experts in _expert_families(grid, name).items():
            yield wire(
                nodes.score_by_cluster,
                {
                    "answers": "answers",
                    "examples": names.questions(grid.reported),
                    "embeddings": names.embeddings(grid.reported, text),
                    "centres": names.centres(name),
                },
                [f"table__{family}-matrix", f"figure__{family}-matrix"],
                f"matrix-{family}",
                FINDINGS,
                split=grid.reported.name,
                variants=[*experts, *control],
                titles=grid.titles,
            )


def _report(grid: Grid, earlier: list[Node]) -> Node:
    def every(prefix: str) -> dict[str, str]:
        outputs = [name for node in earlier for name in node.outputs if name.startswith(prefix)]
        return {name.removeprefix(prefix): name for name in outputs}

    return wire(
        nodes.write_report,
        {
            "study": "params:study",
            "comparisons": "params:comparisons",
            "examples": names.questions(grid.reported),
            "runs": "runs",
            "tables": every("table__"),
            "figures": every("figure__"),
            "disagreements": every("disagreements__"),
        },
        "report",
        "report",
        FINDINGS,
        variants={name: variant.settings for name, variant in grid.variants.items()},
        titles=grid.titles,
        ensembles=_of_kind(grid, Ensemble),
        clusterings={name: list(_expert_families(grid, name)) for name in grid.clusterings},
    )
