import numpy as np
import pytest
import torch
from tiny import FEW, save_tiny_model, tiny_model, tokenizer, windows_of
from torch.nn import functional

from robust_qa.model import device, encoder
from robust_qa.model.batches import make_batch
from robust_qa.model.encoder import dropout, span_logits
from robust_qa.model.layers import blocks_of
from robust_qa.model.loading import load_runner
from robust_qa.model.predict import predict
from robust_qa.model.training import finetune

CPU = torch.device("cpu")


def stock_logits(model, kind, example):
    """The library's own forward pass, on the tokenizer's own encoding of the pair."""
    pair = tokenizer(kind).encode(example.question, example.context)
    types = {"token_type_ids": torch.tensor([pair.type_ids])} if kind in ("bert", "albert") else {}
    output = model(torch.tensor([pair.ids]), **types)
    return torch.stack([output.start_logits[0], output.end_logits[0]], dim=1), pair


def gradients(model):
    found = {name: p.grad.clone() for name, p in model.named_parameters() if p.grad is not None}
    model.zero_grad()
    return found


@pytest.mark.parametrize("kind", ["distilbert", "bert", "roberta", "albert"])
@pytest.mark.parametrize("attention", ["attend_each_window", "attend_on_grid"])
def test_logits_and_gradients_equal_the_stock_models(kind, attention, monkeypatch):
    monkeypatch.setattr(encoder, "attend_each_window", getattr(encoder, attention))
    monkeypatch.setattr(finetune, "token_budget", lambda _: 40)  # several micro-batches
    monkeypatch.setattr(device, "has_bf16", lambda _: False)
    model, windows = tiny_model(kind, dropout=0.0).train(), windows_of(FEW, kind)
    everything = np.arange(len(windows))

    stock, stock_loss = [], 0
    for example in FEW:
        logits, pair = stock_logits(model, kind, example)
        label = [pair.char_to_token(at, 1) for at in (example.label.start, example.label.end - 1)]
        stock_loss += functional.cross_entropy(logits.T, torch.tensor(label)) / len(FEW)
        stock.append(logits)
    stock_loss.backward()
    stock_gradients = gradients(model)

    ours = span_logits(model, make_batch(windows, everything, CPU))
    loss = finetune.accumulate_gradients(model, windows, everything)
    torch.testing.assert_close(ours, torch.cat(stock), atol=1e-4, rtol=0)
    torch.testing.assert_close(loss, stock_loss, atol=1e-4, rtol=0)
    torch.testing.assert_close(gradients(model), stock_gradients, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["distilbert", "roberta", "albert"])
@pytest.mark.parametrize("has_bf16", [False, True])
def test_only_fast_prediction_on_a_device_with_bf16_rounds(kind, has_bf16, monkeypatch):
    model, windows = tiny_model(kind), windows_of(FEW, kind, train=False)
    exact = predict(model, windows)
    monkeypatch.setattr(device, "has_bf16", lambda _: has_bf16)
    fast = predict(model, windows, fast=True)
    assert np.array_equal(predict(model, windows), exact)
    assert np.allclose(fast, exact, atol=1e-4) != (has_bf16 and kind in encoder.LAYOUTS)
    np.testing.assert_allclose(fast, exact, atol=0.1)


@pytest.mark.parametrize("kind", ["distilbert", "bert"])
@pytest.mark.parametrize("has_bf16", [False, True])
def test_a_saved_model_gives_the_very_logits_of_fast_prediction_in_training(
    kind, has_bf16, tmp_path, monkeypatch
):
    monkeypatch.setattr(device, "has_bf16", lambda _: has_bf16)
    model, windows = tiny_model(kind).train(), windows_of(FEW, kind, train=False)
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    fast = predict(model, windows, fast=True)
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)
    runner = load_runner(save_tiny_model(tmp_path, kind), "cpu")
    assert np.array_equal(runner.predict(windows), fast)

    with torch.no_grad():  # as a training step would
        blocks_of(model)[0].get_submodule(encoder.LAYOUTS[kind].contract).weight.neg_()
    assert not np.allclose(predict(model, windows, fast=True), fast, atol=0.01)


@pytest.mark.parametrize("kind", ["distilbert", "roberta"])
def test_gradients_in_bf16_point_the_same_way(kind, monkeypatch):
    model, windows, found = tiny_model(kind, dropout=0.0).train(), windows_of(FEW, kind), []
    for has_bf16 in (False, True):
        monkeypatch.setattr(device, "has_bf16", lambda _, answer=has_bf16: answer)
        finetune.accumulate_gradients(model, windows, np.arange(len(windows)))
        found.append(torch.cat([part.flatten() for part in gradients(model).values()]))
    assert not torch.equal(*found)
    assert functional.cosine_similarity(*found, dim=0) > 0.99


def test_attention_with_a_mask_that_drops_nothing_equals_the_fused_kernel():
    batch = make_batch(windows_of(FEW), np.arange(4), CPU)
    parts = torch.randn(3, sum(batch.lengths), 2, 8, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        encoder.attend_each_window(*parts, batch, 1e-9), encoder.attend_on_grid(*parts, batch, 0)
    )


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_has_the_rate_and_scaling_of_torchs(rate):
    torch.manual_seed(0)
    values = torch.ones(1001, 999, requires_grad=True)
    dropped = dropout(values, rate)
    dropped.sum().backward()
    assert (dropped == 0).float().mean().item() == pytest.approx(rate, abs=0.002)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], abs=1e-4)
    assert torch.equal(values.grad, dropped)
    assert not torch.equal(dropped, dropout(values, rate))


@pytest.mark.parametrize("kind", ["distilbert", "bert", "roberta"])
def test_dropout_acts_where_the_stock_model_has_it(kind, monkeypatch):
    model = tiny_model(kind).train()
    model.set_attn_implementation("eager")
    sites = [module for module in model.modules() if isinstance(module, torch.nn.Dropout)]
    for index, module in enumerate(sites):
        module.p = 0.01 * (index + 1)  # so that a rate tells its place
    stock, ours = [], []
    monkeypatch.setattr(
        functional, "dropout", lambda x, p, *_, **__: stock.append((p, x.numel())) or x
    )
    monkeypatch.setattr(encoder, "dropout", lambda x, p: ours.append((p, x.numel())) or x)

    stock_logits(model, kind, FEW[0])
    span_logits(model, make_batch(windows_of(FEW[:1], kind), np.arange(1), CPU))
    assert [site for site in ours if site[0]] == stock
    assert len(stock) == len(sites)
