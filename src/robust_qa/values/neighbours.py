"""What stands beside a value, was not read with it, and may change it.

No list of spellings is complete. So every such neighbour raises a doubt, unless the values in the
labelled documents had it too.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from robust_qa.values.languages import (
    any_of,
    currency,
    currency_names,
    spelled,
    table,
    units,
    words,
)
from robust_qa.values.tokens import DASHES, LETTER, Token, tokens_after, tokens_before

_PUNCTUATION = set(".,;:!?*_=…“”‘()")
_SIGNS = words("minus") | words("credit")
_JOINING = words("to") | words("and") | words("minus") | set(DASHES + "/+×x")
_BETWEEN = "(", ")", "a", "an"
_NAMED_MONEY = re.compile(r"(?:\(|\bin )((?:[A-Z][\w.]* )+\w+)")
_CLAUSE_END = re.compile(
    r"\d(?![\w ]{0,2} (?:week|month|day))|;|\n\n|(?<=\w{3})\.\s|\.\s+(?=[A-Z])"
)


class Oddity(NamedTuple):
    key: str  # equal for two that are alike
    doubt: str  # {} stands for the value
    sort: str = ""  # if the labelled values had many different ones of a sort, one more is no news


def code(key: str) -> int:
    """A model stores this, and so neither a document's words nor its digits."""
    return zlib.crc32(re.sub(r"\d", "0", key.lower()).encode(errors="replace"))


def usual(values: Sequence[Sequence[Sequence[Oddity]]]) -> set[str]:
    """From the oddities at each place of each labelled value. Some places are mere chance."""
    counts = Counter(odd.key for places in values for odd in set().union(*places))
    plainest = {odd for places in values for odd in min(places, key=len)}
    sorts = Counter(sort for _, sort in {(odd.key, odd.sort) for odd in plainest} if sort)
    return (
        {odd.key for odd in plainest}
        | {key for key, count in counts.items() if count > 1}
        | {sort for sort, count in sorts.items() if count >= max(3, len(values) / 5)}
    )


def beside(shown: str, key: str, sort: str = "") -> Oddity:
    return Oddity(key, f'Check whether "{shown}" belongs to {{}}: it was read without it.', sort)


def _is_count(word: str) -> bool:
    is_fraction = word in words("half") or word in words("fractions")
    return word.isnumeric() or is_fraction or bool(word.isalpha() and spelled(word, "en"))


def other_numbers(text: str, start: int, end: int) -> Iterator[Oddity]:
    """As in "2-3 years", "$5 to $7", "two and a half" and "three two-year terms"."""
    for side in (tokens_before(text, start), tokens_after(text, end)):
        near = [token.text.lower() for token in side if not currency(token.text)]
        telling = [word for word in near if word not in _BETWEEN and word not in units()]
        first, second, *_ = *telling, "", ""
        if first in _JOINING and _is_count(second):
            yield Oddity("range", "Check {}: it seems to be one part of a range or a sum.")
        elif _is_count(first) and not first.isdecimal() and near[0] in (first, "a", "an"):
            yield beside(first, "number in words")


def around_a_number(text: str, start: int, end: int) -> Iterator[Oddity]:
    before, after = tokens_before(text, start), tokens_after(text, end)
    if (before[0], after[0]) == (Token("("), Token(")")):
        yield beside("( )", "brackets apart")
    for side, tokens in (("<", before), (">", after)):
        first, second, third, _ = tokens
        in_brackets = first.text + third.text in ("()", ")(", "[]", "][")
        if in_brackets or (side + first.text == "<." and second.text.istitle()):  # (CR), Ksh.
            first = Token(second.text)
        token, word = first.text, first.text.lower()
        ordinary = words("ordinary", ("en",)) if token.isupper() else words("ordinary")  # AU $5
        key = side + " " * (not first.touches) + token
        if token in _PUNCTUATION:
            is_point = token in ".," and (first.touches or second.touches)  # 46, 85 and 46 .85
            if second.text.isdecimal() and (is_point or (first.touches and second.touches)):
                yield beside(second.text, key + second.text)
        elif token.isdecimal():
            group = token if side == ">" else re.split(r"\D", text[start:end])[0]
            yield beside(token, key.replace(token, "000" if len(group) == 3 else "0"))
        elif not token or (word in ordinary and not first.touches):
            continue
        elif side == ">" and (word in words("per") or word in table("periods")):
            if not _periods(clause(text, start, end)[1]):  # which `rate` judges
                yield beside(f"{token} {second.text}".strip(), f"{key} {second.text}")
        elif side == ">" or first.touches or len(token) <= 3 or word in _SIGNS | currency_names():
            # Any other long word before a number only says what it is.
            yield beside(token, key, "word" if len(word) > 3 and token.islower() else "")


@cache
def _period_pattern() -> re.Pattern[str]:
    per, plain = any_of(words("per")), any_of(words("calendar"))
    return re.compile(
        rf"{per}\s*(?:{plain}\s+)?(?P<count>\w+[\s-])??(?P<unit>{any_of(units())})(?!-{LETTER})"
        rf"|(?P<word>{any_of(table('periods'))})|(?<!as )\bper (?!cent)(?P<other>\w+)"
    )


def _periods(text: str) -> list[str]:
    periods = []
    for found in _period_pattern().finditer(text.casefold()):
        word = " ".join((found["word"] or found["other"] or "").split())
        period = table("periods").get(word, word)
        periods.append(period or (found["count"] or "") + units()[found["unit"]][0])
    return periods


def clause(text: str, start: int, end: int) -> tuple[str, str]:
    """What is said of a number: the text on either side, up to another number or sentence."""
    before = _CLAUSE_END.split(text[max(start - 70, 0) : start])[-1].rstrip().rpartition("\n")[2]
    after = _CLAUSE_END.split(text[end : end + 50])[0]
    return before, re.sub(r"\n(?![a-z]).*", "", after, flags=re.DOTALL)  # a sentence may go on


def kind_of_money(after: str) -> Iterator[Oddity]:
    """As in "$500 (Hong Kong dollars)", where the sign does not tell."""
    for phrase in _NAMED_MONEY.findall(after):
        for name, money in pairwise(phrase.lower().split()):
            if money.removesuffix("s") in currency_names() and not _is_count(name):
                yield beside(phrase, f"{name} {money}")


def rate(before: str, after: str) -> Iterator[Oddity]:
    """The period that an amount is for, as the nearest words on either side give it."""
    if periods := " or ".join(sorted({*_periods(before)[-1:], *_periods(after)[:1]})):
        doubt = f"Check {{}}: it seems to be per {periods}, unlike the values in your table."
        yield Oddity(f"per {periods}", doubt)
