"""What a column holds: how to find such values, compare them and write them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

from robust_qa.task.words import folded
from robust_qa.values.neighbours import Oddity, beside, code
from robust_qa.values.places import Span, best_places, marks
from robust_qa.values.prose import is_prose
from robust_qa.values.tokens import ending_at

SPELLINGS = " | "  # between the accepted spellings of one value
HABITS = "day_first", "decimal_comma"
TWO_WAYS = "{} can be read in two ways, and your table did not show which is meant."

_GOES_ON, _BEGAN = re.compile(r"[-/.]?\w+|[+#]+|-(?![\w-])"), re.compile(r"\w+[-/.]?\Z")
_WEEKDAY_AND_TIME = re.compile(r"(?:[^\W\d]+\.?,? )?(?:[ T,]+\d\d?:\d\d.{0,14}|\.)?")


class Mention(NamedTuple):
    start: int
    end: int
    meaning: str
    unit: str = ""  # a duration's unit or an amount's currency, as it stands there
    doubt: str = ""  # where the parser had to guess; {} stands for the value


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
    neighbours: tuple[int, ...] | None = None  # the labelled values' oddities, if they were seen

    def scan(self, text: str) -> list[Mention]:
        """Each date, number or duration in a document. Text may stand anywhere, so it has none."""
        return []

    def meaning(self, text: str) -> str | None:
        """Equal for equal values. None if the span holds no value of this kind, or several."""
        return folded(text) + marks(text) if folded(text) else text.strip() or None

    def meaning_of_cell(self, value: str) -> str:
        return self.meaning(value.split(SPELLINGS)[0]) or ""

    def is_same(self, value: str, other: str) -> bool:
        """Of two cells. `A-1-25` is not `A-12-5`, but either may be typed as `A125`."""
        if self.meaning_of_cell(value) != self.meaning_of_cell(other):
            return False
        own, others = self.details(value), self.details(other)
        return own <= others or others <= own

    def details(self, value: str) -> set[Any]:
        """What a cell says beyond its meaning, and another may leave out."""
        return {len(folded(value[: gap.start()])) for gap in re.finditer(r"(?<=\d)\W+\d", value)}

    def places(self, value: str, text: str) -> list[Span]:
        """Each place where a table's value stands. A near match has a meaning of its own."""
        return best_places(value.split(SPELLINGS), text)

    def mention_at(self, text: str, start: int, end: int) -> Mention | None:
        return Mention(start, end, "")

    def read(self, text: str, start: int, end: int) -> Reading:
        """A span, with what stands around it in its document."""
        if not (mention := self.mention_at(text, start, end)):
            value = self.written(text[start:end])
            return Reading(value, f"Check {value}: it could not be read as one whole {self.name}.")
        span, usual = text[mention.start : mention.end], self.neighbours or ()
        doubts = [
            odd.doubt.replace("{}", " ".join(span.split()))
            for odd in self.oddities_of(text, mention)
            if code(odd.key) not in usual and code(odd.sort) not in usual
        ]
        return Reading(self.write(mention, span), doubts[0] if doubts else None)

    def oddities_of(self, text: str, mention: Mention) -> list[Oddity]:
        guessed = [Oddity(mention.doubt, mention.doubt)] if mention.doubt else []
        return guessed if self.neighbours is None else [*guessed, *self.oddities(text, mention)]

    def oddities(self, text: str, mention: Mention) -> Iterator[Oddity]:
        """What may change this value. A code, unlike a name, is wrong if it is cut."""
        words = text[mention.start : mention.end].split()
        if len(words) > 1 and not words[-1][-1].isdigit():
            return
        for cut in (ending_at(_BEGAN, text, mention.start), _GOES_ON.match(text, mention.end)):
            if cut and words:
                yield beside(cut[0], re.sub(r"\w+", "a", cut[0]))

    def write(self, mention: Mention, span: str) -> str:
        return self.written(span)

    def written(self, text: str) -> str:
        """A document's span as the column would have it."""
        text = " ".join(text.split()).replace(SPELLINGS, " ").strip("; ")
        return text if is_prose(text) else text.replace(";", ",")  # which would part it in two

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
    """Dates, numbers and durations: each has a `find` that reads them, and a `write` of its own."""

    settled: bool = True  # the labelled documents showed how to read 03/04/20, or 1.250
    follows_document: bool = True  # but a document's own clear values say more

    def find(self, text: str) -> list[Mention]:
        raise NotImplementedError

    def fills(self, value: str, mention: Mention) -> bool:
        """Is the cell this value, and no remark that has one in it?"""
        rest = value[: mention.start] + value[mention.end :]
        return bool(_WEEKDAY_AND_TIME.fullmatch(rest))

    def completed(self, text: str, mention: Mention) -> Mention:
        return mention

    def respelled(self, value: str, column: Kind) -> str:
        if not isinstance(column, type(self)) or column.doubt or self.doubt:
            return value
        mention = column.in_cell(value)
        differs = any(vars(self).get(habit) != vars(column).get(habit) for habit in HABITS)
        return self.write(mention, value) if mention and differs else value

    def scan(self, text: str) -> list[Mention]:
        return list(_scanned(self, text))

    def mention_at(self, text: str, start: int, end: int) -> Mention | None:
        """The whole of the one value that this span touches."""
        found = _scanned(self, text)
        first = bisect_right(found, start, key=lambda mention: mention.end)
        touched = [mention for mention in found[first : first + 8] if mention.start < end]
        touched = [mention for mention in touched if mention[:2] == (start, end)] or touched
        is_one = len({mention.meaning for mention in touched}) == 1
        return self.completed(text, touched[0]) if is_one else None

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
        if not mention:
            return super().written(text)
        return self.write(mention, text[mention.start : mention.end])


@lru_cache(maxsize=16)  # each of a document's candidates is read in turn
def _scanned(kind: ParsedKind, text: str) -> list[Mention]:
    return kind.find(text)


@lru_cache(maxsize=1 << 15)
def only_mention(kind: ParsedKind, text: str) -> Mention | None:
    found = kind.find(text)
    is_one = len({mention.meaning for mention in found}) == 1
    return kind.completed(text, found[0]) if is_one else None
