"""`make gpu-check` runs these offline, so they use random weights and no fixture of ours."""

import os
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForQuestionAnswering
from workload import synthetic_windows

from robust_qa.errors import UserError
from robust_qa.model import device, encoder
from robust_qa.model.predict import predict
from robust_qa.model.training.finetune import accumulate_gradients, finetune, take_step
from robust_qa.model.training.optimizer import make_optimizer
from robust_qa.model.training.recipe import Recipe
from robust_qa.model.training.snapshots import Loop, snapshots_in

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
KINDS = ["distilbert", "bert", "roberta", "xlm-roberta", "electra"]  # the last is not tuned
WINDOWS, EVERY = synthetic_windows(np.array([24, 40, 31, 64])), np.arange(4)
LEARNING = Recipe(epochs=60, batch_size=4, learning_rate=3e-3)


def random_model(kind="distilbert", blocks=2):
    sizes = {"num_hidden_layers": blocks, "hidden_size": 32, "num_attention_heads": 2}
    inner = {"hidden_dim" if kind == "distilbert" else "intermediate_size": 64}
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, vocab_size=30522, initializer_range=0.1, **sizes, **inner)
    return AutoModelForQuestionAnswering.from_config(config)


def stepper(model):
    recipe = Recipe(clip=1.0)
    loop = Loop(model.train(), make_optimizer(model, recipe), device.loss_scaler(model.device), "")

    def step():
        model.zero_grad()
        loss = accumulate_gradients(model, WINDOWS, EVERY, scale=loop.scaler.scale)
        take_step(loop, recipe, 1, 2)
        return loss

    return step


@pytest.mark.parametrize("kind", KINDS)
def test_the_gpu_branch_of_a_step_reads_nothing_back(kind):
    """A tensor on the meta device has no values, so any read-back raises."""
    model = random_model(kind).to("meta")
    assert stepper(model)().is_meta
    assert all(parameter.grad.shape == parameter.shape for parameter in model.parameters())


def test_the_gpu_branch_gets_the_same_gradients(monkeypatch):
    monkeypatch.setattr(device, "has_bf16", lambda _: True)
    gradients = []
    for on_gpu in (False, True):
        monkeypatch.setattr(encoder, "is_gpu", lambda _, answer=on_gpu: answer)
        model = random_model(blocks=6).eval()
        model.distilbert.transformer.layer[0].requires_grad_(False)
        accumulate_gradients(model, WINDOWS, EVERY)
        learning = (p for p in model.distilbert.transformer.parameters() if p.requires_grad)
        gradients.append(torch.cat([parameter.grad.flatten() for parameter in learning]))
    assert torch.cosine_similarity(*gradients, dim=0) > 0.999


def card(monkeypatch, capability=(7, 5), gigabytes=16, built="sm_75 sm_90a compute_120"):
    properties = SimpleNamespace(total_memory=gigabytes * 2**30)
    for name, value in {
        "is_available": True,
        "get_device_capability": capability,
        "get_device_name": "Tesla V100",
        "get_device_properties": properties,
        "get_arch_list": built.split(),
    }.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, value=value, **__: value)


def test_a_card_without_bf16_gets_fp16_and_one_too_old_for_torch_a_sentence(monkeypatch):
    card(monkeypatch)
    assert device.fast_dtype(device.best_device()) == torch.float16
    card(monkeypatch, (7, 0))
    with pytest.raises(UserError, match="too new for the Tesla V100"):
        device.best_device()


@pytest.mark.parametrize(
    ("capability", "built", "usable"),
    [
        ((8, 9), "sm_75 sm_86", True),
        ((12, 0), "sm_75 sm_90", False),
        ((12, 0), "sm_75 compute_90", True),
        ((10, 3), "sm_75 sm_100a", False),
    ],
)
def test_a_card_newer_than_torchs_build_gets_a_sentence(monkeypatch, capability, built, usable):
    card(monkeypatch, capability, built=built)
    with nullcontext() if usable else pytest.raises(UserError, match="too old for the"):
        assert device.best_device().type == "cuda"


def test_of_two_cards_the_named_one_decides_the_precision(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda d: [(8, 0), (7, 5)][d.index])
    found = [device.fast_dtype(torch.device("cuda", index)) for index in (0, 1)]
    assert found == [torch.bfloat16, torch.float16]


@pytest.mark.parametrize("correction", [False, True])
def test_in_fp16_a_step_that_overflows_is_taken_again_and_none_is_lost(monkeypatch, correction):
    def moved(dtype):
        monkeypatch.setattr(device, "fast_dtype", lambda _: dtype)
        model = random_model()
        before = model.qa_outputs.weight.clone()
        recipe = Recipe(batch_size=4, learning_rate=1e-4, bias_correction=correction, dropout=0)
        finetune(model, WINDOWS, recipe)
        return model.qa_outputs.weight - before

    monkeypatch.setattr(device, "_FIRST_SCALE", 2.0**24)  # so that several tries overflow
    exact, rounded = moved(torch.float32), moved(torch.float16)
    assert (rounded - exact).norm() < 0.05 * exact.norm()


def test_a_small_card_takes_fewer_tokens_of_a_large_model(monkeypatch):
    config = SimpleNamespace(num_hidden_layers=24, hidden_size=1024)
    large = SimpleNamespace(
        device=torch.device("cuda"), config=config, num_parameters=lambda: 335_000_000
    )
    card(monkeypatch, gigabytes=16)
    assert device.token_budget([large]) == 3544
    card(monkeypatch, gigabytes=141)
    assert device.token_budget([large]) == 32768


def test_the_gpu_check_needs_none_of_the_other_packages():
    absent = [
        "kedro",
        "pandas",
        "scipy",
        "sklearn",
        "matplotlib",
        "hypothesis",
        "accelerate",
        "omegaconf",
        "onnx",
    ]
    code = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
import runpy, speed
runpy.run_path({__file__!r})["stepper"]
print(list(speed.CONTENDERS))
"""
    path = os.pathsep.join(filter(None, sys.path))
    environment = os.environ | {"PYTHONPATH": path, "HF_HUB_OFFLINE": "1"}
    ran = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert ran.stdout.startswith(b"['train: ours', 'train: padded to 384', 'matmul']"), ran.stderr


@needs_cuda
@pytest.mark.parametrize("kind", KINDS)
def test_the_gpu_predicts_what_the_cpu_does(kind):
    model = random_model(kind)
    on_cpu = predict(model, WINDOWS)
    np.testing.assert_allclose(predict(model.cuda(), WINDOWS), on_cpu, atol=1e-3)


@needs_cuda
@pytest.mark.parametrize("fp16", [False, True])
def test_training_in_16_bits_learns_and_resumes(fp16, monkeypatch, tmp_path):
    if fp16:
        monkeypatch.setattr(device, "has_bf16", lambda _: False)
    with snapshots_in(tmp_path, 0):
        losses = finetune(random_model().cuda(), WINDOWS, LEARNING).losses
        assert finetune(random_model().cuda(), WINDOWS, LEARNING).losses == losses
    assert losses[-1] < losses[0] / 3


@needs_cuda
@pytest.mark.parametrize("kind", KINDS)
def test_a_step_never_waits_for_the_gpu(kind):
    step = stepper(random_model(kind).cuda())
    step()  # the first builds the optimiser's state
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
