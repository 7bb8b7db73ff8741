import numpy as np
import pytest
from tiny import FEW, asked, peaks, tokenizer, windows_of

from robust_qa.task.examples import Example, Status
from robust_qa.task.excerpts import excerpts

FILLER = "It was cold. " * 100


def cut(examples, heights=None, **settings):
    plain, labelled = (windows_of(examples, train=train, **settings) for train in (False, True))
    return excerpts(examples, labelled, plain, peaks(examples[0], plain, heights or {}))


def text_and_label(windows, window=0):
    tokens = windows.passage_tokens[windows.first[window] :][: windows.size[window]].tolist()
    low, high = windows.label[window]
    return tokenizer().decode(tokens), tokenizer().decode(tokens[low - 1 : high] if low else [])


def test_the_answer_stands_beside_the_best_rival_that_does_not_repeat_it():
    passage = f"{FILLER}Bob came. {FILLER}Ada came. {FILLER}Then ada left."
    windows = cut([asked("Who?", passage, "Ada")], {"Bob": 5, "left": 9})
    text, label = text_and_label(windows)
    assert (len(windows), windows.size[0], label) == (1, 177, "ada")
    assert text.index("bob came") < text.index("ada came")
    assert "left" not in text


def test_short_passages_are_trained_on_as_they_are():
    whole, windows = windows_of(FEW), cut(FEW)
    assert np.array_equal(windows.label, whole.label)
    assert all(np.array_equal(windows.inputs(n), whole.inputs(n)) for n in range(len(FEW)))


def test_the_answers_place_varies():
    windows = cut([asked("Who?", f"Bob came. {FILLER}Ada came. {FILLER}", "Ada")] * 40)
    assert np.ptp(windows.label[:, 0]) > 50


def test_a_question_without_an_answer_gets_the_stretch_that_tempts_most():
    example = Example("q", "Who?", f"{FILLER}Bob came. {FILLER}", (), Status.UNANSWERABLE)
    text, label = text_and_label(cut([example], {"Bob": 5}))
    assert ("bob came" in text, label) == (True, "")


@pytest.mark.parametrize("length", [64, 384])
@pytest.mark.parametrize("words", [1, 40, 56, 300])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_any_answer_that_fits_a_window_stays_whole_and_the_window_fits_the_model(
    length, words, place
):
    answer = " ".join(["red"] * min(words, length - 8))
    parts = [FILLER, FILLER]
    parts.insert(place, answer + " ")
    example = asked("What?", "".join(parts), answer)
    windows = cut([example], length=length, overlap=8, question_length=8)
    assert text_and_label(windows)[1] == answer
    assert windows.lengths[0] <= length
