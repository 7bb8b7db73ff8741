"""A text's words: where they end, and how they are folded to be compared."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np

# Thai, Lao, Tibetan, Myanmar, Khmer, Japanese and Chinese put no spaces between words, and Korean
# none before its particles, so an answer may end at any of their characters.
_UNSPACED = "\u0e00-\u11ff\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0980-\u0dff"  # accents and Indic vowel signs, which \w omits
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])"
_INSIDE = re.compile(
    rf"(?<={_LETTER}){_LETTER}"
    r"|(?<=\d)[.,]?\d"  # 76|5 and 76|.5
    r"|(?<=\d[.,])\d"  # 76.|5
)
_BY_CHARACTER = "\u0e00-\u0eff\u2e80-\u9fff"  # Thai, Chinese and Japanese
_WORD = rf"(?:[^\W{_BY_CHARACTER}]++[{_MARKS}]*+)++"
WORD = re.compile(rf"(?=\w)[{_BY_CHARACTER}]|{_WORD}")
TOKEN = re.compile(rf"({_WORD}|\S)")  # a word or a sign


class Folding(dict[int, str]):
    """Drops from a text what should not matter. It is a table for `str.translate`."""

    def __init__(self, fold: Callable[[str], str]) -> None:
        self.fold = fold
        self.with_offsets = lru_cache(maxsize=8)(self._with_offsets)

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self.fold(chr(code)))

    def __call__(self, text: str) -> str:
        return text.translate(self)

    def _with_offsets(self, text: str) -> tuple[str, np.ndarray]:
        """And where each of its characters came from."""
        widths = {ord(own): len(self[ord(own)]) for own in set(text)}
        lengths = np.frombuffer(text.translate(widths).encode("latin-1"), np.uint8)
        return self(text), np.repeat(np.arange(len(text), dtype=np.int32), lengths)


@Folding
def folded(character: str) -> str:
    """Letters and digits, without case or accents."""
    if character == "&":
        return "and"
    if unicodedata.category(character)[0] not in "LNM":
        return ""
    return re.sub("[\u0300-\u036f ]", "", unicodedata.normalize("NFKD", character.casefold()))


def cuts_a_word(context: str, start: int, end: int) -> bool:
    """Or a number. Between a digit and a letter, as in 5kg, a cut is allowed."""
    return bool(_INSIDE.match(context, start) or _INSIDE.match(context, end))


def is_punctuation(text: str) -> bool:
    return all(unicodedata.category(sign).startswith("P") or sign.isspace() for sign in set(text))
