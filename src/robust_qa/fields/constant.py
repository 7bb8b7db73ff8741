"""A column with one value in every row, which its documents seldom print."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from robust_qa.fields.column import Arrays, Cells, Label, Learned
from robust_qa.fields.linear import code_of
from robust_qa.fields.reading import SpanReader
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell, Value
from robust_qa.values import Kind, learn_kind, stored_kind
from robust_qa.values.amounts import CURRENCY
from robust_qa.values.languages import currency

_OTHERWISE = "All of your rows have this value, but this document may say otherwise."


@dataclass(frozen=True)
class Constant:
    way: ClassVar[str] = "always the same"

    heading: str
    kind: Kind
    value: str
    confidence: float
    usual: Sequence[int] = ()  # what the labelled documents say of it, by `said`

    def said(self, text: str) -> dict[int, tuple[int, int]]:
        """Where it has the heading, by the next word; and for a currency, where it has others."""
        named = re.finditer(rf"(?<!\w){re.escape(self.heading.strip(' ?:'))}\W+\w+", text, re.I)
        found = [(re.sub(r"\d+", "0", at[0].casefold()), at.span()) for at in named]
        if currency(self.value):
            found += [(currency(at[0]) or "", at.span()) for at in re.finditer(CURRENCY, text)]
        own = "", currency(self.value)
        return {code_of(words): span for words, span in found if words not in own}

    def fill(
        self, texts: Sequence[Text], rows: Sequence[Cells], reader: SpanReader | None
    ) -> list[Cell]:
        cells = []
        for text in texts:
            new = [span for code, span in self.said(text.text).items() if code not in self.usual]
            value = text.value_at(self.value, *new[0]) if new else Value(self.value)
            cell = Cell(text.document.name, self.heading, (value,), self.confidence, kind=self.kind)
            cells.append(replace(cell, check=bool(new), reason=_OTHERWISE if new else None))
        return cells

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return vars(self) | {"kind": self.kind.stored()}, {}

    @classmethod
    def restored(cls, described: dict[str, Any], arrays: Arrays) -> "Constant":
        return cls(kind=stored_kind(described.pop("kind")), **described)


def learn_constant(heading: str, labels: Sequence[Label]) -> Learned:
    (value,), texts = labels[0].values, [label.text for label in labels]
    kind = learn_kind([(value,)], [texts[0].text])
    column = Constant(heading, kind, value, confidence=(len(labels) + 1) / (len(labels) + 2))
    said = [column.said(text.text) for text in texts]
    others = [
        {c for n, own in enumerate(said) if n != out for c in own} for out in range(len(said))
    ]
    pairs = zip(texts, others, strict=True)
    held_out = [replace(column, usual=[*own]).fill([text], [], None)[0] for text, own in pairs]
    return Learned(replace(column, usual=sorted(set().union(*said))), labels, held_out)
