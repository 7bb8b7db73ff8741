"""What the model proposes for a document's cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from robust_qa.documents import Document
from robust_qa.questions.documents import ask_document
from robust_qa.reader import Reader
from robust_qa.tables.cells import Cell, Value
from robust_qa.values import Kind
from robust_qa.web.review.labels import span_value

CHOICES = 3
_SPANS = 20  # to pick them from
_TOSS_UP = 0.5
_ARTICLES = {"a", "an", "the"}
_WORD_OR_NUMBER = re.compile(r"(?:(?<!\w)[-−])?\d+(?:[.,/:]\d+)*|[^\W\d]+|[%$€£¥]")


def field_proposals(reader: Reader, document: Document, is_adapted: bool) -> list[Cell]:
    """A reader that is not finetuned gives a second opinion, which is always to be checked."""
    (cells,) = reader.cells([document])
    if is_adapted or all(cell.confidence >= _TOSS_UP for cell in cells):
        return cells
    from robust_qa.fields.fit import with_untrained_reader

    assert reader.fields
    (read,) = replace(reader, fields=with_untrained_reader(reader.fields)).cells([document])
    return [
        replace(second, confidence=min(second.confidence, _TOSS_UP), check=True)
        if first.confidence < _TOSS_UP
        else first
        for first, second in zip(cells, read, strict=True)
    ]


def question_proposal(reader: Reader, question: str, document: Document) -> Cell:
    """Always to be checked: nothing has measured this confidence on such documents."""
    (found,) = ask_document(reader, [question], document, _SPANS)
    choices = tuple((span_value(one.text, one.start), one.confidence) for one in found if one.text)
    values, reason = (choices[0][0],) if found[0].text else (), " ".join(document.warnings) or None
    confidence = found[0].confidence
    return Cell(document.name, question, values, confidence, reason=reason, choices=choices)


def commonest_answer(cell: Cell, labels: Sequence[Sequence[str]]) -> Cell:
    """For a column of yes and no that is not learned. The reader would give stray words."""
    ((values, _),) = Counter(map(tuple, labels)).most_common(1)
    reason = "This is only your commonest answer."
    return Cell(cell.document, cell.field, tuple(map(Value, values)), 0.0, cell.check, reason)


def in_form(cell: Cell, kind: Kind) -> Cell:
    """For mere spans, which come before their column is learned."""

    def written(value: Value) -> Value:
        return replace(value, value=kind.written(value.text) or value.text)

    choices = tuple((written(value), share) for value, share in cell.choices)
    return replace(cell, values=tuple(map(written, cell.values)), choices=choices, kind=kind)


def never_empty(cell: Cell, labels: Sequence[Sequence[str]]) -> Cell:
    """Where every label has a value, the best guess is of more use than "not here"."""
    if cell.values or not (cell.choices and labels and all(labels)):
        return cell
    best, share = cell.choices[0]
    return replace(cell, values=(best,), confidence=min(share, _TOSS_UP), check=True)


def distinct(values: Iterable[Value]) -> list[Value]:
    """The best that differ in more than case, articles and the punctuation around words."""
    kept: dict[tuple[str, ...], Value] = {}
    for value in values:
        words = _WORD_OR_NUMBER.findall(value.value.casefold())
        kept.setdefault(tuple(word for word in words if word not in _ARTICLES), value)
    return list(kept.values())[:CHOICES]
