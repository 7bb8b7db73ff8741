"""The sentence in which an answer stands."""

import re

from robust_qa.task.rereading import SENTENCE_END

_AROUND_ANSWER = 300  # characters on either side, at which an endless sentence is cut


def sentence_around(text: str, start: int, end: int) -> str:
    first, last = max(start - _AROUND_ANSWER, 0), end + _AROUND_ANSWER
    ends = [match.end() for match in re.compile(SENTENCE_END).finditer(text, first, last)]
    first = max((place for place in ends if place <= start), default=first)
    last = min((place for place in ends if place >= end), default=last)
    return " ".join(text[first:last].split())
