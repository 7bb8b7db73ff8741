"""Long documents are mostly windows without an answer. Keep those that are worth reading."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from robust_qa.task.examples import Example
from robust_qa.task.windows import Windows
from robust_qa.task.words import WORD

EVERY_WINDOW = 1_000_000  # a search that leaves nothing out
USUAL_SEARCH = 3  # windows, besides the opening; more gained no F1
LAST_TURN = 4  # by which 16 times the first windows have been read
_SEARCHES = USUAL_SEARCH, 8, 16, 32
_IN_REACH = 0.9  # of the answers in documents that have more windows than are searched
_FEWEST_LONG = 20  # questions on such documents
_MOST_WORDS = 128  # of a question; each costs a pass over the windows
_SATURATION = 1.2  # BM25's k1

_ENDING = re.compile(r"(?<=\w{3})(ies|ied|ing|es|ed|[sey])$")
# Documents seldom use these, so BM25 would take them for the question's most telling words.
_ASKING = re.compile(r"wh(at|ich|om?|ose|en|ere|y)|how|do|does|did", re.IGNORECASE)


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    """Tokens would tell "Copy" from "copy", and both from "copies"."""
    stem = _ENDING.sub("", word.casefold())
    return stem[:6] if stem.isalpha() else stem


def _places_of_stems(text: str) -> dict[str, list[int]]:
    places = defaultdict(list)
    for word in WORD.finditer(text):
        places[_stem(word[0])].append(word.start())
    return places


def word_match(examples: Sequence[Example], windows: Windows) -> np.ndarray:
    """BM25 of each window for its question's words, among the windows of that passage."""
    match, places_in = np.zeros(len(windows)), lru_cache(maxsize=16)(_places_of_stems)
    starts = windows.passage_spans[windows.first, 0]
    ends = windows.passage_spans[windows.first + windows.size - 1, 1]
    for index in np.flatnonzero(np.diff(windows.window_bounds) > 1).tolist():
        rows, places = windows.of_example(index), places_in(examples[index].context)
        words = WORD.findall(examples[index].question)[:_MOST_WORDS]
        for stem in sorted({_stem(word) for word in words if not _ASKING.fullmatch(word)}):
            before, through = np.searchsorted(places.get(stem, []), [starts[rows], ends[rows]])
            counts = through - before
            rarity = np.log((len(rows) + 1) / (np.count_nonzero(counts) + 0.5))
            match[rows] += rarity * counts / (counts + _SATURATION)
    return match


def reading_turns(examples: Sequence[Example], windows: Windows, count: int) -> np.ndarray:
    """When each window is read. Turn 0 has the opening and the `count` best matches.

    Each later turn doubles what has been read. Where that would finish a passage, as it does any
    short one, there is little to save, and the turn before takes all of it.
    """
    sizes, first = np.diff(windows.window_bounds)[windows.example], count + 1
    if not (sizes > 2 * first).any():
        return np.zeros(len(windows), int)
    match = word_match(examples, windows)
    match[np.unique(windows.example, return_index=True)[1]] = np.inf
    order = np.lexsort((-match, windows.example))
    rank = np.empty(len(windows), int)
    rank[order] = np.arange(len(windows)) - windows.window_bounds[windows.example[order]]
    turns = np.ceil(np.log2((rank + 1) / first))
    return np.minimum(turns, np.ceil(np.log2(sizes / first)) - 1).clip(min=0).astype(int)


def fitted_search(examples: Sequence[Example], windows: Windows, otherwise: int) -> int:
    """How few of `windows` to read first, so that nearly all of the user's answers are in them."""
    starts = windows.passage_spans[windows.first, 0]
    ends = windows.passage_spans[windows.first + windows.size - 1, 1]
    holds = np.array(
        [
            any(start <= answer.start and answer.end <= end for answer in examples[index].answers)
            for index, start, end in zip(windows.example, starts, ends, strict=True)
        ],
        bool,
    )
    for count in _SEARCHES:
        later = reading_turns(examples, windows, count) > 0
        long = np.intersect1d(windows.example[holds], windows.example[later])
        if len(long) < _FEWEST_LONG:
            return otherwise if count == USUAL_SEARCH else count
        if np.isin(long, windows.example[holds & ~later]).mean() >= _IN_REACH:
            return count
    return EVERY_WINDOW
