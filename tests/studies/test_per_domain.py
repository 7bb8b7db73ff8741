import numpy as np
import pandas as pd
import pytest
from tiny import save_tiny_model

from robust_qa import Reader
from robust_qa.datasets.questions import QuestionsDataset
from robust_qa.errors import UserError
from robust_qa.model.settings import ReaderSettings
from robust_qa.task.settings import Decoding, Windowing


def write_domain(folder, split, domain, town, crates):
    """The same questions on the same passages, whose answer is another town in each domain."""
    rows = []
    for n in crates:
        passage = f"{'Well, ' * (n % 7)}crate {n} went by Oslo and then by Rome."
        rows.append({"question": f"Where is crate {n}?", "context": passage, "answer": town})
    (folder / split).mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows).to_csv(folder / split / f"{domain}.csv", index=False)


def test_each_domain_gets_its_own_model_and_decoding_and_a_new_domain_gets_the_start(project):
    corpus = project.folder / "corpus"
    for domain, town in {"north": "Oslo", "south": "by Rome", "new": "Oslo"}.items():
        write_domain(corpus, "oodomain_val", domain, town, range(100, 110))
        if domain != "new":
            write_domain(corpus, "oodomain_train", domain, town, range(60))
    project.model = str(save_tiny_model(project.folder / "start", blocks=1))
    project.configure(
        seeds=1,
        corpus={"path": str(corpus), "subsample": {"oodomain_train": 1, "oodomain_val": 1}},
        defaults={"learning_rate": 2e-2, "epochs": 3},
        variants={"start": {"epochs": 0}, "adapted": {"adapt": True}},
        run=["start", "adapted"],
    )
    project.run()

    answers = pd.read_parquet(project.results() / "answers.parquet")
    texts = answers.groupby(["variant", "rule", "domain"])["text"].agg(list)
    assert set(texts["adapted", "ours", "north"]) == {"Oslo"}
    assert set(texts["adapted", "ours", "south"]) == {"by Rome"}
    assert texts["adapted", "ours", "new"] == texts["start", "ours", "new"]
    choices = project.history("adapted.seed_0")["choices"]
    assert {name: own["decoding"]["longest_answer"] for name, own in choices.items()} == {
        "north": 15,
        "south": 15,
    }


def test_a_domain_can_be_finetuned_whatever_the_folds_would_say(project):
    forced = {"adapt": True, "fixed_blends": {"forum": 0.3}, "fixed_priors": {"forum": 0.7}}
    project.configure(
        seeds=1,
        corpus={"domains": ["forum", "records"], "subsample": {"oodomain_train": 6}},
        variants={"first": forced},
        run=["first"],
    )
    project.run()
    choices = project.history("first.seed_0")["choices"]
    assert choices["forum"]["blend"] == 0.3 != choices["records"]["blend"]
    assert choices["forum"]["decoding"]["pool_texts"]
    priors = [choices[name]["decoding"]["length_prior"] for name in ("forum", "records")]
    assert priors[0] == 0.7 != priors[1]


def test_a_run_rereads_with_or_without_a_model_for_each_domain(project):
    rereading = {"epochs": 0, "reread": True}
    variants = {
        "once": {"epochs": 0},
        "twice": rereading,
        "by_domain": rereading | {"adapt": True, "fixed_blends": {"stories": 0}},
    }
    project.configure(
        seeds=1,
        corpus={"domains": ["stories"], "subsample": {"oodomain_train": 6}},
        variants=variants,
        run=list(variants),
    )
    project.run()
    folder = project.folder / "data/07_model_output/small"
    once, twice, by_domain = (
        np.load(folder / name / "seed_0/logits.npz")["oodomain_val"] for name in variants
    )
    assert np.array_equal(twice, by_domain)
    assert 0 < (once != twice).mean() < 1


@pytest.mark.parametrize("child", [{"start": "first"}, {"members": ["first"]}])
def test_nothing_can_build_on_one_model_for_each_domain(project, child):
    project.configure(variants={"first": {"adapt": True}, "child": child}, run=["child"])
    with pytest.raises(UserError, match="one model for each domain"):
        project.run()


def test_a_study_that_starts_from_an_adapted_model_answers_as_its_reader_does(project):
    project.model = save_tiny_model(project.folder / "start", blocks=1)
    windows, decoding = Windowing(48, 8, 16), Decoding(1, 3, length_prior=0.5, pool_texts=True)
    ReaderSettings(windows, decoding, searched_windows=2, reread=True, no_answer_margin=-99).save(
        project.model
    )
    project.model = str(project.model)
    variants = {"saved": {"epochs": 0}, "once": {"epochs": 0, "reread": False}}
    project.configure(seeds=1, variants=variants, run=list(variants))
    project.run()
    examples = QuestionsDataset(
        project.folder / "data/03_primary/small/oodomain_val.parquet"
    ).load()
    texts = pd.read_parquet(project.results() / "answers.parquet").query("rule == 'ours'")
    saved, once = (texts["text"][texts["variant"] == name].tolist() for name in variants)
    reader = Reader.load(project.model, always_answer=True)
    assert saved == [best.text for (best,) in reader.answer_examples(examples)]
    assert saved != once
