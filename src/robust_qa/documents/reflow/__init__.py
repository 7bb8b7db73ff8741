"""From words placed on pages back to running text.

A PDF knows no paragraphs. Its text breaks at the end of every line, at hyphens, and around the
header and footer of every page, and a model misreads each such break.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from robust_qa.documents.document import CELL_SEPARATOR
from robust_qa.documents.reflow.endings import (
    mark_endings,
    mark_indented_rows,
    tell_cells_from_spaces,
)
from robust_qa.documents.reflow.hyphens import mend_hyphens
from robust_qa.documents.reflow.lines import (
    HYPHEN,
    Line,
    Word,
    lines_of,
)
from robust_qa.documents.reflow.margins import in_reading_order, mark_running_lines


def reflow(pages: Sequence[list[Word]]) -> tuple[str, tuple[int, ...], np.ndarray]:
    """A `Document`'s text, page starts and glyphs: a paragraph or a table's row to a line."""
    lines = [list(lines_of(words, page)) for page, words in enumerate(pages, 1)]
    mark_running_lines(lines)
    body = [line for line in chain(*lines) if not line.running]
    tell_cells_from_spaces(body)
    mark_endings(body)
    mark_indented_rows(body)
    mend_hyphens(body)

    texts, glyphs = [], []
    for page in in_reading_order(lines):
        pieces = [piece for line in page for piece in _pieces(line)]
        texts.append("".join(text for text, _ in pieces))
        glyphs.append(np.fromiter(chain.from_iterable(found for _, found in pieces), np.int32))
    starts = tuple(accumulate(map(len, texts[:-1]), initial=0))
    return "".join(texts), starts, np.concatenate(glyphs)


def _pieces(line: Line) -> Iterator[tuple[str, Sequence[int]]]:
    """Stretches of text, each with the glyph of every character."""
    if line.indented:
        yield CELL_SEPARATOR[1:], [-1] * len(CELL_SEPARATOR[1:])
    for index, word in enumerate(line.words):
        if index:
            space = CELL_SEPARATOR if index in line.cells else " "
            yield space, [-1] * len(space)
        if word.text.isascii() and word.text.isprintable():
            yield word.text, range(word.glyph, word.glyph + len(word.text))
        else:
            for match in re.finditer("[\ud800-\udbff][\udc00-\udfff]|.", word.text):
                letters = _as_letters(match[0])
                yield letters, [word.glyph + match.start()] * len(letters)
    yield line.ending, [-1] * len(line.ending)


def _as_letters(glyph: str) -> str:
    if glyph == HYPHEN:
        return "-"
    if "ﬀ" <= glyph <= "ﬆ":
        return unicodedata.normalize("NFKC", glyph)
    if glyph < " " or glyph in "\xad\u200b\ufffe":
        return ""
    return glyph.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
