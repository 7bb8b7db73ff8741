import json
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_qa.errors import UserError
from robust_qa.hub import locate_model
from robust_qa.studies.corpus import wordnet
from robust_qa.studies.corpus.augment import changed_copies, synonym_copies
from robust_qa.studies.corpus.masked_words import masked_lm_copies
from robust_qa.task.examples import NOWHERE, Answer, Example, Status

PASSAGE = "The wealthy doctor quickly purchased large houses near the quiet road in Oslo."
DOCTOR = Example(
    "d1",
    "Where did the wealthy doctor purchase houses?",
    PASSAGE,
    (Answer("Oslo", PASSAGE.index("Oslo")), Answer("Christiania", NOWHERE)),
    Status.ANSWERED,
    title="Houses",
    domain="news",
    split="train",
)


def passages_from(context, question="Why?"):
    """Every word that may change does, in several ways."""
    example = Example("x", question, context, status=Status.UNANSWERABLE)
    return {copy.context for copy in synonym_copies([example], copies=8, share=1, seed=0)}


def test_answers_names_numbers_and_spacing_stay(cases):
    case = json.loads((cases / "augmentation_moves_answer.json").read_text())
    paragraph = case["data"][0]["paragraphs"][0]
    for qa in paragraph["qas"]:
        answer = Answer(qa["answers"][0]["text"], qa["answers"][0]["answer_start"])
        example = Example(
            qa["id"], qa["question"], paragraph["context"], (answer,), Status.ANSWERED
        )
        for copy in synonym_copies([example], copies=8, share=1, seed=0):
            assert copy.context != example.context
            assert copy.context[copy.label.start : copy.label.end] == answer.text
            assert copy.question.split()[0] == example.question.split()[0]
            assert re.fullmatch(
                r"Mary Baker didn't \w+\.  In May the U\.S\. Navy \w+ \$3\.5 million\n"
                r"for her well-known \w+ \(12 docks\)\.",
                copy.context,
            )


@given(st.data())
def test_no_label_ever_leaves_its_characters(data):
    pieces = st.sampled_from([*re.findall(r"\w+ ?", PASSAGE), *" \n.-'\u0301\ud800😀İ"])
    context = "".join(data.draw(st.lists(pieces, min_size=1, max_size=40)))
    starts = data.draw(st.lists(st.integers(0, len(context) - 1), min_size=1, max_size=3))
    answers = tuple(Answer(context[at : at + data.draw(st.integers(1, 20))], at) for at in starts)
    example = Example("x", context, context, answers, Status.ANSWERED)
    for copy in synonym_copies([example], copies=2, share=data.draw(st.floats(0, 1)), seed=0):
        for old, new in zip(answers, copy.answers, strict=True):
            assert copy.context[new.start : new.end] == new.text == old.text
            assert copy.context[: new.start].count(" ") == context[: old.start].count(" ")


@pytest.mark.parametrize(("share", "replaced"), [(0, 0), (0.05, 65), (0.2, 260)])
def test_a_long_passage_has_its_whole_share_replaced(share, replaced):
    example = replace(DOCTOR, context=" ".join([PASSAGE] * 100))  # 1,300 words
    (copy,) = synonym_copies([example], copies=1, share=share, seed=0)
    pairs = zip(example.context.split(), copy.context.split(), strict=True)
    assert sum(old != new for old, new in pairs) == replaced


def test_only_trainable_examples_are_copied_and_their_fields_are_kept():
    others = [replace(DOCTOR, status=status) for status in (Status.UNLABELLED, Status.UNLOCATED)]
    copies = synonym_copies([DOCTOR, *others], copies=2, share=0.3, seed=0)
    assert [(copy.split, copy.domain, copy.id) for copy in copies] == [
        ("train", "news", "d1~1"),
        ("train", "news", "d1~2"),
    ]
    assert copies[0].title == "Houses"
    assert copies[0].answers[1] == Answer("Christiania", NOWHERE)


def test_a_copy_depends_on_its_seed_and_not_on_its_neighbours():
    alone = synonym_copies([DOCTOR], copies=3, share=0.3, seed=1)
    among_others = synonym_copies([replace(DOCTOR, id="d0"), DOCTOR], copies=5, share=0.3, seed=1)
    assert among_others[5:8] == alone
    assert synonym_copies([DOCTOR], copies=3, share=0.3, seed=2) != alone


def test_another_process_makes_the_same_copies_without_a_network(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    script = f"""
import sys
def refuse_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(event)
sys.addaudithook(refuse_network)
from robust_qa.studies.corpus.augment import synonym_copies
from robust_qa.task.examples import Example, Status
example = Example("x", "Why?", {PASSAGE!r}, status=Status.UNANSWERABLE)
print(sorted({{copy.context for copy in synonym_copies([example], 8, 1, 0)}}))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == str(sorted(passages_from(PASSAGE)))


def test_the_global_random_state_is_left_as_found():
    before = random.getstate()
    synonym_copies([DOCTOR], copies=1, share=0.3, seed=0)
    assert random.getstate() == before


@pytest.mark.parametrize(
    "text",
    [
        "Who was not there, and why did nobody ever do so?",
        "twelve million, the first half, hundreds, 40 miles",
        "Doctor Baker of Large Houses",
        "a high school",
    ],
)
def test_words_that_carry_the_meaning_stay(text):
    assert passages_from(text) == {text}


def test_a_name_stays_in_a_lower_case_question():
    example = replace(DOCTOR, question="who is the doctor", context="The Doctor came.", answers=())
    (copy,) = synonym_copies([example], copies=1, share=1, seed=0)
    assert copy.question == "who is the doctor"


def test_a_rare_sense_is_used_only_when_the_common_ones_run_out():
    example = replace(DOCTOR, context="the doctor, the eye", answers=())
    copies = synonym_copies([example], copies=8, share=0.25, seed=0)
    assert {copy.context for copy in copies} == {"the physician, the eye"}
    assert "the physician, the eye" not in passages_from(example.context)


def test_the_article_still_fits():
    assert passages_from("the doctor") == {"the physician"}
    assert passages_from("the automobile") == {"the car"}
    assert passages_from("an automobile") == {"an automobile"}


@pytest.mark.parametrize(
    ("word", "tag", "synonym"),
    [
        ("doctors", "NNS", "physicians"),
        ("bought", "VBD", "purchased"),
        ("buying", "VBG", "purchasing"),
    ],
)
def test_synonyms_keep_the_inflection(word, tag, synonym):
    assert wordnet.synonyms(word, tag).words == (synonym,)


def test_names_abbreviations_and_false_regular_forms_are_no_synonyms():
    assert not {"doc", "MD", "Dr."} & set(wordnet.synonyms("doctor", "NN").words)
    assert "buyed" not in wordnet.synonyms("purchased", "VBD").words


def test_simultaneous_installs_give_one_whole_wordnet(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        (corpus,) = set(pool.map(wordnet.install, [tmp_path] * 2))
    assert list(corpus.parent.iterdir()) == [corpus]
    assert b"\r" not in (corpus / "data.adv").read_bytes()


def test_a_masked_language_model_changes_words_and_keeps_the_label():
    model = locate_model("distilbert/distilbert-base-uncased")
    first, second = copies = masked_lm_copies([DOCTOR], copies=2, share=1, seed=0, model=model)
    assert len({PASSAGE, first.context, second.context}) == 3
    for copy in copies:
        assert re.fullmatch(r"The( \w+){6} near the \w+ \w+ in Oslo\.", copy.context)
        assert copy.context[copy.label.start : copy.label.end] == "Oslo"
        assert copy.question.startswith("Where did the ")


def test_an_augmenter_that_loses_a_label_is_stopped():
    with pytest.raises(UserError, match="d1~1, an answer is no longer at its offset"):
        changed_copies([DOCTOR], 1, 0, lambda e: replace(e, context="So. " + e.context))
