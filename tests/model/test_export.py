import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import floats
from tiny import FEW, save_tiny_model, tiny_model, tokenizer, windows_of

from robust_qa import Reader
from robust_qa.__main__ import main
from robust_qa.errors import UserError
from robust_qa.files.atomic import locked
from robust_qa.model.export import calibration, export_int8, pruning
from robust_qa.model.export.calibration import calibration_windows
from robust_qa.model.export.int8 import rounded_weights
from robust_qa.model.loading import load_runner
from robust_qa.model.manifest import EXPORTS_WELL
from robust_qa.model.predict import predict
from robust_qa.task.examples import Example

LONG = [Example("long", "What does the loft hold?", " ".join(e.context for e in FEW * 3))]


@pytest.fixture(autouse=True)
def brief_calibration(monkeypatch):
    monkeypatch.setattr(calibration, "_TOKENS", 3000)
    monkeypatch.setattr("robust_qa.model.export.EXPORTS_WELL", ("distilbert",))  # the tiny model


def logits_of(folder, kind="distilbert"):
    return load_runner(folder, "cpu").predict(windows_of([*FEW, *LONG], kind, train=False))


def export(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)])


@pytest.mark.parametrize("kind", ["distilbert", "bert", "roberta"])
def test_an_export_of_every_token_follows_the_model_to_within_rounding(tmp_path, kind):
    full = save_tiny_model(tmp_path / "full", kind, width=32)
    assert export(full, "--out", tmp_path / "int8", "--every-token").exit_code == 0
    exact, rounded = logits_of(full, kind), logits_of(tmp_path / "int8", kind)
    assert 0 < np.std(exact - rounded) < 0.05 * np.std(exact)


def pruned_logits(model, folder, schedule, monkeypatch):
    monkeypatch.setattr(pruning, "_SCHEDULE", schedule)
    monkeypatch.setattr("robust_qa.model.export._MOST_MISREAD", 1)
    model.save_pretrained(save_tiny_model(folder / "full"))
    export_int8(folder / "full", folder)
    return load_runner(folder).predict(windows_of(LONG, train=False))


def test_kept_tokens_still_see_those_that_were_dropped_just_below(tmp_path, monkeypatch):
    model, windows = tiny_model(width=32), windows_of(LONG, train=False)
    with torch.no_grad():  # so the half that dropped tokens skip is large, but nearly linear
        model.distilbert.transformer.layer[0].ffn.lin1.bias += 1
    exact = predict(model, windows)
    pruned = pruned_logits(model, tmp_path, {1 / 2: 0.25}, monkeypatch)
    kept = np.abs(exact - pruned).max(axis=1) < 0.2 * exact.std()
    assert kept[0]
    assert 16 + windows.size[0] // 4 <= kept.sum() < 0.6 * len(kept)
    assert kept[pruned.argmax(axis=0)].all()


def test_pruning_keeps_the_answer_that_a_probe_can_see_coming(tmp_path, monkeypatch):
    model = tiny_model(blocks=3, width=32)
    with torch.no_grad():  # the blocks then add next to nothing to what enters them
        for block in model.distilbert.transformer.layer:
            block.attention.out_lin.weight *= 0.01
            block.ffn.lin2.weight *= 0.01
    exact = predict(model, windows_of(LONG, train=False))
    pruned = pruned_logits(model, tmp_path, {1 / 3: 0.2, 2 / 3: 0.0}, monkeypatch)
    np.testing.assert_allclose(exact[pruned.argmax(axis=0), [0, 1]], exact.max(axis=0), atol=0.1)
    assert np.std(exact - pruned) > 0.1 * np.std(exact)  # the others were dropped


def test_a_model_with_fields_keeps_every_token(tmp_path, monkeypatch):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/fields.npz").touch()
    model = tiny_model(width=32)
    exact = predict(model, windows_of(LONG, train=False))
    exported = pruned_logits(model, tmp_path, {1 / 2: 0.0}, monkeypatch)
    assert np.std(exact - exported) < 0.05 * np.std(exact)


def test_an_architecture_that_does_not_bear_pruning_keeps_every_token(tmp_path, monkeypatch):
    monkeypatch.setattr("robust_qa.model.export.EXPORTS_WELL", EXPORTS_WELL)
    model = tiny_model(width=32)
    exact = predict(model, windows_of(LONG, train=False))
    exported = pruned_logits(model, tmp_path, {1 / 2: 0.0}, monkeypatch)
    assert np.std(exact - exported) < 0.05 * np.std(exact)


def test_a_model_whose_answers_pruning_would_change_is_not_pruned(tmp_path, monkeypatch):
    monkeypatch.setattr(pruning, "_FEWEST", 1)
    monkeypatch.setattr(pruning, "_SCHEDULE", {1 / 2: 0.0})
    model = tiny_model(width=32)
    with torch.no_grad():  # sure of itself, and by what only its last block works out
        model.distilbert.transformer.layer[1].ffn.lin1.weight *= 10
        model.qa_outputs.weight *= 5
    model.save_pretrained(save_tiny_model(tmp_path / "full"))
    export_int8(tmp_path / "full", tmp_path)
    exact = logits_of(tmp_path / "full")
    assert np.std(exact - logits_of(tmp_path)) < 0.1 * np.std(exact)


def test_many_windows_on_several_cores_get_the_logits_that_each_gets_alone(
    tiny_folder, tmp_path, monkeypatch
):
    export_int8(tiny_folder, tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    runner = load_runner(tmp_path)
    few, many = (runner.predict(windows_of(FEW * count, train=False)) for count in (1, 20))
    np.testing.assert_allclose(many, np.tile(few, (20, 1)), atol=1e-5)

    runner = load_runner(tmp_path)
    (tmp_path / "reader-int8.onnx").unlink()  # while a server is running, say
    np.testing.assert_allclose(runner.predict(windows_of(FEW * 20, train=False)), many, atol=1e-5)


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=floats(-8, 8, width=32)))
def test_no_pair_of_weights_can_overflow_the_16_bit_sums_of_a_cpu_without_vnni(weights):
    rounded, scales = rounded_weights(weights)
    for sign in (1, -1):
        pairs = np.add.reduceat((sign * rounded.astype(int)).clip(0), range(0, len(weights), 2))
        assert 255 * pairs.max() < 2**15
    assert (np.abs(rounded * scales - weights) <= 0.501 * scales).all()


def test_calibration_reads_the_users_passages_before_the_samples(monkeypatch):
    monkeypatch.setattr(calibration, "_TOKENS", 500)
    windows = calibration_windows(FEW * 2, tokenizer(), 512)
    assert windows.example[:4].tolist() == [0, 1, 2, 3]
    assert 4 < len(windows) < 20


def test_exporting_again_replaces_the_earlier_export_and_nothing_else(tiny_folder, tmp_path):
    adapted, out = shutil.copytree(tiny_folder, tmp_path / "adapted"), tmp_path / "out"
    (adapted / "robust_qa.json").write_text("its settings")
    (adapted / "README.md").write_text("its card")
    assert export(adapted, "--out", out, "--every-token").stdout == f"{out}\n"
    assert (out / "robust_qa.json").read_text() == "its settings"
    assert (out / "README.md").read_text() == "its card"
    (out / "LICENSE").write_text("mine")
    assert export(tiny_folder, "--out", out, "--every-token").exit_code == 0
    assert (out / "LICENSE").read_text() == "mine"
    assert not (out / "robust_qa.json").exists()
    assert Reader.load(out).answer("Who?", "Nora Quist did.")[0].text

    (out / "README.md").write_text("mine too")
    assert "README.md is not from an earlier export" in export(adapted, "--out", out).stderr
    assert "is not from an earlier export" in export(adapted, "--out", adapted).stderr
    assert "is an export already" in export(out, "--out", tmp_path / "again").stderr

    (out / "export.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(UserError, match="from a later robust-qa"):
        Reader.load(out)


def test_the_folder_itself_stays_so_it_can_be_the_working_folder_or_a_mount_point(
    tiny_folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    before = tmp_path.stat().st_ino
    for _ in range(2):
        assert export(tiny_folder, "--out", ".", "--every-token").exit_code == 0
        assert Path("reader-int8.onnx").is_file() and tmp_path.stat().st_ino == before


def test_a_second_export_to_one_folder_is_refused_in_one_sentence(tiny_folder, tmp_path):
    with locked(tmp_path / ".export.lock"):
        assert "Wait for the export" in export(tiny_folder, "--out", tmp_path).stderr


def test_an_export_that_stops_among_its_files_does_not_load_and_can_be_run_again(
    tiny_folder, tmp_path, monkeypatch
):
    arguments, replace = (tiny_folder, "--out", tmp_path, "--every-token"), Path.replace
    export(*arguments)

    def interrupted(file, target):
        if file.name == "reader-int8.onnx":
            raise KeyboardInterrupt
        return replace(file, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", interrupted)
        export(*arguments)
    with pytest.raises(UserError, match="export it again"):
        Reader.load(tmp_path)
    assert export(*arguments).exit_code == 0
    assert Reader.load(tmp_path).answer("Who?", "Nora Quist did.")[0].text
