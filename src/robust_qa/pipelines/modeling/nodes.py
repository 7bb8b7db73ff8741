"""Torch is imported inside the nodes, so that building the graph does not need it.

Dictionaries of windows, logits and features are keyed by question set.
"""

import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from robust_qa.model.settings import ReaderSettings
from robust_qa.questions.steps import read
from robust_qa.studies.clusters import nearest_cluster
from robust_qa.studies.findings.routing import best_expert_by_domain, f1_per_question, only
from robust_qa.studies.kinds import Finetuning, Mixture
from robust_qa.studies.mixing import mix
from robust_qa.task.examples import Example
from robust_qa.task.settings import Decoding
from robust_qa.task.windows import Windows

Arrays = dict[str, np.ndarray]
Features = dict[str, list[np.ndarray]]


def train_and_predict(
    finetuning: Finetuning,
    start: Path,
    predict_on: dict[str, Windows],
    run: str,
    examples: dict[str, list[Example]] | None = None,  # only rereading and search need text
    train_on: Windows | None = None,
    select_on: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """One node does both, so that a hundred runs need not store a hundred checkpoints."""
    from robust_qa.model.checkpoint import Checkpoint, load_model
    from robust_qa.model.predict import predict
    from robust_qa.model.training.merge import finetune_and_merge

    began, recipe, predicting = time.perf_counter(), finetuning.recipe, finetuning.predicting
    model = load_model(start, new_head_seed=recipe.seed if train_on is not None else None)

    def logits_of(examples: Sequence[Example], windows: Windows, name: str) -> np.ndarray:
        forward = partial(predict, model, name=name, fast=predicting.fast_prediction)
        return read(examples, windows, forward, predicting.over(ReaderSettings()))

    def selection_f1() -> float:
        assert select_on
        logits = logits_of(select_on["examples"], select_on["windows"], run)
        return f1_per_question(logits=logits, **select_on).mean()

    history = {}
    if train_on is not None:
        history = asdict(
            finetune_and_merge(model, train_on, recipe, selection_f1 if select_on else None, run)
        )
    outputs = {
        "logits": {
            key: logits_of(examples[key] if examples else (), part, f"{run} on {key}")
            for key, part in predict_on.items()
        },
        "history": history | _work(train_on, began, model.device.type),
    }
    return outputs | ({"checkpoint": Checkpoint(model, start)} if finetuning.keep_weights else {})


def train_gate_with_experts(
    mixture: Mixture,
    starts: list[Path],
    windows: dict[str, Windows],
    features: Features,
    run: str,
    train_key: str,
) -> dict[str, Any]:
    from robust_qa.model.predict import predict
    from robust_qa.studies.gate import gate_weights, load_mixture, train_jointly

    began = time.perf_counter()
    joined = {key: np.hstack(parts) for key, parts in features.items()}
    train_on = windows.pop(train_key)
    team = load_mixture(starts, joined[train_key].shape[1], mixture.recipe, bool(mixture.start))
    models = [expert.model for expert in team.experts]
    losses = train_jointly(team.gate, joined[train_key], train_on, models, mixture.recipe, run)
    experts = [
        {key: predict(model, part, run) for key, part in windows.items()} for model in models
    ]
    weights = {key: gate_weights(team.gate, joined[key]) for key in windows}
    history = {"losses": losses} | _work(train_on, began, models[0].device.type)
    outputs = _mixed(windows, experts, weights, history)
    return outputs | ({"checkpoint": team} if mixture.keep_weights else {})


def train_gate_alone(
    mixture: Mixture,
    experts: list[Arrays],
    windows: dict[str, Windows],
    features: Features,
    run: str,
    train_key: str | None,
) -> dict[str, Any]:
    """Without a `train_key`, this is the untrained control."""
    from robust_qa.studies.gate import gate_weights, new_gate, train_gate

    began = time.perf_counter()
    joined = {key: np.hstack(parts) for key, parts in features.items()}
    gate = new_gate(next(iter(joined.values())).shape[1], len(experts), mixture.recipe)
    history: dict[str, Any] = {}
    if train_key:
        train_on, logits = windows.pop(train_key), [expert[train_key] for expert in experts]
        losses = train_gate(gate, joined[train_key], train_on, logits, mixture.recipe, run)
        history = {"losses": losses} | _work(train_on, began, "cpu")
    weights = {key: gate_weights(gate, joined[key]) for key in windows}
    return _mixed(windows, experts, weights, history)


def mix_blindly(mixture: Mixture, experts: list[Arrays], windows: dict[str, Windows]) -> dict:
    """The uniform gate, and the one that picks an expert at random for each question."""
    count, weights = len(experts), {}
    for key, part in windows.items():
        picks = np.random.default_rng(mixture.recipe.seed).integers(count, size=part.example_count)
        uniform = np.full((part.example_count, count), 1 / count)
        weights[key] = only(picks, count) if mixture.gate == "random" else uniform
    return _mixed(windows, experts, weights, {})


def route_by_cluster(
    experts: list[Arrays], windows: dict[str, Windows], features: Features, centres: np.ndarray
) -> dict[str, Any]:
    weights = {k: only(nearest_cluster(features[k][0], centres), len(experts)) for k in windows}
    return _mixed(windows, experts, weights, {})


def route_by_domain(
    experts: list[Arrays],
    windows: dict[str, Windows],
    examples: dict[str, list[Example]],
    decoding: Decoding,
    train_key: str,
) -> dict[str, Any]:
    judged, judged_windows = examples[train_key], windows.pop(train_key)
    f1 = np.stack(
        [f1_per_question(judged, judged_windows, e[train_key], decoding) for e in experts]
    )
    weights = {
        key: only(
            best_expert_by_domain(judged, f1, [e.domain for e in examples[key]]), len(experts)
        )
        for key in windows
    }
    return _mixed(windows, experts, weights, {"questions": len(judged)})


def _mixed(
    windows: dict[str, Windows], experts: Sequence[Arrays], weights: Arrays, history: dict[str, Any]
) -> dict[str, Any]:
    """`gating` holds what the report needs to tell a failed gate from failed experts."""
    logits: Arrays = {}
    gating: Arrays = {}
    for key, part in windows.items():
        members = [expert[key] for expert in experts]
        logits[key] = mix(part, members, weights[key])
        gating |= {f"{key}.weights": weights[key], f"{key}.experts": np.stack(members)}
    return {"logits": logits, "gating": gating, "history": history}


def _work(trained_on: Windows | None, began: float, device: str) -> dict[str, Any]:
    return {
        "questions": len(np.unique(trained_on.example)) if trained_on else 0,
        "windows": len(trained_on) if trained_on else 0,
        "seconds": round(time.perf_counter() - began, 1),
        "device": device,
        **library_versions(),
    }


def library_versions() -> dict[str, str]:
    """For a run's history, since the report may be written under others."""
    return {name: version(name) for name in ("torch", "transformers")}
