import json
import re

import pytest
from kedro.runner import ParallelRunner

from robust_qa.errors import UserError


def first(**recipe):
    return {"variants": {"first": recipe}}


def added(**recipe):
    return {"variants": {"new": recipe}, "run": ["new"]}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (first(learning_rat=1), "variants.first named learning_rat; did you mean learning_rate?"),
        (first(augment={"copy": 1}), "variants.first.augment named copy; did you mean copies?"),
        ({"sedes": 3}, "named sedes; did you mean seeds?"),
        ({"rnu": ["first"]}, "named rnu; did you mean run?"),
        ({"epochs": 3}, "Move the key epochs under defaults"),
        ({"questions": 3}, "Rename your parameter questions"),
        (first(subsample=1.0), "subsample takes a whole number"),
        (first(reinit=7), "first re-initialises 7 blocks"),
        (first(freeze=[6]), "first freezes block 6"),
        (first(freeze=[5], reinit=1), "just re-initialised"),
        (first(windows={"length": 1024}), "windows of 1024 tokens"),
        (first(windows={"overlap": 380}), "In variants.first.windows, length must exceed"),
        (first(epochs="many"), "variants.first.epochs cannot be 'many'"),
        (first(learning_rate=-1), "In variants.first, learning_rate must be positive."),
        (first(seed=3), "write `seeds: [3]`"),
        ({"seeds": 0}, "seeds must be a count of at least 1"),
        (first(start="first"), "first starts from itself"),
        (first(start="/no/such/folder"), "The model /no/such/folder is neither a folder nor"),
        (first(train=["oodomain_val"]), "would be scored on oodomain_val"),
        (first(select_on="oodomain_val/forum"), "would be scored on oodomain_val/forum"),
        (first(select_on="oodomain_select"), "needs corpus.selection_share"),
        (first(train=["oodomain_train/poems"]), "no questions in oodomain_train/poems"),
        (first(train=["indomain_train"], augment={"copies": 1}), "augments none of the splits"),
        (
            first(augment={"copies": 1, "of": ["oodomain_train/poems"]}),
            "augment.of names oodomain_train/poems",
        ),
        ({"submit": "expert"}, "submit names expert, which is several experts"),
        (first(cluster="nowhere"), "no clustering named nowhere"),
        (added(gate="trained", experts=["first"], train=["oodomain_train"]), "which they saw"),
        (added(gate="cluster", experts=["first", "second"]), "routes by cluster"),
        (
            added(gate="joint", experts=["first"], train=["oodomain_train"])
            | {"defaults": {"reread": True}},
            "has a joint gate, which reads once",
        ),
        (first(adapt=True, fixed_priors={"forum": 0.1}), "domains that fixed_blends names"),
        (added(members=["frist"]), "no variant named frist; did you mean first?"),
        ({"corpus": {"path": "/no/such/corpus"}}, "corpus.path is /no/such/corpus"),
        ({"corpus": {"domains": ["poems"]}}, "corpus.domains names poems"),
        ({"corpus": {"subsample": {"oodomain_trian": 0.5}}}, "oodomain_trian"),
        ({"name": "../elsewhere"}, "may hold only letters and digits"),
    ],
)
def test_a_mistake_is_named_in_one_sentence_before_any_training(project, parameters, message):
    project.configure(**parameters)
    with pytest.raises(UserError, match=re.escape(message)) as refusal:
        project.run()
    assert "\n" not in str(refusal.value)
    assert not project.logits()


def test_a_malformed_file_is_named(project):
    corpus = project.corpus()
    (corpus / "oodomain_val/forum").write_text('{"data": [')
    with pytest.raises(UserError, match="oodomain_val/forum"):
        project.run(corpus={"path": str(corpus)})


def test_a_split_without_answers_is_not_scored(project):
    corpus = project.corpus()
    for file in (corpus / "oodomain_val").iterdir():
        file.write_bytes((corpus / "oodomain_test" / file.name).read_bytes())
    with pytest.raises(UserError, match="No question in oodomain_val has an answer"):
        project.run(corpus={"path": str(corpus)})


def test_broken_yaml_an_unknown_study_and_a_mistyped_override_are_named(project):
    with pytest.raises(UserError, match="no study named stabilty; did you mean stability"):
        project.run(env="stabilty")
    with pytest.raises(UserError, match="no variant in this run named frist"):
        project.run(variants={"frist": {"epochs": 2}})
    with pytest.raises(UserError, match="ignore the receipts"):
        project.run(options={"runner": ParallelRunner()})
    (project.folder / "conf/small/parameters.yml").write_text("seeds: [1, 2\nrun: a")
    with pytest.raises(UserError, match=r"small/parameters\.yml"):
        project.run()


def test_a_run_that_turns_nan_fails_by_name_is_never_scored_and_spares_the_others(project):
    with pytest.raises(UserError, match=r"first\.seed_0, first\.seed_1 failed.*NaN"):
        project.run(**first(learning_rate=1e30))
    assert set(project.logits()) == {"second/seed_0/logits.npz", "second/seed_1/logits.npz"}
    assert not (project.results() / "scores.csv").exists()


def test_an_empty_cluster_gives_a_message(project):
    corpus = project.corpus()
    file = corpus / "oodomain_train/records"
    data = json.loads(file.read_text())
    file.write_text(json.dumps({"data": [data["data"][0]]}))
    project.configure(
        corpus={"path": str(corpus)}, **first(cluster="topic", train=["oodomain_train/records"])
    )
    with pytest.raises(UserError, match=r"Cluster \d of topic holds no question"):
        project.run()
