"""A reader that is always right about a window shows what the search lets it see."""

from dataclasses import replace

import pytest
from perfect import perfect_reader

from robust_qa.task.search import EVERY_WINDOW

PAGE = "The supplier shall keep the fee schedule under review. " * 24  # about one window
QUESTION = "What is the fee?"


def answered(passage, **settings):
    reader, windows = perfect_reader("nine crowns", **settings), []

    def predict(asked):
        windows.append(len(asked))
        return reader.predict(asked)

    return replace(reader, predict=predict).answer(QUESTION, passage)[0], windows


def test_the_opening_is_read_although_it_shares_no_word_with_the_question():
    best, windows = answered("Pay nine crowns. " + "It was cold. " * 100 + PAGE * 30)
    assert (best.text, windows) == ("nine crowns", [4])
    assert best.unread > 0.8


def test_reading_goes_on_until_an_answer_is_found():
    best, windows = answered(PAGE * 15 + "It was cold. " * 200 + "Pay nine crowns.")
    assert best.text == "nine crowns"
    assert windows[:2] == [4, 4] and best.unread == 0


def test_no_answer_is_claimed_only_of_what_was_read():
    whole, _ = answered(PAGE * 30)
    assert (whole.reason, whole.unread) == ("the passage seems not to hold the answer", 0)
    part, windows = answered(PAGE * 200)
    assert sum(windows) == 64
    assert part.reason == "no answer was found in the 33% of the passage that was read"
    assert part.confidence == pytest.approx(0.33, abs=0.01)


def test_every_window_reads_all_at_once():
    best, windows = answered("Pay nine crowns. " + PAGE * 30, searched_windows=EVERY_WINDOW)
    assert len(windows) == 1 and windows[0] > 25 and best.unread == 0


def test_an_empty_answer_has_the_chance_that_it_is_right_whatever_its_reason():
    reader = perfect_reader("nine crowns")
    (refused,) = reader.answer(QUESTION, "It was cold.")
    timid = replace(reader, settings=replace(reader.settings, no_answer_margin=None), threshold=0.5)
    (below,) = timid.answer(QUESTION, "It was cold.")
    assert refused.reason != below.reason
    assert refused.confidence == below.confidence > 0.9
