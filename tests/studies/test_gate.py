from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tiny import FEW, asked, tiny_model, windows_of

from robust_qa.model.predict import predict
from robust_qa.model.training.recipe import GateRecipe
from robust_qa.pipelines.modeling.nodes import mix_blindly, train_gate_alone
from robust_qa.studies.findings.mixtures import diagnosis_table, mixture_table
from robust_qa.studies.gate import gate_weights, new_gate, train_gate, train_jointly
from robust_qa.studies.kinds import Mixture
from robust_qa.task.settings import Decoding
from robust_qa.task.spans import best_spans

RECIPE = GateRecipe(epochs=5)
TRAINED = Mixture("trained", ("a", "b"), train=("held_out",), recipe=RECIPE)


def two_halves(seed, count=200):
    """Each expert is right on its own half, and surer of a wrong answer on the other half."""
    examples = [
        asked("Where?", f"Oslo or Lima, said clerk {i}", "Oslo", str(i)) for i in range(count)
    ]
    windows, half = windows_of(examples), np.arange(count) % 2
    experts = np.zeros((2, windows.slot_bounds[-1], 2), np.float32)
    for expert in (0, 1):
        knows = (half == expert) | (np.arange(count) >= 180)  # a few are easy for both
        experts[expert, windows.slot_bounds[:-1] + np.where(knows, 1, 3)] = np.where(knows, 5, 6)[
            :, None
        ]
    features = np.random.default_rng(seed).normal(size=(count, 16)).astype(np.float32)
    features[:, :4] += 3 * half[:, None] - 1.5
    return examples, windows, experts, features


def diagnosed(gate, layers=2):
    _, train_windows, train_experts, train_features = two_halves(seed=0)
    examples, windows, experts, features = two_halves(seed=1)
    logits = [{"train": own, "new": new} for own, new in zip(train_experts, experts, strict=True)]
    if gate == "random":
        outputs = mix_blindly(Mixture("random", ("a", "b")), logits, {"new": windows})
    else:
        sets, inputs = (
            {"train": train_windows, "new": windows},
            {"train": [train_features], "new": [features]},
        )
        outputs = train_gate_alone(
            replace(TRAINED, recipe=replace(RECIPE, layers=layers)),
            logits,
            sets,
            inputs,
            "gate",
            "train",
        )
    diagnosis = diagnosis_table(
        examples, windows, experts, outputs["gating"]["new.weights"], Decoding()
    )
    same_thrice = [diagnosis.assign(seed=seed, f1=diagnosis["expert 0"]) for seed in range(3)]
    return mixture_table({gate: diagnosis.assign(seed=0)}, pd.concat(same_thrice)).iloc[0]


@pytest.mark.parametrize("layers", [2, 3])
def test_a_trained_gate_nears_the_oracle_where_each_expert_knows_one_half(layers):
    found = diagnosed("trained", layers)
    assert (found["oracle"], found["best expert"], found["oracle of seeds"]) == (100, 55, 55)
    assert found["F1"] >= 95
    assert "beats equal weights" in found["the gate"]
    assert "more to choose from" in found["the experts"]


def test_a_random_gate_does_not():
    assert 45 < diagnosed("random")["F1"] < 65


@pytest.mark.parametrize("gate", ["trained", "untrained", "random", "uniform"])
def test_copies_of_one_expert_equal_it_behind_any_frozen_gate(gate):
    examples, windows, _, features = two_halves(seed=0, count=40)
    expert = np.random.default_rng(0).normal(size=(windows.slot_bounds[-1], 2)).astype(np.float32)
    copies = [{"train": expert, "new": expert}] * 3
    if gate in ("random", "uniform"):
        outputs = mix_blindly(Mixture(gate, ("a",) * 3), copies, {"new": windows})
    else:
        sets, inputs = {"train": windows, "new": windows}, {"train": [features], "new": [features]}
        outputs = train_gate_alone(
            TRAINED, copies, sets, inputs, "gate", "train" if gate == "trained" else None
        )
    mixed, alone = (
        best_spans(examples, windows, own, Decoding()) for own in (outputs["logits"]["new"], expert)
    )
    assert [(span.start, span.end) for span in mixed] == [(span.start, span.end) for span in alone]


def test_joint_training_changes_the_experts_and_starts_from_the_frozen_gates_loss(monkeypatch):
    monkeypatch.setattr("robust_qa.model.device.has_bf16", lambda _: False)
    windows = windows_of(FEW, length=32, overlap=8, question_length=8)
    experts = [tiny_model(seed=seed, dropout=0.0) for seed in (0, 1)]
    features = np.random.default_rng(0).normal(size=(4, 8)).astype(np.float32)
    mixture = replace(RECIPE, dropout=0.0, learning_rate=1e-2)
    before = [predict(expert, windows) for expert in experts]
    untrained = gate_weights(new_gate(8, 2, mixture), features)

    gate = new_gate(8, 2, mixture)
    frozen_losses = train_gate(gate, features, windows, before, mixture)
    assert not np.allclose(gate_weights(gate, features), untrained)

    joint_losses = train_jointly(new_gate(8, 2, mixture), features, windows, experts, mixture)
    assert not any(map(np.allclose, before, [predict(expert, windows) for expert in experts]))
    assert joint_losses[0] == pytest.approx(frozen_losses[0], abs=1e-4)  # one loss for both
    assert joint_losses[-1] < frozen_losses[-1]
