"""Learn where a field stands, and which span it is, from the words around it. It takes seconds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_qa.fields.copied.deciding import overlapping
from robust_qa.fields.copied.field import Field, Ranked, Text
from robust_qa.fields.copied.linear import BORDER, QUESTION, SEARCH, STOP, STOPS, Stretches
from robust_qa.fields.copied.softmax import Case, Choice, Problem, value_choices
from robust_qa.fields.words import code_of
from robust_qa.task.examples import Example
from robust_qa.values import Kind

_SEARCHES = 4, 8, 16  # chunks
_LONGEST = 160  # words and signs
_SEARCH_PENALTY, _RANKER_PENALTY = 3.0, 0.3
_NEGATIVE_WEIGHT = 0.2


@dataclass(frozen=True)
class Labelled:
    """One cell of the user's table."""

    example: Example
    text: Text
    fold: int
    places: list[np.ndarray]  # for each value, [places, 2]; there may be none

    @property
    def is_whole(self) -> bool:
        """Whether every value was found in the document."""
        return all(map(len, self.places))


def learn_ranking(
    heading: str, kind: Kind, cells: Sequence[Labelled]
) -> tuple[Field, list[Ranked]]:
    """Also returns each cell's spans as they are ranked by a model that did not learn from it."""
    field = Field(
        heading, kind, _longest(cells), _most(cells), optional=not all(c.places for c in cells)
    )
    folds = np.array([cell.fold for cell in cells])
    chunks = [field.chunks(cell.text) for cell in cells]
    holding = [
        [_holds(c, places) for places in cell.places] for c, cell in zip(chunks, cells, strict=True)
    ]
    search, scores = _learn_search(chunks, holding, folds)
    orders = [
        field.best_chunks(cell.text, c, s) for cell, c, s in zip(cells, chunks, scores, strict=True)
    ]
    field = replace(field, search=search, searched=_enough_chunks(orders, holding))

    served, cases = [], []
    for cell, own, score, order, masks in zip(cells, chunks, scores, orders, holding, strict=True):
        searched = order[: field.searched]
        served.append(spans := field.spans(cell.text, own, score, searched))
        # A value that the search missed still shows what values look like.
        if missed := [
            order[m[order]][0] for m in masks if m[order].any() and not m[searched].any()
        ]:
            spans = field.spans(cell.text, own, score, np.append(searched, missed))
        cases.append(Case(spans, _span_choices(field, cell, spans)))

    problem, prior = Problem(cases), {SEARCH: 0.5, QUESTION: 0.5, BORDER: -2.0}
    held_out: dict[int, Ranked] = {}
    for fold in np.unique(folds):
        weights = problem.fit(folds != fold, prior, _RANKER_PENALTY)
        seen = _seen(kind, [cell for cell in cells if cell.fold != fold])
        for index in np.flatnonzero(folds == fold).tolist():
            ranked = served[index].scores(weights) - weights[STOP]
            held_out[index] = Ranked(cells[index].text.text, served[index].places, ranked, seen)
    ranker = problem.fit(folds >= 0, prior, _RANKER_PENALTY)
    field = replace(field, ranker=ranker, seen=_seen(kind, cells))
    return field, [held_out[index] for index in range(len(cells))]


def _longest(cells: Sequence[Labelled]) -> int:
    """Room for nearly all values and a quarter more, but not for one freak."""
    sizes = [
        np.ptp(cell.text.words.covering(places), axis=0).max() + 1
        for cell in cells
        for places in cell.places
        if len(places)
    ]
    return min(int(1.25 * np.quantile(sizes or [8], 0.95, method="higher")) + 2, _LONGEST)


def _most(cells: Sequence[Labelled]) -> int:
    counts = np.array([len(cell.places) for cell in cells])
    return int(counts.max()) + 2 if (counts > 1).mean() >= 0.05 else 1


def _seen(kind: Kind, cells: Sequence[Labelled]) -> frozenset[int]:
    values = (value for cell in cells for value in cell.example.values)
    return frozenset(code_of(kind.meaning_of_cell(value)) for value in values)


def _holds(chunks: Stretches, places: np.ndarray) -> np.ndarray:
    starts, ends = chunks.places[:, :1], chunks.places[:, 1:]
    return np.logical_or.reduce((starts <= places[:, 0]) & (places[:, 1] <= ends), axis=1)


def _learn_search(
    chunks: Sequence[Stretches], holding: Sequence[Sequence[np.ndarray]], folds: np.ndarray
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


def _span_choices(field: Field, cell: Labelled, spans: Stretches) -> list[Choice]:
    values = [_cuts_of(field, cell.text, places, spans) for places in cell.places]
    found = [mask for mask in values if mask.any()]
    rivals = ~overlapping(spans.places, np.concatenate([np.empty((0, 2), int), *cell.places]))
    stop_weight = _NEGATIVE_WEIGHT if field.most == 1 and values else 1.0
    return value_choices(found, rivals, stop_weight * (len(found) == len(values)), field.most)


def _cuts_of(field: Field, text: Text, places: np.ndarray, spans: Stretches) -> np.ndarray:
    """The spans that are these places, or failing that, differ from them only by a sign."""
    if field.kind.name != "text":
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
