"""Dates. A date's meaning is its ISO form: 2014-12-11, or 2014-12 for a month alone."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import product
from typing import Any, Self

from robust_qa.values.kind import Kind, Mention, ParsedKind
from robust_qa.values.languages import MONTH_LANGUAGES, months, spelled

FIRST_YEAR = 1950  # of the hundred that two digits can name

_START = r"(?=\d)(?<!\d)(?<!\d[.,/])"
_GAP = r"[\s_,./|\-–]{0,8}"
_DAY = r"(?P<d>[0-3]?\d)(?!\d)(?:\s?(?P<th>st|nd|rd|th)|er|º|°)?"
_MONTH = r"(?P<name>[^\W\d_]{3,12}+)"
_OF = r"(?:day\s*)?(?:(?:of|de)\s)?"
_LONG_YEAR = r"(?P<y>(?:1\d|2[01])\d\d)"
_YEAR = r"['’]?(?P<y>(?:1\d|2[01])\d\d(?!\d)|\d\d(?!\d|[:.,/]\d))"
# The patterns only cut a date into its parts. `_read` says whether they make one.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_START}(?P<a>\d\d?) ?(?P<by>[-/.–])\s?(?P<b>\d\d?) ?(?P=by)\s?"
        r"(?P<y>(?:1\d|2[01])\d\d(?!\d)|\d\d(?!\d|[./]\d))",
        rf"{_START}{_LONG_YEAR}(?:[-/.–] ?|年)(?:(?P<m>\d\d?)|{_MONTH})(?:[-/.–] ?|月)"
        r"(?P<d>\d\d?)(?!\d)日?",
        rf"{_START}(?P<y>(?:19|20)\d\d)(?P<m>[01]\d)(?P<d>[0-3]\d)(?!\d)",
        rf"{_START}{_DAY}\)?{_GAP}{_OF}{_GAP}{_MONTH}{_GAP}(?:(?:of|del?)\s+)?{_YEAR}",
        rf"\b{_MONTH}{_GAP}(?:the\s)?{_DAY}{_GAP}{_YEAR}",
        r"\b(?P<ordinal>(?:(?:twenty|thirty)[-\s])?[a-z]{3,12}+(?<=st|nd|rd|th))\s+(?:day\s+)?of\s+"
        rf"{_MONTH}{_GAP}{_LONG_YEAR}(?!\d)",
    )
]
_MONTHS_ALONE = [
    re.compile(rf"\b{_MONTH}{_GAP}(?:(?:of|de)\s)?{_LONG_YEAR}(?!\d)"),
    re.compile(rf"{_START}(?P<m>\d\d?)/{_LONG_YEAR}(?!\d)"),
    re.compile(rf"{_START}{_LONG_YEAR}-(?P<m>\d\d)(?![\d-])"),
]
_HAS_YEAR = re.compile(r"\d\d")


@dataclass(frozen=True, kw_only=True)
class DateKind(ParsedKind):
    name: str = field(default="date", init=False)
    language: str = "en"  # of the column's months
    date_format: str = "yyyy-MM-dd"  # a Unicode date pattern; o is the "th" of 11th
    case: str = ""  # upper, if the column has its months so
    day_first: bool = False
    documents_day_first: bool = False
    settled: bool = True  # the documents showed how to read 03/04/20
    months_alone: bool = False  # "May 1931" is a value too

    @cached_property
    def for_cells(self) -> Self:
        return replace(self, documents_day_first=self.day_first, months_alone=True)

    def is_ambiguous(self, text: str) -> bool:
        other = replace(self, documents_day_first=not self.documents_day_first)
        return not self.settled and other.meaning(text) != self.meaning(text)

    def respelled(self, value: str, column: Kind) -> str:
        if not isinstance(column, DateKind) or column.doubt or self.doubt:
            return value
        mention = column.in_cell(value)
        return self.write(mention) if mention and column.day_first != self.day_first else value

    def size(self, meaning: str) -> float | None:
        try:
            return date.fromisoformat(f"{meaning}-01"[:10]).toordinal()
        except ValueError:
            return None

    def typed(self, value: str) -> date | str:
        mention = self.in_cell(value)
        is_whole = mention and len(mention.meaning) == 10 and mention.meaning >= "1900-03"
        return date.fromisoformat(mention.meaning) if mention and is_whole else value

    @property
    def excel_format(self) -> str:
        return excel_format(self)

    def scan(self, text: str) -> list[Mention]:
        return scan(self, text)

    def write(self, mention: Mention) -> str:
        return write(self, mention)


def scan(form: DateKind, text: str) -> list[Mention]:
    length = 10 if _has_day(form.date_format) else 7  # a column of months drops the day
    return [Mention(*found.span(), meaning[:length]) for found, meaning in _matches(form, text)]


def _has_day(pattern: str) -> bool:
    return "d" in re.sub("'.*?'", "", pattern)


def _matches(form: DateKind, text: str) -> list[tuple[re.Match[str], str]]:
    if not _HAS_YEAR.search(text):
        return []
    candidates = []
    for pattern in _PATTERNS + _MONTHS_ALONE if form.months_alone else _PATTERNS:
        position = 0
        while found := pattern.search(text, position):
            if meaning := _read(found, form.documents_day_first):
                candidates.append((found, meaning))
            position = found.end() if meaning else found.start() + 1
    # Of two that overlap, as in "5 May 27, 2020", the one with a whole year is the date.
    candidates.sort(key=lambda pair: (-len(pair[1]), -len(pair[0]["y"]), pair[0].start()))
    taken, kept = bytearray(len(text)), []
    for found, meaning in candidates:
        start, end = found.span()
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            kept.append((found, meaning))
    return sorted(kept, key=lambda pair: pair[0].start())


def _read(found: re.Match[str], day_first: bool) -> str | None:
    parts = found.groupdict()
    year = int(parts["y"])
    if year < 100:
        year = FIRST_YEAR + (year - FIRST_YEAR) % 100
    if "a" in parts:
        day, month = int(parts["a"]), int(parts["b"])
        if month > 12 or (day <= 12 and not day_first):
            day, month = month, day
    else:
        month = months().get(parts["name"].lower(), 0) if parts.get("name") else int(parts["m"])
        if "ordinal" in parts:
            day = (spelled(parts["ordinal"].lower(), "en") or (0,))[0]
        else:
            day = int(parts.get("d", 1))
    try:
        meaning = date(year, month, day).isoformat()
    except ValueError:
        return None
    return meaning if parts.keys() & {"a", "d", "ordinal"} else meaning[:7]


def vote(text: str) -> int:
    """Above zero if its dates that can be read in one way only put the day first."""
    total = 0
    for found in _PATTERNS[0].finditer(text):
        if _read(found, True):
            total += (int(found["a"]) > 12) - (int(found["b"]) > 12)
    return total


def write(form: DateKind, mention: Mention) -> str:
    return _formatted(mention.meaning, form.date_format, form.language, form.case)


def _formatted(meaning: str, pattern: str, language: str, case: str = "") -> str:
    from babel.dates import format_date

    if len(meaning) == 7:
        meaning += "-01"
        if _has_day(pattern):
            pattern = "MMMM yyyy"
    elif not _has_day(pattern):
        pattern = "d MMMM yyyy"
    day = date.fromisoformat(meaning)
    if not FIRST_YEAR <= day.year < FIRST_YEAR + 100:  # two digits would be read as another year
        pattern = re.sub("y+", "yyyy", pattern)
    ending = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    written = format_date(day, pattern.replace("do", f"d'{ending}'"), locale=language)
    return written.upper() if case == "upper" else written


def learn_format(form: DateKind, cells: Sequence[str]) -> dict[str, Any]:
    """The pattern and language that give back most of these cells as they were typed."""
    as_typed = [(found, meaning) for cell in cells for found, meaning in _matches(form, cell)[:1]]
    patterns = Counter(pattern for found, _ in as_typed for pattern in _patterns(form, found))
    named = [found["name"] for found, _ in as_typed if found.groupdict().get("name")]
    sample = as_typed[:100]

    def given_back(choice: tuple[str, str]) -> tuple[int, bool]:
        same = sum(_formatted(day, *choice).lower() == found[0].lower() for found, day in sample)
        return same, ("dd" in choice[0]) == (choice[0].count("M") == 2)  # both padded, or neither

    choices = [
        (pattern, language)
        for pattern, _ in patterns.most_common(12)
        for language in (MONTH_LANGUAGES if "MMM" in pattern else ("en",))
    ]
    pattern, language = max(choices, key=given_back, default=(form.date_format, "en"))
    shouts = "MMM" in pattern and 2 * sum(name.isupper() for name in named) > len(named)
    return {"date_format": pattern, "language": language, "case": "upper" if shouts else ""}


def _patterns(form: DateKind, found: re.Match[str]) -> Iterator[str]:
    """Each pattern that may have made this date. 12/11 does not show whether days are padded."""
    parts = {name: text for name, text in found.groupdict().items() if text and name != "by"}
    day, month = ("dd", "d"), ("MM", "M")
    fields = {"d": day, "m": month, "ordinal": ("do",), "th": ("o",), "name": ("MMMM", "MMM")}
    fields |= {"a": day, "b": month} if form.day_first else {"a": month, "b": day}
    fields["y"] = ("y" * len(parts["y"]),)
    pieces: list[tuple[str, ...]] = []
    position = found.start()
    for name in sorted(parts, key=found.start):
        between = found.string[position : found.start(name)].replace("'", "’")
        pieces += [(re.sub("[A-Za-z]+", r"'\g<0>'", between),), fields[name]]
        position = found.end(name)
    pieces.append((found.string[position : found.end()],))
    for choice in product(*pieces):
        pattern = "".join(choice)
        if "o" not in pattern.replace("do", "").replace("'of'", ""):
            yield pattern


def excel_format(form: DateKind) -> str:
    pattern = form.date_format.replace("do", "d").replace("M", "m").replace("'", '"')
    # Unescaped, a slash stands for whatever separator the computer is set to.
    return re.sub(r"[/.]", r"\\\g<0>", pattern)
