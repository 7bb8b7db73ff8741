"""Find labelled answers in their passage, and repair offsets that miss them."""

import html
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from heapq import merge
from itertools import accumulate, islice
from typing import NamedTuple

from robust_qa.task.examples import NOWHERE, Answer
from robust_qa.task.words import Folding

_NEAR = 10  # characters: a match this close to the offset beats a better one far away
_SHORT = 3  # characters: "no" inside "know" is chance, "bank" inside "banks" is not
_FIRST_UNSPACED_SCRIPT = "\u0590"  # past Latin, Greek and Cyrillic, words may join their particles
_TYPOGRAPHY = str.maketrans("‘’“”‐–—−", "''\"\"----", "\u00ad\u200b\ufeff")
# Between letters, a hyphen may be the typesetter's, at the end of a line. PDFium marks it U+FFFE.
_HYPHEN = re.compile(r"(?<=[^\W\d_])\s*+[-‐‑–—\x02\ufffe]++(?=\s*+[^\W\d_])")
# These match, with no width, at a place inside a number.
_INSIDE_DIGITS = re.compile(
    r"(?<=\d)(?=\d|\.\d|,\d{1,3}(?!\d))|(?<=\d\.)(?=\d)|(?<=\d,)(?=\d{1,3}(?!\d))"
)
_INSIDE_COMPOUND = re.compile(r"(?<=\d)(?=[-–/:]\d)|(?<=[-−–.])(?=\d)|(?<=\d[/:])(?=\d)")
_AROUND = 40  # characters on either side of a match, in which the question's words count
_MOST_MATCHES = 200
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# These match just before a number that only points to a part of the text.
_REFERENCE = re.compile(
    r"(?:\b(section|article|clause|paragraph|chapter|page|item|schedule|exhibit|annex|appendix"
    r"|table|figure|step)s?|§)\s*$",
    re.IGNORECASE,
)


class Repair(StrEnum):
    """Why an answer is not simply where its label said. The values complete a sentence."""

    TRIMMED = "had spaces around it"
    UTF16 = "had an offset counted in UTF-16 units"
    CARRIAGE_RETURNS = "had an offset counted without carriage returns"
    LEADING_SPACE = "had an offset counted without the passage's leading whitespace"
    UTF16_AND_RETURNS = "had an offset counted in UTF-16 units without carriage returns"
    BYTES = "had an offset counted in UTF-8 bytes"
    MARKUP = "had lost a < or > to its tool, or had it escaped"
    NEAREST = "had a wrong offset and went to the nearest match"
    RESPELLED = "differed from the passage in case, spacing, hyphens, typography or a date's form"
    FOUND = "had no offset and was found in the passage"
    ONE_OF_SEVERAL = "had no offset and went to the likeliest of several matches"
    ABSENT = "is not in the passage"


class GivenAnswer(NamedTuple):
    """An answer as a file gives it. Nothing about it is known to be right."""

    text: str
    start: int | None = None


class Placement(NamedTuple):
    label: GivenAnswer
    answer: Answer
    repair: Repair | None


def place_all(context: str, labels: Sequence[GivenAnswer], question: str = "") -> list[Placement]:
    """Place one question's labels.

    Beside a located answer, an offset of NOWHERE marks a string that is only accepted in scoring.
    """
    placed = {label: place(context, label, question) for label in labels if label.start != NOWHERE}
    located = any(placement.answer.start != NOWHERE for placement in placed.values())
    for label in labels:
        if label.start == NOWHERE:
            for_scoring = Placement(label, Answer(label.text.strip()), None)
            placed[label] = for_scoring if located else place(context, label, question)
    return list(placed.values())


def accepted_answers(placements: Sequence[Placement]) -> tuple[Answer, ...]:
    """The located answers, then every given string that they would not score the same as."""
    answers = dict.fromkeys(p.answer for p in placements if p.answer.start != NOWHERE)
    texts = {answer.text for answer in answers}
    for label, answer, repair in placements:
        same_words = (
            repair is Repair.MARKUP or answer.text.lower().split() == label.text.lower().split()
        )
        if (answer.start == NOWHERE or not same_words) and label.text.strip() not in texts:
            answers[Answer(label.text.strip())] = None
    return tuple(answers)


def place(context: str, label: GivenAnswer, question: str = "") -> Placement:
    """Try the offset, then each known way of miscounting it, and only then the nearest match."""
    text = label.text.strip()
    if label.start is None or label.start < 0:
        return Placement(label, *_search(context, text, question))
    start = label.start + label.text.index(text)
    if context.startswith(text, start):
        return Placement(label, Answer(text, start), None if text == label.text else Repair.TRIMMED)

    recounts = list(_recounts(context, start))
    for origin, cause in recounts:
        if context.startswith(text, origin):
            return Placement(label, Answer(text, origin), cause)
    # A miscount and another spelling can come together, as with a line break inside the answer.
    for origin, cause in [(start, Repair.RESPELLED), *recounts]:
        answer = next(_loose_matches(context, text, origin), None)
        if answer and answer.start == origin and is_whole(context, answer):
            return Placement(label, answer, cause)
    for origin in (start, *(origin for origin, _ in recounts)):
        if answer := _with_angle_brackets(context, text, origin):
            return Placement(label, answer, Repair.MARKUP)
    return Placement(label, *_nearest(context, text, start))


def _with_angle_brackets(context: str, text: str, start: int) -> Answer | None:
    """Haystack's tool cleans an answer as if it were HTML, and leaves its offset right."""
    end = start
    for character in html.unescape(text):
        while end < len(context) and context[end] in "<>" and context[end] != character:
            end += 1
        if not context.startswith(character, end):
            return None
        end += 1
    closes_a_tag = context.count("<", start, end) > context.count(">", start, end)
    end += closes_a_tag and context.startswith(">", end)
    return Answer(context[start:end], start) if context[start:end].strip() else None


def _search(context: str, text: str, question: str) -> tuple[Answer, Repair]:
    searches = [
        _whole_words(context, _exact_matches(context, text, 0)),
        _whole_words(context, _loose_matches(context, text, 0)),
    ]
    if _ISO_DATE.fullmatch(text):
        searches.append(_same_dates(context, text))
    if len(text) > _SHORT:
        searches.append(_whole_numbers(context, _exact_matches(context, text, 0)))
    for search in searches:
        if matches := list(islice(search, _MOST_MATCHES)):
            answer = max(matches, key=lambda match: _likelihood(context, match, question))
            if answer.text != text:
                return answer, Repair.RESPELLED
            return answer, Repair.ONE_OF_SEVERAL if len(matches) > 1 else Repair.FOUND
    if (bare := text.lstrip(' "“').rstrip(' ."”')) and bare != text:
        # It was typed as a sentence or a quotation.
        answer, repair = _search(context, bare, question)
        if repair is not Repair.ABSENT:
            return answer, Repair.RESPELLED
    return Answer(text), Repair.ABSENT


def _same_dates(context: str, iso_date: str) -> Iterator[Answer]:
    """Excel keeps only the day of a date that was typed as the passage spells it."""
    from robust_qa.values import DateKind

    for day_first in (False, True):
        for found in DateKind(documents_day_first=day_first).scan(context):
            if found.meaning == iso_date:
                yield Answer(context[found.start : found.end], found.start)


def _likelihood(context: str, match: Answer, question: str) -> tuple[bool, bool, int]:
    """The likeliest match stands alone, is no "Section 12", and is among the question's words."""
    before = context[max(match.start - _AROUND, 0) : match.start]
    after = context[match.end : match.end + _AROUND]
    asked = _stems(question)
    reference = _REFERENCE.search(before) if match.text[:1].isdigit() else None
    points_elsewhere = reference and not _stems(reference[1] or "section") & asked
    numbers_a_line = match.text.isdigit() and before[-1:] in "\n" and after[:2] in (". ", ") ")
    return (
        not _has_edge(context, match, _INSIDE_COMPOUND),
        not (points_elsewhere or numbers_a_line),
        len(asked & _stems(f"{before} {after}")),
    )


def _stems(text: str) -> set[str]:
    """Short words, such as "the" and "of", stand beside every match."""
    return {word[:5] for word in re.findall(r"\w{4,}", text.casefold())}


def _nearest(context: str, text: str, start: int) -> tuple[Answer, Repair]:
    whole = next(_whole_words(context, _exact_matches(context, text, start)), None)
    loose = next(_whole_words(context, _loose_matches(context, text, start)), None)
    inside_a_word = next(_whole_numbers(context, _exact_matches(context, text, start)), None)
    matches = [answer for answer in (whole, loose, inside_a_word) if answer]
    near = [answer for answer in matches if abs(answer.start - start) <= _NEAR]
    if not matches:
        return Answer(text), Repair.ABSENT
    return (near or matches)[0], Repair.NEAREST


def _recounts(context: str, start: int) -> Iterator[tuple[int, Repair]]:
    """Where `start` points under each way of counting that differs from ours on this passage."""
    indent = len(context) - len(context.lstrip())
    ascii_only, has_returns = context.isascii(), "\r" in context
    if not ascii_only:
        yield _index_at(context, start, "utf-16-le"), Repair.UTF16
    if has_returns:
        yield _index_at(context, start, "utf-32-le", uncounted="\r"), Repair.CARRIAGE_RETURNS
    if indent:
        yield start + indent, Repair.LEADING_SPACE
    if has_returns and not ascii_only:
        yield _index_at(context, start, "utf-16-le", uncounted="\r"), Repair.UTF16_AND_RETURNS
    if not ascii_only:
        yield _index_at(context, start, "utf-8"), Repair.BYTES


def from_utf16(context: str, offset: int) -> int:
    """An offset beyond the end stays beyond it."""
    if not 0 < offset <= _running_count(context, "utf-16-le", "")[-1]:
        return offset
    return _index_at(context, offset, "utf-16-le")


@lru_cache(maxsize=8)  # a passage's questions come together
def _running_count(context: str, encoding: str, uncounted: str) -> list[int]:
    """At index i, the encoding's units up to and including character i. UTF-32's are characters."""
    unit = len("a".encode(encoding))
    widths = {own: len(own.encode(encoding, "surrogatepass")) // unit for own in set(context)}
    widths |= dict.fromkeys(uncounted, 0)
    return list(accumulate(map(widths.__getitem__, context)))


def _index_at(context: str, count: int, encoding: str, uncounted: str = "") -> int:
    return bisect_left(_running_count(context, encoding, uncounted), count + 1)


@Folding
def _as_typed(character: str) -> str:
    """The character without what typing or tokenising changes: case, spaces, curly quotes."""
    decomposed = unicodedata.normalize("NFKD", character).translate(_TYPOGRAPHY)
    return "".join(decomposed.casefold().split())


@lru_cache(maxsize=4)
def _soft_hyphens(text: str) -> str:
    """Folding drops soft hyphens, and every offset stays."""
    return _HYPHEN.sub(lambda hyphen: "\u00ad" * len(hyphen[0]), text)


def _occurrences(haystack: str, needle: str, origin: int) -> Iterator[int]:
    """Each start of `needle`, the nearest to `origin` first."""
    origin = min(origin, len(haystack))

    def after() -> Iterator[int]:
        at = origin - 1
        while (at := haystack.find(needle, at + 1)) >= 0:
            yield at

    def before() -> Iterator[int]:
        at = origin
        while (at := haystack.rfind(needle, 0, at + len(needle) - 1)) >= 0:
            yield at

    return merge(before(), after(), key=lambda at: abs(at - origin)) if needle else iter(())


def _exact_matches(context: str, text: str, origin: int) -> Iterator[Answer]:
    return (Answer(text, at) for at in _occurrences(context, text, origin))


def _loose_matches(context: str, text: str, origin: int) -> Iterator[Answer]:
    haystack, offsets = _as_typed.with_offsets(_soft_hyphens(context))
    needle = _as_typed(_soft_hyphens(text))
    for at in _occurrences(haystack, needle, int(offsets.searchsorted(origin))):
        start, last = int(offsets[at]), int(offsets[at + len(needle) - 1])
        yield Answer(context[start : last + 1], start)


def _whole_words(context: str, answers: Iterator[Answer]) -> Iterator[Answer]:
    """The `5` of `-5` or `3/5` is a word, but comes after any that stands alone."""
    parts = []
    for answer in answers:
        if is_whole(context, answer):
            if _has_edge(context, answer, _INSIDE_COMPOUND):
                parts.append(answer)
            else:
                yield answer
    yield from parts


def _whole_numbers(context: str, answers: Iterator[Answer]) -> Iterator[Answer]:
    return (answer for answer in answers if not _has_edge(context, answer, _INSIDE_DIGITS))


def _has_edge(context: str, answer: Answer, place: re.Pattern[str]) -> bool:
    return bool(place.match(context, answer.start) or place.match(context, answer.end))


def is_whole(context: str, answer: Answer) -> bool:
    return not (_splits_a_word(context, answer.start) or _splits_a_word(context, answer.end))


def _splits_a_word(context: str, index: int) -> bool:
    if not 0 < index < len(context):
        return False
    pair = context[index - 1 : index + 1]
    return bool(_INSIDE_DIGITS.match(context, index)) or (
        pair.isalpha() and max(pair) < _FIRST_UNSPACED_SCRIPT
    )
