"""The order in which a person reads a page: column by column, and in each row by row.

Programs draw prose in its reading order, but a form in any order at all. So the order of drawing
is trusted only to show columns and cells of several lines.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from robust_qa.documents.document import CELL_SEPARATOR
from robust_qa.documents.reflow.lines import WIDE_GAP, Line, Phrase, is_level, line_of

_NEXT_LINE = 1.5  # heights of the type, within which a line follows another in one paragraph
_MOST_LINES_IN_CELL = 8


def in_reading_order(lines: list[Line]) -> list[Line]:
    if all(after.middle > line.bottom for line, after in pairwise(lines)):
        return lines
    return [line for column in _columns(lines) for line in _by_rows(column)]


def _columns(lines: list[Line]) -> list[list[Line]]:
    """A column starts where prose is followed by more prose, higher up and to its right."""
    columns = [[lines[0]]]
    for index, line in enumerate(lines[1:], 1):
        if line.bottom < lines[index - 1].middle and _starts_column(line, lines, index):
            columns.append([line])
            continue
        number = len(columns) - 1
        while number and _stands_before(line, columns[number][0], columns[number - 1]):
            number -= 1
        columns[number].append(line)
    return columns


def _starts_column(line: Line, lines: list[Line], index: int) -> bool:
    before = [other for other in lines[max(index - 8, 0) : index] if other.is_prose]
    after = [other for other in lines[index : index + 8] if other.is_prose]
    on_the_left = [other for other in before if other.right < line.left]
    if len(on_the_left) < 2 or not after or after[0].left < on_the_left[-1].right:
        return False
    return any(other.starts_lower_case for other in before + after) or len(after) > 4


def _stands_before(line: Line, top: Line, previous: list[Line]) -> bool:
    """As a heading or a form's value does that was drawn after all the columns."""
    if line.bottom < top.bottom - top.height:
        return True
    return line.right < top.left and line.middle < max(other.bottom for other in previous)


def _by_rows(lines: list[Line]) -> Iterator[Line]:
    row_of = _number_rows(lines)
    lines = _fill_in(lines, row_of)
    stacks = _stacks(lines, row_of)
    # A cell of several lines need not start on the level of its neighbours.
    for stack, after in pairwise(stacks):
        if _are_cells_of_one_row(stack, after):
            row_of[after[0]] = row_of[stack[0]]
    rows = defaultdict(list)
    for stack in sorted(stacks, key=lambda stack: (row_of[stack[0]], stack[0].left)):
        rows[row_of[stack[0]]].append(stack)
    for row in rows.values():
        yield from _row_as_lines(row)


def _number_rows(lines: list[Line]) -> dict[Line, int]:
    """Lines are parted at their widest step until those that are left together are level."""
    downwards = sorted(lines, key=lambda line: line.middle)
    steps = [after.middle - line.middle for line, after in pairwise(downwards)]
    ends = [end for end, pair in enumerate(pairwise(downwards), 1) if not is_level(*pair)]
    row_of, stretches = {}, list(pairwise([0, *ends, len(lines)]))
    while stretches:
        start, end = stretches.pop()
        if is_level(downwards[start], downwards[end - 1]):
            row_of.update(dict.fromkeys(downwards[start:end], start))
        else:
            widest = max(range(start, end - 1), key=steps.__getitem__) + 1
            stretches += [(start, widest), (widest, end)]
    return row_of


def _fill_in(lines: list[Line], row_of: dict[Line, int]) -> list[Line]:
    """What was drawn later into a line, or right beside it, becomes part of it."""
    kept: list[Line] = []
    places: dict[int, list[int]] = defaultdict(list)
    for line in lines:
        row, reach = row_of[line], WIDE_GAP * line.height
        for place in places[row]:
            host = kept[place]
            if line.left < host.right + reach and host.left < line.right + reach:
                kept[place] = line_of(_over_blanks(host.phrases + line.phrases), line.page)
                row_of[kept[place]] = row
                break
        else:
            places[row].append(len(kept))
            kept.append(line)
    return kept


def _over_blanks(phrases: list[Phrase]) -> list[Phrase]:
    """From left to right. A value takes the place of the underscores that it is written on."""
    kept: list[Phrase] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.left):
        if kept and phrase.left < kept[-1].right - WIDE_GAP * phrase.height:
            blank, value = (kept[-1], phrase) if kept[-1].text[0] == "_" else (phrase, kept[-1])
            if not blank.text.strip("_"):
                kept[-1] = value._replace(left=kept[-1].left, right=max(blank.right, value.right))
                continue
        kept.append(phrase)
    return kept


def _stacks(lines: list[Line], row_of: dict[Line, int]) -> list[list[Line]]:
    """Each line, with those into which its last cell or its paragraph wraps."""
    wrapped = {after for line, after in pairwise(lines) if _seems_to_wrap(line, after)}
    wrapped |= set(_between_two_cells(lines, row_of))
    starters = Counter(row_of[line] for line in lines if line not in wrapped)
    stacks = [[lines[0]]]
    for line, after in pairwise(lines):
        # Lines that each have neighbours of their own are rows, drawn a column at a time.
        rows = starters[row_of[line]] > (line not in wrapped) and starters[row_of[after]]
        if after in wrapped and (line.is_prose or not rows):
            stacks[-1].append(after)
        else:
            stacks.append([after])
    return stacks


def _is_under(line: Line, after: Line) -> bool:
    if not line.height / 2 < after.bottom - line.bottom < _NEXT_LINE * line.height:
        return False
    cell = line.phrases[0] if line.is_prose else line.phrases[-1]
    return cell.left - 3 * line.height < after.left < cell.right


def _seems_to_wrap(line: Line, after: Line) -> bool:
    if not _is_under(line, after):
        return False
    if after.starts_lower_case and line.is_unfinished:
        return len(after.phrases) == 1 or (len(line.phrases) == 1 and " " in line.text)
    return len(after.phrases) == 1 and line.is_prose and after.is_prose


def _between_two_cells(lines: list[Line], row_of: dict[Line, int]) -> Iterator[Line]:
    """Lines that are drawn under one cell before the drawing goes back up to the next."""
    in_row = Counter(row_of[line] for line in lines)
    first = 0
    for index, (line, after) in enumerate(pairwise(lines), 1):
        if _is_under(line, after) and in_row[row_of[after]] == 1 == len(after.phrases):
            continue
        if row_of[after] == row_of[lines[first]] and after.left > lines[first].right:
            yield from lines[first + 1 : index]
        first = index


def _are_cells_of_one_row(stack: list[Line], after: list[Line]) -> bool:
    short, tall = sorted((stack, after), key=len)
    if not 1 < len(tall) <= _MOST_LINES_IN_CELL or after[0].left < stack[-1].right:
        return False
    return all(tall[0].bottom - tall[0].height < line.middle < tall[-1].bottom for line in short)


def _row_as_lines(row: list[list[Line]]) -> Iterator[Line]:
    in_table = len(row) > 1 or len(row[0][-1].phrases) > 1
    phrases: list[Phrase] = []
    for stack in row:
        phrases += stack[0].phrases
        if len(stack) == 1 and stack is not row[-1]:
            continue
        lines = [line_of(phrases, stack[0].page), *stack[1:]]
        if in_table and len(stack) > 1:
            for line in lines:
                line.ending = " "
            lines[-1].ending = None if stack is row[-1] else CELL_SEPARATOR
        yield from lines
        phrases = []
