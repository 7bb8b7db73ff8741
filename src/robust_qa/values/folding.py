"""A text's letters and digits, without case or accents."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np


class _Table(dict[int, str]):
    """For `str.translate`, filled as characters come."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self.translate = translate

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self.translate(chr(code)))


def _fold(character: str) -> str:
    if character == "&":
        return "and"
    if unicodedata.category(character)[0] not in "LNM":
        return ""
    return re.sub("[\u0300-\u036f ]", "", unicodedata.normalize("NFKD", character.casefold()))


_FOLDED = _Table(_fold)
_LENGTHS = _Table(lambda character: chr(len(_fold(character))))

# A grade's sign, a number's, and a single decimal point.
_MARKS = re.compile(
    r"\b[A-Z]{1,3}\d?([-−–+#]+)\s*\Z|\A\s*([-−])(?=\d)|(?<![\d.])\d+(\.\d+)(?![.\d]*\d)", re.I
)


def marks(text: str) -> str:
    """What tells `C+` from `C-`, and `A-1.25` from `A-12.5`. Plain words have none."""
    return re.sub("[−–]", "-", "".join(map("".join, _MARKS.findall(text))))


def folded(text: str) -> str:
    return text.translate(_FOLDED)


@lru_cache(maxsize=8)
def folded_with_offsets(text: str) -> tuple[str, np.ndarray]:
    lengths = np.frombuffer(text.translate(_LENGTHS).encode("latin-1"), np.uint8)
    return folded(text), np.repeat(np.arange(len(text), dtype=np.int32), lengths)
