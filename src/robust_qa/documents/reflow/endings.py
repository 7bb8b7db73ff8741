"""Whether a gap parts two cells, and whether a line ends a paragraph or was only wrapped."""

import re
from itertools import pairwise
from statistics import median_low

from robust_qa.documents.reflow.lines import (
    BULLETS,
    SLACK,
    UNSPACED,
    WIDE_GAP,
    Line,
    Phrase,
    around,
)

_ITEM_MARK = re.compile(rf"[{BULLETS}*–-]|\(?(\w{{1,2}}|[ivx]+)[.)]|\d+(\.\d+)+\.?")

# Distances are in heights of a line's type.
_CELL_GAP = 2.0  # wider than any space between two sentences
_WIDEST_SPACE = 8.0  # between the two words of a justified line
_WIDEST_ADDRESS = 25  # a wider line is prose, even in capitals
_PARAGRAPH_GAP = 0.3  # beyond the document's usual distance between lines


def mark_cells(lines: list[Line]) -> None:
    """In a form every gap parts cells. In prose one does only if the lines nearby share it."""
    for index, line in enumerate(lines):
        if len(line.phrases) == 1 or line.row:
            continue
        gaps = line.gaps()
        nearby = [other for other in around(lines, index) if other is not line]
        if _is_justified(line, gaps, nearby):
            continue
        cells = {number for number, gap in enumerate(gaps, 1) if gap > WIDE_GAP}
        if _ITEM_MARK.fullmatch(line.phrases[0].text) and (len(gaps) == 1 or line.is_prose):
            cells.discard(1)
        if max(gaps) < _CELL_GAP or _has_blanks(line, lines[index + 1 : index + 2]):
            cells = {number for number in cells if _lines_up(line.phrases[number], nearby)}
        line.cells = frozenset(cells | {n for n, own in enumerate(line.phrases) if n and own.ruled})


def _has_blanks(line: Line, below: list[Line]) -> bool:
    """Whether it is part of a sentence, with gaps left to be filled in."""
    if (
        not any(phrase.text.count(" ") >= 6 for phrase in line.phrases)
        and not line.starts_lower_case
    ):
        return False
    starts = [phrase.text[0] for phrase in line.phrases] + [other.text[0] for other in below]
    return line.text.count(" ") >= 6 and any(start.islower() or start in ",;(" for start in starts)


def _is_justified(line: Line, gaps: list[float], nearby: list[Line]) -> bool:
    """It has even spaces, however wide, and ends where the prose around it does."""
    if max(gaps) > _WIDEST_SPACE or not line.is_even:
        return False
    edges = (other.right for other in nearby if len(other.phrases) == 1)
    return any(abs(edge - line.right) < SLACK * line.height for edge in edges)


def _lines_up(phrase: Phrase, rows: list[Line]) -> bool:
    slack = SLACK * phrase.height
    for row in rows:
        for other in row.phrases[1:]:
            if abs(other.left - phrase.left) < slack:
                return True
            if abs(other.right - phrase.right) < slack and phrase.text[-1].isdigit():
                return True
    return False


def mark_endings(lines: list[Line], after_asides: set[Line]) -> None:
    steps = [(after.bottom - line.bottom) / after.height for line, after in pairwise(lines)]
    widest_step = median_low([step for step in steps if 0.5 < step < 2.6] or [1.2]) + _PARAGRAPH_GAP
    for index, (line, after) in enumerate(pairwise(lines)):
        if line.ending is not None:
            continue
        step = (after.bottom - line.bottom) / max(line.height, after.height)
        if after.page != line.page or step < 0 or after in after_asides:
            goes_on = line.is_unfinished and _wraps(line, after, around(lines, index))
            goes_on = goes_on or _is_cut_off(line, after)
        elif step < widest_step:
            goes_on = _wraps(line, after, around(lines, index))
        else:
            goes_on = after.starts_lower_case and _is_cut_off(line, after)
        space = "" if line.text[-1] >= UNSPACED <= after.text[0] else " "
        line.ending = space if goes_on else "\n"
    if lines:
        lines[-1].ending = "\n"


def _is_cut_off(line: Line, after: Line) -> bool:
    """Whether prose stops at a word like "the" or "from", and prose follows that is no new item."""
    if line.cells or after.cells or _ITEM_MARK.fullmatch(after.text.split(" ", 1)[0]):
        return False
    last = line.text.rsplit(" ", 1)[-1]
    in_sentence = (
        last.islower() and last[-1].isalpha() and (line.is_prose or line.starts_lower_case)
    )
    return in_sentence and after.is_prose and after.left < line.left + line.height


def _wraps(line: Line, after: Line, nearby: list[Line]) -> bool:
    """Whether a paragraph goes on: the line is full, or it ends in the middle of a sentence."""
    if after.cells or after.text[0] in BULLETS:
        return False
    in_mid_sentence = after.starts_lower_case and line.is_unfinished
    if line.cells:  # only its last cell can go on
        cell = line.phrases[max(line.cells)]
        long = line.right - cell.left > _WIDEST_ADDRESS * line.height and line.is_unfinished
        return after.left > cell.left - line.height and (in_mid_sentence or long)
    if in_mid_sentence:
        return True
    narrow = line.right - line.left < _WIDEST_ADDRESS * line.height and line.text[-1] < UNSPACED
    if narrow and sum(word[0].islower() for word in line.text.split()) < 2:
        return False
    phrase = after.phrases[0]
    next_word = (phrase.right - phrase.left) * len(phrase.text.split(" ", 1)[0]) / len(phrase.text)
    edge = max([other.right for other in nearby if other.left < line.right], default=line.right)
    full = line.right + 1.3 * next_word + line.height > edge  # capitals are wider than the mean
    starts_at_margin = after.left < (line.left + line.right) / 2 or after.bottom < line.middle
    return full and line.is_wide and starts_at_margin


def mark_indented_rows(lines: list[Line]) -> None:
    """Without its empty corner, a header row would name each column one place too far left."""
    for index, (line, row) in enumerate(pairwise(lines)):
        if line.cells and not line.row and len(row.cells) == len(line.cells) + 1:
            starts_line = not index or lines[index - 1].ending == "\n"
            corner = row.phrases[min(row.cells) - 1]
            line.indented = starts_line and corner.right < line.left and line.page == row.page
