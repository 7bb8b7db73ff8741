"""What the model proposes for a cell, and how a selected or typed value will be written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from robust_qa.documents import Document
from robust_qa.questions.documents import ask_document
from robust_qa.questions.steps import Prediction
from robust_qa.reader import Reader
from robust_qa.tables import cells
from robust_qa.values import Kind, learn_kind
from robust_qa.web.review.labels import Value

CHOICES = 3
_SPANS = 20  # to pick them from
_ARTICLES = {"a", "an", "the"}
_WORD_OR_NUMBER = re.compile(r"(?:(?<!\w)[-−])?\d+(?:[.,/:]\d+)*|[^\W\d]+|[%$€£¥]")
_GARBLED = 50  # the likeness, in percent, of a typed value to the span that it mends


@dataclass(frozen=True)
class Proposal:
    values: tuple[Value, ...]
    confidence: float
    check: bool
    reason: str | None = None
    choices: tuple[Value, ...] = ()  # the best single values, whether proposed or not

    def written(self, kind: Kind) -> "Proposal":
        def rewritten(values: Iterable[Value]) -> tuple[Value, ...]:
            anew = [Value.at(value.text, value.start, kind) for value in values]
            first = {value.value: value for value in reversed(anew)}
            return tuple(value for value in anew if first[value.value] is value)

        return replace(self, values=rewritten(self.values), choices=rewritten(self.choices))


def field_proposals(reader: Reader, document: Document) -> dict[str, Proposal]:
    """By heading."""
    (cells,), proposals = reader.cells([document]), {}
    for cell in cells:
        values = tuple(Value(value.value, value.text, value.start) for value in cell.values)
        choices = _distinct(value for value, _ in cell.choices)
        proposals[cell.field] = Proposal(values, cell.confidence, cell.check, cell.reason, choices)
    return proposals


def question_proposal(reader: Reader, question: str, document: Document) -> Proposal:
    """Always to be checked: nothing has measured this confidence on such documents."""
    (found,) = ask_document(reader, [question], document, _SPANS)
    choices, best = _distinct(found), found[0]
    reason = " ".join(document.warnings) or None
    return Proposal(choices[:1] if best.text else (), best.confidence, True, reason, choices)


def _distinct(spans: Iterable[Prediction | cells.Value]) -> tuple[Value, ...]:
    """The best that differ in more than case, articles and the punctuation around words."""
    distinct: dict[tuple[str, ...], Value] = {}
    for span in spans:
        if span.text:
            words = _WORD_OR_NUMBER.findall(span.text.casefold())
            key = tuple(word for word in words if word not in _ARTICLES)
            distinct.setdefault(key, Value.at(span.text, span.start))
    return tuple(distinct.values())[:CHOICES]


def placed(value: Value, kind: Kind, text: str) -> Value:
    """Give a typed value its place. It keeps the span that it was typed over only if that fits."""
    end = value.start + len(value.text)
    places = kind.places(value.value, text)
    if not places and kind == Kind():  # it may be the column's first date or amount
        places = learn_kind([[value.value]], [text]).places(value.value, text)
    here = [place for place in places if place[0] < end and value.start < place[1]]
    if places:
        start, end = (here or places)[0]
        return Value(value.value, text[start:end], start)
    likeness = fuzz.ratio(value.value.casefold(), kind.written(value.text).casefold())
    return value if likeness >= _GARBLED else Value(value.value)
