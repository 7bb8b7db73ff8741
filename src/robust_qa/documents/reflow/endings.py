"""Whether a line ends a paragraph, a table's row or a cell, or was only wrapped."""

import math
import re
from itertools import pairwise
from statistics import median_low

from robust_qa.documents.document import CELL_SEPARATOR
from robust_qa.documents.reflow.lines import (
    BULLETS,
    CELL_GAP,
    SLACK,
    Line,
    around,
)

_SENTENCE_END = re.compile(r"""[.!?:。]["”’')\]]*$""")

# Distances are in heights of a line's type.
_TALLEST_CELL = 12.0
_PARAGRAPH_GAP = 0.3  # beyond the document's usual distance between lines


def tell_cells_from_spaces(lines: list[Line]) -> None:
    """A justified line has even spaces, however wide, and ends where the prose around it does."""
    for index, line in enumerate(lines):
        if line.cells and line.evenly_spaced:
            edges = (other.right for other in around(lines, index) if not other.cells)
            if any(abs(edge - line.right) < SLACK * line.height for edge in edges):
                line.cells = {}
    gapped = [False, *(bool(line.cells) for line in lines), False]
    for line, above, below in zip(lines, gapped, gapped[2:], strict=False):
        if not (above or below):
            line.cells = {index: gap for index, gap in line.cells.items() if gap > CELL_GAP}
        if line.cells:
            line.cell_edge = line.words[max(line.cells) - 1].right


def mark_endings(lines: list[Line]) -> None:
    steps = [(a.bottom - b.bottom) / b.height for a, b in pairwise(lines)]
    widest_step = median_low([step for step in steps if 0.5 < step < 5] or [1.2]) + _PARAGRAPH_GAP

    def just_below(line: Line, after: Line) -> bool:
        return 0 < line.bottom - after.bottom < widest_step * max(line.height, after.height)

    for index, (line, after) in enumerate(pairwise(lines)):
        rise = after.bottom - line.bottom if after.page == line.page else math.inf
        beside = after.left > line.right and 0 < rise < _TALLEST_CELL * line.height
        columns = line.is_wide and after.is_wide and line.cell_edge is None and not after.cells
        if beside and not columns:
            line.ending, after.cell_edge = CELL_SEPARATOR, after.cell_edge or line.right
            # The cell reaches up to the next one's top, or further if that one is centred.
            for below in range(index, 0, -1):
                above, inside = lines[below - 1], lines[below]
                level = above.bottom < after.bottom + SLACK * line.height
                goes_on = just_below(above, inside) and (level or inside.starts_lower_case)
                if above.cell_edge is not None or not goes_on:
                    break
                above.ending = " "
        elif line.cell_edge is not None:
            new_row = after.left < line.cell_edge or (line.cells and after.cells)
            if just_below(line, after) and not new_row:
                line.ending, after.cell_edge = " ", after.cell_edge or line.cell_edge
        elif _wraps(line, after, around(lines, index), just_below(line, after), rise > 0):
            line.ending = " "


def _wraps(line: Line, after: Line, nearby: list[Line], close: bool, new_column: bool) -> bool:
    """Whether a paragraph goes on: the line is full, or it ends in the middle of a sentence."""
    next_word = after.words[0]
    edge = max((other.right for other in nearby if other.left < line.right), default=line.right)
    full = line.right + next_word.right - next_word.left + line.height > edge
    unfinished = not _SENTENCE_END.search(line.words[-1].text)
    if after.cells:  # only the end of a first cell, in a row whose cells stand on its last line
        return close and after.starts_lower_case and line.right < after.words[min(after.cells)].left
    if next_word.text[0] in BULLETS or not (unfinished if new_column else close):
        return False
    return (full and line.is_wide) or (unfinished and after.starts_lower_case)


def mark_indented_rows(lines: list[Line]) -> None:
    """Without its empty corner, a header row would name each column one place too far left."""
    for index, line in enumerate(lines):
        if line.cell_edge is None or (index and lines[index - 1].ending != "\n"):
            continue
        rows = [row for row in around(lines, index) if row.cells and row.page == line.page]
        line.indented = any(
            row.words[min(row.cells) - 1].right < line.left < row.right for row in rows
        )
