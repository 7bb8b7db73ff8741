"""The words around values: a file for each language, and Babel's, loaded at their first use."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

from text_to_num import alpha2digit

LANGUAGES = "en", "de", "fr", "es", "it", "nl", "pt"  # where two share a word, the first has it
MONTH_LANGUAGES = *LANGUAGES, "sv", "da", "pl", "de_AT"
UNITS = "year", "month", "week", "day", "hour", "minute"
CURRENCY_SIGNS = "$¢£¤¥฿円元" + "".join(map(chr, range(0x20A0, 0x20C0)))

_FILES = {
    language: tomllib.loads((files(__name__) / f"{language}.toml").read_text(encoding="utf-8"))
    for language in LANGUAGES
}
_DIGITS = re.compile(r"(\d+)(\D{0,4})")


def _listed(line: str) -> list[str]:
    return [word.replace("_", " ") for word in line.split()]


@cache
def words(key: str, languages: tuple[str, ...] = LANGUAGES) -> frozenset[str]:
    return frozenset(word for code in languages for word in _listed(_FILES[code].get(key, "")))


@cache
def table(key: str, languages: tuple[str, ...] = LANGUAGES) -> dict[str, str]:
    """What each word stands for."""
    lines = [line for code in reversed(languages) for line in _FILES[code].get(key, {}).items()]
    return {word: name for name, line in lines for word in _listed(line)}


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for one of these that cuts no word. The longest is tried first."""
    choices = "|".join(map(re.escape, sorted(phrases, key=lambda phrase: (-len(phrase), phrase))))
    edge = r"(?:(?<![^\W\d_])|(?![^\W\d_]))"
    return edge + "(?:" + choices.replace(r"\ ", r"\s+") + ")" + edge


@cache
def months(languages: tuple[str, ...] = MONTH_LANGUAGES) -> dict[str, int]:
    """By lower-case name or abbreviation."""
    from babel.dates import get_month_names

    numbers = {word: int(number) for word, number in table("months").items()}
    for language in languages:
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, locale=language).items():  # type: ignore[arg-type]
                numbers.setdefault(name.lower().rstrip("."), number)
    return numbers


@cache
def units() -> dict[str, tuple[str, tuple[str, ...]]]:
    """For each lower-case word, its unit of time and the languages that have it."""
    found: dict[str, tuple[str, tuple[str, ...]]] = {}
    for language in LANGUAGES:
        own = {
            duration_in_words(count, unit, language).split()[-1].lower(): unit
            for unit in UNITS
            for count in (1, 2)
        }
        for word, unit in (own | table("units", (language,))).items():
            found[word] = unit, (*found.get(word, ("", ()))[1], language)
    return found


def duration_in_words(count: float, unit: str, language: str) -> str:
    from babel.units import format_unit

    written = format_unit(count, f"duration-{unit}", format="0.###", locale=language)
    return " ".join(written.split())


@cache
def currencies() -> dict[str, str]:
    """One name for each currency's signs, codes and words."""
    from babel.numbers import list_currencies

    own = table("currencies")
    also_words = {"ALL", "TOP", "CUP", "PEN", "TRY"}
    codes = (list_currencies() - also_words) | set(own.values())
    return {code: own.get(code.lower(), code) for code in codes} | own


@cache
def currency_names() -> frozenset[str]:
    """Such as baht and rand. Too many are other words too for them to be read as currencies."""
    from babel import Locale

    return frozenset(name.split()[-1].lower() for name in Locale("en").currencies.values())


@lru_cache(maxsize=1 << 12)
def currency(word: str) -> str | None:
    name = currencies().get(word) or currencies().get(word.lower())
    return name or (word if word.endswith(tuple(CURRENCY_SIGNS)) else None)


@lru_cache(maxsize=1 << 16)
def spelled(phrase: str, language: str) -> tuple[int, bool] | None:
    """The number that these words spell, and whether it is an ordinal."""
    found = _DIGITS.fullmatch(alpha2digit(phrase, language, 0))
    if not found or " " in found[2]:
        return None
    return int(found[1]), bool(found[2])
