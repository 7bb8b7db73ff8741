import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import FEW, asked, tokenizer, windows_of

from robust_qa.questions.labels import read_examples
from robust_qa.task.examples import Answer, Example, Status
from robust_qa.task.settings import Decoding
from robust_qa.task.spans import best_spans

LABELLED_CASES = [
    "answer_cut_by_window.json",
    "answer_edge_whitespace.json",
    "answer_in_last_window.json",
    "answer_not_in_context.json",
    "csv_export_no_offsets.csv",
    "duplicate_nbest.json",
    "empty_or_unanswerable.json",
    "integer_ids.json",
    "long_question.json",
    "many_questions_long_passage.json",
    "no_spaces_language.json",
    "odd_unicode.json",
    "offset_crlf.json",
    "offset_off_by_few.json",
    "offset_utf16_emoji.json",
    "one_token_or_last_token_answer.json",
    "scores_across_windows.json",
    "several_gold_answers.json",
]


def gold_logits(windows):
    logits = np.zeros((windows.slot_bounds[-1], 2), np.float32)
    for side in (0, 1):
        logits[windows.slot_bounds[:-1] + windows.label[:, side], side] = 9
    return logits


@pytest.mark.parametrize("kind", ["distilbert", "roberta"])
@pytest.mark.parametrize("name", LABELLED_CASES)
def test_gold_logits_decode_to_the_true_span(cases, expected, name, kind):
    examples = read_examples(cases / name).examples
    windows = windows_of(examples, kind)
    spans = best_spans(examples, windows, gold_logits(windows), Decoding(longest_answer=300))
    found = {
        e.id: {"text": s.text, "start": s.start, "end": s.end}
        for e, s in zip(examples, spans, strict=True)
    }
    assert {id: found[id] for id in expected[name]} == expected[name]


@pytest.mark.parametrize("kind", ["distilbert", "roberta"])
def test_a_window_is_what_the_tokenizer_makes_of_the_pair(kind):
    pair = tokenizer(kind).encode(FEW[0].question, FEW[0].context)
    ids, types = windows_of(FEW, kind).inputs(0)
    assert (ids.tolist(), types.tolist()) == (pair.ids, pair.type_ids)


WORDS = st.sampled_from(
    ["the", "kiln", "unbelievably", "1,204", "東京", "🎉", "café", ",", "\n", " "]
)


@given(
    st.lists(WORDS, max_size=150),
    st.integers(0, 12),
    st.sampled_from(["distilbert", "roberta"]),
    st.data(),
)
def test_windows_cover_the_passage_and_hold_the_answer(words, overlap, kind, data):
    words.insert(data.draw(st.integers(0, len(words))), "Quist")
    example = asked("Who was it?", " ".join(words), "Quist")
    windows = windows_of([example], kind, length=32, overlap=overlap, question_length=8)

    covered = {
        t
        for first, size in zip(windows.first, windows.size, strict=True)
        for t in range(first, first + size)
    }
    assert covered == set(range(len(windows.passage_tokens)))
    assert [len(windows.inputs(w)[0]) for w in range(len(windows))] == windows.lengths.tolist()
    assert windows.lengths.max() <= 32
    (span,) = best_spans([example], windows, gold_logits(windows), Decoding())
    assert (span.start, span.text) == (example.label.start, "Quist")


def test_neighbouring_windows_share_the_overlap(cases):
    windows = windows_of(read_examples(cases / "answer_in_last_window.json").examples)
    assert set((windows.first + windows.size)[:-1] - windows.first[1:]) == {128}
    assert np.flatnonzero(windows.label[:, 0]).tolist() == [len(windows) - 1]


def test_a_long_question_is_cut_and_named(cases, caplog):
    windows = windows_of(read_examples(cases / "long_question.json").examples)
    assert (len(windows.question_tokens), "lq" in caplog.text) == (64, True)
    assert len(windows) <= 4


def test_a_passage_is_tokenised_once_for_all_its_questions(cases):
    examples = read_examples(cases / "many_questions_long_passage.json").examples
    once, often = windows_of(examples[:1]), windows_of(examples * 100)
    assert len(often.passage_tokens) == len(once.passage_tokens)
    assert len(often) == 100 * len(windows_of(examples))


def test_a_literal_separator_in_the_passage_is_text(cases):
    ids, _ = windows_of(read_examples(cases / "odd_unicode.json").examples).inputs(0)
    assert ids.tolist().count(tokenizer().token_to_id("[SEP]")) == 2


def test_an_unanswerable_question_is_labelled_cls(cases):
    windows = windows_of(read_examples(cases / "empty_or_unanswerable.json").examples)
    assert windows.label[:2].tolist() == [[0, 0], [0, 0]]


def test_a_question_without_a_usable_label_is_named_and_not_trained_on(cases, caplog):
    examples = read_examples(cases / "answer_not_in_context.json").examples
    assert windows_of(examples).example.tolist() == [0]
    assert "absent" in caplog.text
    assert windows_of(examples, train=False).example.tolist() == [0, 1]


def test_prediction_windows_do_not_depend_on_the_answer(cases):
    (example,) = read_examples(cases / "answer_cut_by_window.json").examples
    blind = Example(example.id, example.question, example.context)
    assert (
        windows_of([example], train=False).first.tolist()
        == windows_of([blind], train=False).first.tolist()
    )
    assert len(windows_of([example])) == len(windows_of([blind], train=False)) + 1


def test_a_window_that_holds_a_second_accepted_answer_is_labelled_with_it():
    context = "Alder Works came. " + "It was cold. " * 20 + "Birch Freight left."
    answers = tuple(Answer(text, context.index(text)) for text in ("Alder Works", "Birch Freight"))
    example = Example("q", "Who?", context, answers, Status.ANSWERED)
    windows = windows_of([example], length=32, overlap=4, question_length=8)
    spans = [
        windows.passage_spans[first + label - 1]
        for first, label in zip(windows.first, windows.label, strict=True)
        if label.any()
    ]
    assert [context[span[0, 0] : span[1, 1]] for span in spans] == ["Alder Works", "Birch Freight"]
    assert len(windows) > 2
