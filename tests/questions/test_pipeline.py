from dataclasses import replace

import pandas as pd
import pytest
from servers import real_pipeline

from robust_qa import pipeline
from robust_qa.errors import UserError

VAULT = "Nora Quist opened the vault on Friday."
WHO, WHEN = "Who opened the vault?", "When was it opened?"


@pytest.fixture
def qa():
    return real_pipeline()


def test_one_question_gives_the_old_dict(qa):
    found = qa(question=WHO, context=VAULT)
    assert found == {
        "score": pytest.approx(1, abs=0.1),
        "start": 0,
        "end": 10,
        "answer": VAULT[:10],
    }
    assert qa(WHO, VAULT) == qa({"question": WHO, "context": VAULT}) == qa([WHO], [VAULT]) == found


def test_lists_and_dicts_give_a_list(qa):
    dicts = [{"question": question, "context": VAULT} for question in (WHO, WHEN)]
    for found in (
        qa(question=[WHO, WHEN], context=VAULT),
        qa(question=[WHO, WHEN], context=[VAULT, VAULT], batch_size=8),
        qa(dicts),
        qa(*dicts),
        qa(row for row in dicts),
    ):
        assert [one["answer"] for one in found] == ["Nora Quist", "Friday"]


def test_a_generator_of_one_gives_a_list(qa):
    for found in (qa(iter([{"question": WHO, "context": VAULT}])), qa(WHO, iter([VAULT]))):
        assert [one["answer"] for one in found] == ["Nora Quist"]


def test_rows_of_a_dataframe_are_read_by_their_names_and_not_their_order(qa):
    table = pd.DataFrame({"context": [VAULT], "question": [WHO]})
    for rows in (table.itertuples(index=False), (row for _, row in table.iterrows())):
        assert qa(rows)[0]["answer"] == "Nora Quist"


def test_top_k_gives_a_list_even_where_there_is_one_span(qa):
    found = qa(question=WHO, context=VAULT, top_k=3)
    assert len({VAULT[one["start"] : one["end"]] for one in found}) == 3
    assert [one["answer"] for one in qa(question=WHO, context="Ann", top_k=3)] == ["Ann"]


def test_it_answers_anyway_unless_told_to_handle_impossible_answers(qa):
    asked = {"question": "What colour is the ferry?", "context": VAULT}
    forced, honest = qa(**asked), qa(**asked, handle_impossible_answer=True)
    assert forced["answer"] and forced["score"] < 0.1
    assert honest == {"score": pytest.approx(1, abs=0.1), "start": 0, "end": 0, "answer": ""}


def test_max_answer_len_counts_tokens(qa):
    asked = {"question": "What was opened?", "context": "She opened the old steel door."}
    assert " " in qa(**asked)["answer"]
    assert " " not in qa(**asked, max_answer_len=1)["answer"]


def test_max_seq_len_and_doc_stride_shape_the_windows(qa):
    seen = []

    def predict(windows):
        seen.append(windows)
        return qa.reader.predict(windows)

    watched = replace(qa, reader=replace(qa.reader, predict=predict))
    found = watched(WHO, "It rained. " * 20 + VAULT, max_seq_len=48, doc_stride=10)
    assert found["answer"] == "Nora Quist"
    assert seen[0].lengths.max() == 48
    assert seen[0].first[0] + seen[0].size[0] - seen[0].first[1] == 10


def test_parameters_given_at_loading_hold_until_a_call_gives_its_own(tiny_folder):
    qa = pipeline("question-answering", tiny_folder, tokenizer=tiny_folder, device=-1, top_k=4)
    assert [len(qa(WHO, VAULT)), len(qa(WHO, VAULT, top_k=2))] == [4, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"top_k": 0}, "top_k is 0"),
        ({"max_seq_len": 600}, "this model reads 512"),
        ({"doc_stride": 315}, "an overlap of 315"),
        ({"max_seq_len": 4}, "no room"),
        ({"topk": 2}, "no `topk`; it takes top_k"),
        ({"question": [WHO, WHEN], "context": [VAULT]}, "2 questions for 1 contexts"),
        ({"context": float("nan")}, "The context in row 1 is nan"),
        ({"question": float("nan")}, "The question in row 1 is nan"),
        ({"context": {"text": VAULT}}, "The context in row 1 is {'text'"),
        ({"top_k": float("nan")}, "top_k is nan"),
        ({"doc_stride": "64"}, "doc_stride is '64'"),
        ({"context": None}, "both a `question` and a `context`"),
    ],
)
def test_a_bad_call_is_refused_by_name(qa, arguments, message):
    with pytest.raises(UserError, match=message):
        qa(**{"question": WHO, "context": VAULT} | arguments)


def test_other_tasks_and_another_tokenizer_are_refused(tiny_folder):
    with pytest.raises(UserError, match="use transformers for summarization"):
        pipeline("summarization")
    with pytest.raises(UserError, match="holds its tokenizer too"):
        pipeline("question-answering", tiny_folder, tokenizer="another")
