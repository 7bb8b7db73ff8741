"""A document as its columns see it: arrays of hashed words, and the places of its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from robust_qa.documents import Document
from robust_qa.documents.sentences import sentence_around
from robust_qa.fields.linear import TABLE, Features, code_of, hashed
from robust_qa.tables.cells import Value
from robust_qa.task.words import TOKEN
from robust_qa.values import Kind

_DIGIT, _RUN = re.compile(r"\d"), re.compile(r"(.)\1+")
_STEM = 5  # letters


@lru_cache(maxsize=2**17)
def _codes(token: str) -> tuple[int, int, int, int]:
    folded = token.casefold()
    shape = "".join(
        "0" if sign.isdigit() else "A" if sign.isupper() else "a" if sign.isalpha() else sign
        for sign in token
    )
    is_word = token[0].isalnum()
    return (
        code_of(_DIGIT.sub("0", folded)),
        code_of(_RUN.sub(r"\1", shape)),
        code_of(folded) * is_word,
        code_of(folded[:_STEM]) * is_word,
    )


@dataclass(frozen=True)
class Words:
    """Each array has an entry for each word or sign of `text`."""

    text: str
    starts: np.ndarray
    ends: np.ndarray
    word: np.ndarray  # in lower case, with every digit as 0
    shape: np.ndarray  # such as Aa or 0
    exact: np.ndarray  # in lower case; 0 for a sign
    stem: np.ndarray

    @classmethod
    def of(cls, text: str, token_pattern: re.Pattern[str] = TOKEN) -> "Words":
        parts = token_pattern.split(text)  # spaces and tokens in turn
        edges = np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)))
        numbers: dict[str, int] = {}
        tokens = [numbers.setdefault(token, len(numbers)) for token in parts[1::2]]
        codes = np.array([_codes(token) for token in numbers], np.uint64).reshape(-1, 4)
        return cls(text, edges[:-1:2], edges[1::2], *codes[tokens].T)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def line(self) -> np.ndarray:
        """The number of each word's line, not counting empty ones."""
        breaks = [found.start() for found in re.finditer("\n", self.text)]
        return np.unique(np.searchsorted(breaks, self.starts), return_inverse=True)[1]

    @cached_property
    def line_starts(self) -> np.ndarray:
        """[lines + 1]: the first word of each."""
        return np.searchsorted(self.line, np.arange(self.line[-1] + 2))

    @cached_property
    def heading_lines(self) -> np.ndarray:
        """For a table's row, the last line with as many cells and no number, on any page; or -1."""
        borders = np.bincount(self.line, self.word == np.uint64(code_of("|")))
        numbers = np.bincount(self.line, (self.exact > 0) & ~np.isin(self.shape, LETTERS))
        headings, last = np.full(len(borders), -1), dict[float, int]()
        for line in np.flatnonzero(borders > 1).tolist():
            headings[line] = last.get(borders[line], -1)
            if not numbers[line]:
                last[borders[line]] = line
        return headings

    def covering(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and last word of each [start, end) in the text."""
        first = np.searchsorted(self.ends, places[:, 0], side="right")
        return first, np.searchsorted(self.starts, places[:, 1]) - 1


LETTERS = Words.of("a A Aa").shape


@dataclass(frozen=True)
class Mentions:
    """The places of all dates, or numbers, or durations in a document."""

    places: np.ndarray
    meanings: Sequence[str]
    sizes: np.ndarray


class Text:
    """A document, with what its columns share."""

    def __init__(self, document: Document) -> None:
        self.document, self.text = document, document.text
        self._mentions: dict[Kind, Mentions] = {}

    @classmethod
    def of(cls, text: str, name: str = "") -> "Text":
        return cls(Document(name, Path(name), text))

    @cached_property
    def words(self) -> Words:
        return Words.of(self.text)

    @cached_property
    def pairs(self) -> Features:
        """Each word, and it with the next."""
        word = self.words.word
        pairs = hashed("pair", word, np.roll(word, -1))
        return Features.of(len(word), [hashed("word", word), pairs])

    @cached_property
    def is_letters(self) -> np.ndarray:
        return np.isin(self.words.shape, LETTERS)

    @property
    def phrases(self) -> np.ndarray:
        """Its hashed pairs of words, without those of signs or numbers, which any text has."""
        pairs = self.is_letters & np.roll(self.is_letters, -1)
        return self.pairs.numbers[pairs if pairs.any() else ~pairs, 1]

    def mentions(self, kind: Kind) -> Mentions:
        if kind not in self._mentions:
            found = kind.scan(self.text)
            self._mentions[kind] = Mentions(
                np.array([(one.start, one.end) for one in found], int).reshape(-1, 2),
                [one.meaning for one in found],
                np.array([kind.size(one.meaning) or 0.0 for one in found]),
            )
        return self._mentions[kind]

    def value_at(self, value: str, start: int, end: int) -> Value:
        """`value`, with this span as its place or its evidence."""
        page, sentence = self.document.page_at(start), sentence_around(self.text, start, end)
        attachment = self.document.attachment_at(start)
        return Value(value, self.text[start:end], start, end, page, sentence, attachment)


def documents_with(texts: Sequence[Text]) -> np.ndarray:
    """For each hashed word and pair of words, how many of these have it."""
    own = [np.union1d(text.phrases, text.pairs.numbers[text.is_letters, 0]) for text in texts]
    return np.bincount(np.concatenate(own), minlength=TABLE)
