"""A researcher's own project, from an installed wheel, with the manual's own code."""

import os
import re
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pandas as pd
import pytest
from click.testing import CliRunner
from crates import crates

from robust_qa.__main__ import main
from robust_qa.locations import SHIPPED

MANUAL = (SHIPPED / "docs/projects.md").read_text()
BLOCKS = re.findall(r"```(?:python|yaml)\n# (?:at the end of )?(\S+)\n(.*?)```", MANUAL, re.DOTALL)
STUDY = """
corpus: {path: data/01_raw/own}
evaluate: [evaluate]
seeds: 2
defaults: {start: MODEL, train: [train], epochs: 1, batch_size: 2, learning_rate: 3.0e-3,
  select_on: validation, evaluate_every: 0.5}
variants:
  curve: {title: Plain, subsample: [4, 8]}
run: [curve]
"""


@pytest.fixture(scope="module")
def mine(tmp_path_factory, tiny_folder):
    """Runs a module's command line in the finished project, whose folder is `.folder`."""
    home = tmp_path_factory.mktemp("researcher")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", home]
    subprocess.run(build, cwd=SHIPPED, check=True, capture_output=True)
    zipfile.ZipFile(next(home.glob("*.whl"))).extractall(home / "site")
    env = os.environ | {"PYTHONPATH": str(home / "site"), "MLFLOW_DISABLE_TELEMETRY": "true"}
    folder = home / "my_project"

    def python(*arguments, cwd=folder):
        ran = subprocess.run(
            [sys.executable, *arguments], cwd=cwd, env=env, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stderr
        return ran

    rows, options = crates(48, blank=None).dropna(), []
    for split, part in {
        "train": rows[:16],
        "validation": rows[16:22],
        "evaluate": rows[22:],
    }.items():
        part.to_csv(home / f"{split}.csv", index=False)
        options += [f"--{split}", f"{split}.csv"]
    python("-m", "robust_qa", "init", "my_project", *options, cwd=home)
    python("-m", "kedro", "pipeline", "create", "errors")
    (folder / "conf/own/parameters.yml").write_text(STUDY.replace("MODEL", str(tiny_folder)))
    for name, text in BLOCKS:
        with (folder / name).open("a" if name.endswith("settings.py") else "w") as file:
            file.write(text)
    python("-m", "kedro", "run", "--env", "own")
    python.folder = folder
    return python


def tracked(folder, query):
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        return store.execute(query).fetchall()


def test_kedro_run_runs_the_users_pipeline_and_learning_curve(mine):
    results = mine.folder / "data/08_reporting/own"
    assert len(pd.read_csv(results / "hardest.csv")) == 10
    curve = pd.read_csv(results / "tables/curve-curve.csv")
    assert curve[["variant", "questions"]].to_numpy().tolist() == [["Plain", 4], ["Plain", 8]]
    assert (results / "figures/curve-validation.pdf").read_bytes().startswith(b"%PDF")
    assert "Plain, subsample 8" in (results / "tables/curve-summary.tex").read_text()


def test_the_manuals_hook_tracks_each_runs_recipe_losses_and_scores_once(mine):
    again = mine("-m", "robust_qa", "run", "--env", "own").stderr
    assert "1 nodes ran" in again
    assert "not from this run" not in again
    run = "from runs join {} using (run_uuid) where name = 'curve-subsample_8.seed_1'"
    assert len(tracked(mine.folder, "select name from runs")) == 4
    recipe = dict(tracked(mine.folder, "select key, value " + run.format("params")))
    assert (recipe["learning_rate"], recipe["seed"]) == ("0.003", "1")
    assert (recipe["data.subsample"], recipe["data.augment.copies"]) == ("8", "0")
    metrics = tracked(mine.folder, "select key, value " + run.format("metrics") + " order by step")
    own = "variant == 'curve-subsample_8' and seed == 1"
    results = mine.folder / "data/08_reporting/own"
    losses = pd.read_parquet(results / "losses.parquet").query(own)["loss"].tolist()
    assert [value for key, value in metrics if key == "loss"] == pytest.approx(losses)
    validation = pd.read_csv(results / "tables/validation.csv").query(own)["f1"].tolist()
    assert [value for key, value in metrics if key == "validation F1"] == pytest.approx(validation)
    f1 = pd.read_csv(results / "scores.csv").query(own)["f1"].iloc[0]
    assert dict(metrics)["evaluate/F1"] == pytest.approx(f1)


def test_the_users_pipeline_and_ours_each_run_alone(mine):
    mine(
        "-m", "kedro", "run", "--env", "own", "--pipelines", "errors", "--params", "errors.count=3"
    )
    assert len(pd.read_csv(mine.folder / "data/08_reporting/own/hardest.csv")) == 3
    assert "0 nodes ran" in mine("-m", "kedro", "run", "--env=own", "--pipelines=modeling").stderr


def test_the_manuals_script_lists_tables_and_figures_and_loads_scores(mine):
    printed = mine("results.py").stdout
    for shown in ("'table__curve-summary'", "'figure__curve-curve'", "curve-subsample_8 "):
        assert shown in printed


def test_kedro_viz_draws_the_users_pipeline_beside_ours(mine):
    code = """
from pathlib import Path
from kedro_viz.integrations.kedro.data_loader import load_data
_, pipelines, _ = load_data(Path.cwd(), "own")
print(*pipelines, *pipelines["errors"].inputs() & pipelines["reporting"].all_outputs())
"""
    drawn = {"__default__", "data_engineering", "modeling", "reporting", "errors", "answers"}
    assert set(mine("-c", code).stdout.split()) == drawn


@pytest.mark.parametrize(
    ("folder", "package"),
    [
        ("My Paper-2", "my_paper_2"),
        ("torch", "study_torch"),
        ("2027", "study_2027"),
        ("論文", "study"),
    ],
)
def test_any_folder_gets_a_package_that_hides_no_other(tmp_path, folder, package):
    assert CliRunner().invoke(main, ["init", str(tmp_path / folder)]).exit_code == 0
    assert (tmp_path / folder / "src" / package / "settings.py").is_file()
