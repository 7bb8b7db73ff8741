import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pandas as pd
import pytest
from click.testing import CliRunner
from filelock import FileLock
from kedro.framework.project import pipelines
from kedro.framework.session import KedroSession
from kedro.framework.startup import bootstrap_project
from tiny import save_tiny_model

from robust_qa.__main__ import main
from robust_qa.errors import UserError
from robust_qa.files.store.digests import described
from robust_qa.model.training.snapshots import Loop
from robust_qa.studies.execution import receipts
from robust_qa.studies.execution.receipts import paths_of

EVERY_RUN = {"first.seed_0", "first.seed_1", "second.seed_0", "second.seed_1"}


def test_only_what_changed_is_trained_again(project):
    assert project.trained() == EVERY_RUN
    assert project.run() == set()

    slower = {"variants": {"second": {"learning_rate": 1e-3}}}
    assert project.trained(**slower) == {"second.seed_0", "second.seed_1"}
    assert project.trained(**slower, seeds=3) == {"first.seed_2", "second.seed_2"}
    assert set(project.scores()["seed"]) == {0, 1, 2}

    rescored = project.run(**slower, seeds=3, decoding={"longest_answer": 5})
    assert "first.score" in rescored
    assert not any(name.endswith(".train") for name in rescored)


def test_three_pipelines_in_turn_give_the_scores_of_one_run(project):
    project.run()
    for pipeline in ("data_engineering", "modeling", "reporting"):
        project.run(pipeline=pipeline, name="in_turn")
    assert project.logits("in_turn") == project.logits()
    assert project.scores("in_turn").equals(project.scores())
    assert len(set(project.logits().values())) == 4


def test_a_partial_run_over_stale_inputs_stops(project):
    project.run(pipeline="data_engineering")
    with pytest.raises(UserError, match=r"needs first\.seed_0\.train, which is out of date"):
        project.run(pipeline="reporting")
    with pytest.raises(UserError, match=r"needs data\.cut.*overlap changed"):
        project.run(pipeline="modeling", defaults={"windows": {"overlap": 64}})


def test_a_partial_run_with_a_gap_stops_too(project):
    project.run()
    smaller = {"corpus": {"subsample": {"oodomain_train": 2}}}
    with (
        project.session(**smaller) as session,
        pytest.raises(UserError, match=r"needs first\.seed_0"),
    ):
        session.run(pipeline_names=["data_engineering", "reporting"])


def test_a_part_of_a_study_reuses_runs_that_did_more_and_names_what_is_left_over(project, caplog):
    project.configure(variants={"second": {"start": "first"}}, seeds=1, submit="first")
    project.run()
    assert project.trained(run=["first"], submit=None) == set()
    assert "not from this run: submission.csv" in caplog.text
    assert project.trained() == set()


def test_a_failed_attempt_does_not_spoil_the_results_before_it(project):
    project.configure(seeds=1, run=["first"])
    project.run()
    with pytest.raises(UserError, match="NaN"):
        project.run(defaults={"learning_rate": 1e30})
    assert project.trained() == set()


def test_altered_files_are_noticed_even_with_only_missing_outputs(project):
    corpus, project.model = (
        project.corpus(),
        str(shutil.copytree(project.model, project.folder / "model")),
    )
    project.configure(corpus={"path": str(corpus)}, seeds=1, run=["first"])
    project.run()

    (project.folder / "data/07_model_output/small/first/seed_0/logits.npz").write_bytes(b"")
    assert project.trained(options={"only_missing_outputs": True}) == {"first.seed_0"}

    file = corpus / "oodomain_train/records"
    file.write_text(json.dumps(json.loads(file.read_text())))  # other bytes, the same questions
    assert project.run() == {"data.read"}
    file.write_text(file.read_text().replace('"question": "', '"question": "So: '))
    assert project.trained() == {"first.seed_0"}

    save_tiny_model(project.model, blocks=6, seed=1)
    assert project.trained() == {"first.seed_0"}


def test_changed_code_retrains_unless_results_are_kept(project, monkeypatch):
    project.configure(seeds=1, run=["first"])
    project.run()
    monkeypatch.setattr(receipts, "code_digest", lambda _: "other code")
    again = project.run(execution={"keep_results": True})
    assert {name.partition(".")[0] for name in again} == {"findings"}
    assert project.trained() == {"first.seed_0"}


def test_a_new_field_at_its_default_changes_no_receipt():
    @dataclass
    class Old:
        rate: float = 1.0

    @dataclass
    class New(Old):
        extra: int = 0

    assert described(Old(0.5)) == described(New(0.5)) != described(New(0.5, 1))


def test_settings_are_compared_by_key_whichever_argument_held_them():
    old = {"recipe": {"epochs": 1}, "run": "a"}
    assert receipts._changed_keys(old, {"finetuning": {"epochs": 1, "fixed": {}}, "run": "a"}) == []
    assert receipts._changed_keys(old, {"finetuning": {"epochs": 2}, "run": "a"}) == ["epochs"]


def test_a_project_and_its_results_from_release_0_4_0_open_whole(tmp_path, cases, monkeypatch):
    shutil.unpack_archive(cases / "study_0.4.0.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())  # Kedro adds the project to both
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", ""))

    def run(*options):
        """Returns when each run's history was written."""
        ran = CliRunner().invoke(main, ["run", "--env", "own", *options], catch_exceptions=False)
        assert ran.exit_code == 0, ran.stderr
        return written()

    def written():
        return {path.stat().st_mtime_ns for path in tmp_path.rglob("history.json")}

    bootstrap_project(tmp_path)
    with KedroSession.create(env="own") as session:
        catalog = session.load_context().catalog
    outputs = pipelines["__default__"].all_outputs() - {"report", "table__variants-intervals"}
    stored = {name: catalog.load(name) for name in outputs}  # all that the release wrote
    assert [(e.document, e.values) for e in stored["examples"]] == [("", ())] * 12
    assert len(before := written()) == 2

    assert run("--params", "execution.keep_results=true") == before
    pd.testing.assert_frame_equal(catalog.load("scores"), stored["scores"])
    assert "torch (not recorded)" in catalog.load("report")
    assert "course" not in catalog.load("report")
    assert run().isdisjoint(before)


KILLED = """
import os, signal, sys
import numpy, transformers
from robust_qa.__main__ import main
from robust_qa.model.training import finetune

def die_on_call(number, owner, name, before=lambda *args: None):
    real, calls = getattr(owner, name), []
    def dying(*args, **kwargs):
        calls.append(name)
        if len(calls) == number:
            before(*args)
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*args, **kwargs)
    setattr(owner, name, dying)

if sys.argv[1] == "training":
    die_on_call(5, finetune, "prepare_step")
elif sys.argv[1] == "saving logits":
    die_on_call(1, numpy, "savez", lambda path: path.write_bytes(b"PK"))
else:
    half = lambda _, folder: (folder / "model.safetensors").write_bytes(b"half")
    die_on_call(1, transformers.PreTrainedModel, "save_pretrained", half)
main(["run", "--env", "small"])
"""


def test_a_run_killed_while_training_or_saving_is_finished_with_the_same_scores(project):
    project.configure(variants={"second": {"start": "first"}})
    project.run(name="undisturbed")
    shutil.rmtree(project.folder / "data/09_receipts/.runs")
    for moment in ("training", "saving logits", "saving weights"):
        killed = subprocess.run(
            [sys.executable, "-c", KILLED, moment], capture_output=True, text=True
        )
        assert killed.returncode == -9, killed.stderr
    assert project.trained() == EVERY_RUN - {"first.seed_0"}
    assert project.logits() == project.logits("undisturbed")
    assert project.scores().equals(project.scores("undisturbed"))


@pytest.mark.parametrize(
    "variant",
    [
        {"soup": 2, "select_on": "indomain_val", "evaluate_every": 1, "clip": 1, "epochs": 2},
        {
            "experts": ["second", "third"],
            "gate": "joint",
            "train": "oodomain_train",
            "batch_size": 4,
        },
    ],
)
def test_a_killed_run_goes_on_from_its_snapshot_to_the_same_bytes(project, monkeypatch, variant):
    variants = {"first": variant | {"keep_weights": True}, "second": {}, "third": {"reinit": 1}}
    subsample = {"subsample": {"indomain_val": 2}}
    project.configure(variants=variants, seeds=1, run=["first"], corpus=subsample)
    project.run(name="undisturbed", pipeline="data_engineering")
    project.run(pipeline="data_engineering")
    save, steps, fatal = Loop.save_if_due, [], None

    def counting(loop):
        if "first" in str(loop.basis)[:20]:
            if len(steps) == fatal:
                raise KeyboardInterrupt
            steps.append(len(loop.losses))
        save(loop)

    monkeypatch.setattr(Loop, "save_if_due", counting)
    project.run(name="undisturbed", pipeline="modeling")
    whole, fatal = steps.copy(), len(steps) - 2
    steps.clear()
    with pytest.raises(KeyboardInterrupt):
        project.run(pipeline="modeling", execution={"snapshot_minutes": 0})
    assert list(project.folder.glob("data/**/first*.unfinished/*/*.safetensors"))
    fatal = None
    project.run(pipeline="modeling")

    def weights(study):
        folder = project.folder / "data/06_models" / study / "first"
        return [path.read_bytes() for path in sorted(folder.rglob("*.safetensors"))]

    assert steps == whole  # none was taken twice
    assert weights("small") == weights("undisturbed") != []
    assert project.logits() == project.logits("undisturbed")
    histories = [project.history("first.seed_0", study) for study in ("small", "undisturbed")]
    assert histories[0] | {"seconds": 0} == histories[1] | {"seconds": 0}
    assert not list(project.folder.glob("data/**/*.unfinished"))


def test_another_study_copies_an_identical_run_unless_its_files_have_changed(project, caplog):
    def copied(name, **variant):
        caplog.clear()
        for pipeline in ("data_engineering", "modeling"):
            project.run(name=name, pipeline=pipeline, variants={name: variant}, run=[name])
        return f"copied   {name}.seed_0.train" in caplog.text

    project.shares_runs = True
    project.configure(seeds=1, defaults={"keep_weights": True})
    assert (copied("a"), copied("b"), copied("c", epochs=2)) == (False, True, False)
    assert [*project.logits("a").values()] == [*project.logits("b").values()]
    assert (project.folder / "data/06_models/b/b/seed_0/model.safetensors").exists()
    (project.folder / "data/07_model_output/a/a/seed_0/logits.npz").write_bytes(b"")
    assert not copied("d")


def test_two_commands_on_one_study_do_not_interleave(project):
    folder = project.folder / "data/09_receipts/small"
    folder.mkdir(parents=True)
    with FileLock(folder / ".lock"), pytest.raises(UserError, match="Another command is running"):
        project.run()


def test_every_output_is_a_file_and_every_file_an_output(sample_study):
    with sample_study.session("base", submit="all_six") as session:
        catalog = session.load_context().catalog
        declared = {
            p
            for name in pipelines["__default__"].all_outputs()
            for p in paths_of(catalog.get(name))
        }
    written = {path for path in sample_study.folder.glob("data/0[2-8]*/**/*") if path.is_file()}
    assert declared == written
