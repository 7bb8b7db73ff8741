from itertools import permutations

import numpy as np
from tiny import FEW, windows_of

from robust_qa.studies import mixing
from robust_qa.studies.mixing import log_probabilities, mix
from robust_qa.task.examples import Example
from robust_qa.task.settings import Decoding
from robust_qa.task.spans import best_spans

EXAMPLES = [Example("empty", "Who?", ""), *FEW, Example("blank", "Who?", " ")]


def members(count):
    windows = windows_of(EXAMPLES, train=False, length=32, overlap=4, question_length=8)
    size = count, windows.slot_bounds[-1], 2
    return windows, list(np.random.default_rng(0).normal(0, 5, size).astype(np.float32))


def answers(windows, logits):
    return [(span.start, span.end) for span in best_spans(EXAMPLES, windows, logits, Decoding())]


def test_one_softmax_spans_the_passage_tokens_of_all_of_a_questions_windows():
    windows, (logits,) = members(1)
    probabilities = np.exp(log_probabilities(windows, logits))
    probabilities[windows.slot_bounds[:-1]] = 0  # [CLS]
    owner = np.repeat(windows.example, windows.size + 1)
    assert len(windows.of_example(4)) > 1
    np.testing.assert_allclose(np.bincount(owner, probabilities[:, 0]), [0, 1, 1, 1, 1])


def test_the_mix_is_the_mean_of_probabilities(monkeypatch):
    monkeypatch.setattr(mixing, "_EXAMPLES_AT_ONCE", 1)
    windows, logits = members(3)
    mean = np.mean([np.exp(log_probabilities(windows, own)) for own in logits], axis=0)
    np.testing.assert_allclose(np.exp(mix(windows, logits)), mean)


def test_an_ensemble_of_one_equals_that_model():
    windows, logits = members(20)
    assert [answers(windows, mix(windows, [own])) for own in logits] == [
        answers(windows, own) for own in logits
    ]


def test_the_order_of_members_changes_no_bit():
    windows, logits = members(4)
    assert len({mix(windows, order).tobytes() for order in permutations(logits)}) == 1


def test_a_weight_of_one_picks_that_member():
    windows, logits = members(2)
    picks = np.array([0, 1, 0, 0, 1, 1])
    alone = [answers(windows, own) for own in logits]
    expected = [alone[pick][question] for question, pick in enumerate(picks)]
    assert answers(windows, mix(windows, logits, np.eye(2)[picks])) == expected
