"""A copied column whose names are then spelled as the table has them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from robust_qa.fields.column import Cells, Label, Learned
from robust_qa.fields.copied.column import Copied
from robust_qa.fields.reading import SpanReader
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell, Value
from robust_qa.task.words import folded
from robust_qa.values.kind import SPELLINGS

_NEW = "Your table does not have this name yet, so it is spelled as in the document."
_LONGEST_NAME, _MOST_GUESSES = 12, 4  # words; names in a document that a value may stand for
_CAPITALISED = r"[A-ZÀ-Þ][^\W\d_]*"
_NAMES = [
    re.compile(rf"\b(?=({_CAPITALISED}(?:[ ,&-]+{_CAPITALISED}){{{n}}})\b)") for n in range(5)
]


@dataclass(frozen=True)
class Listed(Copied):
    way: ClassVar[str] = "copied, in your spelling"

    spellings: Mapping[str, str] = field(default_factory=dict)  # by the meaning in a document
    marks_new: bool = False  # the table has a single name, or seldom spells one as it stands

    def fill(
        self, texts: Sequence[Text], rows: Sequence[Cells], reader: SpanReader | None
    ) -> list[Cell]:
        return list(map(self.respelled, super().fill(texts, rows, reader)))

    def respelled(self, cell: Cell) -> Cell:
        def spelled(one: Value) -> Value:
            known = self.spellings.get(self.kind.meaning_of_cell(one.value))
            return replace(one, value=known or one.value)

        values = {one.value: one for one in map(spelled, cell.values)}
        choices = tuple((spelled(one), chance) for one, chance in cell.choices)
        cell = replace(cell, values=tuple(values.values()), choices=choices)
        if not self.marks_new:
            return cell
        names = set(self.spellings.values())
        if not values and len(names) == 1 and not self.optional:
            return replace(cell, values=(Value(names.pop()),), check=True)
        if names.issuperset(values):
            return cell
        if len(names) > 1:  # the table will hardly spell it so
            cell = replace(cell, confidence=cell.confidence / 10)
        return replace(cell, check=True, reason=f"{cell.reason or ''} {_NEW}".strip())


def under_other_names(labels: Sequence[Label]) -> Iterator[list[Label]]:
    """The labels, if any can be found so, with the names that their documents may have for them.

    Which of a few such guesses is meant, the ranker sees from where they stand in all rows.
    """
    names = [{n for pattern in _NAMES for n in pattern.findall(own.text.text)} for own in labels]
    spread = Counter(name for own in names for name in own)
    guesses = {}
    for value in {value for label in labels for value in label.values if _is_name(value)}:
        rows = [own for own, label in zip(names, labels, strict=True) if value in label.values]
        merits = {
            name: (count / len(rows) - (spread[name] - count) / len(labels), -len(name), name)
            for name, count in Counter(name for own in rows for name in own).items()
            if _shortens(value, name)
            or (2 < count == len(rows) == spread[name] and not _opens_sentences(name, labels))
        }
        guesses[value] = sorted(merits, key=merits.__getitem__, reverse=True)[:_MOST_GUESSES]
    if any(guesses.values()):
        yield [
            label.with_values([SPELLINGS.join([*guesses.get(v, ()), v]) for v in label.values])
            for label in labels
        ]


def with_spellings(learned: Learned | str, labels: Sequence[Label]) -> Learned | str:
    """`labels` are the user's, whatever the column has learned from."""
    if isinstance(learned, str) or type(learned.column) is not Copied:
        return learned
    column, meaning = learned.column, learned.column.kind.meaning_of_cell
    values = [v.split(SPELLINGS)[0] for label in labels for v in label.values]
    # A name with digits may be one document's number or address, until another has it too.
    counts = Counter(map(meaning, values))
    names = {
        v for v in values if _is_name(v) and (counts[meaning(v)] > 1 or not re.search(r"\d", v))
    }
    if column.kind.name != "text" or not names:
        return learned
    shown = []  # each row's names, and what was copied where the table has another
    for label, cell in zip(labels, learned.held_out, strict=True):
        own = [v for value in label.values if (v := value.split(SPELLINGS)[0]) in names]
        copied = [one.value for one in cell.values if meaning(one.value) not in counts]
        missed = [v for v in own if meaning(v) not in {meaning(one.value) for one in cell.values}]
        others = [(name, v) for v in missed for name in copied if not re.search(r"\d", name)]
        shown.append((label.fold, own, others))

    def listed(without_fold: int | None) -> Listed:
        rows = [row for row in shown if row[0] != without_fold]
        pairs = Counter((meaning(name), v) for *_, others in rows for name, v in others)
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for _, own, others in rows:
            for name, v in [*zip(own, own, strict=True), *others]:
                if name == v or _shortens(v, name) or pairs[meaning(name), v] > 1:
                    votes[meaning(name)][v] += 1
        spellings = {key: own.most_common(1)[0][0] for key, own in votes.items()}
        renamed = sum(own.total() for key, own in votes.items() if key not in counts)
        marks_new = len(counts) == 1 or 3 * renamed > sum(len(row[1]) for row in rows)
        return Listed(**vars(column), spellings=spellings, marks_new=marks_new)

    by_fold = {fold: listed(fold) for fold in {label.fold for label in labels}}
    cells = [by_fold[a.fold].respelled(b) for a, b in zip(labels, learned.held_out, strict=True)]
    restored = [a.with_values(b.values) for a, b in zip(learned.labels, labels, strict=True)]
    return replace(learned, column=listed(None), labels=restored, held_out=cells)


def _opens_sentences(word: str, labels: Sequence[Label]) -> bool:
    """As "We" and "Please" do, which have a capital for no other reason."""
    as_name = re.compile(rf"[\w,:] +{word}\b|\b{word}\b(?! [a-z])")
    return " " not in word and not any(as_name.search(label.text.text) for label in labels)


def _is_name(value: str) -> bool:
    return len(value.split()) <= _LONGEST_NAME and bool(re.search(r"[^\W\d_]{2}", value))


def _shortens(value: str, name: str) -> bool:
    """As DE does Delaware, and Acme Ltd does Acme Limited."""
    letters = iter(folded(name))
    return folded(name)[:1] == folded(value)[:1] and all(one in letters for one in folded(value))
