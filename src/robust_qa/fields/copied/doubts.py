"""Doubts about a value that has no rival: its place, its size, or a later line that changes it.

Each is measured against the labelled documents, so that what is usual in them is never a doubt.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from robust_qa.documents.sentences import sentence_around
from robust_qa.fields.copied.features import CELL_BORDER, question_match
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Value
from robust_qa.values import Kind

_REACH = 12  # words and signs on either side of a later value
_USUAL = 0.07  # the share of the labelled documents from which on a sign of a change means nothing
_FALSE_ALARM = 1.5  # what marking a value's usual place costs, against passing a stand-in
_DECADE = 3652  # days
_CENTS = re.compile(r"\d[.,]\d\d(?!\d)")


@dataclass(frozen=True)
class Doubts:
    least_score: float | None = None  # by the ranker, below which a value's place is unusual
    sizes: Sequence[float] = ()  # the least and the greatest that are no surprise
    changes: Sequence[str] = ()  # those of `later_lines`' signs that are rare in this column

    def of(
        self, heading: str, kind: Kind, text: Text, known: np.ndarray, value: Value, score: float
    ) -> Iterator[str]:
        if self.least_score is not None and score < self.least_score:
            yield "Check that this is the right value: it stands in an unusual place."
        size = kind.size(kind.meaning_of_cell(value.value))
        if self.sizes and size and not self.sizes[0] <= abs(size) <= self.sizes[1]:
            yield f"Check {value.text}: it is far outside the values in your table."
        lines = later_lines(heading, kind, text, known, value) if self.changes else {}
        if places := [place for sign, place in lines.items() if sign in self.changes]:
            sentence = _short(sentence_around(text.text, *places[0]))
            yield f"Check whether a later line changes it: {sentence}"


def _short(words: str) -> str:
    return f"“{words if len(words) < 160 else words[:150] + '…'}”"


def later_lines(
    heading: str, kind: Kind, text: Text, known: np.ndarray, value: Value
) -> dict[str, tuple[int, int]]:
    """Another value, or this name again, among words that no labelled document has.

    By the sign that it gives: it is only "there", it "names" the column, it comes "last", or both.
    """
    words = text.words
    found: dict[str, tuple[int, int]] = {}
    is_pair = text.is_letters & np.roll(text.is_letters, -1) & (np.diff(words.line, append=-1) == 0)
    is_new = ~known[text.pairs.numbers] & np.stack([text.is_letters, is_pair], axis=1)
    names = question_match(words, heading) > 0
    places = _later_places(kind, text, value)
    for place, first, last in zip(places.tolist(), *words.covering(places), strict=True):
        line = words.line[first]
        low = max(words.line_starts[line], first - _REACH)
        high = min(words.line_starts[words.line[last] + 1], last + _REACH)
        # A sentence or a label, and no row of a table.
        borders = (words.word[low:high] == np.uint64(CELL_BORDER)).sum()
        if borders > 1 or text.is_letters[low:high].sum() < (words.exact[low:high] > 0).sum() / 3:
            continue
        is_last, new = len(words) - last <= _REACH or line == words.line[-1], is_new[low:high].sum()
        signs = ["there", "names"] if names[low:high].any() else ["there"]
        if new > 2:
            found |= dict.fromkeys(signs, tuple(place))
        if new and is_last:
            found |= dict.fromkeys((f"last {sign}" for sign in signs), tuple(place))
    return found


def _later_places(kind: Kind, text: Text, value: Value) -> np.ndarray:
    if kind.name == "text":
        start = text.text.rfind(value.text, value.end)
        return np.array([[start, start + len(value.text)]] if start > 0 else [], int).reshape(-1, 2)
    mentions = text.mentions(kind)
    own = abs(mentions.sizes[np.searchsorted(mentions.places[:, 0], value.start)])
    sizes, same, repeats = np.unique(abs(mentions.sizes), return_inverse=True, return_counts=True)
    rivals = (sizes != own) & (repeats == 1) & (own / 10 <= sizes) & (sizes <= 10 * own)
    places = mentions.places[rivals[same] & (mentions.places[:, 0] > value.end)]
    if kind.name != "number":
        return places
    # Amounts stand among counts and codes, and a corrected one is written like the first.
    alike = [_are_alike(value.text, text.text[start:end]) for start, end in places.tolist()]
    return places[np.array(alike, bool)]


def _are_alike(one: str, other: str) -> bool:
    if one.isdigit():
        return other.isdigit() and len(one) == len(other)
    both_have_units = not any(
        number[0].isdigit() and number[-1].isdigit() for number in (one, other)
    )
    return both_have_units or bool(_CENTS.search(one)) == bool(_CENTS.search(other))


def rare_signs(lines: Sequence[dict[str, tuple[int, int]]]) -> list[str]:
    signs = "there", "names", "last there", "last names"
    return [sign for sign in signs if sum(sign in own for own in lines) <= _USUAL * len(lines)]


def least_score(values: np.ndarray, stand_ins: np.ndarray) -> float:
    """What best parts the scores of values from the best scores in the copies that lack them."""
    limits = np.linspace(-6, 6, 49)[:, None]
    # Soft steps, so that the limit lies well between the two, and not at one document's score.
    alarms, misses = np.tanh(limits - values), np.tanh(stand_ins - limits)
    return float(limits[(_FALSE_ALARM * alarms.mean(axis=1) + misses.mean(axis=1)).argmin(), 0])


def usual_sizes(kind: Kind, values: Sequence[str]) -> list[float]:
    """In whole decades or powers of ten, which give no document's value away."""
    sizes = [abs(size) for value in values if (size := kind.size(kind.meaning_of_cell(value)))]
    if not sizes:
        return []
    if kind.name == "date":
        return [(min(sizes) // _DECADE - 1) * _DECADE, (max(sizes) // _DECADE + 3) * _DECADE]
    low, high = math.log10(min(sizes) / 4), math.log10(max(sizes) * 4)
    return [10 ** math.floor(low), 10 ** math.ceil(high)]
