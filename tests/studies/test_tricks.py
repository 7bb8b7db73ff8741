import re
from pathlib import Path

import pandas as pd
import pytest
import yaml
from tiny import tiny_model

from robust_qa.errors import UserError
from robust_qa.model.training.optimizer import make_optimizer, prepare_step
from robust_qa.model.training.recipe import Recipe
from robust_qa.studies.execution.parameters import parse_study
from robust_qa.studies.grid import expand
from robust_qa.tricks import Trick

MANUAL = (Path(__file__).parents[2] / "docs/studies.md").read_text()
TRICKS = re.search(r"```python\n(# tricks.py.*?)```", MANUAL, re.DOTALL)[1]


VARIANTS = yaml.safe_load(re.search(r"```yaml\n(variants:\n  decayed.*?)```", MANUAL, re.DOTALL)[1])


def trick(function, **options):
    return {"file": "tricks.py", "function": function, "options": options}


def test_the_manuals_layerwise_decay_halves_the_rate_for_each_block_down(tmp_path):
    (file := tmp_path / "tricks.py").write_text(TRICKS)
    groups = Trick(file, "layerwise_decay", {"decay": 0.5})
    model, recipe = tiny_model(), Recipe(learning_rate=8, parameter_groups=groups)
    prepare_step(optimizer := make_optimizer(model, recipe), recipe, 1, 1)
    rates = {p: group["lr"] for group in optimizer.param_groups for p in group["params"]}
    parts = model.distilbert.embeddings, *model.distilbert.transformer.layer, model.qa_outputs
    assert [{rates[p] for p in part.parameters()} for part in parts] == [{1}, {2}, {4}, {8}]


def test_the_manuals_variants_fit_a_project_from_init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tricks.py").write_text(TRICKS)
    own = {"defaults": {"train": ["train"]}, "run": list(VARIANTS["variants"])}
    assert len(expand(parse_study(VARIANTS | own, "own")[0]).runs) == 4


def test_the_manuals_tricks_change_a_run_and_an_edit_trains_only_theirs_again(project):
    (file := project.folder / "tricks.py").write_text(TRICKS)
    variants = {
        "decayed": {"parameter_groups": trick("layerwise_decay", decay=[0.5, 1])},
        "focused": {"loss": trick("focal_loss")},
        "lower": {"augment": {"copies": 1, "custom": trick("lower_case_question")}},
        "twice": {"augment": {"copies": 1, "method": "unchanged"}},
    }
    project.configure(variants=variants, seeds=1, run=["first", *variants])
    project.run()
    logits = {path.split("/")[0]: stored for path, stored in project.logits().items()}
    assert logits["first"] == logits["decayed-decay_1"] != logits["decayed-decay_0_5"]
    assert logits["first"] != logits["focused"]
    lower, twice = (
        pd.read_parquet(path)["question"]
        for path in sorted(project.folder.glob("data/03_primary/small/*aug*"))
    )
    assert list(twice) == 2 * list(lower[:9])
    assert list(lower[9:]) == list(lower[:9].str.lower()) != list(lower[:9])

    assert "loss.file tricks.py;" in (project.results() / "report.html").read_text()

    file.write_text(TRICKS.replace("Each block", "A block") + "# To try: gamma=1.")
    assert project.run() == set()
    file.write_text(TRICKS.replace("gamma=2", "gamma=1"))
    project.run(pipeline="data_engineering")
    again = {"decayed-decay_0_5.seed_0", "decayed-decay_1.seed_0", "focused.seed_0"}
    assert project.trained(pipeline="modeling") - {"lower.seed_0"} == again
    assert project.logits()["focused/seed_0/logits.npz"] != logits["focused"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [(None, "there is no file"), ("def (", "line 1 of"), ("x = 1", "defines no function f")],
)
def test_a_trick_that_is_not_there_is_named(tmp_path, monkeypatch, source, cause):
    monkeypatch.chdir(tmp_path)
    if source:
        Path("tricks.py").write_text(source)
    with pytest.raises(UserError, match=f"In variants.a.loss, .*{cause}"):
        parse_study({"run": ["a"], "variants": {"a": {"loss": trick("f")}}}, "study")


def test_a_list_of_values_is_a_sweep_and_its_name_stands_for_all():
    variants = {
        "rate": {"learning_rate": [3e-5, 1e-4], "freeze": [0, 1]},
        "grid": {"augment": {"copies": [1, 2]}, "freeze": [[], [0, 1]]},
        "all": {"members": ["rate"]},
    }
    comparisons = {"both": {"variants": ["all", "rate"]}}
    study, _ = parse_study({"run": ["rate"], "variants": variants, "comparisons": comparisons}, "s")
    rates = ("rate-learning_rate_3e-05", "rate-learning_rate_0_0001")
    recipes = [study.variants[name].settings.recipe for name in rates]
    assert [(r.learning_rate, r.freeze) for r in recipes] == [(3e-5, (0, 1)), (1e-4, (0, 1))]
    assert study.variants["all"].settings.members == study.comparisons["rate"].variants == rates
    assert study.comparisons["both"].variants == ("all", *rates)
    assert (study.comparisons["rate"].sweep, study.comparisons["grid"].sweep) == (
        "learning_rate",
        None,
    )
    assert study.comparisons["grid"].variants[::3] == (
        "grid-copies_1-freeze_none",
        "grid-copies_2-freeze_0_1",
    )
    with pytest.raises(UserError, match="lists a value twice"):
        parse_study({"run": ["a"], "variants": {"a": {"epochs": [1, 1]}}}, "s")
