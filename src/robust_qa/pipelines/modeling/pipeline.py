from functools import partial

from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from robust_qa.pipelines.modeling import fields, nodes, per_domain
from robust_qa.pipelines.wiring import Inputs, wire
from robust_qa.studies import names
from robust_qa.studies.grid import Grid, Run
from robust_qa.studies.kinds import Mixture
from robust_qa.task.search import EVERY_WINDOW


def create_pipeline(grid: Grid) -> Pipeline:
    if grid.study.corpus.of_tables:
        return Pipeline(_fields(grid, run) for run in grid.runs)
    return Pipeline(
        _mixture(grid, run, run.settings)
        if isinstance(run.settings, Mixture)
        else _finetuning(grid, run)
        for run in grid.runs
    )


def _outputs(run: Run, *kinds: str) -> dict[str, str]:
    kept = ["checkpoint"] * run.settings.keep_weights
    return {kind: f"{run.name}.{kind}" for kind in ("logits", "history", *kinds, *kept)}


def _fields(grid: Grid, run: Run) -> Node:
    scored = zip(grid.scored_sets(run.variant), run.predict, strict=True)
    inputs: dict[str, Inputs] = {
        "finetuning": f"params:runs.{run.name}",
        "start": names.pretrained(run.variant.model),
        "train_on": names.questions(run.train.questions) if run.train else None,
        "examples": {whole.key: names.questions(part.questions) for whole, part in scored},
        "files": names.tables(run.domain),
        "documents": "documents" if grid.study.documents else None,
    }
    outputs = {kind: f"{run.name}.{kind}" for kind in ("cells", "history")}
    return wire(fields.learn_and_fill, inputs, outputs, "train", run.name, ("train",))


def _finetuning(grid: Grid, run: Run) -> Node:
    start = f"{run.parents[0]}.checkpoint" if run.parents else names.pretrained(run.variant.model)
    inputs: dict[str, Inputs] = {
        "finetuning": f"params:runs.{run.name}",
        "start": start,
        "train_on": names.windows(run.train) if run.train else None,
        "predict_on": {part.key: names.windows(part) for part in run.predict},
    }
    node = partial(wire, outputs=_outputs(run), name="train", namespace=run.name, tags=("train",))
    reader = run.variant.reader
    if run.variant.adapts or reader.reread or reader.searched_windows != EVERY_WINDOW:
        inputs["examples"] = {part.key: names.questions(part.questions) for part in run.predict}
    if run.train and run.variant.adapts:
        inputs["train_on"] = names.questions(run.train.questions)
        seed = grid.study.corpus.seed
        return node(per_domain.adapt_and_predict, inputs, run=run.name, fold_seed=seed)
    if run.select:
        inputs["select_on"] = {
            "examples": names.questions(run.select.questions),
            "windows": names.windows(run.select),
            "decoding": f"params:decodings.{run.variant.name}",
        }
    return node(nodes.train_and_predict, inputs, run=run.name)


def _mixture(grid: Grid, run: Run, mixture: Mixture) -> Node:
    sets = [part for part in (run.train, *run.predict) if part]
    train_key = run.train.key if run.train else None
    settings: dict[str, Inputs] = {"mixture": f"params:runs.{run.name}"}
    windows: dict[str, Inputs] = {"windows": {part.key: names.windows(part) for part in sets}}
    frozen = windows | {"experts": [f"{parent}.logits" for parent in run.parents]}
    texts = grid.gate_texts(run)
    features: dict[str, Inputs] = {
        "features": {
            part.key: [names.embeddings(part.questions, t) for t in texts] for part in sets
        }
    }
    node = partial(wire, outputs=_outputs(run, "gating"), namespace=run.name)
    if mixture.gate == "joint":
        inputs = (
            settings | windows | features | {"starts": [f"{p}.checkpoint" for p in run.parents]}
        )
        return node(
            nodes.train_gate_with_experts,
            inputs,
            name="train",
            tags=("train",),
            run=run.name,
            train_key=train_key,
        )
    if mixture.gate in ("trained", "untrained"):
        inputs = settings | frozen | features
        return node(nodes.train_gate_alone, inputs, name="gate", run=run.name, train_key=train_key)
    if mixture.gate == "cluster":
        centres = names.centres(grid.clustering_of(run.variant) or "")
        return node(nodes.route_by_cluster, frozen | features | {"centres": centres}, name="route")
    if mixture.gate == "domain":
        examples = {part.key: names.questions(part.questions) for part in sets}
        inputs = frozen | {"examples": examples, "decoding": f"params:decodings.{run.variant.name}"}
        return node(nodes.route_by_domain, inputs, name="choose", train_key=train_key)
    return node(nodes.mix_blindly, settings | frozen, name="mix")
