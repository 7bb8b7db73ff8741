"""Learn where a field stands, and which span it is, from the words around it. It takes seconds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_qa.fields.column import Label
from robust_qa.fields.copied.column import Copied, Ranked
from robust_qa.fields.copied.copies import without_value
from robust_qa.fields.copied.deciding import overlapping
from robust_qa.fields.linear import BORDER, QUESTION, SEARCH, STOP, STOPS, Candidates
from robust_qa.fields.softmax import Case, Choice, Problem, value_choices
from robust_qa.fields.text import Text, documents_with
from robust_qa.values import Kind

_SEARCHES = 4, 8, 16  # chunks
_CLAUSE, _LONGEST = 40, 520  # words and signs; the second is room for 400 words
_SEARCH_PENALTY, _RANKER_PENALTY = 3.0, 0.3
_NEGATIVE_WEIGHT = 0.2
_COPY_WEIGHT = 0.3


@dataclass(frozen=True)
class Located(Label):
    places: list[np.ndarray]  # for each value, [places, 2]; there may be none

    @property
    def is_whole(self) -> bool:
        """Whether every value was found in the document."""
        return all(map(len, self.places))


def learn_ranking(
    heading: str, kind: Kind, labels: Sequence[Located], with_copies: bool
) -> tuple[Copied, list[Ranked], list[Ranked]]:
    """Also ranks each label's document, and its copy without the value, as if they were unseen."""
    optional = not all(label.places for label in labels)
    column = Copied(heading, kind, _max_tokens(labels), _max_values(labels), optional)
    folds = np.array([label.fold for label in labels])
    chunks = [column.chunks(label.text) for label in labels]
    holding = [
        [_holds(own, places) for places in label.places]
        for own, label in zip(chunks, labels, strict=True)
    ]
    search, search_without = _learn_search(chunks, holding, folds)
    scores = [own.scores(search_without[fold]) for own, fold in zip(chunks, folds, strict=True)]
    orders = list(map(column.best_chunks, (label.text for label in labels), chunks, scores))
    column = replace(column, search=search, searched=_enough_chunks(orders, holding))

    served, cases = [], []
    for n, label in enumerate(labels):
        order, searched = orders[n], orders[n][: column.searched]
        spans = column.spans(label.text, chunks[n], scores[n], searched)
        served.append((label.text, label.fold, spans))
        # A value that the search missed still shows what values look like.
        holders = [order[mask[order]] for mask in holding[n] if not mask[searched].any()]
        if missed := [own[0] for own in holders if len(own)]:
            spans = column.spans(label.text, chunks[n], scores[n], np.append(searched, missed))
        cases.append(Case(spans, _span_choices(column, label, spans)))
    for label in labels if with_copies and column.max_values == 1 else ():
        if copy := without_value(kind, label.text, label.places):
            spans = column.candidates(copy, search_without[label.fold])
            served.append((copy, label.fold, spans))
            cases.append(Case(spans, value_choices([], np.ones(len(spans), bool), _COPY_WEIGHT, 1)))

    problem, prior = Problem(cases), {SEARCH: 0.5, QUESTION: 0.5, BORDER: -2.0}
    fold_of = np.array([fold for _, fold, _ in served])
    rankers = {f: problem.fit(fold_of != f, prior, _RANKER_PENALTY) for f in np.unique(folds)}
    seen = {f: _seen(column, [label for label in labels if label.fold != f]) for f in rankers}
    # A pair of words is known to a labelled document's model only if another document has it.
    documents = documents_with([label.text for label in labels])
    known, ranked = documents > 1, []
    for text, fold, spans in served:
        own = spans.scores(rankers[fold]) - rankers[fold][STOP]
        ranked.append(Ranked(text, spans.places, own, seen[fold], known))
    ranker = problem.fit(fold_of >= 0, prior, _RANKER_PENALTY)
    column = replace(column, ranker=ranker, seen=_seen(column, labels), known=documents > 0)
    return column, ranked[: len(labels)], ranked[len(labels) :]


def _max_tokens(labels: Sequence[Located]) -> int:
    """Room for nearly all values and a quarter more, but not for one freak. Clauses vary more."""
    sizes = [
        np.ptp(label.text.words.covering(places), axis=0).max() + 1
        for label in labels
        for places in label.places
        if len(places)
    ]
    usual = np.quantile(sizes or [8], 0.95, method="higher")
    return min(int((2 if usual > _CLAUSE else 1.25) * usual) + 2, _LONGEST)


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
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Its weights, and for each fold those that did not learn from it."""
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
    return problem.fit(folds >= 0, prior, _SEARCH_PENALTY, scale), by_fold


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
