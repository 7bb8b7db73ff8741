"""A document as arrays of hashed words. No model that is built on them holds readable text."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np

from robust_qa.task.examples import encodable

_UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff"  # Thai, Chinese and Japanese: a character at a time
_TOKEN = re.compile(rf"([^\W{_UNSPACED}]+|\S)")
_DIGIT, _RUN = re.compile(r"\d"), re.compile(r"(.)\1+")
_STEM = 5  # letters


def code_of(text: str) -> int:
    return int.from_bytes(blake2b(encodable(text).encode(), digest_size=8).digest(), "little")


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
    def of(cls, text: str) -> "Words":
        parts = _TOKEN.split(text)  # spaces and tokens in turn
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

    def covering(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and last word of each [start, end) in the text."""
        first = np.searchsorted(self.ends, places[:, 0], side="right")
        return first, np.searchsorted(self.starts, places[:, 1]) - 1
