"""The words for months, units, currencies and numbers. Babel's are loaded at their first use."""

import re
from functools import cache, lru_cache

from text_to_num import alpha2digit

LANGUAGES = "en", "de", "fr", "es", "it", "nl", "pt"  # where two share a word, the first has it
MONTH_LANGUAGES = *LANGUAGES, "sv", "da", "pl", "de_AT"
UNITS = "year", "month", "week", "day", "hour", "minute"
WORD = re.compile(r"[^\W\d_]+")

_MORE_UNITS = {
    "en": {
        "yr": "year",
        "mo": "month",
        "mth": "month",
        "wk": "week",
        "hr": "hour",
        "min": "minute",
    },
    "fr": {"année": "year"},
}
_ONE = {"en": ("a", "an"), "de": ("eine", "einem", "einen", "einer", "eines")}
_DIGITS = re.compile(r"(\d+)(\D{0,4})")


@cache
def months() -> dict[str, int]:
    """By lower-case name or abbreviation, with and without its accents."""
    from babel.dates import get_month_names

    numbers = {"sept": 9, "mrz": 3, "maerz": 3, "fevrier": 2, "aout": 8, "decembre": 12}
    for language in MONTH_LANGUAGES:
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, locale=language).items():  # type: ignore[arg-type]
                numbers.setdefault(name.lower().rstrip("."), number)
    return numbers


@cache
def units() -> dict[str, tuple[str, tuple[str, ...]]]:
    """For each lower-case word, its unit of time and the languages that have it."""
    found: dict[str, tuple[str, tuple[str, ...]]] = {}
    for language in LANGUAGES:
        words = {
            duration_in_words(count, unit, language).split()[-1].lower(): unit
            for unit in UNITS
            for count in (1, 2)
        }
        for word, unit in _MORE_UNITS.get(language, {}).items():
            words |= {word: unit, f"{word}s": unit}
        if language == "de":  # "von zwei Jahren", "eines Monats"
            words |= {word + end: unit for word, unit in words.items() for end in "ns"}
        for word, unit in words.items():
            found[word] = unit, (*found.get(word, ("", ()))[1], language)
    return found


def duration_in_words(count: float, unit: str, language: str) -> str:
    from babel.units import format_unit

    written = format_unit(count, f"duration-{unit}", format="0.###", locale=language)
    return " ".join(written.split())


@cache
def currency_codes() -> frozenset[str]:
    from babel.numbers import list_currencies

    return frozenset(list_currencies()) - {"ALL", "TOP", "CUP", "PEN", "TRY"} | {"RMB"}


@lru_cache(maxsize=1 << 16)
def spelled(words: str, language: str) -> tuple[int, bool] | None:
    """The number that these words spell, and whether it is an ordinal."""
    found = _DIGITS.fullmatch(alpha2digit(words, language, 0))
    if not found or " " in found[2]:
        return None
    return int(found[1]), bool(found[2])


def is_article(word: str, language: str) -> bool:
    """One that counts, as in "a year"."""
    return word in _ONE.get(language, ())
