import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from click.testing import CliRunner
from tiny import save_tiny_model, tiny_model

from robust_qa import Reader
from robust_qa.__main__ import main
from robust_qa.model import export
from robust_qa.model import fast_form as fast_form_module
from robust_qa.model.export import calibration
from robust_qa.model.fast_form import fast_form
from robust_qa.model.manifest import UnexportableError, exported_files
from robust_qa.model.settings import ReaderSettings


@pytest.fixture(autouse=True)
def made(tmp_path, monkeypatch):
    """The models that have been exported."""
    sources, export_int8 = [], export.export_int8

    def counted(source, target, **options):
        sources.append(source)
        return export_int8(source, target, **options)

    monkeypatch.setattr(export, "export_int8", counted)
    monkeypatch.setattr(calibration, "_TOKENS", 1000)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("ROBUST_QA_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ROBUST_QA_NO_EXPORT")
    return sources


@pytest.fixture(scope="module")
def tiny_folder(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("tiny"), "roberta")


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    """A model with fields, and its export beside it, as `adapt` leaves them."""
    out = tmp_path_factory.mktemp("adapted")
    save_tiny_model(out / "model", "roberta")
    (out / "model/fields.json").write_text("its fields")
    (out / "model/fields.npz").write_text("their weights")
    (out / "model-onnx").mkdir()
    export.export_int8(out / "model", out / "model-onnx", every_token=True)
    return out


@pytest.fixture
def model(adapted, tmp_path):
    return shutil.copytree(adapted, tmp_path / "copied") / "model"


def test_the_export_beside_a_model_is_used_with_its_fields_after_both_were_copied(model, made):
    (model / "README.md").write_text("My own card.")
    assert fast_form(model) == model.with_name("model-onnx")
    assert (fast_form(model) / "fields.npz").read_text() == "their weights"
    assert made == []


@pytest.mark.parametrize(
    "change",
    [
        lambda model: tiny_model("roberta", seed=1).save_pretrained(model),
        lambda model: (model / "fields.npz").write_text("other weights"),
        lambda model: (model / "fields.json").unlink(),
        lambda model: (model.with_name("model-onnx") / "tokenizer.json").unlink(),
    ],
)
def test_an_export_of_other_weights_or_settings_is_passed_over(model, change):
    change(model)
    assert fast_form(model, wait=False) == model


def test_two_commands_at_once_make_one_export_which_later_ones_find(tiny_folder, made, tmp_path):
    with ThreadPoolExecutor(2) as commands:
        first, second = commands.map(fast_form, [tiny_folder] * 2)
    assert first == second == fast_form(tiny_folder, wait=False) == fast_form(first)
    assert first.parent == tmp_path / "cache/exports" and exported_files(first)
    assert made == [tiny_folder]


def test_a_gpu_and_a_measured_loss_get_the_model_itself(model, monkeypatch):
    assert fast_form(model, "cuda:1") == model
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert fast_form(model) == model != fast_form(model, "cpu")
    for folder in (model, model.with_name("model-onnx")):
        ReaderSettings(export=False).save(folder)
    assert fast_form(model, "cpu") == model


def test_a_model_that_cannot_be_exported_is_tried_once(tiny_folder, made, monkeypatch):
    def refuse(source, *_, **__):
        made.append(source)
        raise UnexportableError("It cannot be traced.")

    monkeypatch.setattr(export, "export_int8", refuse)
    assert fast_form(tiny_folder) == fast_form(tiny_folder) == tiny_folder
    assert made == [tiny_folder]


def test_a_model_that_rounding_would_spoil_answers_as_it_is(tmp_path, made):
    model = tiny_model("roberta")
    with torch.no_grad():  # attention so sharp that the least rounding turns it elsewhere
        for block in model.roberta.encoder.layer:
            block.attention.self.query.weight *= 1000
            block.attention.self.value.weight *= 10
    model.save_pretrained(folder := save_tiny_model(tmp_path / "brittle", "roberta"))
    assert fast_form(folder) == fast_form(folder) == folder
    assert made == [folder]


@pytest.mark.parametrize("kind", ["distilbert", "bert"])
def test_other_architectures_answer_as_they_are_even_with_an_export_at_hand(
    kind, tmp_path, monkeypatch, made
):
    folder = save_tiny_model(tmp_path / "model", kind, width=32)
    assert fast_form(folder) == folder and made == []
    with monkeypatch.context() as earlier:
        earlier.setattr(fast_form_module, "EXPORTS_WELL", (kind,))
        shutil.copytree(fast_form(folder), tmp_path / "model-onnx")
    assert fast_form(folder) == folder


def test_an_export_that_passed_a_looser_check_is_made_and_checked_again(tiny_folder, monkeypatch):
    assert fast_form(tiny_folder) != tiny_folder
    monkeypatch.setattr(fast_form_module, "MOST_ROUNDING_ERROR", 0)
    assert fast_form(tiny_folder) == tiny_folder


def test_without_a_cache_answer_leaves_no_copy_of_the_model(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ROBUST_QA_NO_CACHE", "1")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/note.txt").write_text("Ann rang.")
    line = ["answer", "--model", tiny_folder, "--question", "Who?", "--documents"]
    assert CliRunner().invoke(main, list(map(str, [*line, tmp_path / "notes"]))).exit_code == 0
    assert list(tmp_path.glob("cache/**/*")) == []


def test_no_other_user_can_open_the_cached_exports_nor_earlier_ones(tiny_folder):
    exports = fast_form(tiny_folder).parent
    assert exports.stat().st_mode & 0o777 == 0o700
    exports.chmod(0o755)
    fast_form(tiny_folder, wait=False)
    assert exports.stat().st_mode & 0o777 == 0o700


def test_a_cache_that_cannot_be_written_costs_only_speed(tiny_folder, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file")
    assert fast_form(tiny_folder) == tiny_folder
    assert "Set ROBUST_QA_CACHE" in caplog.text


def test_the_cache_keeps_the_exports_that_were_used_last(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(fast_form_module, "_MOST_CACHED", 2)
    for used, name in enumerate(["old", "recent"]):
        (tmp_path / "cache/exports" / name).mkdir(parents=True)
        os.utime(tmp_path / "cache/exports" / name, (used, used))
    new = fast_form(tiny_folder)
    assert {folder.name for folder in new.parent.glob("[!.]*")} == {"recent", new.name}


def test_answer_waits_for_an_export_only_where_it_repays(tiny_folder, tmp_path, monkeypatch):
    loaded, load = [], Reader.load
    monkeypatch.setattr(Reader, "load", lambda form, **_: loaded.append(form) or load(form))
    (tmp_path / "notes").mkdir()
    (note := tmp_path / "notes/note.txt").write_text("Ann rang.")

    def uses_export(*arguments):
        line = ["answer", "--model", tiny_folder, "--question", "Who?", *arguments]
        assert CliRunner().invoke(main, list(map(str, line))).exit_code == 0
        return loaded[-1] != str(tiny_folder)

    assert not uses_export("--context", "Ann rang.")
    assert not uses_export("--documents", note)
    assert uses_export("--documents", note.parent)
    assert uses_export("--context", "Ann rang.")
    assert not uses_export("--documents", note.parent, "--no-export")
    assert not uses_export("--context", "Ann rang.", "--top-k", 50)
