import pytest
from tiny import asked

from robust_qa.questions.labels import read_examples
from robust_qa.task.examples import Answer, Example, Status
from robust_qa.task.metrics import score_answer, score_predictions


@pytest.mark.parametrize(
    ("prediction", "scores"),
    [
        ("The Harbour Trust.", (100, 100)),
        ("harbour", (200 / 3, 0)),
        ("ferry", (0, 0)),
        ("", (0, 0)),
        (None, (0, 0)),
    ],
)
def test_f1_and_exact_match(prediction, scores):
    example = asked("Who?", "the Harbour Trust", "Harbour Trust")
    assert score_answer(example, prediction) == pytest.approx(scores)


def test_any_gold_answer_counts(cases):
    (example,) = read_examples(cases / "several_gold_answers.json").examples
    assert [
        score_answer(example, text)[1] for text in ("by the Harbour Trust", "Harbour Trust")
    ] == [100, 100]


def test_only_an_empty_prediction_answers_an_unanswerable_question():
    example = Example("q", "Who?", "Nobody.", status=Status.UNANSWERABLE)
    assert [score_answer(example, text)[0] for text in ("", "Nobody", None)] == [100, 0, 0]


def test_an_answer_that_is_not_in_the_passage_stays_in_the_denominator(cases):
    examples = read_examples(cases / "answer_not_in_context.json").examples
    scores = score_predictions(examples, {"case": "Northsound Lines"})
    assert (scores["f1"], scores["missing_predictions"]) == (50, 1)


def test_the_id_zero_is_an_id(cases):
    examples = read_examples(cases / "integer_ids.json").examples
    assert score_predictions(examples, {"0": "Tor Lind", "17": "seven sharp"})["exact_match"] == 100


@pytest.mark.parametrize(
    ("gold", "prediction", "same_value"),
    [
        ("-1.5%", "15%", False),
        ("-3", "3", False),
        ("a loss of -$3", "a loss of $3", False),
        ("2.5", "25", False),
        ("2,5", "25", False),
        (".5", "5", False),
        ("1-2 days", "12 days", False),
        ("3/4", "34", False),
        ("1,250", "1250", True),
        ("$1.50.", "1.50", True),
        ("(1931)", "1931,", True),
        ("the COVID-19 ward", "covid19 ward", True),
    ],
)
def test_exact_numbers_keep_the_marks_that_change_a_value(gold, prediction, same_value):
    example = Example("q", "What?", gold, (Answer(gold, 0),), Status.ANSWERED)
    assert score_answer(example, prediction) == (100, 100)
    assert score_answer(example, prediction, exact_numbers=True)[1] == 100 * same_value
