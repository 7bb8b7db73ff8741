"""How a column and its documents write their values."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Form:
    """It is stored with a model, so it holds plain values and nothing that a document says."""

    name: str = "text"  # or date, number, duration
    language: str = "en"  # of the column's months and units
    settled: bool = True  # the documents showed how to read 03/04/20, or 1.250
    doubt: str | None = None  # for the report, where they did not and it matters

    date_format: str = "yyyy-MM-dd"  # a Unicode date pattern; o is the "th" of 11th
    day_first: bool = False
    documents_day_first: bool = False
    months_alone: bool = False  # "May 1931" is a value too

    decimal_comma: bool = False
    documents_decimal_comma: bool = False
    documents_group_by_spaces: bool = False  # "2 125" is one number
    brackets_negate: bool = False  # as in accounts, and not as in "five dollars ($5)"
    spelled_in: str = ""  # the language in which the documents spell numbers out, if they do
    grouping: str = ""
    decimals: int = 0  # at least; nothing is ever rounded
    prefix: str = ""  # a currency, with the space after it
    suffix: str = ""  # a currency or a unit, with the space before it

    unit: str = ""  # that the column converts durations to
    bare: bool = False  # and it writes "24" for 24 months

    case: str = ""  # upper, lower or title, if the column changes what the documents have
    surname_first: bool = False


class Mention(NamedTuple):
    start: int
    end: int
    meaning: str
    unit: str = ""  # a duration's unit or an amount's currency, as it stands there
