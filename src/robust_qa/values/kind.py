"""What a column holds: how to find such values, compare them and write them."""

from dataclasses import asdict, dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from robust_qa.values import dates, durations, numbers
from robust_qa.values import text as texts
from robust_qa.values.form import Form, Mention
from robust_qa.values.text import Span

SPELLINGS = " | "  # between the accepted spellings of one value
_SCAN = {"date": dates.scan, "number": numbers.scan, "duration": durations.scan}
_WRITE = {"date": dates.write, "number": numbers.write, "duration": durations.write}
_MARGIN = 40  # read this far past a stretch, so that a value across its edge is not cut
_EXCEL_DIGITS = 15


class Reading(NamedTuple):
    value: str  # in the form of the column
    doubt: str | None = None  # a sentence for a person, if the value may not have been read whole


@dataclass(frozen=True)
class Kind(Form):
    """`text` is always a document's, and `value` a table's: the two may differ in their habits."""

    def mentions(self, text: str, start: int = 0, end: int | None = None) -> list[Span]:
        """Each place in `text[start:end]` where a date, number or duration stands."""
        end = len(text) if end is None else end
        offset = max(start - _MARGIN, 0)
        found = self.scan(text[offset : end + _MARGIN])
        spans = [(offset + mention.start, offset + mention.end) for mention in found]
        return [span for span in spans if start <= span[0] and span[1] <= end]

    def scan(self, text: str) -> list[Mention]:
        return [] if self.name == "text" else _SCAN[self.name](self, text)

    def meaning(self, text: str) -> str | None:
        """Equal for equal values. None if the span holds no value of this kind, or several."""
        if self.name == "text":
            return texts.meaning(text, self.surname_first) or None
        mention = _only_mention(self, text)
        return mention.meaning if mention else None

    def meaning_of_cell(self, value: str) -> str:
        """An odd cell, such as "on signing" among dates, is compared as text."""
        value = value.split(SPELLINGS)[0]
        mention = self.in_cell(value)
        return mention.meaning if mention else texts.meaning(value, self.surname_first)

    def in_cell(self, value: str) -> Mention | None:
        if self.bare and _only_mention(self, value) is None:
            value = f"{value} {self.unit}"
        return _only_mention(self.for_cells, value)

    @cached_property
    def for_cells(self) -> "Kind":
        """The kind that reads the column as this one reads the documents."""
        return replace(
            self,
            documents_day_first=self.day_first,
            documents_decimal_comma=self.decimal_comma,
            documents_group_by_spaces=True,
            brackets_negate=True,
            months_alone=True,
        )

    def is_ambiguous(self, text: str) -> bool:
        """Could this span be read in two ways, which the labelled documents did not decide?"""
        if self.settled:
            return False
        other = replace(
            self,
            documents_day_first=not self.documents_day_first,
            documents_decimal_comma=not self.documents_decimal_comma,
        )
        return other.meaning(text) != self.meaning(text)

    def places(self, value: str, text: str) -> list[Span]:
        """Each place where a table's value stands. A near match has a meaning of its own."""
        spellings = value.split(SPELLINGS)
        if wanted := {found.meaning for found in map(self.in_cell, spellings) if found}:
            return [(at.start, at.end) for at in self.scan(text) if at.meaning in wanted]
        turned = [name for name in map(texts.given_name_first, spellings) if name]
        first = spellings + turned if self.surname_first else spellings
        for find, forms in (
            (texts.exact_places, first),
            (texts.exact_places, turned),
            (texts.unabbreviated_places, first),
            (texts.near_places, first),
        ):
            if spans := {span for form in forms for span in find(form, text)}:
                return sorted(spans)
        return []

    def read(self, text: str, start: int, end: int) -> Reading:
        """A span, with what stands around it in its document."""
        span, doubt = text[start:end], None
        if self.is_ambiguous(span):
            doubt = f"{span} can be read in two ways, and your table did not show which is meant."
        return Reading(self.written(span), doubt)

    def size(self, meaning: str) -> float | None:
        """Puts values in order: the amount, the day's ordinal or the days. Text has no size."""
        try:
            if self.name == "date":
                return date.fromisoformat(f"{meaning}-01"[:10]).toordinal()
            count, _, unit = meaning.partition(" ")
            days = {"month": 30.4, "minute": 1 / 1440}.get(unit, 1)
            return None if self.name == "text" else float(count) * days
        except ValueError:
            return None

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    def written(self, text: str) -> str:
        """A document's span as the column would have it."""
        if self.name == "text":
            return texts.write(text, self.case, self.surname_first)
        mention = _only_mention(self, text)
        if mention is None or self._is_code(text.strip()):
            return texts.write(text)
        return _WRITE[self.name](self, mention)

    def _is_code(self, digits: str) -> bool:
        """Digits that would lose something as a number: a leading zero, or their last places."""
        if self.name != "number" or self.decimals or not digits.isdigit():
            return False
        return (digits[0] == "0" and len(digits) > 1) or len(digits) > _EXCEL_DIGITS

    def typed(self, value: str) -> date | int | float | str:
        """For a spreadsheet. It stays text wherever `excel_format` would show something else."""
        mention = self.in_cell(value)
        if mention is None or self._is_code(value):
            return value
        if self.name == "date":
            is_whole = len(mention.meaning) == 10 and mention.meaning >= "1900-03"
            return date.fromisoformat(mention.meaning) if is_whole else value
        if self.name == "duration":
            return float(value) if value.replace(".", "", 1).isdecimal() else value
        fraction = mention.meaning.partition(".")[2]
        rounded = self.excel_format != "General" and len(fraction) > self.decimals
        if rounded or numbers.is_foreign(self, mention):
            return value
        if self.suffix.strip() == "%":
            return float(Decimal(mention.meaning) / 100)
        return float(mention.meaning) if fraction else int(mention.meaning)

    @property
    def excel_format(self) -> str:
        if self.name == "date":
            return dates.excel_format(self)
        if self.name == "number":
            return numbers.excel_format(self)
        return "General" if self.bare else "@"


@lru_cache(maxsize=1 << 15)
def _only_mention(kind: Kind, text: str) -> Mention | None:
    found = kind.scan(text)
    return found[0] if len({mention.meaning for mention in found}) == 1 else None


def stored_kind(stored: dict[str, Any]) -> Kind:
    return Kind(**stored)
