import pytest
from hypothesis import given
from hypothesis import strategies as st

from robust_qa.questions.labels.locating import (
    GivenAnswer,
    Repair,
    accepted_answers,
    place,
    place_all,
)
from robust_qa.task.examples import NOWHERE, Answer


@pytest.mark.parametrize(
    ("context", "stored", "true", "cause"),
    [
        ("🎉🎉🎉🎉🎉 B9 B9", 11, 6, Repair.UTF16),
        ("a\r\nb\r\nc\r\nd\r\nB9 B9", 11, 15, Repair.CARRIAGE_RETURNS),
        ("     B9 B9", 3, 8, Repair.LEADING_SPACE),
        ("🎉🎉🎉🎉🎉\r\nB9 B9", 11, 7, Repair.UTF16_AND_RETURNS),
        ("ééééé B9 B9", 11, 6, Repair.BYTES),
        ("Gate B9, or else B9", 15, 17, Repair.NEAREST),
    ],
)
def test_wrong_offset_is_repaired_by_its_cause_before_the_nearest_match(
    context, stored, true, cause
):
    _, answer, repair = place(context, GivenAnswer("B9", stored))
    assert (answer, repair) == (Answer("B9", true), cause)


def test_right_offset_is_trusted_even_inside_a_word():
    assert place("unhappy, not happy", GivenAnswer("happy", 2))[1:] == (Answer("happy", 2), None)


def test_other_case_at_the_offset_beats_an_exact_match_elsewhere():
    assert place("Rain fell, and more rain.", GivenAnswer("rain", 0)).answer == Answer("Rain", 0)


def test_line_break_inside_an_answer_may_lack_its_carriage_return():
    assert place("a\r\nred\r\nfox", GivenAnswer("red\nfox", 2)).answer == Answer("red\r\nfox", 3)


@pytest.mark.parametrize(
    ("context", "typed", "found"),
    [
        ("It didn’t work.", "did n't work", "didn’t work"),
        ("Pay 5\u00a0euros now.", "5 Euros", "5\u00a0euros"),
        ("At the Cafe\u0301 today.", "Café", "Cafe\u0301"),
        ("Große Straße 4", "STRASSE", "Straße"),
    ],
)
def test_retyped_answer_takes_the_spelling_of_the_passage(context, typed, found):
    assert place(context, GivenAnswer(typed)).answer == Answer(found, context.index(found))


def test_answer_without_offset_goes_to_a_whole_word():
    assert place("In 1940 she turned 40.", GivenAnswer("40")).answer == Answer("40", 19)


def test_short_answer_is_not_found_inside_another_word():
    assert place("Few know.", GivenAnswer("no")).repair is Repair.ABSENT


def test_answer_is_found_in_a_script_without_spaces():
    assert place("他住在京都市", GivenAnswer("京都")).answer == Answer("京都", 3)


def test_choice_among_several_matches_is_reported():
    assert place("Oslo or Oslo", GivenAnswer("Oslo")).repair is Repair.ONE_OF_SEVERAL


def test_given_text_stays_accepted_when_the_repair_would_score_differently():
    placements = place_all("It is Ann’s boat.", [GivenAnswer("Ann's"), GivenAnswer("BOAT")])
    assert accepted_answers(placements) == (Answer("Ann’s", 6), Answer("boat", 12), Answer("Ann's"))


def test_located_answers_come_first():
    placements = place_all(
        "red fox", [GivenAnswer("a wolf"), GivenAnswer("fox", 4), GivenAnswer("red", NOWHERE)]
    )
    assert accepted_answers(placements) == (Answer("fox", 4), Answer("a wolf"), Answer("red"))


@given(st.text("aA ß\r\n🎉’é\u0301", max_size=20), st.data())
def test_located_answer_is_always_a_slice_of_the_passage(context, data):
    text = data.draw(st.text("aAs ß\n🎉'é", min_size=1, max_size=3).filter(str.strip))
    answer = place(context, GivenAnswer(text, data.draw(st.none() | st.integers(-2, 30)))).answer
    assert answer.text
    assert answer.start == NOWHERE or context[answer.start : answer.end] == answer.text


LEASE = (
    "12. Terms\nSection 12 sets the notice. It is 12 weeks, "
    "as both of the parties agreed at the start, and rent rises by 12 pounds."
)


@pytest.mark.parametrize(
    ("question", "followed_by"),
    [("How long?", "weeks"), ("By how many pounds?", "pounds"), ("Which section sets it?", "sets")],
)
def test_answer_without_offset_goes_to_the_match_that_fits_the_question(question, followed_by):
    assert place(LEASE, GivenAnswer("12"), question).answer.start == LEASE.index(
        f"12 {followed_by}"
    )
