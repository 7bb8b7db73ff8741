"""Read the numbers in a text, each with its sign, scale and currency."""

import re
from collections.abc import Iterator
from decimal import Decimal

from robust_qa.values.kind import Mention
from robust_qa.values.languages import CURRENCY_SIGNS, any_of, currency, spelled, table, words
from robust_qa.values.tokens import DASH, DASHES, LETTER, WORD, ending_at, spelled_before

DISAGREE = "Check {}: its words and its digits differ."
_NEGATED = "Check the sign of {}: its brackets were read as a minus."
_NOT_NEGATED = "Check the sign of {}: it stands in brackets, which may mean a minus."
CURRENCY = rf"(?P<currency>(?:\b[A-Z]{{1,3}})?[{CURRENCY_SIGNS}]|(?<!{LETTER}){LETTER}{{2,8}}+)"
EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # of a thousand and more, or with three decimals

_RUN = (
    r"\d+(?:\^|\. )\d\d(?= *(?:[|\n]|\Z))"  # cents that stand apart
    r"|(?:\d+|(?<![\w.,])(?=\.\d))(?:[.,]\d+|['’\u00a0\u202f\u2009]\d{3}(?!\d))*"
)
_GROUPS = r"[1-9]\d{0,2}(?: \d{3})+"
# By whether plain spaces group digits. Where that is not known, only such as 2 318,40 are joined.
RUNS = {
    False: re.compile(rf"(?=[\d.])(?:{_RUN})"),
    True: re.compile(rf"(?=[\d.])(?:{_GROUPS}(?:[.,]\d+)?(?!\d)|{_RUN})"),
    None: re.compile(rf"(?=[\d.])(?:{_GROUPS}(?:,\d\d(?!\d)|(?<= 000)(?![.,]?\d))|{_RUN})"),
}
_NUMBER = re.compile(
    r"(?P<whole>\d*|[1-9]\d{0,2}(?P<group>\D)(?:\d{2,3}(?P=group))*\d{3})"
    r"(?:(?!(?P=group))(?P<point>[.,^]) ?(?P<fraction>\d+))?"
)
_FRACTION = re.compile(r"(?:[ -]|\s+and\s+)(\d\d?)[/⁄](2|4|8|16|32|100)(?![\d/])| ?([¼½¾⅛⅜⅝⅞])")
_EIGHTHS = "⅛¼⅜½⅝¾⅞"
_BEFORE = re.compile(rf"{CURRENCY}\.?[^\S\n]{{0,3}}{DASH}?\(?\Z")
_PERCENT = any_of(words("percent"))
_AFTER = re.compile(rf"\s?(?:(?P<percent>(?i:{_PERCENT}))|(?:de |d['’])?{CURRENCY})")
_NO_CENTS = re.compile(rf"[.,/]{DASH}{{1,2}}(?![\w-])")  # 500,- and 500/-
_DIGIT_BEFORE, _DIGIT_AFTER = re.compile(r"\d[^\S\n]?\Z"), re.compile(r"[^\S\n]?\d")
_SCALE = re.compile(rf"\s?({any_of(table('scales') | table('scales_of_money'))})(?![\d/-])", re.I)
_MINUS = re.compile(r"(?<![\w\-‐‑‒–—−)%])(?<!\d )[-‐‑‒–−]\Z")
_CREDIT = re.compile(rf"{DASH}(?![\w{DASHES[1:]}$€£-]| \d)| ?{any_of(words('credit'))}", re.I)
_ALONE = re.compile(r"[^\S\n]*(?:[|\n\d(€]|\Z)")  # no sentence goes on
_ENDS_WORDS = re.compile(
    rf"(?<=[a-z] )(?:and \d\d?/100|{'|'.join(filter(str.islower, table('currencies')))})\b", re.I
)
_MOST_DIGITS = 24


def plain(number: Decimal) -> str:
    return f"{number.normalize() + 0:f}"


def digits_value(digits: str, decimal_comma: bool) -> Decimal | None:
    if len(digits) > _MOST_DIGITS:
        return None
    if digits.isdigit():
        return Decimal(digits)
    if EITHER.fullmatch(digits) and ("," in digits) != decimal_comma:
        return Decimal(digits[:-4] + digits[-3:])
    if parts := _NUMBER.fullmatch(digits):
        whole = parts["whole"].replace(parts["group"] or " ", "")
        return Decimal(f"{whole or 0}.{parts['fraction'] or 0}")
    return None


def amount(
    text: str, start: int, end: int, number: Decimal, trails: bool = False, brackets: bool = False
) -> Mention:
    """Take in what stands around a number. `trails` if currencies usually follow theirs."""
    has_cents, unit, doubt = text[max(end - 3, start)] in ".,", "", ""
    if (part := _FRACTION.match(text, end)) and number == int(number):
        over, under = (_EIGHTHS.index(part[3]) + 1, 8) if part[3] else map(int, part.group(1, 2))
        if over < under:
            number, end = number + Decimal(over) / under, part.end()
    elif no_cents := _NO_CENTS.match(text, end):
        end = no_cents.end()

    before, lead = ending_at(_BEFORE, text, start, 12), ""
    # In the row "12,50 € 25,00 €" each sign belongs to the number before it.
    if (
        before
        and currency(before["currency"])
        and not (trails and ending_at(_DIGIT_BEFORE, text, before.start(), 2))
    ):
        start, unit, lead = before.start(), before["currency"], before[0][-1]
    if scale := _SCALE.match(text, end):
        word = " ".join(scale[1].casefold().split())
        is_money = unit or _unit_after(text, scale.end(), trails)
        is_tax_code = has_cents and len(word) == 1 and scale[0] != scale[1]  # $12.50 B
        of_money = table("scales_of_money").get(word) if is_money and not is_tax_code else None
        if power := table("scales").get(word) or of_money:
            number, end = number.scaleb(int(power)), scale.end()
            if of_money and word in table("scales"):
                doubt = "Check {}: in English it means millions, and in Spanish thousands."
    after = _unit_after(text, end, trails)
    if after and (not unit or (after[0][0] == " " and after[0].isupper())):  # $5 CAD
        end, unit = after.end(), after["currency"] or "%"

    negative = bool(lead) and lead in DASHES
    if ending_at(_MINUS, text, start, 1):
        start, negative = start - 1, True
    elif (credit := _CREDIT.match(text, end)) and (has_cents or unit):
        if len(credit[0]) <= 3 or _ALONE.match(text, credit.end()):  # not "a $5 credit for"
            end, negative = credit.end(), True
            if currency(unit) == "₹" and credit[0][-1].isalpha():
                doubt = "Check {}: it may mean a credit, or crores."
    elif text.startswith(")", end) and (lead == "(" or text.endswith("(", 0, start)):
        last_words = list(WORD.finditer(text, max(start - 30, 0), start))[-2:]
        said = [own[1] for word in last_words if (own := spelled_before(text, word.end(), "en"))]
        alone = _ALONE.match(text, end + 1)
        if said:  # five dollars ($5)
            doubt = "" if int(number) in said else DISAGREE
        elif brackets or (alone and (has_cents or unit)):
            start, end, negative = start - (lead != "("), end + 1, True
            doubt = "" if brackets and alone else _NEGATED
        else:
            doubt = _NOT_NEGATED
    return Mention(start, end, plain(-number if negative else number), unit, doubt)


def _unit_after(text: str, at: int, trails: bool) -> re.Match[str] | None:
    after = _AFTER.match(text, at)
    if not after or after["percent"]:
        return after
    opens_the_next = not trails and _DIGIT_AFTER.match(text, after.end())
    return after if currency(after["currency"]) and not opens_the_next else None


def in_words(text: str, language: str) -> Iterator[Mention]:
    """All in this language. Without one, only English sums of money."""
    if not language:
        for ending in _ENDS_WORDS.finditer(text):
            if found := spelled_before(text, ending.start(), "en"):
                yield amount(text, found[0], ending.start() - 1, Decimal(found[1]))
        return
    done = len(text)
    for word in reversed(list(WORD.finditer(text))):
        if word.end() <= done and spelled(word[0].lower(), language):
            done, number, _ = spelled_before(text, word.end(), language) or (word.start(), 0, 0)
            yield amount(text, done, word.end(), Decimal(number))


def votes(text: str) -> tuple[int, int]:
    """Of its amounts and of its other numbers: above zero for decimal commas."""
    amounts = others = 0
    for run in RUNS[False].finditer(text):
        if run[0].isdigit() or not (parts := _NUMBER.fullmatch(run[0])):
            continue
        comma = (parts["point"] == ",") - (parts["point"] == ".")
        comma = comma or (parts["group"] == ".") - (parts["group"] == ",")
        around = amount(text, *run.span(), Decimal(1))
        if EITHER.fullmatch(run[0]):
            if around.unit not in ("", "%") and around.meaning in ("1", "-1"):
                amounts += 1 if "." in run[0] else -1  # money seldom has three decimals
        elif parts["group"] or around.unit:
            amounts += comma
        else:
            others += comma
    return amounts, others
