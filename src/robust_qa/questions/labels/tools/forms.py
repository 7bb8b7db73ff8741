"""What the tools share: an annotator fills in a form, one of whose fields holds the answer."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from robust_qa.files.reading import Unreadable
from robust_qa.questions.labels.columns import SYNONYMS, Columns, name_key
from robust_qa.questions.labels.locating import GivenAnswer
from robust_qa.questions.labels.notes import Kind, Note
from robust_qa.questions.labels.printed import parsed
from robust_qa.questions.labels.records import Record, Response, labels_of, object_record
from robust_qa.task.examples import Status, encodable, name_some

_ABOUT_THE_QUESTION = ("id", "question", "context", "title", "document", "annotator")
_TOOLS_WITH_VERDICTS = ("Label Studio", "Prodigy")
_REMARK = re.compile("comment|note|remark|feedback|reason|rationale|explanation")


def question_record(data: dict[str, Any], columns: Columns, place: str, tool: str) -> Record:
    """The question that the annotator was shown. An answer that was shown with it is no label."""
    if not columns.is_header(tuple(data)):  # Prodigy and doccano show more under `meta`
        data = keyed(data.get("meta")) | data
    names = tuple(data)
    roles = columns.positions(names, place).of
    shown = {names[roles[role]] for role in _ABOUT_THE_QUESTION if role in roles}
    record = object_record({name: data[name] for name in names if name in shown}, columns, place)
    record.layout, record.row = tool, None
    return record


def keyed(value: Any) -> dict[str, Any]:
    """An object's values by `name_key`. Anything else has none."""
    value = parsed(value)
    return {name_key(key): inner for key, inner in value.items()} if isinstance(value, dict) else {}


def listed(value: Any, place: str) -> list[Any]:
    """The items of a list, which may be printed in a cell or be missing."""
    value = parsed(value)
    if isinstance(value, list):
        return value
    if value is None or (isinstance(value, str) and not value.strip()):
        return []
    raise Unreadable(
        f"{str(value)[:40]!r} in {place} is not a whole list; export the file again, as JSON"
    )


def span_responses(field: str, spans: Iterable[Any], record: Record) -> list[Response]:
    responses = []
    for span in map(keyed, spans):
        kind = span.get("label") or span.get("labels") or ""
        labels = labels_of(span, None, record.context, record.place)
        if not labels:  # dropping it would leave the question unanswerable
            raise Unreadable(f"a span in {record.place} is empty or has no start; correct it")
        responses.append(Response(field, labels, str(kind[0] if isinstance(kind, list) else kind)))
    return responses


def text_responses(field: str, spans: Iterable[Any], text: Any, record: Record) -> list[Response]:
    """Spans whose offsets count in the `text` that was shown, which may hold the question too."""
    if not isinstance(text, str) or text == record.context:
        return span_responses(field, spans, record)
    responses = span_responses(field, spans, replace(record, context=encodable(text)))
    shift = text.rfind(record.context)
    for response in responses:
        response.labels[:] = [
            GivenAnswer(
                answer, start - shift if start is not None and 0 <= shift <= start else None
            )
            for answer, start in response.labels
        ]
    return responses


def typed_response(field: str, text: Any, record: Record) -> Response:
    return Response(field, labels_of(text, None, record.context, record.place), span_kind=None)


def take_answers(records: list[Record], wanted: str | None, notes: list[Note]) -> None:
    """Label the records from the one field that holds answers throughout the file."""
    responses = [response for record in records for response in record.responses]
    chosen = _answer_field(responses, wanted) if responses else None
    if chosen is None:
        _doubt_unanswerable(records, notes)
    kinds = {r.span_kind for r in responses if r.field == chosen and r.span_kind}
    kinds = {kind for kind in kinds if name_key(kind) == name_key(wanted or "answer")} or kinds
    unused: dict[str, None] = {}
    for record in records:
        for field, labels, kind in record.responses:
            if field == chosen and (not kind or kind in kinds):
                record.labels += labels
                if kind is not None:  # a list of spans was submitted, even if an empty one
                    record.declared = Status.UNANSWERABLE
            elif labels:
                unused[repr(kind if field == chosen else field)] = None
        if record.responses and record.labels:
            record.declared = None
    if unused:
        advice = f"{name_some(unused)} gave no answers; choose another with --column answer=NAME"
        notes.append(Note("", Kind.FILE, advice))


def _doubt_unanswerable(records: list[Record], notes: list[Note]) -> None:
    """Many finished forms without one answer were about something else, such as a rating."""
    finished = [
        r for r in records if r.layout in _TOOLS_WITH_VERDICTS and r.declared is Status.UNANSWERABLE
    ]
    if len(finished) > 2:
        for record in finished:
            record.declared = Status.UNLABELLED
        advice = "no annotation has a span or an answer; name a field with --column answer=NAME"
        notes.append(Note("", Kind.FILE, advice))


def _answer_field(responses: list[Response], wanted: str | None) -> str | None:
    if wanted:
        for field, _, kind in responses:
            if name_key(wanted) in (name_key(field), name_key(kind or "")):
                return field
        fields = dict.fromkeys(repr(response.field) for response in responses)
        raise Unreadable(f"it has no {wanted!r}; give --column answer=NAME {name_some(fields)}")
    # Text that was typed beside spans is a remark.
    spans = [r.field for r in responses if r.span_kind is not None]
    typed = [r.field for r in responses if not _REMARK.search(name_key(r.field))]
    by_key = {name_key(field): field for field in spans or typed}
    known = next((by_key[key] for key in SYNONYMS["answer"].split() if key in by_key), None)
    if known is None and len(by_key) > 1:
        raise Unreadable(
            f"it has several sets of answers ({name_some(map(repr, by_key.values()))}); "
            "choose with --column answer=NAME"
        )
    return known or next(iter(by_key.values()), None)
