"""Whether documents with a blank cell hold values just like those with a filled one."""

import re
from collections.abc import Sequence

from robust_qa.values import learn_kind

_PROBED = 12  # documents with a value
_LEAD = 3  # words
_WORD = re.compile(r"[^\W\d_]+")


def hold_such_values(blank: Sequence[str], filled: Sequence[tuple[Sequence[str], str]]) -> bool:
    """They do if the words before a value mostly lead to one in the most similar of them too."""
    filled = filled[:_PROBED]
    kind = learn_kind([values for values, _ in filled], [text for _, text in filled])
    words = {text: set(_WORD.findall(text)) for text in blank[: 10 * _PROBED]}
    alike = 0
    for values, text in filled:
        own = set(_WORD.findall(text))
        twin = max(
            words, key=lambda other: len(own & words[other]) / len(own | words[other] | {""})
        )
        leads = {_lead(text, start) for value in values for start, _ in kind.places(value, text)}
        starts = [at.start() for at in _WORD.finditer(twin)] if kind.name == "text" else []
        starts += [mention.start for mention in kind.scan(twin)]
        alike += any(_lead(twin, start) in leads for start in starts)
    return alike > max(len(filled) / 2, 1)


def _lead(text: str, start: int) -> tuple[str, ...]:
    return tuple(_WORD.findall(text[max(start - 60, 0) : start].casefold())[-_LEAD:])
