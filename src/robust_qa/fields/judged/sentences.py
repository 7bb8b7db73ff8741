"""A document as a judged column sees it: sentences, and the words of each."""

import re
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from robust_qa.documents.document import TICKED, UNTICKED
from robust_qa.fields.linear import TABLE, hashed
from robust_qa.fields.text import Text

_BOX = f"[{TICKED}{UNTICKED}]"
_END = re.compile(rf"(?<=[.;!?])\s+|(?<=[。！？])|\n\s*\n|\n(?=[^\n:]{{1,40}}:|.*{_BOX})|\Z")
_SHORTEST = 8  # words and signs; a shorter piece, such as a clause's title, joins the next
_LONGEST = 100


@dataclass(frozen=True)
class Sentences:
    places: np.ndarray  # [sentences, 2]
    # Each sentence's distinct stems and pairs of stems, as numbers into a table of weights.
    owners: np.ndarray
    terms: np.ndarray
    vectors: dict[str, np.ndarray] = field(default_factory=dict)  # by embedder


_SENTENCES: WeakKeyDictionary[Text, Sentences] = WeakKeyDictionary()  # the columns share them


def sentences_of(text: Text) -> Sentences:
    if text not in _SENTENCES:
        _SENTENCES[text] = _cut(text)
    return _SENTENCES[text]


def _cut(text: Text) -> Sentences:
    words, edges = text.words, [0]
    for edge in np.searchsorted(words.starts, [end.start() for end in _END.finditer(text.text)]):
        size = edge - edges[-1]
        if size >= _SHORTEST or (size and edge == len(words)):
            edges += np.linspace(edges[-1], edge, 2 + size // _LONGEST).astype(int).tolist()[1:]
    first, after = np.array(edges[:-1], int), np.array(edges[1:], int)
    owners = np.repeat(np.arange(len(first)), after - first)
    stems = np.where(text.is_letters, words.stem, words.word)  # which hides digits
    terms = [hashed("stem", stems)[0], hashed("stems", stems, np.roll(stems, -1))[0]]
    distinct = np.unique(owners * TABLE + np.array(terms, int))
    places = np.stack([words.starts[first], words.ends[after - 1]], axis=1)
    return Sentences(places, *np.divmod(distinct, TABLE))
