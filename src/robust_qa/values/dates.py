"""Dates. A date's meaning is its ISO form: 2014-12-11, or 2014-12 for a month alone."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import product
from typing import Any, Self

from robust_qa.task.words import folded
from robust_qa.values.kind import TWO_WAYS, Mention, ParsedKind
from robust_qa.values.languages import MONTH_LANGUAGES, any_of, months, spelled, units, words
from robust_qa.values.neighbours import Oddity, beside
from robust_qa.values.tokens import DASH, DASHES, LETTER, ending_at

_START = r"(?=\d)(?<!\d)(?<!\d[.,/])"
_GAP = r"[\s_,./|\-–]{0,8}"
_DAY = r"(?P<d>[0-3]?\d)(?!\d)(?:\s?(?P<th>s ?t|[nr] ?d|t ?h)|er|º|°)?"
_MONTH = r"(?P<name>[^\W\d_]{3,12}+)"
_OF = r"(?:(?:day|d[ií]as?)\s*)?(?:d[eo]l? m[eê]s\s)?(?:(?:of|de)\s)?"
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
_DIGITS = re.compile(r"\d(?:\D{0,60}\d)*")
_TO = rf"\s*(?:{DASH}|{any_of(words('to') | words('and') - {'plus'})})\s*(?:the\s)?"
_DAYS = re.compile(  # June 1 - 30, 2031
    rf"\b{_MONTH}\.?\s+{_DAY}{_TO}(?P<last>[0-3]?\d)(?:st|nd|rd|th)?,?\s+{_LONG_YEAR}(?!\d)", re.I
)
_YEARLESS = [rf"{_START}{_DAY}\.?\s(?:day\s)?(?:(?:of|de)\s)?{_MONTH}", rf"\b{_MONTH}\.?\s{_DAY}"]
_WITHOUT_YEAR = [re.compile(pattern) for pattern in _YEARLESS]
_RANGE_STARTS = [
    re.compile(rf"(?P<start>{pattern})\.?{_TO}\Z", re.I)
    for pattern in (*_YEARLESS, rf"{_START}(?P<a>\d\d?)[/.](?P<b>\d\d?)", rf"{_START}(?<!:){_DAY}")
]
_RANGE_GOES_ON = re.compile(rf"(?:{DASH}|{_TO})\Z", re.I)
_CUT_BEFORE, _DIGIT_BEFORE = re.compile(rf"{LETTER}+\Z"), re.compile(r"(?:\w+|\b\d )\Z")
_CUT_AFTER = re.compile(r"(?!T\d\d:)\w+|[/.]\d+")
_SHIFT = re.compile(rf"({LETTER}+)['’]?\s+{any_of(words('shifts'))}\s+(?:the\s+)?\Z", re.I)
_COUNTS = re.compile(r" \d\d (?:[a-z]|\d\d(?![:.\d]))")  # March 20, 12 months after
_SHORT_YEAR = "Check the year of {}: its last two digits may be no year."
NO_YEAR = "Add the year to {}: the document does not give it there."


@dataclass(frozen=True, kw_only=True)
class DateKind(ParsedKind):
    name: str = field(default="date", init=False)
    language: str = "en"  # of the column's months
    date_format: str = "yyyy-MM-dd"  # a Unicode date pattern; o is the "th" of 11th
    case: str = ""  # upper, if the column has its months so
    day_first: bool = False
    documents_day_first: bool = False
    months_alone: bool = False  # "May 1931" is a value too
    first_year: int = 1950  # of the hundred that two digits can name; it begins a decade

    def find(self, text: str) -> list[Mention]:
        day_first, sure = self.documents_day_first, self.settled
        if self.follows_document and (orders := set(_orders(text))):
            sure = len(orders) == 1
            day_first = orders.pop() if sure else day_first
        mentions = []
        for found, meaning in _matches(self, text, day_first):
            doubt = "" if sure or meaning == self._read(found, not day_first) else TWO_WAYS
            if len(found["y"]) == 2 and _COUNTS.match(text, found.start("y") - 1):
                doubt = doubt or _SHORT_YEAR
            mentions.append(Mention(*found.span(), meaning, doubt=doubt))
        mentions = _apart(text, [*self._days(text), *mentions])
        mentions += [own for end in mentions for own in self._range_start(text, end, day_first)]
        length = 10 if _has_day(self.date_format) else 7  # a column of months drops the day
        mentions = [own._replace(meaning=own.meaning[:length]) for own in mentions]
        return sorted(_apart(text, [*mentions, *self._without_year(text)]))

    def _read(self, found: re.Match[str], day_first: bool, **known: str) -> str | None:
        parts = known | found.groupdict()
        year = int(parts["y"])
        if year < 100:
            year = self.first_year + (year - self.first_year) % 100
        if "a" in parts:
            day, month = int(parts["a"]), int(parts["b"])
            if month > 12 or (day <= 12 and not day_first):
                day, month = month, day
        else:
            month = _month(found) if parts.get("name") else int(parts["m"])
            day = int(parts.get("d", 1))
            if "ordinal" in parts:
                day = (spelled(parts["ordinal"].lower(), "en") or (0,))[0]
        try:
            meaning = date(year, month, day).isoformat()
        except ValueError:
            return None
        return meaning if parts.keys() & {"a", "d", "ordinal"} else meaning[:7]

    def _days(self, text: str) -> Iterator[Mention]:
        for found in (own for near in _near_digits(text) for own in _DAYS.finditer(text, *near)):
            if (first := self._read(found, True)) and int(found["d"]) < int(found["last"]):
                last = f"{first[:8]}{found['last']:0>2}"
                if self.size(last):
                    yield Mention(found.start(), max(found.end("d"), found.end("th")), first)
                    yield Mention(found.start("last"), found.end(), last)

    def _range_start(self, text: str, end: Mention, day_first: bool) -> Iterator[Mention]:
        """It takes from the range's end what it leaves out: 3 May - 17 June 2022."""
        if not ending_at(_RANGE_GOES_ON, text, end.start, 14) or len(end.meaning) < 10:
            return
        year, month = int(end.meaning[:4]), end.meaning[5:7]
        for pattern in _RANGE_STARTS:
            if found := ending_at(pattern, text, end.start):
                has_month = bool(found.groupdict().keys() & {"name", "a"})
                for own in (year, year - has_month):
                    meaning = self._read(found, day_first, y=str(own), m=month)
                    if meaning and meaning < end.meaning:
                        yield Mention(*found.span("start"), meaning, doubt=end.doubt)
                        return

    def _without_year(self, text: str) -> Iterator[Mention]:
        """As a candidate it keeps another date from taking its place. It is compared as text."""
        for pattern, near in product(_WITHOUT_YEAR, _near_digits(text)):
            for found in pattern.finditer(text, *near):
                name = found["name"]  # not the verb in "Clause 5 may"
                if (len(name) > 5 or not name.islower()) and self._read(found, True, y="2000"):
                    yield Mention(*found.span(), folded(found[0]), doubt=NO_YEAR)

    def oddities(self, text: str, mention: Mention) -> Iterator[Oddity]:
        one_digit = re.match(r"\d\D", text[mention.start : mention.end])  # it may have lost another
        before = ending_at(_DIGIT_BEFORE if one_digit else _CUT_BEFORE, text, mention.start)
        for cut in filter(None, (before, _CUT_AFTER.match(text, mention.end))):
            yield beside(cut[0].strip(), re.sub(rf"{LETTER}+", "a", cut[0])[:2])
        if (shift := ending_at(_SHIFT, text, mention.start)) and shift[1].lower() in units():
            yield Oddity("shifted", "Check {}: the day that is meant may be counted from it.")

    @cached_property
    def for_cells(self) -> Self:
        order = self.day_first
        return replace(self, documents_day_first=order, months_alone=True, follows_document=False)

    def in_cell(self, value: str) -> Mention | None:
        mention = super().in_cell(value)
        return mention if mention and mention.doubt != NO_YEAR else None

    def details(self, value: str) -> set[Any]:
        return set()

    def write(self, mention: Mention, span: str) -> str:
        if mention.doubt == NO_YEAR:
            return " ".join(span.split())
        written = _formatted(self, mention.meaning, self.date_format, self.language)
        return written.upper() if self.case == "upper" else written

    def size(self, meaning: str) -> float | None:
        try:
            return date.fromisoformat(f"{meaning}-01"[:10]).toordinal()
        except ValueError:
            return None

    def typed(self, value: str) -> date | str:
        mention = self.in_cell(value)
        is_day = mention and len(mention.meaning) == 10 and self.fills(value, mention)
        return date.fromisoformat(mention.meaning) if mention and is_day else value

    def for_excel(self, value: str) -> date | str:
        day = self.typed(value)
        return value if isinstance(day, date) and day < date(1900, 3, 1) else day

    @property
    def excel_format(self) -> str:
        pattern = self.date_format.replace("do", "d").replace("M", "m").replace("'", '"')
        # Unescaped, a slash stands for whatever separator the computer is set to.
        return re.sub(r"[/.]", r"\\\g<0>", pattern)


def _has_day(pattern: str) -> bool:
    return "d" in re.sub("'.*?'", "", pattern)


def _month(found: re.Match[str]) -> int:
    """Zero if it is none. In "7 out of 10", a Portuguese month stands in an English phrase."""
    name, phrase = found["name"], found[0]
    is_short = len(found.groupdict().get("y", "")) == 2
    if is_short and re.fullmatch(rf"[^{DASHES}]+\s?{DASH}\s?\d\d", phrase) and " " in phrase:
        return 0  # 3 May - 17 June
    is_english = " of " in phrase.lower() or (is_short and f" {name.lower()[:3]} " in phrase)
    return (months(("en",)) if is_english else months()).get(name.lower(), 0)


def _apart(text: str, mentions: list[Mention]) -> list[Mention]:
    """Without those that overlap an earlier one."""
    taken, kept = bytearray(len(text)), []
    for mention in mentions:
        if not any(taken[mention.start : mention.end]):
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            kept.append(mention)
    return kept


def _near_digits(text: str) -> list[tuple[int, int]]:
    """Trying each word of a contract for a month would take most of the time."""
    return [(max(run.start() - 60, 0), run.end() + 40) for run in _DIGITS.finditer(text)]


def _matches(kind: DateKind, text: str, day_first: bool) -> list[tuple[re.Match[str], str]]:
    """Of two that overlap, as in "5 May 27, 2020", the one with a whole year comes first."""
    patterns = _PATTERNS + _MONTHS_ALONE if kind.months_alone else _PATTERNS
    matches = []
    for pattern, (position, end) in product(patterns, _near_digits(text)):
        while found := pattern.search(text, position, end):
            if meaning := kind._read(found, day_first):
                matches.append((found, meaning))
            position = found.end() if meaning else found.start() + 1
    return sorted(matches, key=lambda pair: (-len(pair[1]), -len(pair[0]["y"]), pair[0].start()))


def _orders(text: str) -> Iterator[bool]:
    """For each date that can be read in one way only, whether it has the day first."""
    for found in _PATTERNS[0].finditer(text):
        if max(int(found["a"]), int(found["b"])) > 12 and DateKind()._read(found, True):
            yield int(found["a"]) > 12


def vote(text: str) -> int:
    return sum(1 if day_first else -1 for day_first in _orders(text))


def _formatted(kind: DateKind, meaning: str, pattern: str, language: str) -> str:
    from babel.dates import format_date

    if len(meaning) == 7:
        meaning += "-01"
        if _has_day(pattern):
            pattern = "MMMM yyyy"
    elif not _has_day(pattern):
        pattern = "d MMMM yyyy"
    day = date.fromisoformat(meaning)
    if not 0 <= day.year - kind.first_year < 100:  # two digits would be read as another year
        pattern = re.sub("y+", "yyyy", pattern)
    ending = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return format_date(day, pattern.replace("do", f"d'{ending}'"), locale=language)


def learn_format(kind: DateKind, cells: Sequence[str]) -> dict[str, Any]:
    """The pattern and language that give back most of these cells as they were typed."""
    as_typed = [pair for cell in cells for pair in _matches(kind, cell, kind.day_first)[:1]]
    patterns = Counter(pattern for found, _ in as_typed for pattern in _patterns(kind, found))
    named = [found["name"] for found, _ in as_typed if found.groupdict().get("name")]
    sample = as_typed[:100]

    def given_back(choice: tuple[str, str]) -> tuple[int, bool]:
        same = sum(
            _formatted(kind, day, *choice).lower() == found[0].lower() for found, day in sample
        )
        return same, ("dd" in choice[0]) == (choice[0].count("M") == 2)  # both padded, or neither

    choices = [
        (pattern, language)
        for pattern, _ in patterns.most_common(12)
        for language in (MONTH_LANGUAGES if "MMM" in pattern else ("en",))
    ]
    pattern, language = max(choices, key=given_back, default=(kind.date_format, "en"))
    shouts = "MMM" in pattern and 2 * sum(name.isupper() for name in named) > len(named)
    return {"date_format": pattern, "language": language, "case": "upper" if shouts else ""}


def _patterns(kind: DateKind, found: re.Match[str]) -> Iterator[str]:
    """Each pattern that may have made this date. 12/11 does not show whether days are padded."""
    parts = {name: text for name, text in found.groupdict().items() if text and name != "by"}
    day, month = ("dd", "d"), ("MM", "M")
    fields = {"d": day, "m": month, "ordinal": ("do",), "th": ("o",), "name": ("MMMM", "MMM")}
    fields |= {"a": day, "b": month} if kind.day_first else {"a": month, "b": day}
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
