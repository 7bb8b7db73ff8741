"""What the search knows of a chunk, and the ranker of a span. Nothing here names a domain."""

import numpy as np

from robust_qa.fields.linear import (
    BORDER,
    QUESTION,
    SEARCH,
    Candidates,
    Feature,
    Features,
    code_of,
    hashed,
    log_bucket,
    measured,
)
from robust_qa.fields.text import LETTERS, Mentions, Words

CHUNK, _LONG = 64, 80  # words and signs
_ASKING = Words.of(
    "what which who whom when where why how is are was were do does did the a of"
).stem
_OPENING_SIGNS, _CLOSING_SIGNS = (Words.of(signs).word for signs in ("( # $", ") . %"))
_GRADES, _CURRENCIES = Words.of("+ - #").word, Words.of("$ € £ ¥ ₹").word
_BRACKETS, CELL_BORDER = Words.of("( )").word, code_of("|")


def question_match(words: Words, question: str) -> np.ndarray:
    """For each word, how telling it is that the question has it too: rare ones count for more."""
    match = np.zeros(len(words))
    for stem in set(Words.of(question).stem.tolist()) - {0, *_ASKING.tolist()}:
        same = words.stem == np.uint64(stem)
        match[same] = 1 / np.sqrt(max(same.sum(), 1))
    return match


def chunks_of(words: Words, pairs: Features, match: np.ndarray, longest: int) -> Candidates:
    """They overlap so far that a value of `longest` words lies whole in one."""
    overlap = max(CHUNK // 4, longest)
    step = max(CHUNK - overlap, CHUNK // 2, overlap // 5)
    first = np.arange(0, max(len(words) - overlap, 1), step)
    last = np.minimum(first + step + overlap, len(words)) - 1
    number, matched = np.arange(len(first)), np.concatenate([[0], np.cumsum(match)])
    whole = [
        hashed("from the start", log_bucket(number), value=2),
        hashed("from the start, roughly", log_bucket(number) // 2, value=2),
        hashed("to the end", log_bucket(number[::-1]), value=2),
        hashed("fifth", 5 * number // len(first), value=2),
        measured(QUESTION, np.sqrt(matched[last + 1] - matched[first])),
    ]
    places, none = np.stack([words.starts[first], words.ends[last]], 1), Features.of(len(words))
    return Candidates(places, Features.of(len(first), whole), first, last, none, none, pairs)


def text_spans(words: Words, search: np.ndarray, match: np.ndarray, longest: int) -> Candidates:
    """Every span of up to `longest` words among those whose `search` score is finite."""
    at = np.flatnonzero(np.isfinite(search))
    is_word = words.exact[at] > 0
    attached = words.starts[at] == _near(words.ends, at, -1)
    can_open = is_word | np.isin(words.word[at], _OPENING_SIGNS) & ~attached
    can_close = is_word | np.isin(words.word[at], _CLOSING_SIGNS) & attached
    can_close |= np.isin(words.word[at], _GRADES) & attached & ~np.append(attached[1:], False)
    alone = np.isin(words.word[at], _CURRENCIES)  # a column of currencies has EUR for €
    first, size = np.flatnonzero(can_open | alone)[:, None], np.arange(longest)
    last = np.minimum(first + size, len(at) - 1)
    fits = can_open[first] & can_close[last] | alone[first] & (size == 0)
    # The longest spans are too many, unless they begin and end at a sign or a line break.
    opens, closes = _opens_line(words, at), _opens_line(words, at + 1)
    after_sign = opens | (_near(words.exact, at, -1) == 0)
    at_sign = closes | ~is_word | (_near(words.exact, at, 1) == 0)
    fits &= (size < _LONG) | after_sign[first] & at_sign[last]
    row, size = np.nonzero((at[last] - at[first] == size) & fits)
    first, last = first[row, 0], first[row, 0] + size

    def total(values: np.ndarray) -> np.ndarray:
        sums = np.cumsum(values)
        return sums[last] - sums[first] + values[first]

    # These sums are the same for the same words, wherever they stand.
    value = total(words.word[at] * is_word)  # with its digits hidden, as the weights are stored
    _, same, repeats = np.unique(total(words.exact[at]), return_inverse=True, return_counts=True)
    brackets = total((words.word[at] == _BRACKETS[0]) * 1 - (words.word[at] == _BRACKETS[1]))
    lines = np.minimum(words.line[at[last]] - words.line[at[first]], 5)
    whole = [
        hashed("value", value),
        hashed("size", log_bucket(size, steps=3)),
        hashed("repeats", log_bucket(repeats[same] - 1), np.sign(brackets) + 1),
        hashed("lines", lines, opens[first], closes[last]),
        hashed("line count", lines),
        hashed("size, roughly", log_bucket(size)),
        measured(BORDER, total(1 * (words.word[at] == np.uint64(CELL_BORDER)))),
    ]
    inside = [
        hashed("inside", words.word[at], value=0.4),
        hashed("shape inside", words.shape[at], value=0.4),
    ]
    places = np.stack([words.starts[at[first]], words.ends[at[last]]], 1)
    around = _before(words, at, search, match), _after(words, at), Features.of(len(at), inside)
    return Candidates(places, Features.of(len(first), whole), first, last, *around)


def mention_spans(
    words: Words, search: np.ndarray, match: np.ndarray, mentions: Mentions
) -> Candidates:
    """The mentions among the words whose `search` score is finite, each set against all others."""
    first, last = words.covering(mentions.places)
    kept = np.flatnonzero(np.isfinite(search[first]))
    sizes = abs(mentions.sizes)  # a credit stands where a charge would
    distinct, rank = np.unique(sizes, return_inverse=True)
    # Amounts stand among codes and counts, so they are also ranked among those of their own form.
    shapes = np.cumsum(words.shape)
    form = shapes[last] - shapes[first] + words.shape[first]
    larger = [len(set(rank[(form == form[n]) & (rank > rank[n])].tolist())) for n in kept]
    rank, repeats, first, last = rank[kept], np.bincount(rank)[rank[kept]], first[kept], last[kept]
    whole = [
        # Not the value itself, which could be read off the weights by trying them all.
        hashed("size", log_bucket(sizes[kept])),
        hashed("form", form[kept]),
        hashed("smaller ones", log_bucket(rank)),
        hashed("larger ones", log_bucket(len(distinct) - 1 - rank)),
        hashed("larger ones of its form", log_bucket(np.array(larger, int))),
        hashed("repeats", log_bucket(repeats - 1)),
        hashed("earlier ones", log_bucket(kept)),
        hashed("later ones", log_bucket(len(form) - 1 - kept)),
        hashed("sum of two before", _follows_from(sizes, kept, -1, np.add)),
        hashed("sum of two after", _follows_from(sizes, kept, 1, np.add)),
        hashed("difference of two after", _follows_from(sizes, kept, 1, np.subtract)),
    ]
    each = np.arange(len(kept))
    around = _before(words, first, search, match), _after(words, last), Features.of(len(kept))
    return Candidates(mentions.places[kept], Features.of(len(kept), whole), each, each, *around)


def _follows_from(sizes: np.ndarray, at: np.ndarray, side: int, operation: np.ufunc) -> np.ndarray:
    """Whether two of the next five values give it, as a sum paid and its change give a price."""
    others = _near(sizes, at, side * np.arange(1, 6))
    first, second = (others[:, pick] for pick in np.triu_indices(5, 1))
    fits = abs(operation(first, second) - sizes[at, None]) < 0.005
    return (fits & (first * second != 0)).any(axis=1)


def _near(codes: np.ndarray, at: np.ndarray, offsets: np.ndarray | int) -> np.ndarray:
    """The codes at these distances from each of `at`; 0 beyond the document."""
    places = np.add.outer(at, offsets)
    return codes.take(places, mode="clip") * ((places >= 0) & (places < len(codes)))


def _opens_line(words: Words, at: np.ndarray) -> np.ndarray:
    return _near(words.line + 1, at, 0) != _near(words.line + 1, at, -1)


def _bag(name: str, words: Words, begin: np.ndarray, end: np.ndarray, most: int) -> Feature:
    """The first words from each `begin` up to its `end`, in any order."""
    there = np.arange(most) < (end - begin)[:, None]
    return hashed(name, _near(words.word, begin, np.arange(most)), value=0.4 * there)


def _phrases(name: str, codes: np.ndarray, at: np.ndarray, offsets: list[int]) -> list[Feature]:
    """The word at the first offset, then the first two together, and so on."""
    near = _near(codes, at, np.array(offsets)).T
    return [hashed(name, *near[: size + 1]) for size in range(len(offsets))]


def _before(words: Words, at: np.ndarray, search: np.ndarray, match: np.ndarray) -> Features:
    line, lines = words.line[at], words.line_starts
    # In a form a value's label may stand over it, and in a table its heading, in the same column.
    borders = np.concatenate([[0], np.cumsum(words.word == np.uint64(CELL_BORDER))])
    column = borders[at] - borders[lines[line]]

    def in_column(name: str, other: np.ndarray) -> Feature:
        first, end = lines[np.maximum(other, 0)], lines[other + 1]
        begin = np.maximum(np.searchsorted(borders, borders[first] + column), first)
        end = np.minimum(np.searchsorted(borders, borders[first] + column + 1), end)
        return _bag(name, words, begin, end, 4)

    # A label is often set off by signs, or by other values.
    labels = np.flatnonzero(np.isin(words.shape, LETTERS))
    label = (
        _near(words.word[labels], np.searchsorted(labels, at), np.arange(-3, 0)[::-1])
        if len(labels)
        else np.zeros((len(at), 3), np.uint64)
    )
    features = [
        *_phrases("before", words.word, at, [-1, -2, -3]),
        *_phrases("opens", words.word, at, [0, 1]),
        *_phrases("shape opens", words.shape, at, [0, -1]),
        *(hashed("label", *label.T[: size + 1], value=0.7) for size in range(3)),
        hashed("near before", _near(words.word, at, -np.arange(1, 6)), value=0.4),
        hashed("far before", _near(words.word, at, -np.arange(1, 17)), value=0.3),
        _bag("line opens", words, lines[line], at, 4),
        in_column("over", line - 1),
        in_column("heading", words.heading_lines[line]),
        hashed("opens a line", _opens_line(words, at), words.shape[at]),
        hashed("offset", log_bucket(words.starts[at] // 50)),
        hashed("line", log_bucket(line, steps=2)),
        measured(SEARCH, search[at]),
        measured(QUESTION, (_near(match, at, -np.arange(1, 7)) > 0).sum(axis=1).clip(max=2)),
    ]
    return Features.of(len(at), features)


def _after(words: Words, at: np.ndarray) -> Features:
    features = [
        *_phrases("after", words.word, at, [1, 2, 3]),
        *_phrases("closes", words.word, at, [0, -1]),
        *_phrases("shape closes", words.shape, at, [0, 1]),
        hashed("near after", _near(words.word, at, np.arange(1, 5)), value=0.4),
        hashed("far after", _near(words.word, at, np.arange(1, 13)), value=0.3),
        hashed("closes a line", _opens_line(words, at + 1), words.shape[at]),
    ]
    return Features.of(len(at), features)
