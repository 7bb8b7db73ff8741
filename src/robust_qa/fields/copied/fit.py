"""Learn a copied column. Each step learns from what the one before says of unseen documents.

So the weighing of ranker and reader, and the estimate, meet scores like a new document's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_qa.fields.column import Label, Learned
from robust_qa.fields.copied.column import Copied, Ranked
from robust_qa.fields.copied.deciding import Decision, Shortlist
from robust_qa.fields.copied.doubts import Doubts, later_lines, least_score, rare_signs, usual_sizes
from robust_qa.fields.copied.ranking import Located, learn_ranking
from robust_qa.fields.linear import FIXED, RANKER, READER, SEEN, STOP, STOPS, TABLE
from robust_qa.fields.softmax import Case, Problem, value_choices
from robust_qa.values import Kind, learn_kind

_MOST_EAGER = 2.0  # as the saved reader is bolder than those of the folds
_NEARLY_ALWAYS = 0.85
_FINDABLE = 0.3  # the share of a column's values that must stand in their documents


@dataclass(frozen=True)
class LearnedCopy(Learned):
    """With the held-out steps, which the reader goes on from."""

    column: Copied
    labels: Sequence[Located]
    ranked: Sequence[Ranked]
    by_words: Sequence[Decision]

    def not_found(self, label: int) -> list[str]:
        pairs = zip(self.labels[label].values, self.labels[label].places, strict=True)
        return [value for value, places in pairs if not len(places)]


def learn_copied(
    heading: str, labels: Sequence[Label], without: Sequence[str] = ()
) -> LearnedCopy | str:
    """By the words alone. If it cannot be learned, why not."""
    kind = learn_kind([label.values for label in labels], [label.text.text for label in labels])
    located = [Located(one.example, one.text, one.fold, _places(kind, one)) for one in labels]
    found = [len(places) > 0 for label in located for places in label.places]
    if not found:
        return "no row has a value for it"
    if np.mean(found) < _FINDABLE:
        return f"{sum(found) or 'none'} of its {len(found)} values stand in their documents"
    column, ranked, copies = learn_ranking(heading, kind, located, "copies" not in without)
    column, weights, decisions = _weighed(
        column, located, list(map(column.shortlist, ranked)), reads=False
    )
    column = replace(column, by_words=weights)
    if "doubts" not in without:
        column = replace(column, doubts=_doubts(column, located, ranked, decisions, copies))
    return LearnedCopy(
        column, located, list(map(column.cell, ranked, decisions)), ranked, decisions
    )


def with_reader(learned: LearnedCopy, scores: Sequence[np.ndarray]) -> LearnedCopy:
    """`scores` are a reader's, for each label's ranked spans, from the folds that left it out."""
    column, ranked = learned.column, learned.ranked
    shortlists = list(map(column.shortlist, ranked, scores))
    column, weights, decisions = _weighed(column, learned.labels, shortlists, reads=True)
    cells = [
        column.cell(own, read if column.wants_reader(quick) else quick)
        for own, quick, read in zip(ranked, learned.by_words, decisions, strict=True)
    ]
    return replace(learned, column=replace(column, with_reader=weights), held_out=cells)


def usual_weights(column: Copied, reads: bool) -> list[float]:
    weights, trust = np.zeros(FIXED), 0.6 if reads else 1.0  # the two know much the same
    stops = column.ranker[STOP : STOP + STOPS]
    weights[STOP : STOP + STOPS] = trust * (stops - stops[0])
    weights[[RANKER, READER, SEEN]] = trust, 0.5 * reads, 0.5
    return weights.tolist()


def _doubts(
    column: Copied,
    labels: Sequence[Located],
    ranked: Sequence[Ranked],
    decisions: Sequence[Decision],
    copies: Sequence[Ranked],
) -> Doubts:
    heading, kind, lines = column.heading, column.kind, []
    for own, cell in zip(ranked, map(column.cell, ranked, decisions), strict=True):
        lines += [later_lines(heading, kind, own.text, own.known, value) for value in cell.values]
    scores = np.array([one.shortlist.ranker[one.spans[0]] for one in decisions if one.spans])
    least = None
    if copies and len(scores) > _NEARLY_ALWAYS * len(labels):  # or else the blanks have taught it
        least = least_score(scores, np.array([copy.scores.max(initial=-20) for copy in copies]))
    sizes = usual_sizes(kind, [value for label in labels for value in label.values])
    return Doubts(least, sizes, rare_signs(lines))


def _places(kind: Kind, label: Label) -> list[np.ndarray]:
    places = [kind.places(value, label.text.text) for value in label.values]
    if len(places) == 1 and not places[0] and (marked := label.example.label):
        places = [[(marked.start, marked.end)]]
    return [np.array(own, int).reshape(-1, 2) for own in places]


def _weighed(
    column: Copied, labels: Sequence[Located], shortlists: Sequence[Shortlist], reads: bool
) -> tuple[Copied, list[float], list[Decision]]:
    """Weights from all labels, and each label's decision by those from the other folds."""
    problem = Problem([_case(column, *pair) for pair in zip(labels, shortlists, strict=True)])
    prior, scale = dict(enumerate(usual_weights(column, reads))), np.ones(TABLE)
    scale[[RANKER, READER]] = 0.3

    def fit(learn_from: np.ndarray) -> list[float]:
        return problem.fit(learn_from, prior, 1.0, scale)[:FIXED].tolist()

    folds = np.array([label.fold % 3 for label in labels])
    by_fold = {fold: fit(folds != fold) for fold in set(folds)}
    weights = [by_fold[fold] for fold in folds]
    if column.max_values > 1:  # one more raises F1 if its chance is over half of the column's F1
        decisions = list(map(replace(column, eagerness=1).decide, shortlists, weights))
        eagerness = 2 / max(_f1(column, labels, decisions), 0.01) - 1
        column = replace(column, eagerness=min(eagerness, _MOST_EAGER))
    return column, fit(folds >= 0), list(map(column.decide, shortlists, weights))


def _f1(column: Copied, labels: Sequence[Located], decisions: Sequence[Decision]) -> float:
    matched = total = 0
    for label, decision in zip(labels, decisions, strict=True):
        given = {decision.shortlist.meanings[span] for span in decision.spans}
        matched += len(given & set(map(column.kind.meaning_of_cell, label.values)))
        total += len(given) + len(label.values)
    return 2 * matched / total


def _case(column: Copied, label: Located, shortlist: Shortlist) -> Case:
    masks = [
        _is_value(column.kind, value, places, shortlist)
        for value, places in zip(label.values, label.places, strict=True)
    ]
    found = [mask for mask in masks if mask.any()]
    rivals = shortlist.rivals_of([int(mask.argmax()) for mask in found])
    # Where the value is not on the shortlist, "nothing" is the best that can be said.
    stops = column.max_values > 1 or not found
    choices = value_choices(found, rivals, stops, column.max_values)
    return Case(shortlist.candidates(), choices if label.is_whole else [])


def _is_value(kind: Kind, value: str, places: np.ndarray, shortlist: Shortlist) -> np.ndarray:
    same = np.array(shortlist.meanings, str) == kind.meaning_of_cell(value)
    if same.any() or not len(same) or not len(places):
        return same
    # A long value has many cuts, and the nearest one is far better than nothing.
    starts, ends = shortlist.places[:, :1], shortlist.places[:, 1:]
    shared = np.minimum(ends, places[:, 1]) - np.maximum(starts, places[:, 0])
    together = np.maximum(ends, places[:, 1]) - np.minimum(starts, places[:, 0])
    nearness = (shared / together).max(axis=1)
    return (nearness == nearness.max()) & (nearness > 0)
