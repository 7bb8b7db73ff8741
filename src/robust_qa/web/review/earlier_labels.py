"""Find an earlier release's label in its document's text, which now reads better."""

import re

_WORD = re.compile(r"\w+")
_LAYOUT = r"[\s|^-]"  # what one reading has between two letters, and another has not
_SAME_WORDS = 0.8  # the share of the old text's words without which it is another document
_AROUND = 200  # characters on either side, which tell one place of a value from another


def is_same_document(old: str, new: str) -> bool:
    words = set(_WORD.findall(old))
    return len(words & set(_WORD.findall(new))) >= _SAME_WORDS * len(words)


def place_in(new: str, old: str, start: int, end: int) -> tuple[int, int] | None:
    """Where `old[start:end]` stands in `new`."""
    label = old[start:end]
    loosely = f"{_LAYOUT}*".join(map(re.escape, re.sub(_LAYOUT, "", label)))
    pattern = re.escape(label) if label in new else loosely
    places = [match.span() for match in re.finditer(pattern, new) if match[0]]
    if not places and len(words := label.split()) > 2:  # a page number may have stood inside it
        pattern = rf"(?s){re.escape(words[0])}.{{0,{len(label)}}}?{re.escape(words[-1])}"
        places = [match.span() for match in re.finditer(pattern, new)]
    before, after = _words_around(old, start, end)

    def likeness(place: tuple[int, int]) -> tuple[float, float]:
        others = _words_around(new, *place)
        shared = _shared(before, others[0]) + _shared(after, others[1])
        return shared, -abs(place[0] / len(new) - start / len(old))

    return max(places, key=likeness, default=None)


def _words_around(text: str, start: int, end: int) -> tuple[list[str], list[str]]:
    """On each side, the nearest first."""
    before = _WORD.findall(text[max(start - _AROUND, 0) : start])
    return before[::-1], _WORD.findall(text[end : end + _AROUND])


def _shared(words: list[str], others: list[str]) -> float:
    near = {word: 1 / rank for rank, word in reversed(list(enumerate(others, 1)))}
    return sum(min(1 / rank, near.get(word, 0)) for rank, word in enumerate(words, 1))
