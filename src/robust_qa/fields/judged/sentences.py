"""A document as a judged column sees it: sentences, and the words and the meaning of each."""

import re
from weakref import WeakKeyDictionary

import numpy as np

from robust_qa.documents.document import TICKED, UNTICKED
from robust_qa.fields.judged.embedder import WIDTH, Embedder
from robust_qa.fields.linear import TABLE, hashed
from robust_qa.fields.text import LETTERS, Text, Words

_BOXES = TICKED + UNTICKED
_END = re.compile(r"(?<=[.;!])\s|(?<=[。！？])|\n\s*\n")
# A form's line ends here however short it is, unless more boxes follow.
_FORM_LINE = re.compile(
    rf"^(?:.{{1,40}}[:?|\t] *\S.{{0,30}}|.*[{_BOXES}].*)$(?!\s*[{_BOXES}])", re.M
)
_BOX_FIRST = re.compile(rf"{UNTICKED}[^{_BOXES}\n]*")
_BOX_LAST = re.compile(rf"[^{_BOXES}:?]{{0,80}}{UNTICKED}")
_SHORTEST = 8  # words and signs; a shorter piece, such as a clause's title, joins the next
_LONGEST = 100


class Sentences:
    def __init__(self, text: str) -> None:
        self._said = "\n".join(map(_without_unticked, text.split("\n")))
        words = Words.of(self._said)
        edges = _edges(words, text)
        first, after = edges[:-1], edges[1:]
        self.places = np.stack([words.starts[first], words.ends[after - 1]], axis=1)
        # Each sentence's distinct terms: hashed stems, and pairs of them. Digits are hidden.
        codes = np.where(np.isin(words.shape, LETTERS), words.stem, words.word)
        stems = hashed("stem", codes)[0].astype(int)
        self.stems = stems[words.exact > 0]  # without signs
        owners = np.repeat(np.arange(len(first)), after - first)
        pairs = hashed("pair", stems[:-1], stems[1:])[0].astype(int)
        distinct = np.union1d(owners * TABLE + stems, owners[:-1] * TABLE + pairs)
        self.owners, self.terms = np.divmod(distinct, TABLE)
        self._vectors: dict[Embedder | None, np.ndarray] = {None: np.empty((len(first), 0))}

    def vectors(self, embedder: Embedder | None) -> np.ndarray:
        if embedder and embedder not in self._vectors:
            each = [embedder.vector(self._said[start:end]) for start, end in self.places.tolist()]
            self._vectors[embedder] = np.reshape(each, (-1, WIDTH))
        return self._vectors[embedder]


_SENTENCES: WeakKeyDictionary[Text, Sentences] = WeakKeyDictionary()  # the columns share them


def sentences_of(text: Text) -> Sentences:
    if text not in _SENTENCES:
        _SENTENCES[text] = Sentences(text.text)
    return _SENTENCES[text]


def _without_unticked(line: str) -> str:
    """A form does not say what stands beside an empty box."""
    if UNTICKED not in line:
        return line
    option = _BOX_LAST if line.rstrip(" |\r")[-1] in _BOXES else _BOX_FIRST
    return option.sub(lambda found: " " * len(found[0]), line)


def _edges(words: Words, text: str) -> np.ndarray:
    """The first word of each sentence, and the number of words."""
    soft, hard = (
        np.searchsorted(words.starts, [found.end() for found in end.finditer(text)]).tolist()
        for end in (_END, _FORM_LINE)
    )
    edges, always = [0], {*hard, len(words)}
    for edge in sorted({*soft, *always}):
        size = edge - edges[-1]
        if size >= _SHORTEST or (size and edge in always):
            edges += np.linspace(edges[-1], edge, 2 + size // _LONGEST).astype(int).tolist()[1:]
    return np.array(edges)
