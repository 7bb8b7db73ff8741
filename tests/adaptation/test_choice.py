from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from tiny import asked

from robust_qa.adaptation.advice import next_steps
from robust_qa.adaptation.calibration import with_abstention, with_confidence
from robust_qa.adaptation.candidates import Candidate
from robust_qa.adaptation.choice import choose, estimate, outcome
from robust_qa.adaptation.findings import summary
from robust_qa.adaptation.folds import Questions
from robust_qa.adaptation.reliability import (
    auroc,
    calibration_error,
    reliability_table,
    threshold_table,
)
from robust_qa.adaptation.trials import Trial
from robust_qa.answering.settings import ReaderSettings
from robust_qa.model.training.recipe import Recipe
from robust_qa.task.examples import Example, Status
from robust_qa.task.spans import NBest, Span

COUNT = 120
NUMBER = np.arange(COUNT)
UNTOUCHED, DECODED = Candidate("start"), Candidate("start", fitted_decoding=True)
HALFWAY, FINETUNED = (Candidate("start", Recipe(blend=b), None, True) for b in (0.5, 1))


def questions(domains=NUMBER * 0, answerable=NUMBER >= 0):
    examples = [
        asked("Who?", f"Ada, not Bob {n}", "Ada", id=str(n), domain=str(domains[n]))
        if answerable[n]
        else Example(str(n), "Who?", f"Nobody {n}", status=Status.UNANSWERABLE, domain="0")
        for n in NUMBER
    ]
    return Questions(examples, examples, NUMBER % 4, "passages", 0)


def trial(candidate, right, leads=NUMBER * 0 - 20.0):
    found = [
        NBest([Span("Ada" if hit else "Bob", 0, 3, 0)], [0.5], lead)
        for hit, lead in zip(right, leads, strict=True)
    ]
    return Trial(candidate, ReaderSettings(), found, None)


def chosen(rights, asked=None):
    asked = asked or questions()
    outcomes = [outcome(trial(*pair), asked) for pair in rights.items()]
    return choose(outcomes, asked.table).trial.candidate


def test_the_start_is_kept_unless_something_beats_it():
    same, worse, better = NUMBER < 60, NUMBER < 50, NUMBER < 80
    assert chosen({UNTOUCHED: same, HALFWAY: same, FINETUNED: worse}) == UNTOUCHED
    assert chosen({UNTOUCHED: same, HALFWAY: better, FINETUNED: worse}) == HALFWAY


def test_a_second_reading_is_judged_over_all_weights():
    twice = [replace(c, reread=True) for c in (DECODED, HALFWAY)]
    rights = {UNTOUCHED: NUMBER < 40, DECODED: NUMBER < 60, HALFWAY: NUMBER < 70}
    assert chosen(rights | {twice[0]: NUMBER < 50, twice[1]: NUMBER < 72}) == HALFWAY
    assert chosen(rights | {twice[0]: NUMBER < 65, twice[1]: NUMBER < 69}) == twice[1]


def test_a_gain_within_the_noise_buys_a_half_step_but_no_whole_one_nor_a_larger_model():
    start, shuffled = NUMBER < 60, (NUMBER >= 20) & (NUMBER < 81)
    assert chosen({UNTOUCHED: start, FINETUNED: shuffled}) == UNTOUCHED
    assert chosen({UNTOUCHED: start, Candidate("larger"): shuffled}) == UNTOUCHED
    assert chosen({UNTOUCHED: start, DECODED: shuffled}) == DECODED
    assert chosen({UNTOUCHED: start, HALFWAY: shuffled}) == HALFWAY


def test_a_larger_model_needs_a_point_of_f1_but_no_proof():
    larger, shuffled = Candidate("larger"), (NUMBER >= 20) & (NUMBER < 84)  # +3.3, error 5.5
    assert chosen({UNTOUCHED: NUMBER < 60, larger: shuffled}) == larger
    assert chosen({UNTOUCHED: NUMBER < 60, larger: NUMBER < 61}) == UNTOUCHED


@pytest.mark.parametrize(("further_right", "best"), [(91, HALFWAY), (110, FINETUNED)])
def test_a_longer_step_must_gain_a_standard_error_over_a_shorter_one(further_right, best):
    further = (NUMBER >= 5) & (further_right > NUMBER)
    assert chosen({UNTOUCHED: NUMBER < 50, HALFWAY: NUMBER < 84, FINETUNED: further}) == best


def test_a_gain_in_one_domain_does_not_buy_clear_harm_in_another():
    rights = {UNTOUCHED: NUMBER >= 60, FINETUNED: (NUMBER < 60) | (NUMBER >= 80)}
    assert chosen(rights, questions(NUMBER // 60)) == UNTOUCHED


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_questions_in_a_second_file_do_not_decide_the_model(count):
    second = count > NUMBER
    assert chosen({UNTOUCHED: NUMBER < 30, FINETUNED: ~second}, questions(second)) == FINETUNED
    assert chosen({UNTOUCHED: ~second, FINETUNED: NUMBER < 110}, questions(second)) == UNTOUCHED


def test_choosing_among_equals_flatters_the_best_score_but_not_the_estimate():
    generator, best, estimated = np.random.default_rng(0), [], []
    for _ in range(12):
        rights = generator.random((7, COUNT)) < 0.5
        best.append(100 * rights.mean(axis=1).max())
        trials = [trial(DECODED, right) for right in rights]
        estimated.append(estimate(trials, questions())["f1"].mean())
    assert np.mean(best) > 54
    assert np.mean(estimated) == pytest.approx(50, abs=2.5)


def test_abstaining_is_not_counted_as_a_gain_if_the_start_could_do_it_too():
    answerable = NUMBER < 60
    trials = [trial(c, answerable, np.where(answerable, -5.0, 5.0)) for c in (UNTOUCHED, FINETUNED)]
    held_out = estimate(trials, questions(answerable=answerable))
    assert held_out["before_f1"].mean() == held_out["f1"].mean() == 100


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(1, 5, "+5.0)."), (-1, 5, "cannot show that it is better."), (-5, -1, "prefer to keep.")],
)
def test_the_summary_follows_the_interval(low, high, words):
    overall = {"before": 50, "after": 53, "gain": (low + high) / 2, "low": low, "high": high}
    assert summary(FINETUNED, UNTOUCHED, overall, 0).endswith(words)


def test_a_gain_that_every_passage_shares_is_not_doubted():
    overall = {"before": 50, "after": 80, "gain": 30, "low": np.nan, "high": np.nan}
    assert summary(FINETUNED, UNTOUCHED, overall, 0).endswith("(+30.0 F1).")


def evidence(leads, answerable, mismatched=False):
    columns = {"answerable": answerable, "mismatched": mismatched, "f1": 100.0 * answerable}
    return pd.DataFrame(dict.fromkeys(["lead", "allowed_lead"], np.array(leads, float)) | columns)


def test_the_margin_separates_unanswerable_questions():
    table = evidence([-4, 1, 3, 6], np.array([True, True, False, False]))
    assert with_abstention(ReaderSettings(), table).no_answer_margin == 2


def test_mismatches_set_the_margin_where_every_label_is_answerable():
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
    errors = [calibration_error(reliability_table(c, right)) for c in (expit(odds), calibrated)]
    assert errors[1] < 0.04 < 0.15 < errors[0]


def test_auroc_is_the_share_of_rightly_ordered_pairs():
    assert auroc(np.array([0.1, 0.4, 0.35, 0.8]), np.array([False, False, True, True])) == 0.75


def test_a_threshold_keeps_the_surer_answers_and_counts_abstentions_as_unanswered():
    table = threshold_table(pd.Series([0.2, 0.2, 0.8, np.nan]), pd.Series([0, 50, 100, 0]))
    assert table.to_numpy().tolist() == [[0, 75, 50], [0.2, 75, 50], [0.5, 25, 100]]


@pytest.mark.parametrize(
    ("start", "finetuned", "trivial", "labels"),
    [
        (60, 100, "the model is 43.3 above", "will probably help"),
        (50, 51, "not clearly better", "It is open"),
        (119, 119, "the model is 59.2 above", "little left"),
    ],
)
def test_the_next_steps_follow_the_held_out_scores(start, finetuned, trivial, labels):
    asked, rights = questions(), {UNTOUCHED: start > NUMBER, FINETUNED: finetuned > NUMBER}
    outcomes = [outcome(trial(*pair), asked) for pair in rights.items()]
    first, second = next_steps(outcomes, outcomes[1], asked)
    assert first.startswith("Returning the whole passage would score 40.0 F1")
    assert (trivial in first, labels in second) == (True, True)
