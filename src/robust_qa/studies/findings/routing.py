"""Gates that learn nothing by gradient. Each gives weights of [questions, experts]."""

from collections.abc import Sequence

import numpy as np

from robust_qa.task.examples import Example, Status
from robust_qa.task.metrics import score_answer
from robust_qa.task.settings import Decoding
from robust_qa.task.spans import best_spans
from robust_qa.task.windows import Windows


def f1_per_question(
    examples: Sequence[Example], windows: Windows, logits: np.ndarray, decoding: Decoding
) -> np.ndarray:
    """Of the labelled examples alone."""
    spans = best_spans(examples, windows, logits, decoding)
    return np.array(
        [
            score_answer(example, span.text)[0]
            for example, span in zip(examples, spans, strict=True)
            if example.status != Status.UNLABELLED
        ]
    )


def only(chosen: np.ndarray, experts: int) -> np.ndarray:
    return np.eye(experts)[chosen]


def best_expert_by_domain(
    examples: Sequence[Example], f1: np.ndarray, domains: Sequence[str]
) -> np.ndarray:
    """For each of `domains`, the expert that is best on that domain's part of `examples`.

    `f1` is [experts, labelled examples]. A domain that has none gets the best expert overall.
    """
    known = np.array([e.domain for e in examples if e.status != Status.UNLABELLED])
    best = {domain: f1[:, known == domain].mean(axis=1).argmax() for domain in set(known)}
    overall = f1.mean(axis=1).argmax()
    return np.array([best.get(domain, overall) for domain in domains])
