"""Lengths of time. The meaning is in the smallest unit that converts exactly: 24 month, 14 day."""

import re
from dataclasses import dataclass, field
from decimal import Decimal

from robust_qa.values.kind import Mention, ParsedKind, only_mention
from robust_qa.values.languages import WORD, duration_in_words, is_article, spelled, units
from robust_qa.values.numbers import plain

SIZES = {
    "year": (12, "month"),
    "month": (1, "month"),
    "week": (7, "day"),
    "day": (1, "day"),
    "business day": (1, "day"),
    "hour": (60, "minute"),
    "minute": (1, "minute"),
}
_REACH = 70  # characters before the unit that may hold its count
_QUALIFIER = re.compile(
    r"\b(?:(business|working)|calendar|consecutive|full|whole|additional|further|more)[\s-]+\Z"
)
_AND = re.compile(r"\s+(?:(?:and|und|et|y|e|en)\s+)?", re.IGNORECASE)
_ANNIVERSARY = re.compile("anniversary", re.IGNORECASE)
_HALF = re.compile(r"(?:\band[\s-](?:a|one)[\s-]half|½|\b1/2)[\s)-]*\Z")
_DIGITS = re.compile(
    r"(?<![\d.,/])(\d{1,3}(?:,\d{3})|\d{1,4}(?:[.,]\d\d?)?)(st|nd|rd|th)?[\s)\]_\-‐‑–]*\Z"
)
_WORDS = re.compile(r"[^\W\d_]+(?:[\s\-‐‑]+[^\W\d_]+)*(?=[\s)(\[_\-‐‑–]*\Z)")


@dataclass(frozen=True, kw_only=True)
class DurationKind(ParsedKind):
    name: str = field(default="duration", init=False)
    language: str = "en"  # of the column's units
    unit: str = ""  # that the column converts durations to
    bare: bool = False  # and it writes "24" for 24 months

    def in_cell(self, value: str) -> Mention | None:
        mention = only_mention(self, value)
        return only_mention(self, f"{value} {self.unit}") if self.bare and not mention else mention

    def size(self, meaning: str) -> float | None:
        count, _, unit = meaning.partition(" ")
        return float(count) * {"month": 30.4, "minute": 1 / 1440}.get(unit, 1) if unit else None

    def typed(self, value: str) -> float | str:
        return float(value) if value.replace(".", "", 1).isdecimal() else value

    @property
    def excel_format(self) -> str:
        return "General" if self.bare else "@"

    def scan(self, text: str) -> list[Mention]:
        return scan(self, text)

    def write(self, mention: Mention) -> str:
        return write(self, mention)


def scan(form: DurationKind, text: str) -> list[Mention]:
    known = units()
    mentions: list[Mention] = []
    for word in WORD.finditer(text):
        name = word[0].lower()
        if name not in known and name != "anniversary":
            continue
        unit, languages = known.get(name, ("year", ("en",)))
        offset = max(word.start() - _REACH, 0)
        before = text[offset : word.start()].replace("İ", "I").lower()  # İ would grow longer
        if qualifier := _QUALIFIER.search(before):
            before = before[: qualifier.start()]
            if qualifier[1] and unit == "day":
                unit = "business day"
        found = _count(before, languages)
        if not found:
            continue
        start, count, ordinal = found
        # "The 11th day of May" is no duration, and "the 18th month anniversary" is one.
        anniversary = _ANNIVERSARY.search(text, word.start(), word.end() + 13)
        if (ordinal and not anniversary) or (name == "an" and count != 1):
            continue
        size, smallest = SIZES[unit]
        start, amount = offset + start, count * size
        end = anniversary.end() if ordinal and anniversary else word.end()
        after_years = mentions and (mentions[-1].unit, unit) == ("year", "month") and count < 12
        if after_years and _AND.fullmatch(text, mentions[-1].end, start):
            years = mentions.pop()  # two years and six months
            start, amount = years.start, amount + Decimal(years.meaning.split()[0])
        mentions.append(Mention(start, end, f"{plain(amount)} {smallest}", unit))
    return mentions


def _count(before: str, languages: tuple[str, ...]) -> tuple[int, Decimal, bool] | None:
    """The number that this text ends with: its start, its size, and whether it is an ordinal."""
    if half := _HALF.search(before):
        whole = _count(before[: half.start()], languages)
        start, count, _ = whole or (half.start(), Decimal(0), False)
        return start, count + Decimal("0.5"), False
    if digits := _DIGITS.search(before):
        start = digits.start()
        count = Decimal(re.sub(r",(?=\d{3})", "", digits[1]).replace(",", "."))
        opening = before[:start].rstrip()
        if opening.endswith(("(", "[")):  # two (2) years
            words = _in_words(opening, languages)
            start = words[0] if words else len(opening) - 1
        return start, count, bool(digits[2])
    if words := _in_words(before, languages):
        opening = before[: words[0]].rstrip()
        if opening.endswith("(") and (digits := _DIGITS.search(opening[:-1])):  # 2 (two) years
            return digits.start(), *words[1:]
    return words


def _in_words(before: str, languages: tuple[str, ...]) -> tuple[int, Decimal, bool] | None:
    words = list(WORD.finditer(before))[-6:]
    if not words or not _WORDS.match(before, words[-1].start()):
        return None
    for language in languages:
        if is_article(words[-1][0], language):
            if len(words) > 1 and words[-2][0] == "half":
                return words[-2].start(), Decimal("0.5"), False
            return words[-1].start(), Decimal(1), False
        for first in words:
            phrase = " ".join(before[first.start() : words[-1].end()].split())
            if number := spelled(re.sub(r"[\-‐‑] ?", "-", phrase), language):
                return first.start(), Decimal(number[0]), number[1]
    return None


def count_in(unit: str, meaning: str) -> Decimal | None:
    """None if it is no round number of this unit."""
    amount, smallest = meaning.split()
    size, own_smallest = SIZES[unit]
    count = Decimal(amount) / size
    return count if smallest == own_smallest and count == round(count, 2) else None


def write(form: DurationKind, mention: Mention) -> str:
    unit = mention.unit
    if form.unit and unit != "business day" and count_in(form.unit, mention.meaning) is not None:
        unit = form.unit
    count = Decimal(mention.meaning.split()[0]) / SIZES[unit][0]
    if form.bare and unit == form.unit:
        return plain(count)
    if unit == "business day":
        return f"{plain(count)} business {'day' if count == 1 else 'days'}"
    return duration_in_words(float(count), unit, form.language)
