"""Rows that an annotation tool, or `robust-qa answer`, wrote.

Each module has `recognises(names)`, which sees the `name_key` of every column, and
`records(row, columns, place)`, which gives nothing if the row is not the tool's after all.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from robust_qa.questions.labels.columns import Columns, name_key
from robust_qa.questions.labels.records import Record
from robust_qa.questions.labels.tools import (
    answer_table,
    argilla,
    doccano,
    haystack,
    label_studio,
    prodigy,
)

RowReader = Callable[[dict[str, Any], Columns, str], list[Record]]


@lru_cache(maxsize=256)
def readers_for(names: tuple[str, ...]) -> list[RowReader]:
    keys = {name_key(name) for name in names}
    tools = (answer_table, label_studio, prodigy, argilla, haystack, doccano)
    return [tool.records for tool in tools if tool.recognises(keys)]


def tool_records(
    names: tuple[str, ...], cells: Sequence[Any], columns: Columns, place: str
) -> list[Record]:
    for reader in readers_for(names):
        if records := reader(dict(zip(names, cells, strict=False)), columns, place):
            return records
    return []
