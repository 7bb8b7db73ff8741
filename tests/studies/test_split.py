import numpy as np
import pytest
from tiny import asked

from robust_qa.errors import UserError
from robust_qa.hub import locate_model
from robust_qa.locations import SAMPLE
from robust_qa.studies.corpus.cluster import fit_centres
from robust_qa.studies.corpus.embed import embed, texts_of
from robust_qa.studies.corpus.layout import find_files, read_files
from robust_qa.studies.corpus.split import cut_selection_split, select
from robust_qa.studies.data import Selection
from robust_qa.task.examples import Status

EXAMPLES = [
    asked(
        "Who?",
        f"Ada wrote page {i // 4} of {domain}.",
        "Ada",
        str(i),
        domain=domain,
        split="oodomain_val",
    )
    for domain in ("race", "duorc")
    for i in range(40)
]


def drawn(amounts, seed=0, examples=EXAMPLES):
    return {
        (e.domain, e.id)
        for e in select(examples, Selection(("oodomain_val",), tuple(amounts.items()), seed))
    }


def test_a_subsample_is_a_share_or_a_count_of_each_domain():
    assert len(drawn({"oodomain_val": 0.1})) == 4 + 4
    assert len(drawn({"oodomain_val": 10, "oodomain_val/race": 1})) == 10 + 40


def test_a_subsample_follows_its_seed_and_not_the_order_or_its_size():
    small = drawn({"oodomain_val": 5})
    assert small == drawn({"oodomain_val": 5}, examples=EXAMPLES[::-1])
    assert small < drawn({"oodomain_val": 20})
    assert small != drawn({"oodomain_val": 5}, seed=1)


def test_the_selection_split_takes_whole_passages_of_each_domain():
    cut = cut_selection_split(EXAMPLES, 0.7, seed=0)
    chosen, rest = (
        [e for e in cut if e.split == split] for split in ("oodomain_select", "oodomain_val")
    )
    assert [sum(e.domain == domain for e in chosen) for domain in ("race", "duorc")] == [28, 28]
    assert not {e.context for e in chosen} & {e.context for e in rest}


def test_the_sample_has_six_domains_and_its_test_set_finds_its_answers():
    splits = [path.name for path in SAMPLE.iterdir() if not path.name.endswith("_gold")]
    examples = read_files(find_files(SAMPLE, splits, ()))
    assert (len(examples), len({e.domain for e in examples})) == (318, 6)
    assert {example.status for example in examples} == {Status.ANSWERED}


def test_long_passages_with_one_opening_embed_differently():
    opening = "The committee met again on Tuesday. " * 45
    texts = [
        opening + "Whales sing in the deep ocean. " * 60,
        opening + "Bake the bread until brown. " * 60,
    ]
    vectors = embed([*texts, texts[0], ""], locate_model("sentence-transformers/all-MiniLM-L6-v2"))
    assert vectors[0] @ vectors[1] < 0.9
    np.testing.assert_allclose([vectors[0] @ vectors[2], vectors[3] @ vectors[3]], 1, atol=1e-5)


def test_a_passage_has_one_title():
    twice = [asked("Who?", "Ada wrote.", "Ada", title=title) for title in ("First", "Second")]
    assert texts_of(twice, "title") == ["First", "First"]


def test_clusters_come_largest_first_and_need_enough_passages():
    vectors = np.array([[9.0], [0.0], [1.0], [2.0], [9.0], [9.0], [9.0]])
    assert fit_centres(vectors, 2, seed=0).ravel().tolist() == [1, 9]
    with pytest.raises(UserError, match="5 clusters cannot be filled from 4"):
        fit_centres(vectors, 5, seed=0)
