import pandas as pd
import pytest
from crates import crates
from projects import command

from robust_qa.studies.execution.config import StudyConfigLoader


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = crates(60, blank=None).dropna()
    for name, part in {"north": rows[:16], "south": rows[16:32], "unseen": rows[32:]}.items():
        part.to_csv(f"{name}.csv", index=False)


def test_init_writes_a_study_that_learns_from_all_of_the_users_questions(
    files, tiny_folder, monkeypatch
):
    command("init", "mine", "--train", "north.csv", "south.csv", "--evaluate", "unseen.csv")
    monkeypatch.chdir("mine")
    options = "--env", "own", "--params", f"defaults.start={tiny_folder},seeds=1"
    assert command("plan", *options).stdout.count(" 32 questions ") == 3
    assert command("run", *options).exit_code == 0
    runs = pd.read_csv("data/08_reporting/own/runs.csv")
    assert runs.set_index("variant")["questions"].to_dict() == {
        "untouched": 0,
        **dict.fromkeys(["finetuned", "halfway", "longer"], 32),
    }
    refused = command("plan", "--env", "own", "--params", f"{options[-1]},corpus.path=nowhere")
    assert (refused.exit_code, "which is not a folder" in refused.stderr) == (1, True)


def test_a_variant_with_adapt_learns_from_files_of_other_names(files, tiny_folder, monkeypatch):
    command("init", "mine", "--train", "north.csv", "south.csv", "--evaluate", "unseen.csv")
    monkeypatch.chdir("mine")
    keys = f"defaults.start={tiny_folder},seeds=1,variants.finetuned.adapt=true,run=finetuned"
    assert command("run", "--env", "own", "--params", keys).exit_code == 0
    assert pd.read_csv("data/08_reporting/own/runs.csv")["questions"].tolist() == [32]


def test_questions_in_both_splits_are_refused_before_anything_is_written(files, tmp_path):
    refused = command("init", "mine", "--train", "north.csv", "--evaluate", "north.csv")
    assert "16 questions are in both" in refused.stderr
    splits = "--train", "north.csv", "--validation", "south.csv", "--evaluate", "south.csv"
    assert "in both --validation and --evaluate" in command("init", "mine", *splits).stderr
    assert not (tmp_path / "mine").exists()


def test_with_a_validation_file_the_study_chooses_its_steps_on_it(files):
    splits = "--train", "north.csv", "--validation", "south.csv", "--evaluate", "unseen.csv"
    command("init", "mine", *splits)
    grid = StudyConfigLoader(conf_source="mine/conf", env="own").grid
    assert {run.select.key for run in grid.runs if run.train} == {"validation"}
    assert len(pd.read_json("mine/data/01_raw/own/validation/south.jsonl", lines=True)) == 16


def test_a_new_study_inherits_nothing_from_the_sample(project):
    (project.folder / "conf/new").mkdir()
    (project.folder / "conf/new/parameters.yml").write_text("variants: {a: {}}\nrun: [a]")
    new, sample = (StudyConfigLoader(conf_source="conf", env=env).study for env in ("new", None))
    assert (new.corpus.path, new.corpus.subsample, list(new.variants)) == (None, {}, ["a"])
    assert (new.defaults.recipe.epochs, sample.defaults.recipe.epochs) == (3, 1)


def test_second_stages_on_one_parent_are_not_independent(project):
    variants = {"one": {"seeds": 1}, "on_one": {"start": "one"}, "on_two": {"start": "first"}}
    project.configure(variants=variants, run=list(variants))
    grid = StudyConfigLoader(conf_source="conf", env="small").grid
    assert [grid.variants[name].shares_a_run for name in variants] == [False, True, False]
