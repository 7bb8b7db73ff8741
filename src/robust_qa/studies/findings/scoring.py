"""A study's answers, from the logits that its runs have stored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import COURSE, OURS, RUN_KEYS, answer_table
from robust_qa.model.settings import ReaderSettings
from robust_qa.questions.steps import decide
from robust_qa.studies.corpus.mrqa import DOMAINS
from robust_qa.task.examples import Example, Status
from robust_qa.task.spans import n_best
from robust_qa.task.windows import Windows


def is_course_data(domains: Iterable[str]) -> bool:
    """Its rule serves to compare with its published figures, and means nothing elsewhere."""
    return set(domains) <= set(DOMAINS)


def under_rule(settings: ReaderSettings, rule: str, abstains: bool) -> ReaderSettings:
    """The course's decoder could not return a one-token answer, and its figures carry that."""
    decoding = settings.decoding
    if rule == COURSE:
        longest = max(2, decoding.longest_answer)
        decoding = replace(decoding, shortest_answer=2, longest_answer=longest, whole_words=False)
    margin = settings.no_answer_margin if abstains else None
    return replace(settings, decoding=decoding, no_answer_margin=margin)


def under_each_rule(
    examples: Sequence[Example],
    windows: Windows,
    logits: np.ndarray,
    by_domain: Mapping[str, ReaderSettings],
    **run: object,
) -> pd.DataFrame:
    """`run` gives the variant, seed and split. Where every question has an answer, one is given."""
    abstains = any(example.status == Status.UNANSWERABLE for example in examples)
    tables = []
    for rule in (OURS, COURSE) if is_course_data(e.domain for e in examples) else (OURS,):
        ruled = {name: under_rule(settings, rule, abstains) for name, settings in by_domain.items()}
        answers = []
        for index, example in enumerate(examples):
            settings = ruled[example.domain]
            found = n_best(example.context, index, windows, logits, settings.decoding, count=1)
            answers.append(decide(example, found, settings)[0])
        tables.append(answer_table(examples, answers).assign(**run, rule=rule))
    table = pd.concat(tables)
    return table[[*RUN_KEYS, *table.columns.drop(RUN_KEYS)]]
