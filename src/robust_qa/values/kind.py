"""What a column holds: how to find such values, compare them and write them."""

from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

from robust_qa.values import places
from robust_qa.values.folding import folded
from robust_qa.values.places import Span

SPELLINGS = " | "  # between the accepted spellings of one value


class Mention(NamedTuple):
    start: int
    end: int
    meaning: str
    unit: str = ""  # a duration's unit or an amount's currency, as it stands there


class Reading(NamedTuple):
    value: str  # in the form of the column
    doubt: str | None = None  # a sentence for a person, if the value may not have been read whole


@dataclass(frozen=True, kw_only=True)
class Kind:
    """Plain text, and what every kind does with a cell that is not of its kind.

    `text` is always a document's, and `value` a table's: the two may differ in their habits.
    A kind is stored with a model, so it holds no date, number or name of any one document.
    """

    name: str = field(default="text", init=False)
    doubt: str | None = None  # for the report: what the labelled rows left open

    def scan(self, text: str) -> list[Mention]:
        """Each date, number or duration in a document. Text may stand anywhere, so it has none."""
        return []

    def mentions(self, text: str) -> list[Span]:
        return [(mention.start, mention.end) for mention in self.scan(text)]

    def meaning(self, text: str) -> str | None:
        """Equal for equal values. None if the span holds no value of this kind, or several."""
        return folded(text) or text.strip() or None

    def meaning_of_cell(self, value: str) -> str:
        return self.meaning(value.split(SPELLINGS)[0]) or ""

    def places(self, value: str, text: str) -> list[Span]:
        """Each place where a table's value stands. A near match has a meaning of its own."""
        return places.best_places(value.split(SPELLINGS), text)

    def is_ambiguous(self, text: str) -> bool:
        """Could this span be read in two ways, which the labelled documents did not decide?"""
        return False

    def read(self, text: str, start: int, end: int) -> Reading:
        """A span, with what stands around it in its document."""
        span, doubt = text[start:end], None
        if self.is_ambiguous(span):
            doubt = f"{span} can be read in two ways, and your table did not show which is meant."
        return Reading(self.written(span), doubt)

    def written(self, text: str) -> str:
        """A document's span as the column would have it."""
        return " ".join(text.split()).strip("; ").replace(";", ",")  # which would part it in two

    def respelled(self, value: str, column: "Kind") -> str:
        """A cell of another column, which may clearly put its days or commas otherwise."""
        return value

    def size(self, meaning: str) -> float | None:
        """Puts values in order: the amount, the day's ordinal or the days. Text has no size."""
        return None

    def typed(self, value: str) -> date | int | float | str:
        """For Python: a real date or number wherever the value is one."""
        return value

    def for_excel(self, value: str) -> date | int | float | str:
        """It stays text wherever `excel_format` would show something else."""
        return self.typed(value)

    @property
    def excel_format(self) -> str:
        return "@"

    def stored(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, kw_only=True)
class ParsedKind(Kind):
    """Dates, numbers and durations: `scan` finds them, and `write` gives them the column's form."""

    def write(self, mention: Mention) -> str:
        raise NotImplementedError

    @cached_property
    def for_cells(self) -> Self:
        """The kind that reads the column as this one reads the documents."""
        return self

    def in_cell(self, value: str) -> Mention | None:
        return only_mention(self.for_cells, value)

    def meaning(self, text: str) -> str | None:
        mention = only_mention(self, text)
        return mention.meaning if mention else None

    def meaning_of_cell(self, value: str) -> str:
        """An odd cell, such as "on signing" among dates, is compared as text."""
        mention = self.in_cell(value.split(SPELLINGS)[0])
        return mention.meaning if mention else Kind().meaning_of_cell(value)

    def places(self, value: str, text: str) -> list[Span]:
        spellings = value.split(SPELLINGS)
        if wanted := {found.meaning for found in map(self.in_cell, spellings) if found}:
            return [(at.start, at.end) for at in self.scan(text) if at.meaning in wanted]
        return super().places(value, text)

    def written(self, text: str) -> str:
        mention = only_mention(self, text)
        return self.write(mention) if mention else super().written(text)


@lru_cache(maxsize=1 << 15)
def only_mention(kind: Kind, text: str) -> Mention | None:
    found = kind.scan(text)
    return found[0] if len({mention.meaning for mention in found}) == 1 else None
