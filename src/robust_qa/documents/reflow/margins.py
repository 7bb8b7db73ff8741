"""Headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

from robust_qa.documents.reflow.lines import (
    Line,
)

_MARGIN_GAP = 0.7  # between a header or footer and the body, in heights of its type
_NUMBER = re.compile(r"\b\d{1,4}\b")


def mark_running_lines(pages: list[list[Line]]) -> None:
    """Those in a margin that return at the same height, with the same words or the next number."""
    alike = defaultdict(list)
    for line in chain.from_iterable(map(_in_margins, pages)):
        ends = line.words[0].text, line.words[-1].text
        counted = {int(end) - line.page for end in ends if end.isdecimal() and len(end) < 6}
        for likeness in (re.sub(r"\d+", "0", line.text), *counted):
            alike[round(line.bottom / 2), likeness].append(line)
    for lines in alike.values():
        if len({line.page for line in lines}) > 1:
            for line in lines:
                line.running = True


def _in_margins(page: list[Line]) -> Iterator[Line]:
    """The one or two highest and lowest lines, if they stand apart from the rest."""
    upwards = sorted(page, key=lambda line: line.bottom)
    for inwards in (upwards, upwards[::-1]):
        for count, (outer, inner) in enumerate(pairwise(inwards[:4]), 1):
            lower, upper = sorted((outer, inner), key=lambda line: line.bottom)
            if upper.bottom - lower.bottom - lower.height > _MARGIN_GAP * outer.height:
                yield from inwards[:count]
                break


def in_reading_order(pages: list[list[Line]]) -> Iterator[list[Line]]:
    """A header or footer may hold an answer, so each is kept once, where it splits no sentence."""
    numbers = Counter(
        int(number) - line.page
        for line in chain(*pages)
        if line.running
        for number in _NUMBER.findall(line.text)
        if int(number) <= len(pages)
    )
    shift = max(numbers, key=numbers.__getitem__, default=0)  # of the printed page numbers
    seen, ending = {""}, "\n"
    for number, page in enumerate(pages, 1):
        body, fresh = [line for line in page if not line.running], []
        for line in (line for line in page if line.running):
            words = re.sub(rf"\b{number + shift}\b|\W", "", line.text)
            if words not in seen:
                seen.add(words)
                fresh.append(line)
        endings = [ending, *(line.ending for line in body)]
        at, ending = endings.index("\n") if "\n" in endings else len(body), endings[-1]
        yield [*body[:at], *fresh, *body[at:]]
