"""From scored spans to a cell's values: none, one or several, and the chance that this is right.

Values are taken one at a time, until "nothing more" outweighs the best that is left. All places
of one value pool their weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from robust_qa.fields.linear import (
    RANKER,
    READER,
    SEEN,
    STOP,
    STOPS,
    Candidates,
    Features,
    measured,
)

SHORTLIST = 48  # spans
_RELUCTANCE = 4


@dataclass(frozen=True)
class Shortlist:
    """A cell's best spans, with all that is known of each."""

    places: np.ndarray
    meanings: Sequence[str]
    phrases: Sequence[str]  # a text's words, each between spaces; empty for a date or a number
    ranker: np.ndarray
    reader: np.ndarray  # over "no answer"; 0 where the reader was not asked
    seen: np.ndarray  # whether another document of the user's table has this value

    def candidates(self) -> Candidates:
        scores = {RANKER: self.ranker, READER: self.reader, SEEN: self.seen}
        whole = Features.of(len(self.places), [measured(*item) for item in scores.items()])
        return Candidates.without_words(self.places, whole)

    def rivals_of(self, spans: Sequence[int]) -> np.ndarray:
        """The spans that are other values, and not just a longer or shorter cut of these."""
        meanings = {self.meanings[span] for span in spans}
        same = np.array([meaning in meanings for meaning in self.meanings], bool)
        own = [self.phrases[span] for span in spans if self.phrases[span]]
        nested = [any(a in b or b in a for b in own) and bool(a) for a in self.phrases]
        return ~overlapping(self.places, self.places[same]) & ~np.array(nested, bool)


@dataclass(frozen=True)
class Decision:
    shortlist: Shortlist
    spans: list[int]  # into the shortlist: the best place of each value, the likeliest value first
    probability: float  # of just these values
    weakest: float  # the log weight of the last value taken, or else of "nothing"
    ranking: list[tuple[int, float]]  # every value's best place and its chance to be taken first


def overlapping(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    pairs = (places[:, :1] < others[:, 1]) & (others[:, 0] < places[:, 1:])
    return np.logical_or.reduce(pairs, axis=1)


def decide_values(
    shortlist: Shortlist, weights: np.ndarray, max_values: int, optional: bool, eagerness: float
) -> Decision:
    scores = shortlist.candidates().scores(weights)
    mass, stops = np.exp(scores.clip(max=200)), np.exp(weights[STOP : STOP + STOPS].astype(float))
    _, value = np.unique(np.array(shortlist.meanings, str), return_inverse=True)
    pooled = np.bincount(value, mass)
    best_place = {value[span]: int(span) for span in np.argsort(scores, kind="stable")}
    ranking = [
        (best_place[n], float(pooled[n] / (mass.sum() + stops[0])))
        for n in np.argsort(-pooled, kind="stable")
    ]

    taken: list[int] = []
    cuts = []  # each value's weight, with that of its longer and shorter cuts
    left = np.ones(len(mass), bool)
    for span, _ in ranking:
        if not left[span]:
            continue
        rivals = shortlist.rivals_of([span])
        weight = mass[left & ~rivals].sum()
        # Where every labelled document has a value, a doubtful one is of more use than a blank.
        evidence = eagerness * weight if optional or taken else _RELUCTANCE * mass.sum()
        if len(taken) == max_values or evidence < stops[min(len(taken), STOPS - 1)]:
            break
        taken.append(span)
        cuts.append(weight)
        left &= rivals

    chosen, rest, probability = pooled[value[taken]], mass[left].sum(), 1.0
    for count, (weight, with_cuts) in enumerate(zip(chosen, cuts, strict=True)):
        probability *= weight / (with_cuts + rest + stops[min(count, STOPS - 1)])
    if len(taken) < max_values:
        stop = stops[min(len(taken), STOPS - 1)]
        probability *= stop / (stop + rest)
    weakest = float(np.log(min(chosen, default=stops[0])))
    return Decision(shortlist, taken, float(probability), weakest, ranking)
