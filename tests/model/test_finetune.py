from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny import FEW, tiny_model, windows_of

from robust_qa.errors import DivergedError
from robust_qa.model import predict as prediction
from robust_qa.model.batches import shuffled_batches, within_budget
from robust_qa.model.checkpoint import load_model
from robust_qa.model.layers import blocks_of
from robust_qa.model.predict import predict
from robust_qa.model.training.finetune import accumulate_gradients, finetune
from robust_qa.model.training.layers import prepare_layers
from robust_qa.model.training.optimizer import make_optimizer, prepare_step, scheduled_rate
from robust_qa.model.training.recipe import Recipe
from robust_qa.task.settings import Decoding
from robust_qa.task.spans import best_spans
from robust_qa.tricks import Trick

QUICK = Recipe(epochs=2, batch_size=2, learning_rate=1e-2)


def weights(model):
    return {name: value.clone() for name, value in model.state_dict().items()}


def changed(before, model):
    return {
        name for name, value in model.state_dict().items() if not torch.equal(value, before[name])
    }


@pytest.mark.parametrize("correction", [False, True])
def test_adam_step_matches_a_plain_loop(correction):
    recipe = Recipe(learning_rate=0.01, epsilon=1e-3, weight_decay=0.1, bias_correction=correction)
    generator = torch.Generator().manual_seed(0)
    plain = torch.randn(3, 4, generator=generator, dtype=torch.float64)
    fused = torch.nn.Parameter(plain.clone())
    optimizer, mean, square = make_optimizer(torch.nn.ParameterList([fused]), recipe), 0, 0
    for step in range(1, 31):
        gradient = 0.01 * torch.randn(3, 4, generator=generator, dtype=torch.float64)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        m, v = (
            (mean / (1 - 0.9**step), square / (1 - 0.999**step)) if correction else (mean, square)
        )
        plain = plain - 0.01 * (m / (v.sqrt() + 1e-3) + 0.1 * plain)

        fused.grad = gradient
        prepare_step(optimizer, recipe, step, 30)
        optimizer.step()
    torch.testing.assert_close(fused.detach(), plain, atol=1e-10, rtol=0)


def test_the_rate_warms_up_and_then_decays():
    recipe = Recipe(learning_rate=1.0, warmup=0.3, schedule="linear")
    assert [scheduled_rate(recipe, step, 6) for step in range(1, 7)] == [0.5, 1, 1, 0.75, 0.5, 0.25]


def test_reinitialising_redraws_the_top_block_of_a_loaded_checkpoint_and_no_other(tiny_folder):
    model = load_model(tiny_folder)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.5  # so that no bias is 0 and no gain 1 already
    before = weights(model)
    prepare_layers(model, Recipe(reinit=1))
    top = blocks_of(model)[5]
    assert changed(before, model) == {name for name in before if ".layer.5." in name}
    assert top.ffn.lin1.weight.std().item() == pytest.approx(0.02, rel=0.2)
    assert (top.ffn.lin1.bias.unique().item(), top.sa_layer_norm.weight.unique().item()) == (0, 1)


@pytest.mark.parametrize("kind", ["distilbert", "bert", "roberta"])
def test_frozen_tensors_stay_and_the_others_learn(kind):
    model = tiny_model(kind)
    before = weights(model)
    recipe = replace(QUICK, freeze=(0,), freeze_embeddings=True, weight_decay=0.1)
    finetune(model, windows_of(FEW, kind), recipe)
    assert {name for name in changed(before, model) if name.endswith("weight")} == {
        name
        for name in before
        if name.endswith("weight") and (".layer.1." in name or "qa_" in name)
    }
    assert not any(".layer.0." in name or "embeddings" in name for name in changed(before, model))


@pytest.mark.parametrize("kind", ["distilbert", "bert", "roberta", "albert"])
def test_a_model_learns_four_questions_by_heart(kind):
    model = tiny_model(kind)
    history = finetune(model, windows_of(FEW, kind), replace(QUICK, epochs=30, batch_size=4))
    windows = windows_of(FEW, kind, train=False)
    spans = best_spans(FEW, windows, predict(model, windows), Decoding())
    assert [span.text for span in spans] == ["Paris", "Nora Quist", "Fridays", "nine looms"]
    assert len(history.losses) == 30


def test_the_seed_decides_the_run():
    first, again, other = (
        finetune(tiny_model(), windows_of(FEW), replace(QUICK, seed=s)) for s in (0, 0, 1)
    )
    assert first == again != other


def test_selection_keeps_the_best_step_and_also_looks_after_the_last():
    model, snapshots, scores = tiny_model(), [], iter([10, 30, 20])

    def selection_f1():
        snapshots.append(weights(model))
        return next(scores)

    history = finetune(
        model, windows_of(FEW), replace(QUICK, epochs=4, evaluate_every=3), selection_f1
    )
    assert (history.selection_f1, history.kept_step) == ({3: 10, 6: 30, 8: 20}, 6)
    assert not changed(snapshots[1], model)
    assert changed(snapshots[2], model)


def test_a_loss_that_turns_nan_ends_the_run():
    with pytest.raises(DivergedError, match="NaN"):
        finetune(tiny_model(), windows_of(FEW), replace(QUICK, learning_rate=1e30))


def own_loss(folder, formula):
    source = f"import torch.nn.functional as F\ndef loss(logits, labels): return {formula}"
    (folder / "mine.py").write_text(source)
    return Trick(folder / "mine.py", "loss")


def test_a_users_loss_meets_no_padding_so_labels_can_be_smoothed(tmp_path):
    def first_loss(loss):
        recipe = Recipe(epochs=1, batch_size=4, dropout=0, loss=loss)
        return finetune(tiny_model(), windows_of(FEW), recipe).losses[0]

    plain = first_loss(own_loss(tmp_path, "F.cross_entropy(logits, labels)"))
    smoothed = first_loss(own_loss(tmp_path, "F.cross_entropy(logits, labels, label_smoothing=.1)"))
    assert plain == pytest.approx(first_loss(None))
    assert 0 < abs(smoothed - plain) < 0.5


def test_a_users_loss_that_is_not_a_number_is_named(tmp_path):
    recipe = replace(QUICK, loss=own_loss(tmp_path, "(logits - 99).log().mean()"))
    with pytest.raises(DivergedError, match=r"check loss in mine\.py"):
        finetune(tiny_model(), windows_of(FEW), recipe)


@pytest.mark.parametrize("kind", ["distilbert", "roberta", "albert"])
def test_a_recipes_dropout_trains_as_a_model_built_with_it_does(kind):
    def losses(built_with, asked_for):
        recipe = replace(QUICK, dropout=asked_for)
        return finetune(tiny_model(kind, dropout=built_with), windows_of(FEW, kind), recipe).losses

    assert losses(0.1, 0) == losses(0.0, None) != losses(0.1, None)
    assert losses(0.1, 0.3) == losses(0.3, None)


def test_evaluations_can_be_a_share_of_the_steps_apart():
    recipe = replace(QUICK, epochs=4, evaluate_every=0.25)
    history = finetune(tiny_model(), windows_of(FEW), recipe, lambda: 0)
    assert list(history.selection_f1) == [2, 4, 6, 8]


def test_each_epoch_holds_every_window_once():
    batches = list(shuffled_batches(range(5), batch_size=2, epochs=2, seed=0))
    assert [len(batch) for batch in batches] == [2, 2, 1, 2, 2, 1]
    assert (
        sorted(np.concatenate(batches[:3]))
        == sorted(np.concatenate(batches[3:]))
        == [0, 1, 2, 3, 4]
    )


def test_micro_batches_keep_to_the_budget_and_are_sorted_by_length():
    parts = within_budget(np.arange(5), np.array([10, 50, 20, 40, 20]), budget=100)
    assert [part.tolist() for part in parts] == [[1], [3, 2, 4, 0]]


def test_predictions_do_not_depend_on_the_batch(monkeypatch):
    model, windows = (
        tiny_model(),
        windows_of(FEW, train=False, length=32, overlap=4, question_length=8),
    )
    together = predict(model, windows)
    monkeypatch.setattr(prediction, "prediction_budget", lambda _: 1)
    np.testing.assert_allclose(predict(model, windows), together, atol=1e-5)


def test_gradients_added_to_standing_ones_are_those_made_anew():
    model, windows = tiny_model(dropout=0.0).train(), windows_of(FEW)
    found = []
    for _ in range(2):
        accumulate_gradients(model, windows, np.arange(len(windows)))
        found.append({name: tensor.grad.clone() for name, tensor in model.named_parameters()})
        model.zero_grad(set_to_none=False)
    torch.testing.assert_close(*found)
