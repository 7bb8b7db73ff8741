import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import FEW, asked, peaks, windows_of

from robust_qa.questions.labels import read_examples
from robust_qa.studies.mixing import mix
from robust_qa.task.examples import Example
from robust_qa.task.settings import Decoding
from robust_qa.task.spans import NO_SPAN, best_spans, expected_f1, n_best, top_spans
from robust_qa.task.words import cuts_a_word, is_punctuation


def test_one_token_answer_is_returned_but_not_under_the_courses_rule():
    windows = windows_of(FEW[:1], train=False)
    logits = peaks(FEW[0], windows, {"Paris": 9, "to": 1})
    assert best_spans(FEW[:1], windows, logits, Decoding())[0].text == "Paris"
    assert best_spans(FEW[:1], windows, logits, Decoding(shortest_answer=2))[0].text == "to Paris"


@given(st.integers(0, 10_000), st.integers(1, 3), st.integers(3, 40))
def test_the_search_equals_trying_every_pair(seed, shortest, longest):
    windows = windows_of(FEW[3:], train=False, length=32, overlap=4, question_length=8)
    logits = np.random.default_rng(seed).normal(size=(windows.slot_bounds[-1], 2))
    best = max(
        logits[base + start, 0] + logits[base + end, 1]
        for base, size in zip(windows.slot_bounds, windows.size, strict=False)
        for start in range(1, size + 1)
        for end in range(start + shortest - 1, min(start + longest, size + 1))
    )
    decoding = Decoding(shortest, longest, whole_words=False)
    assert best_spans(FEW[3:], windows, logits, decoding)[0].score == best


@given(st.text("ab1., -é🔑", min_size=20, max_size=60), st.integers(1, 3))
def test_all_spans_of_whole_words_are_found_in_order_and_no_others(text, shortest):
    windows = windows_of([Example("", "Who?", context := f"x{text}")], "roberta", train=False)
    logits = np.random.default_rng(0).normal(size=(windows.slot_bounds[-1], 2))
    tokens = [(at, *edges) for at, edges in enumerate(windows.passage_spans.tolist(), 1)]
    tokens = [(at, start, end) for at, start, end in tokens if start < end]
    scored = [
        (-logits[first, 0] - logits[last, 1], start, end)
        for first, start, _ in tokens
        for last, _, end in tokens
        if last - first + 1 >= shortest
        and not (cuts_a_word(context, start, end) or is_punctuation(context[start:end]))
    ]
    found = top_spans(context, 0, windows, logits, Decoding(shortest, 400), 10**6)
    wanted = dict.fromkeys((start, end) for _, start, end in sorted(scored))
    assert [(span.start, span.end) for span in found] == list(wanted)


@pytest.mark.parametrize("context", [". " * 300, "qz" * 300, "1.5," * 75 + "1"])
def test_a_passage_without_words_costs_a_look_at_each_token_not_at_each_span(context, monkeypatch):
    looks = []

    def counted(*arguments):
        looks.append(arguments)
        return cuts_a_word(*arguments)

    monkeypatch.setattr("robust_qa.task.spans.cuts_a_word", counted)
    windows = windows_of([Example("", "Who?", context)], "roberta", train=False, length=512)
    logits = np.random.default_rng(0).normal(size=(windows.slot_bounds[-1], 2))
    n_best(context, 0, windows, logits, Decoding(longest_answer=400), 5)
    assert 0 < len(looks) < 3 * windows.size.sum()


def test_the_answer_is_a_slice_of_the_passage_even_if_cls_scores_highest(cases):
    examples = read_examples(cases / "answer_taken_from_question.jsonl").examples
    windows = windows_of(examples, train=False)
    logits = peaks(examples[0], windows, {"noon": 1})
    logits[0] = 99
    assert len(logits) == 1 + len(windows.passage_tokens)  # the question has no slots at all
    assert best_spans(examples, windows, logits, Decoding())[0].text == "noon"


@pytest.mark.parametrize(
    "combine", [lambda _, logits: logits, lambda w, logits: mix(w, [logits] * 2)]
)
def test_a_window_of_filler_does_not_outvote_the_answer(cases, combine):
    (example,) = read_examples(cases / "scores_across_windows.json").examples
    windows = windows_of([example], train=False)
    logits = peaks(example, windows, {"Petra Solberg": 9})
    logits[40] = 8
    logits[windows.slot_bounds[-2] :] = -9
    logits[-3] = 2
    (span,) = best_spans([example], windows, combine(windows, logits), Decoding())
    assert (len(windows) > 1, span.text) == (True, "Petra Solberg")


def test_top_five_are_distinct_although_two_windows_hold_the_answer(cases):
    (example,) = read_examples(cases / "duplicate_nbest.json").examples
    windows = windows_of([example], train=False)
    logits = peaks(example, windows, {"Jonas Eklund": 9})
    found = n_best(example.context, 0, windows, logits, Decoding(), count=5)
    assert (logits[:, 0] == 9).sum() == 2
    assert len({(span.start, span.end) for span in found.spans}) == 5
    assert (found.spans[0].text, found.probabilities[0]) == (
        "Jonas Eklund",
        pytest.approx(1, abs=0.01),
    )


def test_an_empty_passage_gives_no_span(cases):
    examples = read_examples(cases / "empty_context.jsonl").examples
    windows = windows_of(examples, train=False)
    spans = best_spans(examples, windows, peaks(examples[2], windows, {"Ines Roka": 5}), Decoding())
    assert [spans[0], spans[1], spans[2].text] == [NO_SPAN, NO_SPAN, "Ines Roka"]


def test_an_answer_never_starts_or_ends_on_whitespace():
    example = asked("Who?", "It was   \n\n Ada.", "Ada")
    windows = windows_of([example], "roberta", train=False)
    logits = peaks(example, windows, {"Ada": 1})
    logits[1:][np.diff(windows.passage_spans)[:, 0] == 0] = 9
    assert logits.max() == 9
    assert best_spans([example], windows, logits, Decoding())[0].text == "Ada"


def test_the_length_prior_prefers_the_shorter_of_two_close_spans():
    windows = windows_of(FEW[:1], train=False)
    logits = peaks(FEW[0], windows, {"Paris": 9, "Paris by train": 9.5})

    def best(prior):
        return best_spans(FEW[:1], windows, logits, Decoding(length_prior=prior))[0].text

    assert [best(0.2), best(0.3)] == ["Paris by train", "Paris"]


def test_pooling_lets_two_mentions_of_one_text_outweigh_a_slightly_better_span():
    example = asked("Who?", "Ada met Bob, and then ADA left.", "Ada")
    windows = windows_of([example], train=False)
    logits = peaks(example, windows, {"Ada": 9, "ADA": 8.9, "Bob": 9.2})
    single, pooled = (Decoding(longest_answer=1, pool_texts=own) for own in (False, True))
    assert best_spans([example], windows, logits, single)[0].text == "Bob"
    assert best_spans([example], windows, logits, pooled)[0].text == "Ada"
    found = n_best(example.context, 0, windows, logits, pooled, count=3)
    assert [span.text for span in found.spans] == ["Ada", "ADA", "Bob"]
    assert found.probabilities == pytest.approx([0.549, 0.549, 0.451], abs=1e-3)


def test_expected_f1_weighs_the_overlap_with_each_rival():
    found = expected_f1(["red barn", "barn", "mill"], np.array([1.0, 1.0, 2.0]))
    assert found == pytest.approx([(1 + 2 / 3) / 4, (2 / 3 + 1) / 4, 2 / 4])


def test_aiming_at_f1_prefers_a_span_that_its_rivals_overlap():
    example = asked("Where?", "Oslo, or else old stone town hall", "Oslo")
    windows = windows_of([example], train=False)
    logits = peaks(example, windows, {"old stone town hall": 20, "stone town": 20}) - 20
    logits[1] = 0.2  # "Oslo" is the likeliest single span
    logits[1, 1], logits[1, 0] = 10.2, -10  # and no span runs from it to the hall

    def best(**flags):
        found = n_best(example.context, 0, windows, logits, Decoding(**flags), 3)
        assert found.probabilities == sorted(found.probabilities, reverse=True)
        return found.spans[0].text, found.probabilities[0]

    assert best() == ("Oslo", pytest.approx(0.234, abs=0.001))
    text, confidence = best(expected_f1=True, overlap_confidence=True)
    assert (text, confidence) == ("old stone town hall", pytest.approx(0.66, abs=0.01))
