"""Cross-validation folds that keep related questions together."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from robust_qa.errors import UserError
from robust_qa.finetuning.settings import Adaptation
from robust_qa.questions.negatives import negative_pairs
from robust_qa.task.examples import Example, Status, name_some, shuffle_key
from robust_qa.task.metrics import answer_words

log = logging.getLogger(__name__)

_FEWEST = 4
# Shares of the questions. Holding out a larger group would leave little to learn from.
_LARGEST_GROUP, _LARGEST_PASSAGE = 0.5, 0.75


@dataclass(frozen=True)
class Questions:
    labelled: list[Example]
    examples: list[Example]  # the same, and then the negative pairs
    folds: np.ndarray  # of each of `examples`
    apart: str  # what the folds do not share
    unlabelled: int

    @classmethod
    def cut(cls, given: Sequence[Example], settings: Adaptation) -> "Questions":
        labelled = labelled_questions(given, settings.validation.most_questions, settings.seed)
        folds, apart = assign_folds(labelled, settings.validation.folds, settings.seed)
        pairs = [
            *zip(labelled, folds, strict=True),
            *negative_pairs(labelled, folds, settings.seed),
        ]
        unlabelled = sum(example.status == Status.UNLABELLED for example in given)
        examples, all_folds = zip(*pairs, strict=True)
        return cls(labelled, list(examples), np.array(all_folds), apart, unlabelled)

    @property
    def negative(self) -> np.ndarray:
        return np.arange(len(self.examples)) >= len(self.labelled)

    @cached_property
    def table(self) -> pd.DataFrame:
        return question_table(self.labelled).assign(fold=self.folds[: len(self.labelled)])


def question_table(examples: Sequence[Example]) -> pd.DataFrame:
    """A `unit` is what is resampled: a passage, or a question where its domain has one passage."""
    passages: dict[str, int] = {}
    rows = [(e.domain, e.id, passages.setdefault(e.context, len(passages))) for e in examples]
    table = pd.DataFrame(rows, columns=["domain", "id", "passage"])
    several = table.groupby("domain")["passage"].transform("nunique") > 1
    return table.assign(unit=np.where(several, table["passage"], len(passages) + table.index))


def labelled_questions(examples: Sequence[Example], most: int | None, seed: int) -> list[Example]:
    if unlabelled := [e.id for e in examples if e.status == Status.UNLABELLED]:
        log.warning("Not used, as they have no label: %s", name_some(unlabelled))
    labelled = [example for example in examples if example.status != Status.UNLABELLED]
    if most and len(labelled) > most:
        log.warning("Using %d of the %d labelled questions.", most, len(labelled))
        kept = set(sorted((e.id for e in labelled), key=lambda id: shuffle_key(seed, id))[:most])
        labelled = [example for example in labelled if example.id in kept]
    answered = sum(example.status == Status.ANSWERED for example in labelled)
    if answered < _FEWEST:
        raise UserError(
            f"Only {answered} questions have an answer that is in their passage, and adapting "
            f"needs at least {_FEWEST}; `robust-qa check` says what was read."
        )
    return labelled


def _passage(example: Example) -> str:
    return " ".join(example.context.split())


def _question(example: Example) -> str:
    return " ".join(answer_words(example.question))


def _fact(example: Example) -> str:
    """One question with one answer, which a model could recall whatever the passage.

    The question alone is no leak: whoever asks it of several passages will ask it again.
    """
    label = " ".join(answer_words(example.answers[0].text)) if example.answers else example.id
    return f"{_question(example)}\n{label}"


def _pair(example: Example) -> str:
    return f"{_question(example)}\n{_passage(example)}"


def assign_folds(examples: Sequence[Example], folds: int, seed: int) -> tuple[list[int], str]:
    """Each question's fold, and what the folds do not share: as much as the data allows."""
    groups, apart = _groups(examples, _passage, _fact), "passages"
    if np.bincount(groups).max() > _LARGEST_GROUP * len(examples):
        groups = _groups(examples, _passage)
    if np.bincount(groups).max() > _LARGEST_PASSAGE * len(examples):
        groups, apart = _groups(examples, _pair), "questions"
    if groups.max() == 0:
        raise UserError(
            "Every row asks the same question of the same passage; add other questions."
        )

    members = defaultdict(list)
    for example, group in zip(examples, groups.tolist(), strict=True):
        members[group].append(example)
    # The largest groups first, each into the fold that has least of its domain.
    order = sorted(
        members, key=lambda g: (-len(members[g]), shuffle_key(seed, _pair(members[g][0])))
    )
    held: list[Counter[str]] = [Counter() for _ in range(folds)]
    fold_of = {}
    for group in order:
        domain = members[group][0].domain
        fold_of[group] = min(range(folds), key=lambda f: (held[f][domain], held[f].total()))
        held[fold_of[group]].update(example.domain for example in members[group])
    return [fold_of[group] for group in groups.tolist()], apart


def _groups(examples: Sequence[Example], *keys: Callable[[Example], str]) -> np.ndarray:
    """Questions are in one group if a chain of shared keys links them."""
    first: dict[tuple[int, str], int] = {}
    links = [
        (index, first.setdefault((kind, key(example)), index))
        for kind, key in enumerate(keys)
        for index, example in enumerate(examples)
    ]
    graph = coo_array((np.ones(len(links)), np.array(links).T), shape=(len(examples),) * 2)
    return connected_components(graph, directed=False)[1]
