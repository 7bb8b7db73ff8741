import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from tiny import asked

from robust_qa.analysis.gains import gain_table
from robust_qa.model.settings import ReaderSettings
from robust_qa.questions.calibration import with_abstention, with_confidence
from robust_qa.questions.candidates import Candidate
from robust_qa.questions.choice import choose, estimate, outcome
from robust_qa.questions.findings import summary
from robust_qa.questions.folds import Questions
from robust_qa.questions.reliability import auroc, recommended_threshold, reliability_table
from robust_qa.task.examples import Example, Status
from robust_qa.task.spans import NBest, Span

COUNT = 120
NUMBER = np.arange(COUNT)
GUESS, FURTHER, UNTOUCHED = 0.5, 1.0, None


def questions(domains=NUMBER * 0, answerable=NUMBER >= 0):
    examples = [
        asked("Who?", f"Ada, not Bob {n}", "Ada", id=str(n), domain=str(domains[n]))
        if answerable[n]
        else Example(str(n), "Who?", f"Nobody {n}", status=Status.UNANSWERABLE, domain="0")
        for n in NUMBER
    ]
    return Questions(examples, examples, NUMBER % 4, "passages", 0)


def candidate(blend, right, leads=NUMBER * 0 - 20.0):
    found = [
        NBest([Span("Ada" if hit else "Bob", 0, 3, 0)], [0.5], lead)
        for hit, lead in zip(right, leads, strict=True)
    ]
    return Candidate(None, blend, None, ReaderSettings(), found)


@pytest.mark.parametrize("rival", [FURTHER, UNTOUCHED])
@pytest.mark.parametrize(("rival_right", "is_left"), [(60, False), (63, False), (75, True)])
def test_the_best_guess_is_left_only_on_clear_evidence(rival, rival_right, is_left):
    asked = questions()
    rights = {GUESS: NUMBER < 60, rival: rival_right > NUMBER}
    outcomes = [outcome(candidate(*pair), asked) for pair in rights.items()]
    assert choose(outcomes, asked.table).candidate.blend == (rival if is_left else GUESS)


def test_choosing_among_equals_flatters_the_best_score_but_not_the_estimate():
    generator, best, estimated = np.random.default_rng(0), [], []
    for _ in range(12):
        rights = generator.random((7, COUNT)) < 0.5
        best.append(100 * rights.mean(axis=1).max())
        candidates = [candidate(UNTOUCHED, right) for right in rights]
        estimated.append(estimate(candidates, questions())["f1"].mean())
    assert np.mean(best) > 54
    assert np.mean(estimated) == pytest.approx(50, abs=2.5)


def test_abstaining_is_not_counted_as_a_gain_if_the_start_could_do_it_too():
    answerable = NUMBER < 60
    leads = np.where(answerable, -5.0, 5.0)
    candidates = [candidate(blend, answerable, leads) for blend in (GUESS, UNTOUCHED)]
    held_out = estimate(candidates, questions(answerable=answerable))
    assert held_out["before_f1"].mean() == held_out["f1"].mean() == 100


@pytest.mark.parametrize(
    ("after", "low", "high", "words"),
    [
        (93, 20, 30, "Use this model: on questions that it had not seen, F1 rose from 67 to 93."),
        (93, np.nan, np.nan, "F1 rose from 67 to 93."),  # every passage gained alike
        (69, -1, 5, "too few questions to prove a gain"),
        (62, -9, -1, "Keep the starting model"),
        (40, -30, -20, "only for proposals that a person checks"),
    ],
)
def test_the_summary_says_whether_to_use_the_model(after, low, high, words):
    overall = {"before": 67, "after": after, "gain": after - 67, "low": low, "high": high}
    assert words in summary(overall, kept_start=False)


def test_no_interval_reaches_past_a_perfect_score():
    scores = {"f1": [100.0] * 5, "before_f1": [0.0] * 4 + [100.0], "unit": range(5), "domain": ""}
    table = pd.DataFrame(scores).assign(exact_match=0.0, before_exact_match=0.0)
    overall = gain_table(table).iloc[0]
    assert overall["before"] + overall["high"] == 100


def evidence(leads, answerable, negative=False):
    columns = {"answerable": answerable, "negative": negative, "f1": 100.0 * answerable}
    return pd.DataFrame(dict.fromkeys(["lead", "allowed_lead"], np.array(leads, float)) | columns)


def test_the_margin_separates_unanswerable_questions():
    table = evidence([-4, 1, 3, 6] * 4, np.array([True, True, False, False] * 4))
    assert with_abstention(ReaderSettings(), table).no_answer_margin == 2


def test_negative_pairs_set_the_margin_where_every_label_is_answerable():
    real = NUMBER < 90
    leads = np.where(real, -12, 2) + np.random.default_rng(0).normal(0, 2, COUNT)
    fitted = with_abstention(ReaderSettings(), evidence(leads, real, ~real))
    assert leads[real].max() < fitted.no_answer_margin < np.median(leads[~real])
    assert fitted.absence(-12) < 0.1 < 0.9 < fitted.absence(2)


def test_the_margin_gives_way_where_right_answers_lie_beyond_it():
    leads = np.linspace(0, 30, COUNT)
    assert with_abstention(ReaderSettings(), evidence(leads, NUMBER >= 0)).no_answer_margin > 30


def test_calibration_undoes_overconfidence():
    generator = np.random.default_rng(0)
    odds = generator.normal(2, 3, 2000)
    right = generator.random(2000) < expit(0.5 * odds - 1)
    table = evidence([-99] * 2000, right).assign(probability=expit(odds), exact_match=100.0 * right)
    fitted = with_confidence(ReaderSettings(), table)
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.5, -1), abs=0.12)
    calibrated = np.array([fitted.confidence(probability, -99) for probability in expit(odds)])
    bins = [reliability_table(c, right) for c in (expit(odds), calibrated)]
    errors = [(table["confidence"] - table["exact"]).abs().mean() for table in bins]
    assert errors[1] < 0.04 < 0.15 < errors[0]


def test_auroc_is_the_share_of_rightly_ordered_pairs():
    assert auroc(np.array([0.1, 0.4, 0.35, 0.8]), np.array([False, False, True, True])) == 0.75


def test_one_unanswerable_label_does_not_move_the_margin():
    table = evidence([-5] * 20 + [-3], np.arange(21) < 20)
    assert with_abstention(ReaderSettings(), table).no_answer_margin == 16


def test_one_threshold_is_recommended_and_only_where_confidence_tells():
    confidence = np.linspace(0, 0.99, 100)
    held_out = pd.DataFrame(
        {"text": "Ada", "confidence": confidence, "f1": 100.0 * (confidence > 0.295)}
    )
    assert recommended_threshold(held_out) == {"value": 0.24, "answered": 76, "f1": 92}
    assert recommended_threshold(held_out.assign(f1=[0, 100] * 50)) is None
