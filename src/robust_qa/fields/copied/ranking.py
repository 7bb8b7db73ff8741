"""Learn where a field stands, and which span it is, from the words around it. It takes seconds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_qa.fields.column import Label
from robust_qa.fields.copied.column import Copied, Ranked
from robust_qa.fields.copied.deciding import overlapping
from robust_qa.fields.linear import BORDER, QUESTION, SEARCH, STOP, STOPS, Candidates
from robust_qa.fields.softmax import Case, Choice, Problem, value_choices
from robust_qa.fields.text import Text
from robust_qa.values import Kind

_SEARCHES = 4, 8, 16  # chunks
_LONGEST = 160  # words and signs
_SEARCH_PENALTY, _RANKER_PENALTY = 3.0, 0.3
_NEGATIVE_WEIGHT = 0.2


@dataclass(frozen=True)
class Located(Label):
    places: list[np.ndarray]  # for each value, [places, 2]; there may be none

    @property
    def is_whole(self) -> bool:
        """Whether every value was found in the document."""
        return all(map(len, self.places))


def learn_ranking(
    heading: str, kind: Kind, labels: Sequence[Located]
) -> tuple[Copied, list[Ranked]]:
    """Also returns each label's spans as they are ranked by a model that did not learn from it."""
    column = Copied(
        heading,
        kind,
        _max_tokens(labels),
        _max_values(labels),
        optional=not all(c.places for c in labels),
    )
    folds = np.array([label.fold for label in labels])
    chunks = [column.chunks(label.text) for label in labels]
    holding = [
        [_holds(c, places) for places in label.places]
        for c, label in zip(chunks, labels, strict=True)
    ]
    search, scores = _learn_search(chunks, holding, folds)
    orders = [
        column.best_chunks(label.text, c, s)
        for label, c, s in zip(labels, chunks, scores, strict=True)
    ]
    column = replace(column, search=search, searched=_enough_chunks(orders, holding))

    served, cases = [], []
    for label, own, score, order, masks in zip(
        labels, chunks, scores, orders, holding, strict=True
    ):
        searched = order[: column.searched]
        served.append(spans := column.spans(label.text, own, score, searched))
        # A value that the search missed still shows what values look like.
        if missed := [
            order[m[order]][0] for m in masks if m[order].any() and not m[searched].any()
        ]:
            spans = column.spans(label.text, own, score, np.append(searched, missed))
        cases.append(Case(spans, _span_choices(column, label, spans)))

    problem, prior = Problem(cases), {SEARCH: 0.5, QUESTION: 0.5, BORDER: -2.0}
    held_out: dict[int, Ranked] = {}
    for fold in np.unique(folds):
        weights = problem.fit(folds != fold, prior, _RANKER_PENALTY)
        seen = _seen(column, [label for label in labels if label.fold != fold])
        for index in np.flatnonzero(folds == fold).tolist():
            ranked = served[index].scores(weights) - weights[STOP]
            held_out[index] = Ranked(labels[index].text, served[index].places, ranked, seen)
    ranker = problem.fit(folds >= 0, prior, _RANKER_PENALTY)
    column = replace(column, ranker=ranker, seen=_seen(column, labels))
    return column, [held_out[index] for index in range(len(labels))]


def _max_tokens(labels: Sequence[Located]) -> int:
    """Room for nearly all values and a quarter more, but not for one freak."""
    sizes = [
        np.ptp(label.text.words.covering(places), axis=0).max() + 1
        for label in labels
        for places in label.places
        if len(places)
    ]
    return min(int(1.25 * np.quantile(sizes or [8], 0.95, method="higher")) + 2, _LONGEST)


def _max_values(labels: Sequence[Located]) -> int:
    counts = np.array([len(label.places) for label in labels])
    return int(counts.max()) + 2 if (counts > 1).mean() >= 0.05 else 1


def _seen(column: Copied, labels: Sequence[Located]) -> frozenset[int]:
    values = (value for label in labels for value in label.values if column.kind.name == "text")
    return frozenset(column.code(column.kind.meaning_of_cell(value)) for value in values)


def _holds(chunks: Candidates, places: np.ndarray) -> np.ndarray:
    starts, ends = chunks.places[:, :1], chunks.places[:, 1:]
    return np.logical_or.reduce((starts <= places[:, 0]) & (places[:, 1] <= ends), axis=1)


def _learn_search(
    chunks: Sequence[Candidates], holding: Sequence[Sequence[np.ndarray]], folds: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Its weights, and each document's scores from a search that did not learn from it."""
    no_stop, cases = np.zeros(STOPS, bool), []
    for own, masks in zip(chunks, holding, strict=True):
        wrong = ~np.any([np.zeros(len(own), bool), *masks], axis=0)
        found = [np.append(mask, no_stop) for mask in masks if mask.any()]
        cases.append(Case(own, [Choice(mask, mask | np.append(wrong, no_stop)) for mask in found]))
    problem, prior = Problem(cases), {QUESTION: 1.0}
    # As with tf-idf, a word that is in every chunk tells little. Nor does one that stands once.
    rarity = np.log1p(sum(map(len, chunks)) / problem.counts.clip(min=1))
    scale = np.where(problem.counts > 1, rarity.clip(0.3, 3) / 3, 0)
    by_fold = {f: problem.fit(folds != f, prior, _SEARCH_PENALTY, scale) for f in np.unique(folds)}
    scores = [own.scores(by_fold[fold]) for own, fold in zip(chunks, folds, strict=True)]
    return problem.fit(folds >= 0, prior, _SEARCH_PENALTY, scale), scores


def _enough_chunks(orders: Sequence[np.ndarray], holding: Sequence[Sequence[np.ndarray]]) -> int:
    """The fewest that reach nearly as many of the values as the widest search does."""
    pairs = zip(orders, holding, strict=True)
    ranks = np.array([m[order].argmax() for order, masks in pairs for m in masks if m[order].any()])
    reached = [(ranks < count).sum() for count in _SEARCHES]
    return next(c for c, n in zip(_SEARCHES, reached, strict=True) if n >= 0.97 * reached[-1])


def _span_choices(column: Copied, label: Located, spans: Candidates) -> list[Choice]:
    values = [_cuts_of(column, label.text, places, spans) for places in label.places]
    found = [mask for mask in values if mask.any()]
    rivals = ~overlapping(spans.places, np.concatenate([np.empty((0, 2), int), *label.places]))
    stop_weight = _NEGATIVE_WEIGHT if column.max_values == 1 and values else 1.0
    return value_choices(
        found, rivals, stop_weight * (len(found) == len(values)), column.max_values
    )


def _cuts_of(column: Copied, text: Text, places: np.ndarray, spans: Candidates) -> np.ndarray:
    """The spans that are these places, or failing that, differ from them only by a sign."""
    if column.kind.name != "text":
        return overlapping(spans.places, places)
    words = text.words
    edges, wanted = (np.stack(words.covering(p), axis=1) for p in (spans.places, places))
    same = (edges[:, None] == wanted).all(axis=2).any(axis=1)
    if same.any():
        return same
    earlier = np.concatenate([[0], np.cumsum(words.exact > 0)])  # words, and no signs
    edges[:, 1] += 1
    wanted[:, 1] += 1
    return np.any((earlier[edges][:, None] == earlier[wanted]).all(axis=2), axis=1)
