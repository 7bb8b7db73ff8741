import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tiny import asked

from robust_qa.analysis.verdicts import verdict_table
from robust_qa.errors import UserError
from robust_qa.model.training.recipe import Recipe
from robust_qa.pipelines.reporting.pipeline import _swept
from robust_qa.studies.corpus.split import Subsample, select
from robust_qa.studies.execution.parameters import parse_study
from robust_qa.studies.findings.curves import curve_table, labels_to_reach, size_table, worth_table
from robust_qa.studies.findings.typeset import latex_table, typeset
from robust_qa.studies.grid import expand
from robust_qa.studies.variants import learning_curves
from robust_qa.task.examples import Status

QUESTIONS = [asked("Who?", "Ada", "Ada", str(n), split="train", domain="a") for n in range(40)]


def drawn(examples, size, seed=0):
    return select(examples, Subsample(("train",), (), 0, size=size, draw=seed))


def grid_of(variants, **comparison):
    comparisons = {"all": {"variants": list(variants), **comparison}}
    tree = {"seeds": 2, "variants": variants, "comparisons": comparisons, "run": ["all"]}
    return expand(parse_study(tree, "study")[0])


def test_smaller_samples_lie_within_larger_ones_and_each_seed_draws_its_own():
    one, few, half = (set(drawn(QUESTIONS, size)) for size in (1, 8, 0.5))
    assert (len(one), len(few), len(half)) == (1, 8, 20)
    assert one < few < half
    assert few != set(drawn(QUESTIONS, 8, seed=1))
    runs = grid_of({"curve": {"subsample": [8, 16]}}).runs
    samples = [(run.train.questions.size, run.train.questions.draw) for run in runs]
    assert samples == [(8, 0), (8, 1), (16, 0), (16, 1)]


def test_a_sample_counts_documents_where_examples_have_one():
    cells = [replace(example, document=f"{n // 4}.pdf") for n, example in enumerate(QUESTIONS)]
    for sample in (drawn(cells, 3), select(cells, Subsample(("train",), (("train", 3),), 0))):
        assert (len({example.document for example in sample}), len(sample)) == (3, 12)


def test_an_unlabelled_question_is_no_label_and_too_few_are_named(caplog):
    blank = [replace(example, answers=(), status=Status.UNLABELLED) for example in QUESTIONS[5:]]
    assert drawn(QUESTIONS[:5] + blank, 8) == QUESTIONS[:5]
    assert "subsample is 8, but train/a has 5 labelled questions" in caplog.text


def test_curves_are_compared_size_by_size():
    sizes = {"subsample": [8, 16]}
    variants = {"none": {"epochs": 0}, "plain": sizes, "new": sizes | {"reinit": 1, "title": "Top"}}
    grid = grid_of(variants)
    assert list(learning_curves(grid.variants, grid.variants)) == ["plain", "Top"]
    assert grid.comparisons["all"].pairs == {
        "Top against plain, subsample 8": ("new-subsample_8", "plain-subsample_8"),
        "Top against plain, subsample 16": ("new-subsample_16", "plain-subsample_16"),
    }
    named = grid_of(variants, contrasts={"fresh": ["plain", "new"], "any": ["new", "none"]})
    pairs = named.comparisons["all"].pairs
    assert pairs["fresh, subsample 16"] == ("plain-subsample_16", "new-subsample_16")
    assert pairs["any, subsample 8"] == ("new-subsample_8", "none")


@pytest.mark.parametrize(("f1", "labels"), [(39, 0), (40, 16), (50, 32), (60, 64), (71, math.inf)])
def test_labels_are_read_off_a_curve_on_a_log_scale(f1, labels):
    sizes, scores = np.array([16, 64, 128, 256]), np.array([40.0, 60, 72, 68])
    assert labels_to_reach(f1, sizes, scores) == pytest.approx(labels)


def two_curves(**means):
    """Each variant's answers and point. `p16` is Plain at 16 labels, and `t16` is Trick."""

    def answers(mean):
        f1 = mean + np.add.outer([-1, 0, 1], np.tile([-9, 9], 10))
        seeds, passages = np.indices(f1.shape).reshape(2, -1)
        return pd.DataFrame({"seed": seeds, "passage": passages, "domain": "a", "f1": f1.ravel()})

    points = {name: ({"p": "Plain", "t": "Trick"}[name[0]], int(name[1:])) for name in means}
    return {name: answers(mean) for name, mean in means.items()}, points


def test_one_table_has_methods_against_sizes_with_the_best_of_each_size_in_bold():
    curves = curve_table(*two_curves(p16=40, p32=50, p64=60, t16=50, t64=55), "questions")
    shown = typeset(size_table(curves, "questions"))
    assert shown.header == ["labelled questions", "16", "32", "64"]
    assert [["*" * cell.best + cell.text for cell in row] for row in shown.rows] == [
        ["Plain", "40.0 ± 1.0", "50.0 ± 1.0", "*60.0 ± 1.0"],
        ["Trick", "*50.0 ± 1.0", "–", "55.0 ± 1.0"],
    ]


def test_seeds_that_share_their_draws_are_compared_in_pairs():
    scored, _ = two_curves(p16=40, t16=41)
    scored["t16"]["f1"] += scored["t16"]["passage"] % 2
    apart, paired = (
        verdict_table(scored, {"": ("t16", "p16")}, paired=own) for own in (False, True)
    )
    assert apart["verdict"][0].startswith("cannot tell") and paired["verdict"][0] == "helps"


def test_a_new_draw_never_takes_a_document_whose_text_is_scored():
    def part(split, texts):
        return [asked("Who?", f"Ada {n}", "Ada", str(n), split=split, domain="a") for n in texts]

    examples = part("train", range(4)) + part("pool", range(4, 12)) + part("test", range(5, 12))
    redrawn = select(examples, Subsample(("train",), (), 0, redraw_from=("pool",), draw=1))
    assert len(redrawn) == 4 and {example.id for example in redrawn} < set("01234")


def test_a_gain_that_cannot_be_told_from_chance_is_worth_no_labels():
    scored, points = two_curves(p16=40, p32=42, t16=41)
    verdicts = verdict_table(scored, {"few": ("t16", "p16")})
    worth = worth_table(curve_table(scored, points, "questions"), verdicts, points, "questions")
    assert verdicts["verdict"][0].startswith("cannot tell") and math.isnan(worth["worth"][0])
    assert worth["in words"][0].endswith(", but the two cannot be told apart.")


def test_sizes_past_the_data_are_one_point_and_small_ones_get_their_min_steps(project):
    sizes = {"subsample": [2, 8, 16], "min_steps": 5}
    variants = {"plain": sizes | {"title": "Plain"}, "new": sizes | {"reinit": 1, "title": "New"}}
    project.configure(
        seeds=1,
        corpus={"domains": ["records"], "subsample": {"oodomain_train": 6}},
        variants=variants,
        comparisons={"c": {"variants": list(variants)}},
        run=["c"],
    )
    project.run()
    assert set(pd.read_csv(project.results() / "runs.csv")["steps"]) == {5}
    verdicts, summary, sizes = (
        pd.read_csv(project.results() / f"tables/c-{name}.csv")
        for name in ("verdicts", "summary", "sizes")
    )
    tricks = ["New against Plain, subsample 2", "New against Plain, 6 questions"]
    assert verdicts["trick"].tolist() == tricks
    assert summary["variant"][:3].tolist() == [
        "Plain, subsample 2",
        "Plain, 6 questions",
        "New, subsample 2",
    ]
    assert sizes.columns.tolist() == ["labelled questions", "2", "2 SD", "6", "6 SD"]


def test_min_steps_never_shortens_training_and_leaves_an_untouched_model_alone():
    steps = [Recipe(epochs=epochs, batch_size=8, min_steps=7).steps(16) for epochs in (0, 2, 5)]
    assert steps == [0, 7, 10]


def test_a_trick_that_doubles_the_labels_is_said_to():
    scored, points = two_curves(p16=40, p32=50, p64=60, t16=50, t64=70)
    verdicts = verdict_table(scored, {"few": ("t16", "p16"), "many": ("t64", "p64")})
    curves = curve_table(scored, points, "documents")
    assert (curves["low"] < curves["F1"]).all()
    worth = worth_table(curves, verdicts, points, "documents")
    assert worth["worth"].tolist() == pytest.approx([16, math.nan], nan_ok=True)
    assert "Trick & Plain & 16 & 32 & 27 to 37 & 16.00" in latex_table(worth)
    assert worth["in words"].tolist() == [
        "With 16 documents, Trick scores as Plain does with about 32 (interval: 27 to 37), "
        "so it is worth about 16 documents.",
        "With 64 documents, Trick scores as Plain does with over 64.",
    ]


def test_a_sweeps_first_variant_is_on_its_axis_unless_it_differs_in_more():
    def axis(first):
        others = {"b": {"augment": {"copies": 8, "share": 0.3}}}
        grid = grid_of({"a": {"augment": first}, **others}, sweep="augment.share")
        return _swept(grid, grid.comparisons["all"])

    assert axis({"copies": 8}) == {"a": 0.2, "b": 0.3}
    assert axis({"copies": 0}) == {"b": 0.3}


def test_two_variants_cannot_share_a_title():
    with pytest.raises(UserError, match="a and b are both called 'Ours'"):
        grid_of({"a": {"title": "Ours"}, "b": {"title": "Ours"}})
