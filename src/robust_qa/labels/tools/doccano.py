"""doccano's sequence labelling: `[start, end, label]`, or objects with `start_offset`.

It exports a text that nobody has opened just as one without a span, so both are unlabelled.
"""

from typing import Any

from robust_qa.labels.columns import Columns, name_key
from robust_qa.labels.printed import parsed
from robust_qa.labels.records import Record
from robust_qa.labels.tools.forms import keyed, question_record, span_responses

_SPAN_LISTS = ("label", "labels", "entities", "annotations", "spans")


def recognises(names: set[str]) -> bool:
    return not names.isdisjoint(_SPAN_LISTS)


def records(row: dict[str, Any], columns: Columns, place: str) -> list[Record]:
    fields, answer = keyed(row), name_key(columns.name_of("answer", tuple(row)) or "")
    if answer in fields.keys() - {"", *_SPAN_LISTS} and "Comments" not in row:
        return []  # the row has answers, and its spans are something else
    for name in _SPAN_LISTS:
        items = parsed(fields.get(name))
        if isinstance(items, list) and all(spans := [_span(item, name) for item in items]):
            if "data" in row and not columns.name_of("context", tuple(row)):  # before version 1.6
                row = row | {"text": row["data"]}
            record = question_record(row, columns, place, "doccano")
            record.responses = span_responses(name, spans, record)
            record.withheld = "" if spans else "has no span"
            return [record]
    return []


def _span(item: Any, name: str) -> dict[str, Any] | None:
    match item:
        case [int(start), int(end), *rest]:
            return {"start": start, "end": end, "label": rest}
        case {"start_offset": _, "end_offset": _}:
            return dict(item)
        case {"start": _, "end": _} if name != "entities":  # those would be a tagger's
            return dict(item)
    return None
