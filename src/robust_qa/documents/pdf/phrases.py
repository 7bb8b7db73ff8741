"""From a page's characters to its phrases, by the gaps between them."""

import unicodedata
from itertools import pairwise

import numpy as np

from robust_qa.documents.document import RAISED, could_join_number
from robust_qa.documents.pdf.characters import Characters
from robust_qa.documents.reflow.lines import HYPHEN, WIDE_GAP, Page, Phrase, turned

_CLINGING = [*map(ord, f"{HYPHEN}-.,;:)")]  # justifying may nudge them away from their word
_FEWEST_SPACED_LETTERS = 5
_NOTE_HEIGHT = 13.0  # points
_SHORTEST_RULE, _THICKEST_RULE = 5.0, 2.0  # points
_MOST_IN_MARKS = 24  # characters; more small type in a row is small print

# In heights of the type.
_SPACE = 0.15  # the narrowest
_TOUCHING = 0.01  # as the letters of a word are, also where it runs over a rule
_RISE = 0.2  # the least by which a superscript's foot is raised
_TILT = 0.06  # in quarter turns: up to five degrees is a crooked scan, and more is a stamp


def page_of(characters: Characters, paths: np.ndarray, width: float, height: float) -> Page:
    if not len(characters.codes):
        return Page()
    characters = _marks_in_place(_without_doubles(_as_letters(characters)))
    turns = np.rint(characters.turns).astype(int) % 4
    direction = int(np.bincount(turns).argmax())
    askew = (turns != direction) | (np.abs(characters.turns - np.rint(characters.turns)) > _TILT)
    boxes = turned(characters.boxes, -direction, width, height)
    left, top, right, bottom = boxes.T
    size = np.maximum(bottom - top, 1)

    # Each of these has a value for every character but the first, and compares it with the last.
    larger = np.maximum(size[1:], size[:-1])
    gaps = (left[1:] - right[:-1]) / larger
    rises = (bottom[:-1] - bottom[1:]) / larger
    blank = characters.blanks[1:] != characters.blanks[:-1]
    blanked = characters.codes == ord("_")
    empty = gaps - 1.3 * np.diff(characters.unseen) / larger  # struck words and their spaces
    breaks = (empty > WIDE_GAP) | (gaps < -1.5) | (np.abs(rises) > 0.65)
    breaks |= blank & (blanked[1:] != blanked[:-1])
    close = np.flatnonzero((abs(gaps) > _TOUCHING) & ~breaks)
    ruled = np.zeros(len(size), bool)
    ruled[close + 1] = _are_ruled(close, boxes, turned(paths, -direction, width, height))
    ruled[_in_columns(close + 1, characters.codes, boxes)] = True
    breaks |= ruled[1:]
    spaces = _spaces(characters.codes, blank, gaps, breaks)
    spaces &= (rises <= _RISE) | (gaps > _SPACE)  # PDFium starts a new line at a superscript
    # Gaps mean nothing where the writing does not run from left to right.
    unmeasured = askew | _on_right_to_left_line(characters)
    if unmeasured.any():
        unmeasured = unmeasured[1:] | unmeasured[:-1]
        breaks[unmeasured] = np.diff(characters.lines)[unmeasured] > 0
        spaces[unmeasured], rises[unmeasured] = blank[unmeasured], 0
    marks = np.where(spaces & ~breaks, ord(" "), 0)
    marks[_superscripts(characters.codes, (rises > _RISE) & ~spaces & ~breaks)] = ord(RAISED)

    places = np.arange(len(size)) + np.concatenate([[0], np.cumsum(marks > 0)])
    codes = np.zeros(places[-1] + 1, "<u4")
    codes[places[1:] - 1] = marks
    codes[places] = characters.codes
    boxes = np.full((len(codes), 4), np.nan, np.float32)
    boxes[places] = characters.boxes / np.array([width, height, width, height], "f4")
    text = codes.tobytes().decode("utf-32-le", "replace")

    starts = np.flatnonzero(np.concatenate([[True], breaks]))
    ends = np.append(starts[1:], len(size))
    middles = (starts + ends) // 2  # a phrase may start with a footnote's mark
    firsts = places[starts].tolist()
    texts = [text[first:last] for first, last in pairwise([*firsts, len(text)])]
    edges = np.minimum.reduceat(left, starts), np.maximum.reduceat(right, starts)
    measures = (
        values.tolist() for values in (*edges, bottom[middles], size[middles], ruled[starts])
    )
    watermarks = characters.pale[starts] & (size[middles] > 2.5 * size.mean())
    page = Page(boxes=boxes)
    stamps = (askew[starts] | watermarks).tolist()
    for phrase, is_stamp in zip(map(Phrase, texts, firsts, *measures), stamps, strict=True):
        (page.stamps if is_stamp else page.phrases).append(phrase)
    return page


def _are_ruled(close: np.ndarray, boxes: np.ndarray, paths: np.ndarray) -> np.ndarray:
    """Whether a rule, or the side of a table's cells, runs through the gap after each."""
    left, top, right, bottom = paths[paths[:, 3] - paths[:, 1] > _SHORTEST_RULE].T
    inset = np.minimum(right - left, _THICKEST_RULE) / 2
    sides, top, bottom = np.append(left + inset, right - inset), np.tile(top, 2), np.tile(bottom, 2)
    ruled = np.zeros(len(close), bool)
    before, after = boxes[close], boxes[close + 1]
    for place in np.unique(sides.round()).tolist():
        at = np.flatnonzero((before[:, 2] - 1.5 < place) & (place < after[:, 0] + 1.5))
        if not len(at):
            continue
        own = sides.round() == place
        middle, size = after[at, 1::2].mean(axis=1)[:, None], after[at, 3] - after[at, 1]
        # The frame around one word is no rule.
        is_long = np.ptp([*top[own], *bottom[own]]) > 2 * size
        ruled[at] |= is_long & ((top[own] < middle) & (middle < bottom[own])).any(axis=1)
    places = close[ruled]  # a form may have a box for each letter
    return ruled & ~np.isin(close, places - 1) & ~np.isin(close, places + 1)


def _in_columns(words: np.ndarray, codes: np.ndarray, boxes: np.ndarray) -> list[int]:
    """Close numbers are two cells if a heading's word, and one in each line, starts just there."""
    widths, gaps = boxes[words, 2] - boxes[words, 0], boxes[words, 0] - boxes[words - 1, 2]
    words = words[abs(widths - gaps) > 0.1]  # in a typewriter's font, everything lines up
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    found = []
    for place in np.unique(boxes[words[is_digit[words] & is_digit[words - 1]], 0].round(1)):
        own = words[abs(boxes[words, 0] - place) < 0.1]
        own = own[np.argsort(boxes[own, 1])]
        apart = np.diff(boxes[own, 1]) > 3 * (boxes[own[1:], 3] - boxes[own[1:], 1])
        for run in np.split(own, np.flatnonzero(apart) + 1):
            if len(run) > 2 and chr(codes[run[0]]).isalpha() and is_digit[run[1:] - 1].all():
                found += run.tolist()
    return found


def add_note(page: Page, text: str, box: np.ndarray, width: float, height: float) -> None:
    """Text of which only the frame is known. It stands on the frame's first line."""
    left, top, right, bottom = box.tolist()
    size = min(max(bottom - top, 1), _NOTE_HEIGHT)
    middle = (top + bottom) / 2 if bottom - top < 2.5 * size else top + size / 2
    right = min(right, left + size * (len(text) + 1) / 2)
    edges = np.linspace(left, right, len(text) + 1)
    boxes = np.tile(box, (len(text), 1))
    boxes[:, 0], boxes[:, 2] = edges[:-1], edges[1:]
    page.phrases.append(Phrase(text, len(page.boxes), left, right, middle + size / 2, size))
    page.boxes = np.concatenate([page.boxes, boxes / [width, height, width, height]])


def _as_letters(characters: Characters) -> Characters:
    """A ligature becomes its letters, and the two halves of a surrogate pair one character."""
    odd = np.flatnonzero(characters.codes >= 0xD800).tolist()
    if not odd:
        return characters
    letters = list(map(chr, characters.codes.tolist()))
    for index in odd:
        if "ﬀ" <= letters[index] <= "ﬆ":
            letters[index] = unicodedata.normalize("NFKC", letters[index])
        elif "\ud800" <= letters[index] < "\udc00":
            pair = "".join(letters[index : index + 2]).encode("utf-16", "surrogatepass")
            if len(whole := pair.decode("utf-16", "replace")) == 1 and index + 1 < len(letters):
                letters[index : index + 2] = whole, ""
    spread = characters[np.repeat(np.arange(len(letters)), list(map(len, letters)))]
    spread.codes[:] = list(map(ord, "".join(letters)))
    return spread


def _without_doubles(characters: Characters) -> Characters:
    """Some programs make bold type by drawing it twice, a hair apart."""
    left, top, right, bottom = characters.boxes.T
    level = np.abs(top[1:] - top[:-1]) < 0.1 * (bottom - top)[1:]
    if not (level & (left[1:] < (left[:-1] + right[:-1]) / 2) & (left[1:] != left[:-1])).any():
        return characters
    order = np.lexsort((left, np.rint(top / 4), characters.codes))
    one, other = order[:-1], order[1:]
    shift = np.abs(left[one] - left[other]) + np.abs(top[one] - top[other])
    twice = (characters.codes[one] == characters.codes[other]) & (shift < (right - left)[one] / 3)
    twice &= (shift > 0) | (np.abs(one - other) > 2)  # the letters of "ff" share one box
    kept = np.ones(len(order), bool)
    kept[np.maximum(one, other)[twice]] = False
    return characters[kept]


def _marks_in_place(characters: Characters) -> Characters:
    """Browsers draw a page's superscripts last. Each goes behind the letter that it touches."""
    left, top, right, bottom = characters.boxes.T
    size = bottom - top
    small = np.concatenate([[False], size < 0.85 * size.mean(), [False]])
    runs = np.flatnonzero(small[1:] != small[:-1]).reshape(-1, 2)
    order = None
    for start, end in runs[runs[:, 1] - runs[:, 0] <= _MOST_IN_MARKS].tolist():
        jumps = np.abs(left[start:end] - right[np.arange(start, end) - 1]) > size[start] / 2
        firsts = (start + np.flatnonzero(jumps)).tolist()
        for first, last in pairwise([*firsts, end]):
            rise = bottom - bottom[first]
            touched = np.abs(right - left[first]) < _SPACE * size
            hosts = np.flatnonzero(touched & (rise > _RISE * size) & (rise < 0.65 * size))
            if len(hosts) and last - first <= 4:
                order = np.arange(len(size), dtype=float) if order is None else order
                order[first:last] = hosts[0] + 0.5
                characters.blanks[first:last] = characters.blanks[hosts[0]]
    return characters if order is None else characters[np.argsort(order, kind="stable")]


def _spaces(
    codes: np.ndarray, blank: np.ndarray, gaps: np.ndarray, breaks: np.ndarray
) -> np.ndarray:
    """PDFium misses a space that is made by moving on, and sees some between spaced letters."""
    spaces = blank.copy()
    inner = np.concatenate([[np.nan], np.where(blank | breaks, np.nan, gaps), [np.nan]])
    letter_spacing = np.fmax(np.fmin(inner[:-2], inner[2:]), 0)
    for index in np.flatnonzero(inner[1:-1] - letter_spacing > _SPACE).tolist():
        spaces[index] = codes[index + 1] not in _CLINGING

    spaced = np.concatenate([[False], spaces & ~breaks, [False]])
    edges = np.flatnonzero(spaced[1:] != spaced[:-1]).reshape(-1, 2)
    for start, end in edges[edges[:, 1] - edges[:, 0] >= _FEWEST_SPACED_LETTERS - 1].tolist():
        start += bool(start and not breaks[start - 1])  # the last letter of the word before
        end -= bool(end < len(breaks) and not breaks[end])
        letters = sum(chr(code).isalpha() for code in codes[start : end + 1])
        if letters >= _FEWEST_SPACED_LETTERS:
            spaces[start:end] = gaps[start:end] > np.median(gaps[start:end]) + _SPACE
    return spaces


def _superscripts(codes: np.ndarray, raised: np.ndarray) -> list[int]:
    """The gaps before those that could be taken for part of a number."""
    found = []
    for index in np.flatnonzero(raised).tolist():
        before, mark = chr(codes[index]), "".join(map(chr, codes[index + 1 : index + 3]))
        if could_join_number(before, mark):
            found.append(index)
    return found


def _on_right_to_left_line(characters: Characters) -> np.ndarray:
    hebrew_or_arabic = (characters.codes >= 0x590) & (characters.codes < 0x900)
    if not hebrew_or_arabic.any():
        return hebrew_or_arabic
    return np.isin(characters.lines, characters.lines[hebrew_or_arabic])
