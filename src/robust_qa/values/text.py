"""Names and other text, in the case and the order that their column has."""

import re
from dataclasses import dataclass

from robust_qa.task.words import folded
from robust_qa.values.amounts import CURRENCY
from robust_qa.values.kind import SPELLINGS, Kind
from robust_qa.values.languages import currency
from robust_qa.values.places import Span, best_places, given_name_first

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_CODES = "USD", "EUR", "GBP", "JPY", "INR"  # of the currencies that go by their signs
_SMALL_WORDS = {"of", "and", "the", "for", "in", "de", "van", "von"}
_NUMERALS = {"ii", "iii", "iv"}
_PREFIX_AND_NAME = re.compile(r"(mc|[od]['’](?=..)|)(.+)")  # McDonald, O'Brien
_GIVEN_AND_SURNAME = re.compile(
    r"(?P<given>[^\s,\d]+(?: [^\s,\d]+){0,3}?) "
    r"(?P<surname>(?:(?:[a-z]{2,3}|Van|Von|De|Del|Di|La|Le) )*[^\s,\d]+)"
    r"(?P<suffix>,? (?:Jr\.?|Sr\.?|II|III))?"
)


@dataclass(frozen=True, kw_only=True)
class TextKind(Kind):
    case: str = ""  # upper, lower or title, if the column changes what the documents have
    surname_first: bool = False
    template: str = ""  # of identifiers: ###-##, or * if the column drops every separator
    currencies: bool = False  # the column has EUR where a document has €

    def meaning(self, text: str) -> str | None:
        if self.currencies and (name := currency(text.strip())):
            return folded(_code_of(name))
        if self.surname_first and folded(text):
            return "".join(sorted(map(folded, re.split(r"[\s,]+", text))))
        return super().meaning(text)

    def places(self, value: str, text: str) -> list[Span]:
        spellings = value.split(SPELLINGS)
        if self.currencies and (spans := _currency_places(value, text)):
            return spans
        if self.surname_first:
            spellings += [name for name in map(given_name_first, spellings) if name]
        return best_places(spellings, text)

    def written(self, text: str) -> str:
        text = super().written(text)
        if self.currencies and (sign := currency(text)):
            return _code_of(sign)
        signs = list(filter(str.isalnum, text))
        if self.template == "*":
            text = "".join(signs)
        elif self.template and self.template.count("#") == len(signs):
            formed = self.template.replace("#", "{}").format(*signs)
            text = formed if self.is_same(formed, text) else text  # 2023-001 is not 202-3001
        if self.case == "upper":
            text = text.upper()
        elif self.case == "lower":
            text = text.lower()
        elif self.case == "title" and text.isupper() and re.search(r"\S{4}", text):
            text = _WORD.sub(_in_title_case, text)
        if self.surname_first and (name := _GIVEN_AND_SURNAME.fullmatch(text)):
            suffix = f", {name['suffix'].strip(', ')}" if name["suffix"] else ""
            return f"{name['surname']}, {name['given']}{suffix}"
        return text


def _code_of(name: str) -> str:
    return next((code for code in _CODES if currency(code) == name), name)


def _currency_places(code: str, text: str) -> list[Span]:
    wanted = currency(code)
    named = re.finditer(CURRENCY, text) if wanted else ()
    return [found.span() for found in named if currency(found[0]) == wanted]


def _in_title_case(word: re.Match[str]) -> str:
    lower = word[0].lower()
    if lower in _SMALL_WORDS and word.start():
        return lower
    is_initials = lower.isascii() and not re.search("[aeiouy]|^ltd$", lower)
    if is_initials or lower in _NUMERALS:
        return word[0]
    prefix, name = _PREFIX_AND_NAME.findall(lower)[0]
    return prefix.capitalize() + name.capitalize()
