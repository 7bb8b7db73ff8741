"""Amounts and other numbers. The meaning is the plain number, 1250.5, whatever its unit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Self

from robust_qa.values import amounts, neighbours
from robust_qa.values.kind import TWO_WAYS, Mention, ParsedKind
from robust_qa.values.languages import CURRENCY_SIGNS, any_of, currency, table, words
from robust_qa.values.neighbours import Oddity
from robust_qa.values.tokens import DASH, LETTER, WORD, ending_at, tokens_after

_EXCEL_DIGITS = 15
_MEASURES = {name: name for name in table("measures").values()} | table("measures")
_MEASURE = re.compile(rf" ?({any_of(_MEASURES)})(?![\d/])", re.IGNORECASE)
_ANY_UNIT = re.compile(rf" ?(?:{LETTER}|°)[^\d\s]{{0,5}}|")
# In a label, or in a cell or on a line of its own.
_CURRENCY_BEFORE = re.compile(rf"(?<!\d)(?<!\d ){amounts.CURRENCY}[\s|:)\]]{{1,6}}\Z")
_CURRENCY_AFTER = re.compile(rf"[ |(]{{1,4}}{amounts.CURRENCY}\)?(?![\s|]*\d)")
_CODES = {name.upper() for pair in table("currencies").items() for name in pair if len(name) == 3}
_CURRENCIES = re.compile(rf"[{CURRENCY_SIGNS}]|(?=[A-Z]{{2}}){any_of(_CODES)}")
_CREDIT = re.compile(any_of(words("credit")), re.IGNORECASE)
_CREDIT_BELOW = re.compile(rf" *\n *{_CREDIT.pattern} *(?:\n|\Z)", re.IGNORECASE)
_MINUS_APART = re.compile(rf"(?:\n{DASH}\n|\./\. ?)\Z")
_SCALED = re.compile(rf"(?<!\d){any_of(words('scaled'))}", re.IGNORECASE)
_GROUPED = "Check {}: its digits may be grouped otherwise than in your other documents."


def unit_name(unit: str) -> str:
    """The same for `USD` and `$`, and for `lbs` and `lb`."""
    unit = " ".join(unit.split()).rstrip(".")
    return currency(unit) or _MEASURES.get(unit.lower(), unit.lower())


@dataclass(frozen=True, kw_only=True)
class NumberKind(ParsedKind):
    name: str = field(default="number", init=False)
    decimal_comma: bool = False
    grouping: str = ""
    decimals: int = 0  # at least; nothing is ever rounded
    prefix: str = ""  # a currency, with the space after it
    suffix: str = ""  # a currency or a unit, with the space before it
    same_units: tuple[str, ...] = ()  # the documents' names for that one, such as CAD for $

    documents_decimal_comma: bool = False
    documents_group_by_spaces: bool | None = None  # "2 125" is one number
    brackets_negate: bool = False  # as in accounts
    unsigned: bool = False  # the column has 5 where the documents have -5 or (5)
    spelled_in: str = ""  # the language in which the documents spell numbers out, if they do

    def find(self, text: str) -> list[Mention]:
        mentions: list[Mention] = []
        usual, own = self.documents_decimal_comma, None
        for run in amounts.RUNS[self.documents_group_by_spaces].finditer(text):
            comma, doubt = usual, ""
            if amounts.EITHER.fullmatch(run[0]):
                if own is None:
                    own = amounts.votes(text)[0] if self.follows_document else 0
                comma = own > 0 if own else usual
                if not own and not self.settled:
                    doubt = TWO_WAYS
                elif (comma != usual and self.settled) or ("," in run[0]) == comma:
                    doubt = _GROUPED
            elif " " in run[0] and ". " not in run[0] and not self.documents_group_by_spaces:
                doubt = _GROUPED
            if (number := amounts.digits_value(run[0], comma)) is not None:
                found = amounts.amount(text, *run.span(), number, usual, self.brackets_negate)
                mentions.append(found._replace(doubt=doubt) if doubt else found)
        mentions += amounts.in_words(text, self.spelled_in)
        kept: list[Mention] = []
        for found in sorted(mentions):
            if not kept or found.end > kept[-1].end:  # else it is a fraction, or a scale
                meaning = found.meaning.lstrip("-") if self.unsigned else found.meaning
                kept.append(found._replace(meaning=meaning))
        return kept

    def completed(self, text: str, mention: Mention) -> Mention:
        """With a unit that a ranker should see beside the number, and not in it."""
        if mention.unit:
            return mention
        start, end = mention[:2]
        word, own = tokens_after(text, end)[0].text, self.suffix.strip()
        if measure := _MEASURE.match(text, end):
            return mention._replace(end=measure.end(), unit=measure[1])
        if own and (unit := re.compile(rf" ?{any_of([own])}", re.I).match(text, end)):
            return mention._replace(end=unit.end(), unit=own)
        for near in (ending_at(_CURRENCY_BEFORE, text, start), _CURRENCY_AFTER.match(text, end)):
            if near and currency(near["currency"]):
                start, end = min(start, near.start()), max(end, near.end())
                return mention._replace(start=start, end=end, unit=near["currency"])
        if own and not currency(own) and word.isalpha() and word.lower() not in words("ordinary"):
            return mention._replace(end=text.index(word, end) + len(word), unit=word)
        return mention

    def oddities(self, text: str, mention: Mention) -> Iterator[Oddity]:
        start, end = mention[:2]
        before, after = neighbours.clause(text, start, end)
        said = [word for word in WORD.findall(f"{before} {after}") if _is_unit(word)]
        unit = mention.unit or next(iter(said), "") or _main_currency(text)
        if unit and unit_name(unit) != unit_name(self.prefix or self.suffix):
            doubt = f"Check {{}}: it seems to be in {unit}, unlike the values in your table."
            yield Oddity(f"unit {unit_name(unit)}", doubt)
        yield from neighbours.rate(before, after)
        yield from neighbours.kind_of_money(after)
        yield from neighbours.other_numbers(text, start, end)
        yield from neighbours.around_a_number(text, start, end)
        sign = _CREDIT_BELOW.match(text, end) or ending_at(_MINUS_APART, text, start, 4)
        if sign := sign or _CREDIT.search(after):
            yield neighbours.beside(sign[0].strip(), "sign apart")
        if scale := _SCALED.search(text, max(start - 1500, 0), end + 20):
            yield Oddity("scaled", f'Check the size of {{}}: the document says "{scale[0]}".')

    @cached_property
    def for_cells(self) -> Self:
        return replace(
            self,
            documents_decimal_comma=self.decimal_comma,
            documents_group_by_spaces=True,
            brackets_negate=True,
            unsigned=False,
            follows_document=False,
        )

    def fills(self, value: str, mention: Mention) -> bool:
        return mention.start == 0 and bool(_ANY_UNIT.fullmatch(value, mention.end))

    def details(self, value: str) -> set[Any]:
        """Its unit. A bare 1250 may stand for $1,250."""
        if not (mention := self.in_cell(value)):
            return super().details(value)
        name = unit_name(mention.unit or value[mention.end :] * self.fills(value, mention))
        return {unit_name(self.prefix or self.suffix) if name in self.same_units else name} - {""}

    def is_foreign(self, mention: Mention) -> bool:
        """Is it in another unit than the column's, which must then not be put on it?"""
        own = unit_name(self.prefix or self.suffix)
        return bool(own and mention.unit) and unit_name(mention.unit) not in (own, *self.same_units)

    def write(self, mention: Mention, span: str) -> str:
        if self._is_code(span):
            return span
        number = Decimal(mention.meaning)
        decimals = max(self.decimals, len(mention.meaning.partition(".")[2]))
        marks = {ord(","): self.grouping, ord("."): "," if self.decimal_comma else "."}
        digits = f"{abs(number):,.{decimals}f}".translate(marks)
        prefix, suffix, unit = self.prefix, self.suffix, " ".join(mention.unit.split())
        if self.is_foreign(mention):
            prefix, suffix = "", unit if unit == "%" else f" {unit}"
            if self.prefix and currency(unit) and not unit[1:].islower():
                prefix, suffix = unit + " " * unit.isalpha(), ""
        return f"{'-' if number < 0 else ''}{prefix}{digits}{suffix}"

    def _is_code(self, digits: str) -> bool:
        """Digits that would lose something as a number: a leading zero, or their last places."""
        if self.decimals or not digits.isdigit():
            return False
        return (digits[0] == "0" and len(digits) > 1) or len(digits) > _EXCEL_DIGITS

    def size(self, meaning: str) -> float | None:
        return float(meaning) if re.fullmatch(r"-?\d+(\.\d+)?", meaning) else None

    def typed(self, value: str) -> int | float | str:
        mention = self.in_cell(value)
        if mention is None or self._is_code(value) or not self.fills(value, mention):
            return value
        if (mention.unit or self.suffix.strip()) == "%":
            return float(Decimal(mention.meaning) / 100)
        return float(mention.meaning) if "." in mention.meaning else int(mention.meaning)

    def for_excel(self, value: str) -> int | float | str:
        mention = self.in_cell(value)
        if mention is None or (mention.unit and not (self.prefix or self.suffix)):
            return value
        fraction = mention.meaning.partition(".")[2]
        rounded = self.excel_format != "General" and len(fraction) > self.decimals
        too_long = len(Decimal(mention.meaning).as_tuple().digits) > _EXCEL_DIGITS
        return value if rounded or too_long or self.is_foreign(mention) else self.typed(value)

    @property
    def excel_format(self) -> str:
        if not (self.grouping or self.decimals or self.prefix or self.suffix):
            return "General"
        digits = ("#,##0" if self.grouping else "0") + ("." + "0" * self.decimals).rstrip(".")
        prefix, suffix = (f'"{affix}"' if affix else "" for affix in (self.prefix, self.suffix))
        return prefix + digits + ("%" if self.suffix.strip() == "%" else suffix)


def _is_unit(word: str) -> bool:
    return len(word) > 1 and bool(currency(word) or word in _MEASURES)


@lru_cache(maxsize=4)
def _main_currency(text: str) -> str:
    """A bare number is likely in it: a heading may say "All amounts in EUR"."""
    names = Counter(map(unit_name, _CURRENCIES.findall(text)))
    return max(names, key=names.__getitem__, default="")


def vote(text: str) -> int:
    """Above zero if it has decimal commas. Amounts decide, since 3.1 may number a section."""
    return next(filter(None, amounts.votes(text)), 0)


def learn_format(kind: NumberKind, cells: Sequence[str]) -> dict[str, Any]:
    """What most of these cells, each a number, have around their digits and between them."""
    affixes: Counter[tuple[str, str]] = Counter()
    groupings: Counter[str] = Counter()
    decimals: Counter[int] = Counter()
    point = "," if kind.decimal_comma else "."
    for cell in cells:
        if not (run := amounts.RUNS[True].search(cell)) or not (found := kind.in_cell(cell)):
            continue
        prefix, suffix = cell[: run.start()].strip("-−–("), cell[found.end :]
        if not prefix and found.unit and (at := cell.find(found.unit, run.end())) > 0:
            suffix = cell[len(cell[:at].rstrip()) :].rstrip(")-")  # past a scale
        affixes[prefix, suffix] += 1
        whole, _, fraction = run[0].partition(point)
        decimals[len(fraction)] += 1
        if len(whole) > 3:
            groupings[re.sub(r"\d", "", whole)[:1]] += 1
    if not affixes:
        return {}
    prefix, suffix = affixes.most_common(1)[0][0]
    grouping = ("." if kind.decimal_comma else ",") if prefix else ""
    usual, count = decimals.most_common(1)[0]
    return {
        "prefix": prefix,
        "suffix": suffix,
        "grouping": groupings.most_common(1)[0][0] if groupings else grouping,
        "decimals": usual if count >= 0.8 * decimals.total() else 0,
    }
