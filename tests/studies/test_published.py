import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from projects import COURSE_NAMES

from robust_qa.__main__ import main

FEW_QUESTIONS = {
    "indomain_train": 6,
    "oodomain_train": 2,
    "indomain_val": 2,
    "oodomain_val": 4,
    "oodomain_test": 3,
}


def run_briefly(project, env, **parameters):
    corpus = {"path": str(project.corpus(COURSE_NAMES)), "subsample": FEW_QUESTIONS}
    project.run(env, corpus=corpus, defaults={"epochs": 1, "learning_rate": 3e-3}, **parameters)
    page = (project.results(env) / "report.html").read_text()
    assert not re.search(r"\b(nan|None)\b", re.sub(r"base64,[^\"]*", "", page))
    return page


def table(project, env, name):
    return pd.read_csv(project.results(env) / "tables" / f"{name}.csv")


def test_augmentation_runs_to_its_three_sweeps(project):
    page = run_briefly(project, "augmentation", seeds=1)
    assert all(f"Figure 3{part}" in page for part in "ABC")
    questions = {
        name: project.history(f"{name}.seed_0", "augmentation")["questions"]
        for name in ("no_aug", "aug_x8_p20", "aug_x1_p20_all_domains")
    }
    assert questions == {"no_aug": 18 + 6, "aug_x8_p20": 18 + 6 * 9, "aug_x1_p20_all_domains": 48}
    assert (
        (project.results("augmentation") / "figures/copies-sweep.pdf")
        .read_bytes()
        .startswith(b"%PDF")
    )


def test_stability_runs_to_its_tests(project):
    page = run_briefly(project, "stability", seeds=2)
    assert "re-initialisation: " in page
    assert "F1, course's rule" in table(project, "stability", "stability-summary")
    assert len(table(project, "stability", "stability-spread")) == 10
    assert len(table(project, "stability", "stability-pairs")) == 2 * 15
    assert table(project, "stability", "table_2-published")["published"].iloc[0] == 37.81
    assert project.history("ad_base.seed_0", "stability")["selection_f1"]


def test_ensemble_runs_to_its_submission(project):
    run_briefly(project, "ensemble", seeds=2)
    submission = pd.read_csv(project.results("ensemble") / "submission.csv")
    assert submission.columns.tolist() == ["Id", "Predicted"]
    assert (len(submission), submission["Id"].is_monotonic_increasing) == (9, True)
    assert table(project, "ensemble", "ensemble-growth")["members"].tolist() == [1, 2, 3, 4]
    assert set(project.scores("ensemble").query("split == 'oodomain_test'")["variant"]) == {
        "ensemble"
    }


def test_experts_runs_all_nine_experiments(project):
    page = run_briefly(project, "experts")
    assert all(f"Experiment {n}:" in page for n in (1, 2, 3, 4, 5, 8, 9))
    assert "Experiments 6 and 7" in page
    answers = pd.read_parquet(project.results("experts") / "answers.parquet").groupby("variant")[
        "text"
    ]
    assert (
        answers.get_group("gate_untrained_squad_copies").tolist()
        == answers.get_group("squad").tolist()
    )
    runs = project.folder / "data/07_model_output/experts"
    experts = ["squad", "nat_and_news"]
    alone = np.stack(
        [np.load(runs / name / "seed_0/logits.npz")["oodomain_val"] for name in experts]
    )
    frozen, joint, copies = (
        np.load(runs / name / "seed_0/gating.npz")["oodomain_val.experts"]
        for name in ("gate_frozen", "gate_joint", "gate_joint_squad_copies")
    )
    assert np.array_equal(frozen, alone)
    assert not np.allclose(joint, alone, atol=1e-3)
    assert not np.allclose(copies, alone[0], atol=1e-3)

    scored = pd.read_parquet(project.results("experts") / "answers.parquet").query(
        "split == 'oodomain_val' and rule == 'ours' and seed == 0 and variant in @experts"
    )
    found = table(project, "experts", "mixtures").set_index("mixture").loc["gate_frozen"]
    assert found["oracle"] == pytest.approx(scored.groupby("id")["f1"].max().mean())
    assert found["best expert"] == pytest.approx(scored.groupby("variant")["f1"].mean().max())
    assert (project.results("experts") / "submission.csv").exists()


def test_the_reports_own_fixes_are_options(project):
    fixes = {"fresh_subsample": True, "select_on": "oodomain_select"}
    project.run(corpus={"selection_share": 0.7}, defaults=fixes, run=["first"])
    folder = project.folder / "data/03_primary/small"
    sets = {path.stem: pd.read_parquet(path) for path in folder.iterdir()}
    assert set(sets["oodomain_train-draw_0"]["id"]) != set(sets["oodomain_train-draw_1"]["id"])
    assert not set(sets["oodomain_select-draw_0"]["context"]) & set(sets["oodomain_val"]["context"])


@pytest.mark.parametrize(
    ("env", "runs", "one_of_them"),
    [
        ("augmentation", 30, "aug_x16_p20.seed_2"),
        ("stability", 86, "ad_base_reinit_aug_ood.seed_11"),  # three of Table 2 recur as seed 0
        ("ensemble", 12, "ad_base_aug_ood.seed_5"),
        ("experts", 40, "gate_joint_then_ood.seed_0"),
        ("experts_small", 13, "cluster_2.seed_0"),
        ("fewshot", 11, "open.seed_0"),
    ],
)
def test_plan_lists_the_published_runs_on_the_real_data(project, real_data, env, runs, one_of_them):
    parameters = f"corpus.path={real_data / 'robustqa'},defaults.start={project.model}"
    planned = CliRunner().invoke(main, ["plan", "--env", env, "--params", parameters]).stdout
    assert f"train  {one_of_them} " in planned
    assert f"{runs} runs to train" in planned
    assert "About " in planned
    assert not (project.folder / "data").exists()
