"""Words, digits and signs: those on either side of a place, and the number that words spell."""

import re
from typing import NamedTuple

from robust_qa.values.languages import spelled

LETTER = r"[^\W\d_]"
WORD = re.compile(rf"{LETTER}+")
DASHES = "-‐‑‒–—−"
DASH = f"[{DASHES}]"

_TOKEN = re.compile(rf"([^\S\n]{{0,2}})({LETTER}+|\d+|[^\s|])")  # a wider gap parts two columns
_REACH = 40
_LAST_WORD = re.compile(rf"{LETTER}+[\s)(\[_\-‐‑–]*\Z")


class Token(NamedTuple):
    text: str = ""
    touches: bool = False  # no space parts it from what is nearer to the place


def _tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    at = 0
    while len(tokens) < 4 and (found := _TOKEN.match(text, at)):
        tokens.append(Token(found[2], not found[1]))
        at = found.end()
    return tokens + [Token()] * (4 - len(tokens))


def tokens_after(text: str, at: int) -> list[Token]:
    """The next four. They are empty past the end of the line, or of a table's cell."""
    return _tokens(text[at : at + _REACH])


def tokens_before(text: str, at: int) -> list[Token]:
    """The same, and the nearest first."""
    backwards = _tokens(text[max(at - _REACH, 0) : at][::-1])
    return [Token(token.text[::-1], token.touches) for token in backwards]


def ending_at(pattern: re.Pattern[str], text: str, at: int, reach: int = _REACH) -> re.Match | None:
    r"""A match just before this place, of a pattern that ends in \Z."""
    return pattern.search(text, max(at - reach, 0), at)


def spelled_before(text: str, at: int, language: str) -> tuple[int, int, bool] | None:
    """The number in words that ends here: its start, its size, and whether it is an ordinal."""
    words = list(WORD.finditer(text, max(at - 3 * _REACH, 0), at))[-12:]
    if not words or not _LAST_WORD.match(text, words[-1].start(), at):
        return None
    if not spelled(words[-1][0].lower(), language):
        return None
    for first in words:
        phrase = " ".join(text[first.start() : words[-1].end()].lower().split())
        phrase = re.sub(r"[\-‐‑] ?", "-", re.sub(r"(?<=thousand|.million),", "", phrase))
        if number := spelled(phrase, language):
            return first.start(), *number
    return None
