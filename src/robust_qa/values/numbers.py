"""Amounts and other numbers. The meaning is the plain number, 1250.5, whatever its currency."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

from robust_qa.values.kind import Kind, Mention, ParsedKind
from robust_qa.values.languages import WORD, currency_codes, spelled

_SIGNS = "$¢-¥\u20a0-\u20bf฿円元"
_LOCAL_CURRENCIES = {"RM", "Rs", "Rp", "kr", "Kr", "zł", "Kč", "Ft", "Fr", "lei", "Euro", "euros"}
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "Euro": "€", "euros": "€", "GBP": "£"}
_SAME_CURRENCY |= {"MYR": "RM", "JPY": "¥", "INR": "₹", "Rs": "₹"}
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "mio": 6, "millionen": 6}
_SCALES |= {"millions": 6, "mrd": 9, "milliarden": 9, "milliards": 9, "bn": 9, "mn": 6}
_SCALES_OF_MONEY = {"k": 3, "m": 6, "b": 9}  # $5m, where 5m may be metres

_RUN = r"(?:\d+|(?<![\w.,])(?=\.\d))(?:[.,]\d+|['’\u00a0\u202f\u2009]\d{3}(?!\d))*"
_RUNS = re.compile(rf"(?=[\d.]){_RUN}")
_SPACED_RUNS = re.compile(rf"(?=[\d.])(?:\d{{1,3}}(?: \d{{3}})+(?:[.,]\d+)?(?!\d)|{_RUN})")
_NUMBER = re.compile(
    r"(?P<whole>\d*|[1-9]\d{0,2}(?P<group>\D)(?:\d{2,3}(?P=group))*\d{3})"
    r"(?:(?!(?P=group))(?P<point>[.,])(?P<fraction>\d+))?"
)
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_CURRENCY = rf"(?P<currency>(?:\b[A-Z]{{1,2}})?[{_SIGNS}]|(?<![^\W\d])[^\W\d_]{{2,5}}(?![^\W\d]))"
_BEFORE = re.compile(rf"{_CURRENCY}\.? {{0,3}}[-−]?\Z")
_AFTER = re.compile(rf"(?:[.,][-–]{{1,2}})?\s?(?:(?P<percent>%|per ?cent\b)|{_CURRENCY})")
_DIGIT_BEFORE, _DIGIT_AFTER = re.compile(r"\d ?\Z"), re.compile(r" ?\d")
_SCALE = re.compile(r"\s?([A-Za-z]{1,10})\b")
_SCALE_WORD = re.compile("|".join(_SCALES), re.IGNORECASE)
_MINUS = re.compile(r"(?<![\w\-−)%])(?<!\d )[-−]\Z")
_UNIT = re.compile(r" ?[^\W\d_][^\d\s]{0,5}|")
_MOST_DIGITS = 24


@dataclass(frozen=True, kw_only=True)
class NumberKind(ParsedKind):
    name: str = field(default="number", init=False)
    decimal_comma: bool = False
    documents_decimal_comma: bool = False
    settled: bool = True  # the documents showed how to read 1.250
    documents_group_by_spaces: bool = False  # "2 125" is one number
    brackets_negate: bool = False  # as in accounts, and not as in "five dollars ($5)"
    spelled_in: str = ""  # the language in which the documents spell numbers out, if they do
    grouping: str = ""
    decimals: int = 0  # at least; nothing is ever rounded
    prefix: str = ""  # a currency, with the space after it
    suffix: str = ""  # a currency or a unit, with the space before it

    @cached_property
    def for_cells(self) -> Self:
        return replace(
            self,
            documents_decimal_comma=self.decimal_comma,
            documents_group_by_spaces=True,
            brackets_negate=True,
        )

    def is_ambiguous(self, text: str) -> bool:
        other = replace(self, documents_decimal_comma=not self.documents_decimal_comma)
        return not self.settled and other.meaning(text) != self.meaning(text)

    def written(self, text: str) -> str:
        return text.strip() if self._is_code(text.strip()) else super().written(text)

    def _is_code(self, digits: str) -> bool:
        """Digits that would lose something as a number: a leading zero, or their last places."""
        if self.decimals or not digits.isdigit():
            return False
        return (digits[0] == "0" and len(digits) > 1) or len(digits) > 15

    def respelled(self, value: str, column: Kind) -> str:
        if not isinstance(column, NumberKind) or column.doubt or self.doubt:
            return value
        mention = column.in_cell(value)
        return (
            self.write(mention) if mention and column.decimal_comma != self.decimal_comma else value
        )

    def size(self, meaning: str) -> float | None:
        try:
            return float(meaning)
        except ValueError:
            return None

    def typed(self, value: str) -> int | float | str:
        mention = self.in_cell(value)
        if mention is None or self._is_code(value):
            return value
        if self.suffix.strip() == "%":
            return float(Decimal(mention.meaning) / 100)
        return float(mention.meaning) if "." in mention.meaning else int(mention.meaning)

    def for_excel(self, value: str) -> int | float | str:
        mention = self.in_cell(value)
        if mention is None:
            return value
        fraction = mention.meaning.partition(".")[2]
        rounded = self.excel_format != "General" and len(fraction) > self.decimals
        return value if rounded or is_foreign(self, mention) else self.typed(value)

    @property
    def excel_format(self) -> str:
        return excel_format(self)

    def scan(self, text: str) -> list[Mention]:
        return scan(self, text)

    def write(self, mention: Mention) -> str:
        return write(self, mention)


def scan(form: NumberKind, text: str) -> list[Mention]:
    mentions = []
    for run in (_SPACED_RUNS if form.documents_group_by_spaces else _RUNS).finditer(text):
        if (number := _read(run[0], form.documents_decimal_comma)) is not None:
            mentions.append(_with_surroundings(form, text, *run.span(), number))
    if form.spelled_in:
        mentions = sorted([*mentions, *_spelled_out(text, form.spelled_in)])
    return mentions


def _read(digits: str, decimal_comma: bool) -> Decimal | None:
    if len(digits) > _MOST_DIGITS:
        return None
    if digits.isdigit():
        return Decimal(digits)
    if _EITHER.fullmatch(digits) and ("," in digits) != decimal_comma:
        return Decimal(digits[:-4] + digits[-3:])
    if parts := _NUMBER.fullmatch(digits):
        whole = parts["whole"].replace(parts["group"] or " ", "")
        return Decimal(f"{whole or 0}.{parts['fraction'] or 0}")
    return None


def _with_surroundings(
    form: NumberKind, text: str, start: int, end: int, number: Decimal
) -> Mention:
    """Take in the currency, the sign and a word such as "million"."""
    unit, negative = "", False
    before = _BEFORE.search(text, max(start - 9, 0), start)
    # In the row "12,50 € 25,00 €" each sign belongs to the number before it.
    trails = form.documents_decimal_comma
    if before and trails and _DIGIT_BEFORE.search(text, max(before.start() - 2, 0), before.start()):
        before = None
    if before and _is_currency(before["currency"]):
        start, unit, negative = before.start(), before["currency"], before[0][-1] in "-−"
    if scale := _SCALE.match(text, end):
        word = scale[1].lower()
        if power := _SCALES.get(word) or (unit and _SCALES_OF_MONEY.get(word)):
            number, end = number.scaleb(power), scale.end()
    after = None if unit else _AFTER.match(text, end)
    if after and after["currency"] and not trails and _DIGIT_AFTER.match(text, after.end()):
        after = None
    if after and (after["percent"] or _is_currency(after["currency"])):
        end, unit = after.end(), after["currency"] or "%"
    if _MINUS.search(text, max(start - 1, 0), start):
        start, negative = start - 1, True
    elif form.brackets_negate and start and text[start - 1] + text[end : end + 1] == "()":
        start, end, negative = start - 1, end + 1, True
    return Mention(start, end, plain(-number if negative else number), unit)


def plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _is_currency(word: str) -> bool:
    is_sign = not word[-1].isalpha() or len(word) == 1
    return is_sign or word in _LOCAL_CURRENCIES or word in currency_codes()


def _spelled_out(text: str, language: str) -> Iterator[Mention]:
    words = list(WORD.finditer(text))
    done = 0
    for index, first in enumerate(words):
        if first.start() < done or not spelled(first[0].lower(), language):
            continue
        if first[0].lower() in _SCALES and text[: first.start()][-3:].strip()[-1:].isdigit():
            continue  # the end of "2.5 million"
        for last in reversed(words[index : index + 12]):
            phrase = " ".join(text[first.start() : last.end()].lower().split())
            if number := spelled(phrase, language):
                done = last.end()
                yield Mention(first.start(), done, str(number[0]))
                break


def vote(text: str) -> int:
    """Above zero if it has decimal commas. Amounts decide, since 3.1 may number a section."""
    amounts = others = 0
    for run in _RUNS.finditer(text):
        if run[0].isdigit() or not (parts := _NUMBER.fullmatch(run[0])):
            continue
        mention = _with_surroundings(NumberKind(), text, *run.span(), Decimal(0))
        if _EITHER.fullmatch(run[0]):
            if mention.unit not in ("", "%") and not _SCALE_WORD.search(
                text, run.end(), mention.end
            ):
                amounts += 1 if "." in run[0] else -1  # money seldom has three decimals
            continue
        comma = (parts["point"] == ",") - (parts["point"] == ".")
        comma = comma or (parts["group"] == ".") - (parts["group"] == ",")
        if parts["group"] or mention.unit:
            amounts += comma
        else:
            others += comma
    return amounts or others


def fills(cell: str, mention: Mention) -> bool:
    """Is the cell this number and no more, but for a short unit?"""
    return mention.start == 0 and bool(_UNIT.fullmatch(cell, mention.end))


def is_foreign(form: NumberKind, mention: Mention) -> bool:
    """Is it in another currency than the column's, which must then not be put on it?"""
    own = (form.prefix or form.suffix).strip(" .")
    if not own or not mention.unit:
        return False
    return _SAME_CURRENCY.get(own, own) != _SAME_CURRENCY.get(mention.unit, mention.unit)


def write(form: NumberKind, mention: Mention) -> str:
    number = Decimal(mention.meaning)
    decimals = max(form.decimals, len(mention.meaning.partition(".")[2]))
    marks = {ord(","): form.grouping, ord("."): "," if form.decimal_comma else "."}
    digits = f"{abs(number):,.{decimals}f}".translate(marks)
    prefix, suffix = form.prefix, form.suffix
    if is_foreign(form, mention):
        prefix, suffix = "", f" {mention.unit}"
        if form.prefix and mention.unit != "%":
            prefix, suffix = mention.unit + (" " if mention.unit.isalpha() else ""), ""
    return f"{'-' if number < 0 else ''}{prefix}{digits}{suffix}"


def learn_format(form: NumberKind, cells: Sequence[str]) -> dict[str, Any]:
    """What most of these cells, each a number, have around their digits and between them."""
    affixes: Counter[tuple[str, str]] = Counter()
    groupings: Counter[str] = Counter()
    decimals: Counter[int] = Counter()
    point = "," if form.decimal_comma else "."
    for cell in cells:
        if not (run := _SPACED_RUNS.search(cell)):
            continue
        prefix, suffix = cell[: run.start()].strip("-−("), cell[run.end() :].rstrip(")")
        if (scale := _SCALE.match(suffix)) and (prefix or scale[1].lower() in _SCALES):
            suffix = suffix[scale.end() :]
        affixes[prefix, suffix] += 1
        whole, _, fraction = run[0].partition(point)
        decimals[len(fraction)] += 1
        if len(whole) > 3:
            groupings[re.sub(r"\d", "", whole)[:1]] += 1
    if not affixes:
        return {}
    prefix, suffix = affixes.most_common(1)[0][0]
    grouping = ("." if form.decimal_comma else ",") if prefix else ""
    usual, count = decimals.most_common(1)[0]
    return {
        "prefix": prefix,
        "suffix": suffix,
        "grouping": groupings.most_common(1)[0][0] if groupings else grouping,
        "decimals": usual if count >= 0.8 * decimals.total() else 0,
    }


def excel_format(form: NumberKind) -> str:
    if not (form.grouping or form.decimals or form.prefix or form.suffix):
        return "General"
    digits = ("#,##0" if form.grouping else "0") + ("." + "0" * form.decimals).rstrip(".")
    prefix, suffix = (f'"{affix}"' if affix else "" for affix in (form.prefix, form.suffix))
    return prefix + digits + ("%" if form.suffix.strip() == "%" else suffix)
