import json
import logging
import os

import huggingface_hub
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from tiny import save_tiny_model

from robust_qa import Reader
from robust_qa.errors import UserError
from robust_qa.model.checkpoint import Checkpoint, load_model, load_tokenizer
from robust_qa.model.device import best_device
from robust_qa.model.memory import keep_freed_memory


def without(folder, part):
    weights = load_file(file := folder / "model.safetensors")
    save_file({name: tensor.clone() for name, tensor in weights.items() if part not in name}, file)
    return folder


@pytest.mark.parametrize("kind", ["distilbert", "bert", "roberta"])
def test_training_may_draw_a_new_span_head_but_never_a_missing_block(tmp_path, kind):
    folder = without(save_tiny_model(tmp_path / "model", kind, blocks=2), "qa_outputs")
    assert load_model(folder, new_head_seed=0).qa_outputs.out_features == 2
    with pytest.raises(UserError, match=r"no weights for .*layer\.1\."):
        load_model(without(folder, "layer.1."), new_head_seed=0)


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o027, 0o640), (0o077, 0o600)])
def test_every_saved_file_follows_the_umask(tiny_folder, tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        Checkpoint(load_model(tiny_folder), tiny_folder).save(tmp_path)
    finally:
        os.umask(before)
    modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    assert "model.safetensors" in modes
    assert set(modes.values()) == {mode}


def test_a_reader_changes_nothing_for_the_whole_process(tiny_folder):
    def state():
        return (
            keep_freed_memory.cache_info().currsize,
            logging.root.manager.disable,
            logging.root.handlers[:],
            transformers.logging.get_logger().level,
            transformers.logging.is_progress_bar_enabled(),
            huggingface_hub.utils.are_progress_bars_disabled(),
            torch.get_num_threads(),
            torch.is_grad_enabled(),
            torch.get_rng_state().tolist(),
        )

    keep_freed_memory.cache_clear()
    with huggingface_hub.utils.disable_progress_bars():
        before = state()
        Reader.load(tiny_folder).answer("Who?", "Nora Quist did.")
        assert state() == before


def test_mps_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.mps, "device_count", lambda: 1)
    assert (best_device().type, best_device("mps").type) == ("cpu", "mps")


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_a_device_that_is_not_there_is_refused_with_those_that_are(tiny_folder, device):
    with pytest.raises(UserError, match=f"no device {device}; choose among cpu"):
        Reader.load(tiny_folder, device=device)


@pytest.mark.parametrize("splitter", ["basic", "mecab"])
def test_a_tokenizer_without_a_fast_form_is_refused_in_one_sentence(tmp_path, splitter):
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nvault\n")
    config = {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": splitter}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="Choose a model with a fast tokenizer"):
        load_tokenizer(tmp_path)
