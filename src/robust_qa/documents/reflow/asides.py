"""What stands on a page but is no part of its sentences: headers, footnotes, numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise, takewhile
from statistics import median_low

from robust_qa.documents.reflow.lines import SLACK, Line, Phrase, drawn_lines

_MARGIN_GAP = 0.7  # between a header or footer and the body, in heights of its type
_MOST_LINES_BETWEEN = 6  # of one page's footer and the next one's header
_NUMBER = re.compile(r"\b\d{1,4}\b")
_PAGE_NUMBER = re.compile(
    r"[-–—(\[ ]*(page[ |]+)?([a-z] ?- ?)?(?P<number>\d{1,3}|[ivx]{1,4})"
    r"( *(of|/) *\d{1,3})?[-–—)\]. ]*",
    re.IGNORECASE,
)
_PAGE_IN_LINE = re.compile(r"^page +\d|\bpage +\d+( of \d+)?$", re.IGNORECASE)


def without_line_numbers(phrases: list[Phrase]) -> list[Phrase]:
    """They count up at even distances, to the left of prose. Rows and clauses do not."""
    numbers = [phrase for phrase in phrases if len(phrase.text) < 5 and phrase.text.isdecimal()]
    if len(numbers) < 3:
        return phrases
    margin = min(number.right for number in numbers)
    numbers = [number for number in numbers if number.left < margin]
    numbers.sort(key=lambda number: number.bottom)
    counts = {int(after.text) - int(number.text) for number, after in pairwise(numbers)}
    if len(numbers) < 3 or counts not in ({1}, {5}, {10}):
        return phrases
    rest = [phrase for phrase in phrases if phrase not in numbers]
    top, bottom = numbers[0].bottom - numbers[0].height, numbers[-1].bottom
    beside = [line for line in drawn_lines(rest, 0) if top < line.middle < bottom]
    steps = [after.bottom - number.bottom for number, after in pairwise(numbers)]
    even = sum(abs(step - median_low(steps)) < SLACK * numbers[0].height for step in steps)
    prose = [line for line in beside if line.is_prose and len(line.phrases) == 1]
    wrapped = sum(line.is_unfinished for line in prose) > len(prose) / 3
    every_line = median_low(steps) < 2.6 * numbers[0].height * min(counts)
    if even > len(steps) / 2 and every_line and wrapped and len(prose) > len(beside) / 3:
        return rest
    return phrases


def mark_running_lines(pages: list[list[Line]]) -> None:
    """Those in a margin that return in the same place, with the same words or the next number."""
    alike = defaultdict(list)
    for line in chain.from_iterable(map(_in_margins, pages)):
        ends = line.text.split(" ", 1)[0], line.text.rsplit(" ", 1)[-1]
        counted = {int(end) - line.page for end in ends if end.isdecimal() and len(end) < 6}
        for likeness in (re.sub(r"\d+", "0", line.text), *counted):
            alike[likeness].append(line)
    outermost = {line for page in pages for line in page[:1] + page[-1:]}
    for lines in alike.values():
        if lines[0].is_prose and len(lines) < len(pages) / 3:
            continue  # a sentence that happens to return
        for line, other in pairwise(sorted(lines, key=lambda line: line.bottom)):
            level = other.bottom - line.bottom < line.height / 2
            if line.page != other.page and (level or {line, other} <= outermost):
                line.aside = other.aside = True


def _in_margins(page: list[Line]) -> Iterator[Line]:
    """Up to three of the highest and of the lowest lines, if they stand apart from the rest."""
    downwards = sorted(page, key=lambda line: line.bottom)
    for inwards in (downwards[:4], downwards[:-5:-1]):
        for count, (outer, inner) in enumerate(pairwise(inwards), 1):
            if _stand_apart(outer, inner):
                yield from inwards[:count]
                break


def _stand_apart(line: Line, other: Line) -> bool:
    gap = abs(line.middle - other.middle) - (line.height + other.height) / 2
    return line.page != other.page or gap > _MARGIN_GAP * line.height


def mark_footnotes(pages: list[list[Line]]) -> None:
    """Smaller type at the foot of a page, under prose."""
    heights = [line.height for line in chain(*pages) if line.is_wide]
    small = 0.92 * median_low(heights or [0])
    for page in pages:
        body = [line for line in page if not line.aside]
        notes = list(takewhile(lambda line: line.height < small, reversed(body)))
        if not 0 < len(notes) < len(body):
            continue
        above, first = body[-len(notes) - 1], notes[-1]
        if above.is_prose and (first.text[0] in "0123456789*†‡" or _stand_apart(first, above)):
            for line in notes:
                line.aside = True


def mark_page_breaks(lines: list[Line]) -> set[Line]:
    """Set page numbers aside, with the headers around them, and return the numbers.

    They can stand anywhere on a page: many PDFs are prints of a document that had other pages.
    """
    numbers = {
        index: match["number"]
        for index, line in enumerate(lines)
        if len(line.text) < 20 and (match := _PAGE_NUMBER.fullmatch(line.text))
    }
    for first, last in _interruptions(lines):
        between = lines[first:last]
        if any(line.aside or _names_a_page(line) for line in between):
            for line in between:
                line.aside = True
    alone = {index: number for index, number in numbers.items() if _is_alone(lines, index)}
    counted = {int(number) for number in alone.values() if number.isdecimal()}
    dropped = {index for index in numbers if lines[index].aside}
    for index, number in alone.items():
        if number.isdecimal() and counted & {int(number) + step for step in (-2, -1, 1, 2)}:
            dropped.add(index)
    for index in dropped:
        lines[index].aside = True
    return {lines[index] for index in dropped}


def _is_alone(lines: list[Line], index: int) -> bool:
    """At a page's edge, or apart from the prose around it: a number in a form is a value."""
    line, nearby = lines[index], lines[max(index - 2, 0) : index + 3]
    neighbours = lines[max(index - 1, 0) : index] + lines[index + 1 : index + 2]
    if line.text.endswith((".", ")")) and neighbours and line.left < neighbours[-1].left + 1:
        return False  # the number of a clause
    if len(neighbours) < 2 or any(other.page != line.page for other in neighbours):
        return True
    apart = all(_stand_apart(line, other) for other in neighbours)
    return apart and any(other.is_prose for other in nearby)


def _interruptions(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """Stretches of short lines that stand apart between the two halves of a sentence."""
    for first, (line, after) in enumerate(pairwise(lines), 1):
        if after.bottom - line.bottom < (1 + _MARGIN_GAP) * line.height and line.page == after.page:
            continue
        if line.aside or not (line.is_prose and line.is_unfinished) or after.starts_lower_case:
            continue
        for last, resumed in enumerate(lines[first : first + _MOST_LINES_BETWEEN + 1], first):
            is_text = resumed.is_prose and not resumed.aside and not _names_a_page(resumed)
            after_number = last > first and _names_a_page(lines[last - 1])
            if (resumed.starts_lower_case and not resumed.aside) or (after_number and is_text):
                yield first, last
                break
            if is_text and resumed.right - resumed.left > 0.8 * (line.right - line.left):
                break


def _names_a_page(line: Line) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(line.text) or _PAGE_IN_LINE.search(line.text))


def with_asides_once(pages: list[list[Line]], page_numbers: set[Line]) -> Iterator[list[Line]]:
    """An aside may hold an answer, so each is kept once, at the nearest end of a paragraph."""
    numbers = Counter(
        int(number) - line.page
        for line in chain(*pages)
        if line.aside
        for number in _NUMBER.findall(line.text)
        if int(number) <= len(pages)
    )
    shift = max(numbers, key=numbers.__getitem__, default=0)  # of the printed page numbers
    seen = {""}
    ending: str | None = "\n"
    for number, page in enumerate(pages, 1):
        body: list[Line] = []
        asides = []
        for line in page:
            if not line.aside:
                body.append(line)
            elif line not in page_numbers:
                words = re.sub(rf"(?i)\bpage +\d+|\b{number + shift}\b|\W", "", line.text)
                if words not in seen:
                    seen.add(words)
                    asides.append((len(body), line))
        for (_, line), (_, after) in pairwise(asides):
            if line.is_prose and line.is_unfinished and after.starts_lower_case:
                line.ending = " "
        endings = [ending, *(line.ending for line in body)]
        ending = endings[-1]
        breaks = [place for place, between in enumerate(endings) if between == "\n"]
        breaks = breaks or [place for place, line in enumerate(body, 1) if not line.is_unfinished]
        for place, line in reversed(asides):
            nearest = min(breaks, key=lambda other: abs(other - place), default=place)
            body.insert(nearest, line)
            breaks = [other + (other > nearest) for other in breaks]
        yield body
