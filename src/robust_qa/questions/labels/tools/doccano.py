"""doccano's sequence labelling: `[start, end, label]`, or objects with `start_offset`.

It exports a text that nobody has opened just as one without a span, so both are unlabelled.
"""

from typing import Any

from robust_qa.questions.labels.columns import Columns, name_key
from robust_qa.questions.labels.locating import from_utf16, is_whole
from robust_qa.questions.labels.printed import parsed
from robust_qa.questions.labels.records import Record
from robust_qa.questions.labels.tools.forms import keyed, question_record, text_responses
from robust_qa.task.examples import Answer

_SPAN_LISTS = ("label", "labels", "entities", "annotations", "spans")
_OFFSETS = ("start", "end", "start_offset", "end_offset")


def recognises(names: set[str]) -> bool:
    return not names.isdisjoint(_SPAN_LISTS)


def records(row: dict[str, Any], columns: Columns, place: str) -> list[Record]:
    fields, answer = keyed(row), name_key(columns.name_of("answer", tuple(row)) or "")
    passage, text = row.get(columns.name_of("context", tuple(row)) or ""), fields.get("text")
    if answer == "text" and isinstance(text, str) and str(passage) in text:
        answer = ""  # it is the passage with more around it, such as the question
    if answer in fields.keys() - {"", *_SPAN_LISTS} and "Comments" not in row:
        return []  # the row has answers, and its spans are something else
    for name in _SPAN_LISTS:
        items = parsed(fields.get(name))
        if isinstance(items, list) and all(spans := [_span(item, name) for item in items]):
            if "data" in row and not columns.name_of("context", tuple(row)):  # before version 1.6
                row = row | {"text": row["data"]}
            record = question_record(row, columns, place, "doccano")
            shown = text if isinstance(text, str) and text else record.context
            recounted = _in_characters(spans, shown)
            if recounted != spans:
                record.caveat = "its offsets were read as doccano counts them, an emoji as two"
            record.responses = text_responses(name, recounted, shown, record)
            record.withheld = "" if spans else "has no span"
            return [record]
    return []


def _in_characters(spans: list[Any], text: str) -> list[Any]:
    """doccano counts UTF-16 units. Scripts that write its layout count characters, as we do."""
    if text.isascii():
        return spans
    recounted = [dict(span) for span in spans]
    for span in recounted:
        for key in _OFFSETS:
            if isinstance(span.get(key), int):
                span[key] = from_utf16(text, span[key])
    return max(recounted, spans, key=lambda reading: sum(_fits(span, text) for span in reading))


def _fits(span: dict[str, Any], text: str) -> bool:
    start, end = (span.get(key, span.get(f"{key}_offset")) for key in ("start", "end"))
    if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)):
        return False
    piece = text[start:end]
    return piece == piece.strip() and is_whole(text, Answer(piece, start))


def _span(item: Any, name: str) -> dict[str, Any] | None:
    match item:
        case [int(start), int(end), *rest]:
            return {"start": start, "end": end, "label": rest}
        case {"start_offset": _, "end_offset": _}:
            return dict(item)
        case {"start": _, "end": _} if name != "entities":  # those would be a tagger's
            return dict(item)
    return None
