"""Parse a JSON document, or JSON Lines one line at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from robust_qa.files.reading import Text, Unreadable

MOST_VALUES = 8_000_000  # in one document or line: two bytes of `[]` take sixty in memory

Values = Iterator[tuple[str, Any]]  # each with its place in the file, for messages

_OPENING = re.compile(r"""\s*(```\w*\s*)?(\{|\[\s*([\[\]{"/]|$)|//|/\*)""")
_TWO_LINES_OF_OBJECTS = re.compile(r"\s*\{[^\n]*\}[ \t\r]*\n\s*\{")
_LINE = re.compile(r"[^\n]*\n?")
# Joined files keep their byte-order marks, and pasted ones a Markdown fence or a comment line.
_GAP = re.compile(r"(?:[\s\ufeff\x1a]++|```\w*+|//[^\r\n]*+)*+")


def looks_like_json(text: str) -> bool:
    return bool(_OPENING.match(text))


def json_values(text: Text) -> tuple[str, Values]:
    """The container's name and its top-level values."""
    if _TWO_LINES_OF_OBJECTS.match(text.first):
        return "JSON Lines", _line_values(chain([text.first], text.rest or ()))
    return "JSON", _values(text.whole(), line=1)


def _line_values(blocks: Iterable[str]) -> Values:
    lines = (match[0] for block in blocks for match in _LINE.finditer(block) if match[0])
    for number, line in enumerate(lines, 1):
        yield from _values(line.rstrip(), number)


def _without_rival_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for key, value in pairs:
            if mapping[key] != value:
                raise Unreadable(f"the key {key[:60]!r} has two values in one object; remove one")
    return mapping


# Decimals stay text, so that the answer 1.50 keeps its zero. NaN is pandas' empty cell.
_DECODER = json.JSONDecoder(
    parse_float=str,
    parse_constant=lambda _: None,
    object_pairs_hook=_without_rival_keys,
    strict=False,
)


def _values(text: str, line: int) -> Values:
    if len(text) > MOST_VALUES and sum(map(text.count, "[{,")) > MOST_VALUES:
        raise Unreadable(
            f"the JSON from line {line} is over the limit of {MOST_VALUES:,} brackets and commas; "
            "split it, or save it as JSON Lines, a question a line"
        )
    first_line, start, end = line, 0, 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise Unreadable(
                f"line {first_line + error.lineno - 1}, column {error.colno} is not valid JSON "
                f"({error.msg.removesuffix(' at')}); correct it or export the file again"
            ) from None
        except RecursionError:
            raise Unreadable(
                f"the JSON from line {line} is nested beyond the limit of about 1,000 levels; "
                "remove the nested part"
            ) from None
        except ValueError:
            raise Unreadable(
                f"the JSON from line {line} has a number of thousands of digits; put it in quotes"
            ) from None
        yield f"line {line}", value
