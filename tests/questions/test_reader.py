import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from tiny import ROBERTA, peaks, save_tiny_model

from robust_qa import Reader
from robust_qa.errors import UserError
from robust_qa.model.settings import ReaderSettings
from robust_qa.questions.labels import read_examples
from robust_qa.questions.steps import decide
from robust_qa.task.examples import Example
from robust_qa.task.settings import Decoding
from robust_qa.task.spans import NBest, Span

PAIRS = [("Who came?", "Ada came."), ("Who left?", "It was Bob who left.")]


@pytest.fixture(scope="module")
def default():
    return Reader.load(ROBERTA)


@pytest.fixture
def folder(tmp_path):
    return save_tiny_model(tmp_path, blocks=1)


def answers(reader, path):
    return [best for (best,) in reader.answer_examples(read_examples(path).examples)]


def test_the_default_reader_abstains_where_no_answer_is_overwhelming(default, cases):
    found = answers(default, cases / "not_in_the_passage.jsonl")
    assert [best.text for best in found] == ["", "", "1987"]
    assert found[0].reason == "the passage seems not to hold the answer"
    assert found[2].confidence > 0.5


def test_told_to_always_answer_it_does_so_without_confidence(cases):
    found = answers(Reader.load(ROBERTA, always_answer=True), cases / "not_in_the_passage.jsonl")
    assert (found[0].text, found[0].confidence < 0.05) == ("1987", True)
    assert any(sign.isalnum() for sign in found[1].text)  # its best span is a full stop


def test_no_answer_from_the_wrong_passage_is_confident(default, cases):
    assert (
        max(a.confidence * bool(a.text) for a in answers(default, cases / "wrong_passage.csv"))
        < 0.3
    )


def test_a_real_reader_does_not_cut_a_number(default, cases):
    (example,) = read_examples(cases / "inside_a_word.csv").examples
    spans = default.answer(example.question, example.context, top_k=50)
    assert {span.text for span in spans if span.text.isdigit()} <= {"2019", "3"}
    assert any("2019" in span.text for span in spans[:2])


def test_an_answer_longer_than_the_overlap_can_be_given(folder, cases):
    (example,) = read_examples(cases / "long_answer.json").examples
    reader = Reader.load(folder, longest_answer=200)
    reader = replace(reader, predict=lambda w: peaks(example, w, {example.label.text: 9}))
    (best,) = reader.answer(example.question, example.context)
    assert (best.start, best.end) == (915, 1718)


def test_dicts_and_dataframes_are_answered_as_pairs_are(folder):
    reader, frame = Reader.load(folder), pd.DataFrame(PAIRS, columns=["question", "context"])
    expected = reader.answer_batch(PAIRS)
    assert reader.answer_batch(frame[["context", "question"]].assign(id=7)) == expected
    assert reader.answer_batch(frame.rename(columns=str.title).to_dict("records")) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([PAIRS[0], ("Who?", None)], "The context in row 2 is None"),
        ([{"question": "Who?", "text": "Ada"}], "The context in row 1 is None"),
        (pd.DataFrame({"question": [np.nan], "context": "Ada"}, ["a"]), "index 'a' is nan"),
        (["Who?", "Ada came."], "a question and a context in row 1"),
        ({"question": "Who?", "context": "Ada"}, "Give a list"),
        ([("Who?", "a" * 20_000_001)], "the limit is 20,000,000"),
    ],
)
def test_a_row_that_cannot_be_answered_is_named(folder, rows, message):
    with pytest.raises(UserError, match=message):
        Reader.load(folder).answer_batch(rows)


@pytest.mark.parametrize(
    ("version", "fitted", "rest"),
    [
        (1, {}, {}),
        (2, {"length_prior": 0.1, "pool_texts": True}, {"searched_windows": 8}),
        (3, {"length_prior": 0.1, "pool_texts": True}, {"searched_windows": 8, "reread": True}),
    ],
)
@pytest.mark.parametrize("margin", [None, 2.5])
def test_settings_of_earlier_formats_open_whole(tmp_path, version, fitted, rest, margin):
    stored = {
        "format": version,
        "windows": {"length": 384, "overlap": 128, "question_length": 64},
        "decoding": {"shortest_answer": 1, "longest_answer": 15, **fitted},
        "slope": 0.7,
        "intercept": -0.2,
        "no_answer_margin": margin,
        **rest,
    }
    (tmp_path / "robust_qa.json").write_text(json.dumps(stored))
    rest = {"searched_windows": 3} | rest
    expected = ReaderSettings(decoding=Decoding(1, 15, **fitted), slope=0.7, intercept=-0.2, **rest)
    if margin:
        expected = replace(
            expected, no_answer_margin=2.5, no_answer_midpoint=2.5, no_answer_scale=1
        )
        expected = replace(expected, no_answer_allowance=0)
    assert ReaderSettings.load(tmp_path) == expected


@pytest.mark.parametrize(("reread", "passes"), [(False, 1), (True, 2)])
def test_a_reader_reads_as_often_as_it_was_saved_to(folder, reread, passes):
    ReaderSettings(reread=reread).save(folder)
    reader, sizes = Reader.load(folder), []

    def predict(windows):
        sizes.append(windows.size.sum())
        return reader.predict(windows)

    replace(reader, predict=predict).answer("Where?", "It was cold. " * 10)
    assert sizes == [40, 16][:passes]


@pytest.mark.parametrize(("windows", "text"), [(1, "Ada"), (3, ""), (1000, "")])
def test_a_span_that_one_of_many_windows_offers_needs_more_to_be_given(windows, text):
    def answer(lead):
        found = NBest([Span("Ada", 0, 3, 0)], [0.9], lead, windows)
        return decide(Example("q", "Who?", "Ada"), found, ReaderSettings())[0].text

    assert [answer(4), answer(11), answer(17)] == ["Ada", text, ""]


def test_settings_of_format_4_open_whole(tmp_path):
    decoding = {"shortest_answer": 1, "longest_answer": 35, "length_prior": 0.1}
    decoding |= dict.fromkeys(
        ("pool_texts", "expected_f1", "overlap_confidence", "whole_words"), True
    )
    stored = {
        "windows": {"length": 384, "overlap": 128, "question_length": 64},
        "decoding": decoding,
        "searched_windows": None,
        "reread": True,
        "slope": 0.7,
        "intercept": -0.2,
        "no_answer_midpoint": 1.5,
        "no_answer_scale": 2.0,
        "no_answer_margin": 6.5,
        "no_answer_allowance": 5.0,
    }
    (tmp_path / "robust_qa.json").write_text(json.dumps({"format": 4, **stored}))
    assert asdict(ReaderSettings.load(tmp_path)) == stored | {"searched_windows": 3, "export": True}
