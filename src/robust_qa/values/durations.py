"""Lengths of time. The meaning is in the smallest unit that converts exactly: 24 month, 14 day."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from robust_qa.values import neighbours
from robust_qa.values.amounts import DISAGREE, plain
from robust_qa.values.kind import Mention, ParsedKind, only_mention
from robust_qa.values.languages import any_of, duration_in_words, units, words
from robust_qa.values.neighbours import Oddity
from robust_qa.values.tokens import WORD, ending_at, spelled_before

Count = tuple[int, Decimal, bool, str]  # its start, its size, whether it is an ordinal, a doubt

SIZES = {
    "year": (12, "month"),
    "month": (1, "month"),
    "fortnight": (14, "day"),
    "week": (7, "day"),
    "day": (1, "day"),
    "business day": (1, "day"),
    "hour": (60, "minute"),
    "minute": (1, "minute"),
}
_DAYS = {"month": 30.4, "day": 1, "minute": 1 / 1440}
_BUSINESS, _AND, _HALF = (any_of(words(key)) for key in ("business", "and", "half"))
_A_HALF = rf"(?:(?:a|one)[\s-])?{_HALF}"
_QUALIFIER = re.compile(rf"(?:(?:({_BUSINESS})|{any_of(words('calendar'))})[\s-]+)+\Z", re.I)
_BUSINESS_AFTER = re.compile(
    rf" \({_BUSINESS}\)| (?!{any_of(words('business', ('en',)))}){_BUSINESS}", re.I
)
_JOINT = re.compile(rf",?\s*(?:{_AND}\s+)?", re.I)
_ANNIVERSARY = re.compile("anniversary", re.I)
_HALF_BEFORE = re.compile(rf"(?:(?:{_AND}[\s-])?{_A_HALF}(?: an?| of an?)?|½|\b1/2)[\s)-]*\Z", re.I)
_HALF_AFTER = re.compile(rf"\s+{_AND}\s+{_A_HALF}", re.I)
_DIGITS = re.compile(
    r"(?<![\d.,/])(\d{1,3}(?:,\d{3})|\d{1,4}(?:[.,]\d\d?)?)(st|nd|rd|th)?[\s)\]_\-‐‑–]*\Z", re.I
)
_OPENING, _ARTICLE = re.compile(r"[(\[]\s*\Z"), re.compile(r"\b(\w+)\s+\Z")


@dataclass(frozen=True, kw_only=True)
class DurationKind(ParsedKind):
    name: str = field(default="duration", init=False)
    language: str = "en"  # of the column's units
    unit: str = ""  # that the column converts durations to
    bare: bool = False  # and it writes "24" for 24 months
    whole: bool = False  # it has 18 months, and never 1.5 years

    def find(self, text: str) -> list[Mention]:
        mentions: list[Mention] = []
        for part in _parts(text):
            last = mentions[-1] if mentions else None
            if last and part.start < last.end:
                continue
            if last and _JOINT.fullmatch(text, last.end, part.start) and _is_rest(part, last):
                total = _amounts(last.meaning)
                for unit, amount in _amounts(part.meaning).items():
                    total[unit] = total.get(unit, 0) + amount
                meaning = " ".join(f"{plain(amount)} {unit}" for unit, amount in total.items())
                doubt = last.doubt or part.doubt
                part = Mention(mentions.pop().start, part.end, meaning, part.unit, doubt)
            mentions.append(part)
        return mentions

    def oddities(self, text: str, mention: Mention) -> Iterator[Oddity]:
        return neighbours.other_numbers(text, mention.start, mention.end)

    def in_cell(self, value: str) -> Mention | None:
        mention = only_mention(self, value)
        return only_mention(self, f"{value} {self.unit}") if self.bare and not mention else mention

    def details(self, value: str) -> set[Any]:
        mention = only_mention(self, value)
        return {mention.unit == "business day"} if mention else set()

    def write(self, mention: Mention, span: str) -> str:
        amounts = _amounts(mention.meaning)
        if len(amounts) > 1:  # a year and a day
            parts = amounts.items()
            return " ".join(duration_in_words(float(n), unit, self.language) for unit, n in parts)
        ((smallest, amount),) = amounts.items()
        unit = "week" if mention.unit == "fortnight" else mention.unit
        if self.unit and unit != "business day" and SIZES[self.unit][1] == smallest:
            count = amount / SIZES[self.unit][0]
            unit = self.unit if count == round(count, 2) else unit
        if self.whole and amount % SIZES[unit][0] and unit != "business day":
            unit = smallest
        count = amount / SIZES[unit][0]
        if self.bare and unit == self.unit:
            return plain(count)
        if unit == "business day":
            return f"{plain(count)} business {'day' if count == 1 else 'days'}"
        return duration_in_words(float(count), unit, self.language)

    def size(self, meaning: str) -> float | None:
        parts = _amounts(meaning).items()
        return sum(float(amount) * _DAYS[unit] for unit, amount in parts) if parts else None

    def typed(self, value: str) -> int | float | str:
        if value.isdecimal():
            return int(value)
        return float(value) if value.replace(".", "", 1).isdecimal() else value

    @property
    def excel_format(self) -> str:
        return "General" if self.bare else "@"


def _amounts(meaning: str) -> dict[str, Decimal]:
    parts = re.findall(r"(\d[\d.]*) (month|day|minute)", meaning)
    return {unit: Decimal(amount) for amount, unit in parts}


def _is_rest(part: Mention, whole: Mention) -> bool:
    """Is it less than one of the unit before it, as in "two years and six months"?"""
    (size, smallest), days = SIZES[whole.unit], DurationKind().size(part.meaning) or 0
    return "business day" not in (part.unit, whole.unit) and days < size * _DAYS[smallest]


def _parts(text: str) -> Iterator[Mention]:
    known = units()
    for word in WORD.finditer(text):
        name = word[0].lower()
        if name not in known and name != "anniversary":
            continue
        unit, languages = known.get(name, ("year", ("en",)))
        at, end = word.span()
        if qualifier := ending_at(_QUALIFIER, text, at):
            at = qualifier.start()
        business = _BUSINESS_AFTER.match(text, end)
        if unit == "day" and (business or (qualifier and qualifier[1])):
            unit, end = "business day", business.end() if business else end
        if not (found := _count(text, at, languages)):
            continue
        start, count, ordinal, doubt = found
        # "The 11th day of May" is no duration, and "the 18th month anniversary" is one.
        anniversary = _ANNIVERSARY.search(text, word.start(), end + 13)
        if (ordinal and not anniversary) or (name == "an" and count != 1):
            continue
        if ordinal and anniversary:
            end = anniversary.end()
        elif half := _HALF_AFTER.match(text, end):
            count, end = count + Decimal("0.5"), half.end()
        size, smallest = SIZES[unit]
        yield Mention(start, end, f"{plain(count * size)} {smallest}", unit, doubt)


def _count(text: str, at: int, languages: tuple[str, ...]) -> Count | None:
    """The number that ends here."""
    if half := ending_at(_HALF_BEFORE, text, at):
        whole = _whole_count(text, half.start(), languages)
        if not whole or text[whole[0] : half.start()].strip().lower() in words("one") - {"een"}:
            return whole[0] if whole else half.start(), Decimal("0.5"), False, ""
        return whole[0], whole[1] + Decimal("0.5"), False, ""
    return _whole_count(text, at, languages)


def _whole_count(text: str, at: int, languages: tuple[str, ...]) -> Count | None:
    digits, spelled = _in_digits(text, at), _in_words(text, at, languages)
    if not (found := digits or spelled):
        return None
    if opening := ending_at(_OPENING, text, found[0]):  # two (2) years, and 2 (two) years
        at = opening.start()
        if first := _in_words(text, at, languages) if digits else _in_digits(text, at):
            is_article = text[first[0] : at].strip().lower() in words("one")
            return first[0], *found[1:], "" if first[1] == found[1] or is_article else DISAGREE
        if digits:
            return at, *found[1:], ""
    return *found, ""


def _in_digits(text: str, at: int) -> tuple[int, Decimal, bool] | None:
    if not (digits := ending_at(_DIGITS, text, at)):
        return None
    count = Decimal(re.sub(r",(?=\d{3})", "", digits[1]).replace(",", "."))
    return digits.start(), count, bool(digits[2])


def _in_words(text: str, at: int, languages: tuple[str, ...]) -> tuple[int, Decimal, bool] | None:
    article = ending_at(_ARTICLE, text, at)
    if article and article[1].lower() in words("one", languages):
        return article.start(), Decimal(1), False
    for language in languages:
        if found := spelled_before(text, at, language):
            return found[0], Decimal(found[1]), found[2]
    return None
