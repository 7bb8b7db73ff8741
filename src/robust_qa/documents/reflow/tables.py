"""Tables of numbers under a heading, in which every cell keeps its column and all of its lines."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from robust_qa.documents.reflow.lines import Line, Phrase, is_level, line_of

_NUMBER = re.compile(r"\D{0,4}\d[\d\W]*[^\W\d]{0,3}")
_HEADING = re.compile(r"[^\d ]+( [^\d ]+){0,7}(?<!:)")
_FEWEST_COLUMNS = 3

# From one line to the next, in heights of the type.
_IN_CELL = 1.3
_BETWEEN_TABLES = 2.2
_IN_TABLE = 4.0

Levels = list[list[Phrase]]


class Column(NamedTuple):
    left: float
    right: float
    cells: dict[int, Phrase]  # by the number of their line


def tables_in(pages: list[list[Phrase]]) -> Iterator[list[list[Line]]]:
    """Each page's. A table may go on without its heading, after a subtotal or on the next page."""
    known: list[Column] = []
    for page, phrases in enumerate(pages, 1):
        lines, tables, start = _levels(phrases), [], 0
        while start < len(lines):
            line, columns, end = lines[start], list[Column](), start + 1
            if _is_heading(line):
                columns, end = _columns(lines, start + 1, [])
                columns = _headed(columns, line, start)
            elif 2 * len(line) > len(known) and all(len(_met(known, own)) == 1 for own in line):
                columns, end = _columns(lines, start, known)
                columns = columns if len(columns) == len(known) else []
            if rows := _rows(sorted(columns, key=lambda own: own.left), lines, start, end, page):
                tables.append(rows)
                known = [Column(left, right, {}) for left, right, _ in columns]
            start = end if rows else max(start + 1, end - 50)  # or time would grow as a square
        yield tables


def _levels(phrases: list[Phrase]) -> Levels:
    lines: Levels = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.bottom):
        if not lines or not is_level(lines[-1][0], phrase):
            lines.append([])
        lines[-1].append(phrase)
    return lines


def _is_heading(line: list[Phrase]) -> bool:
    return len(line) >= _FEWEST_COLUMNS and all(_HEADING.fullmatch(own.text) for own in line)


def _step(lines: Levels, number: int) -> float:
    return (lines[number][0].bottom - lines[number - 1][0].bottom) / lines[number][0].height


def _met(columns: list[Column], phrase: Phrase) -> list[Column]:
    return [own for own in columns if own.left < phrase.right and phrase.left < own.right]


def _joined(columns: list[Column], met: list[Column], phrase: Phrase, line: int) -> list[Column]:
    """With the phrase and those that it `met` as one. Empty if two cells of a line would be."""
    met = [*met, Column(phrase.left, phrase.right, {line: phrase})]
    cells = {number: cell for own in met for number, cell in own.cells.items()}
    if len(cells) < sum(len(own.cells) for own in met):
        return []
    whole = Column(min(own.left for own in met), max(own.right for own in met), cells)
    return [*(own for own in columns if own not in met), whole]


def _columns(lines: Levels, start: int, columns: list[Column]) -> tuple[list[Column], int]:
    """They widen line by line. The table ends at a line that does not keep to them."""
    for number in range(start, len(lines)):
        step, wider = _step(lines, number), columns
        if number > start and step > (_BETWEEN_TABLES if _is_heading(lines[number]) else _IN_TABLE):
            return columns, number
        for phrase in lines[number]:
            if not (wider := _joined(wider, _met(wider, phrase), phrase, number)):
                # Rows that take turns with rows of other columns are best left line by line.
                takes_turns = len(lines[number]) >= _FEWEST_COLUMNS and number < start + 5
                return [] if takes_turns and step < _BETWEEN_TABLES else columns, number
        columns = wider
    return columns, len(lines)


def _headed(columns: list[Column], heading: list[Phrase], line: int) -> list[Column]:
    """Empty if several are left without a heading, as in a form."""
    for phrase in heading:
        free = sorted((own for own in columns if line not in own.cells), key=lambda own: own.left)
        # A heading on the left may have its numbers on the right, and not touch them.
        reach = min([own.left for own in heading if own.left > phrase.left], default=float("inf"))
        met = _met(free, phrase) or [
            own for own in free if phrase.left < own.left and own.right < reach
        ]
        if joined := _joined(columns, met, phrase, line):
            columns = joined
            continue
        # Headings may stand closer than their columns: each takes its share of the words.
        words = list(re.finditer(r"\S+", phrase.text))
        share = len(words) if len(words) % len(met) else len(words) // len(met)
        for own, at in zip(met, range(0, len(words), share), strict=False):
            start, end = words[at].start(), words[at + share - 1].end()
            text, first = phrase.text[start:end], phrase.first + start
            own.cells[line] = phrase._replace(
                text=text, first=first, left=own.left, right=own.right
            )
    return columns if sum(line not in own.cells for own in columns) <= 1 + len(columns) // 8 else []


def _rows(columns: list[Column], lines: Levels, start: int, end: int, page: int) -> list[Line]:
    """A line that follows closely is more of the same cells, unless it has numbers of its own."""
    numbers = []  # for each column of numbers: its lines, and those of its numbers
    for own in columns:
        found = {line for line, cell in own.cells.items() if _NUMBER.fullmatch(cell.text)}
        if 3 * len(found) > 2 * len(own.cells.keys() - {start}):
            numbers.append((own.cells.keys(), found))
    if not numbers:
        return []
    starts = [start]
    for line in range(start + 1, end):
        row = range(starts[-1], line)
        has_own = any(line in found and not filled.isdisjoint(row) for filled, found in numbers)
        if has_own or _step(lines, line) > _IN_CELL:
            starts.append(line)
    rows, with_numbers = [], 0
    for first, last in pairwise([*starts, end]):
        cells = [[own.cells[n] for n in range(first, last) if n in own.cells] for own in columns]
        rows.append(line_of([phrase for cell in cells for phrase in cell], page))
        rows[-1].row, rows[-1].cells, rows[-1].ending = cells, frozenset({0}), "\n"
        with_numbers += sum(map(bool, cells)) > 1 and any(
            found & set(range(first, last)) for _, found in numbers
        )
        if first == start and with_numbers and _is_heading(lines[start]):
            return []
    while rows and sum(map(bool, rows[-1].row)) == 1:  # what follows the table
        rows.pop()
    return rows if 2 * with_numbers >= len(rows) else []
