import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from robust_qa.analysis import significance
from robust_qa.analysis.significance import holm
from robust_qa.analysis.verdicts import _words, gain_in_words, verdict_table
from robust_qa.studies.findings.seed_tests import brown_forsythe, f_test, welch


def test_f_test_matches_a_worked_example():
    # Variances 4 and 1 on two degrees of freedom each: P(F > 4) = 1 / (1 + 4), and twice that.
    wide, narrow = np.array([2.0, 4, 6]), np.array([1.0, 2, 3])
    assert f_test(wide, narrow) == f_test(narrow, wide) == pytest.approx(0.4)


def test_welch_and_brown_forsythe_are_the_textbook_tests():
    a, b = np.array([1.0, 2, 4, 9]), np.array([5.0, 6, 6.5, 7, 7.2])
    assert welch(a, b) == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    deviations = [abs(scores - np.median(scores)) for scores in (a, b)]
    assert brown_forsythe(a, b) == pytest.approx(stats.f_oneway(*deviations).pvalue)


def test_under_holm_none_of_the_reports_ten_p_values_is_significant():
    f1 = [0.688234, 0.204847, 0.096913, 0.737985, 0.376492]
    exact = [0.236991, 0.020543, 0.030497, 0.254149, 0.375588]
    assert holm(f1 + exact).min() == pytest.approx(0.20543)


def test_holm_keeps_the_order_and_skips_tests_that_were_not_made():
    np.testing.assert_allclose(holm([0.04, math.nan, 0.01, 0.03]), [0.06, math.nan, 0.03, 0.06])


def simulated(generator, seeds, gain=0.0, seed_sd=1.5, passage_sd=4.0, passages=18):
    """One variant's F1 on 7 questions a passage: it has its luck by seed and by passage."""
    passage = np.repeat(np.arange(passages), 7)
    difficulty = np.random.default_rng(0).normal(50, 25, len(passage))
    luck = (
        generator.normal(0, seed_sd, (seeds, 1))
        + generator.normal(0, passage_sd, passages)[passage]
    )
    f1 = difficulty + gain + luck + generator.normal(0, 8, (seeds, len(passage)))
    columns = {"passage": np.tile(passage, seeds), "domain": np.tile(passage % 2, seeds)}
    return pd.DataFrame(
        {"seed": np.repeat(range(seeds), len(passage)), "f1": f1.ravel(), **columns}
    )


def verdicts(variants, untrained=()):
    contrasts = {name: (name, "base") for name in variants if name != "base"}
    return verdict_table(variants, contrasts, untrained)["verdict"].tolist()


@pytest.mark.parametrize(
    ("seeds", "noise"),
    [(3, {"seed_sd": 4, "passage_sd": 0}), (12, {}), (12, {"seed_sd": 0, "passages": 8})],
)
def test_false_alarms_stay_near_five_percent(seeds, noise, monkeypatch):
    monkeypatch.setattr(significance, "DRAWS", 200)
    generator, alarms = np.random.default_rng(1), 0
    for _ in range(200):
        variants = {name: simulated(generator, seeds, **noise) for name in ("base", "a", "b")}
        alarms += bool({"helps", "hurts"} & set(verdicts(variants)))
    assert alarms / 200 <= 0.06


def test_a_planted_difference_is_found(monkeypatch):
    monkeypatch.setattr(significance, "DRAWS", 200)
    generator, gains = np.random.default_rng(2), {"base": 0, "better": 7, "worse": -7}
    found = [
        verdicts({n: simulated(generator, 12, g) for n, g in gains.items()}) for _ in range(50)
    ]
    assert found.count(["helps", "hurts"]) >= 45


@pytest.mark.parametrize(
    ("gain", "verdict"),
    [
        (0, "cannot tell from one run"),
        (30, "better as trained; other seeds may differ"),
        (-12, "worse as trained; other seeds may differ"),
        (-38, "a collapsed as trained; other seeds may differ"),
    ],
)
def test_one_run_gets_a_verdict_on_that_run_alone(gain, verdict):
    generator = np.random.default_rng(0)
    variants = {"base": simulated(generator, 5), "a": simulated(generator, 1, gain=gain)}
    assert verdicts(variants) == [verdict]


def test_an_untrained_model_needs_no_seeds_but_seeds_on_one_parent_are_one_run():
    generator = np.random.default_rng(0)
    variants = {"base": simulated(generator, 1), "a": simulated(generator, 5, gain=30)}
    assert verdicts(variants, untrained=["base"]) == ["helps"]
    shared = verdict_table(variants, {"a": ("a", "base")}, ["base"], built_on_one_run=["a"])
    assert shared["verdict"][0].startswith("better as trained")


@pytest.mark.parametrize("gain", [0, 30])
def test_no_variance_cannot_tell(gain):
    generator = np.random.default_rng(0)
    run = simulated(generator, 1)
    base = pd.concat([run.assign(seed=seed) for seed in range(3)])
    assert verdicts({"base": base, "a": base.assign(f1=base["f1"] + gain)})[0].startswith(
        "cannot tell"
    )
    assert all(math.isnan(test(np.ones(3), np.ones(3))) for test in (f_test, welch, brown_forsythe))


def test_the_seeds_that_a_verdict_asks_for_follow_the_power_formula():
    # A gain of one standard error at 12 seeds needs (1.96 + 0.84)^2 times as many.
    found = significance.Difference(1.0, -1, 3, 0.3, variance=1.0, lasting_variance=0.0, seeds=12)
    assert found.seeds_needed(tests=1) == 95
    assert significance.Difference(1.0, -1, 3, 0.3, 1.0, 0.5, 12).seeds_needed(1) == math.inf


def test_a_gain_in_words():
    assert gain_in_words(0.42, -0.9, 1.74) == "+0.4 F1, interval −0.9 to +1.7"
    assert gain_in_words(-0.01, math.nan, math.nan) == "+0.0 F1"


def test_gains_far_out_of_reach_get_one_verdict_however_far():
    near, far = (significance.Difference(1.0, -1, 3, 0.3, 1.0, v, 12) for v in (0.08, 0.13))
    assert 200 < near.seeds_needed(1) < far.seeds_needed(1) == math.inf
    assert _words(near, 0.3, 1) == _words(far, 0.3, 1) == "cannot tell; even 50 seeds would not"
