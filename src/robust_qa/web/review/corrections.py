"""How a value that a person types is written, and which words of the document it keeps."""

import re
from dataclasses import replace

from rapidfuzz import fuzz

from robust_qa.documents import Document
from robust_qa.errors import UserError
from robust_qa.tables.cells import Value
from robust_qa.tables.grid import NO, YES
from robust_qa.values import Kind, kind_name, learn_kind
from robust_qa.values.kind import ParsedKind
from robust_qa.web.review.labels import span_value

_GARBLED = 75  # the likeness, in percent, of a typed value to the span that it mends


def is_yes_or_no(value: str) -> bool:
    """Such a word says nothing where it stands, as in "No failure or delay"."""
    return value.isalpha() and bool(YES.fullmatch(value) or NO.fullmatch(value))


def typed_answer(typed: str, answers: list[str]) -> str:
    """As the column spells it. Its first letter will do."""
    meant = [own for own in answers if typed.casefold() in (own.casefold(), own[:1].casefold())]
    return meant[0] if len(meant) == 1 else typed


def typed_value(typed: str, over: Value, kind: Kind, document: Document) -> Value:
    if (kind.name == "date" or kind == Kind()) and typed not in document.text:
        _check_date(typed)
    # Whoever types the same value anew wants another form.
    is_new = kind.meaning_of_cell(typed) != kind.meaning_of_cell(over.value)
    if is_new and isinstance(kind, ParsedKind) and kind_name(typed) == kind.name:
        typed = kind.for_cells.written(typed)
    return placed(replace(over, value=typed), kind, document)


def _check_date(typed: str) -> None:
    """With a day or a month that does not exist, it would be a date if that were 1."""
    numbers = re.finditer(r"(?<!\d)\d\d(?!\d)", typed)
    mended = (typed[: number.start()] + "01" + typed[number.end() :] for number in numbers)
    if kind_name(typed) != "date" and "date" in map(kind_name, mended):
        raise UserError(f"Correct the day or the month: there is no {typed}.")


def placed(value: Value, kind: Kind, document: Document) -> Value:
    """Give a value its place. It keeps the span that it was typed over only if that is garbled."""
    text = document.text
    if kind == Kind():  # it may be the column's first date or amount
        kind = learn_kind([[value.value]], [text])
    if places := kind.places(value.value, text):
        start, end = min(places, key=lambda place: abs(place[0] - value.start))
        return span_value(text[start:end], start, value.value)
    says_otherwise = kind.scan(value.text) and not document.is_scanned(value.start)
    forms = value.text, kind.written(value.text)
    likeness = max(fuzz.ratio(value.value.casefold(), form.casefold()) for form in forms)
    return value if likeness >= _GARBLED and not says_otherwise else Value(value.value)
