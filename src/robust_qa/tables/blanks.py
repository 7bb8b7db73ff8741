"""Tell a blank that says "this document has none" from one that nobody has got to yet."""

import re
from collections.abc import Sequence
from math import comb

from robust_qa.tables.grid import split_cell
from robust_qa.values import learn_kind

_NONE = re.compile(
    r"[-–—]+|n/?a|n\.a\.?|\(?(?:none|blank)\)?|null|nan|not (?:stated|applicable)", re.I
)
_UNKNOWN = re.compile(r"\?+|tb[cd]|to ?do|#(?:N/A|NAME\?|[A-Z/0]+!)", re.I)
_BY_CHANCE = 0.02


def values_of(cell: str) -> tuple[str, ...] | None:
    """Nothing for a blank or a dash. None for a question mark, or a formula's error."""
    if _UNKNOWN.fullmatch(cell):
        return None
    return () if _NONE.fullmatch(cell) else split_cell(cell)


def filled_stretch(filled: Sequence[bool]) -> range:
    """The rows that somebody went through for this column.

    A field that is often blank has its values anywhere. So blanks at either end count as not yet
    filled in only if chance would hardly have kept all the values away from there.
    """
    rows = [index for index, is_filled in enumerate(filled) if is_filled]
    if not rows:
        return range(0)
    ways = comb(len(filled), len(rows))
    start, stop = rows[0], rows[-1] + 1
    return range(
        start if comb(len(filled) - start, len(rows)) / ways < _BY_CHANCE else 0,
        stop if comb(stop, len(rows)) / ways < _BY_CHANCE else len(filled),
    )


def is_untouched(cells: Sequence[str], text: str) -> bool:
    """Is the row blank, but for what does not come from its document, such as an owner?"""
    filled = [cell for cell in cells if cell]
    if 2 * len(filled) > len(cells) or any(map(_NONE.fullmatch, filled)):
        return False
    values = [value for cell in filled for value in split_cell(cell)]
    return not any(learn_kind([[value]], [text]).places(value, text) for value in values)
