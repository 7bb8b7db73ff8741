"""One question as its file gives it, out of a row's cells or an object's values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from robust_qa.files.reading import Unreadable
from robust_qa.questions.labels.columns import Columns, Positions, name_key
from robust_qa.questions.labels.locating import GivenAnswer
from robust_qa.questions.labels.notes import FileRow
from robust_qa.questions.labels.printed import parsed
from robust_qa.task.examples import Status, encodable

LONGEST_NAME = 500  # characters, of a document with its folders

_TRUE = {"true", "yes", "y", "1", "1.0", "x", "t", "ok", "✓", "✔"}
_TRUE |= {"ja", "oui", "wahr", "vrai", "verdadero"}
_FALSE = {"false", "no", "n", "0", "0.0", "f", "nein", "non", "falsch", "faux", "falso"}
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_STATUSES = {status.value: status for status in Status} | dict.fromkeys(
    ("noanswer", "impossible", "notanswerable"), Status.UNANSWERABLE
)
_OFFSET = re.compile(r"([-+]?\d{1,18})(?:[.,]0{1,2})?|[(\[](-?\d{1,18})(?:,\s*\d+)?[)\]]")
_SCIENTIFIC_OFFSET = re.compile(r"\d(?:\.\d+)?[eE]\+?0?\d")
_GROUPED_OFFSET = re.compile(r"\d{1,3}(?:[,.'\s]\d{3}){1,3}")
_PRINTED_COLLECTION = re.compile(r"""\[\s*\]|\[\s*['"{].*\]|\{\s*['"].*\}""", re.DOTALL)


class Response(NamedTuple):
    """What an annotator gave in one field of a tool's form."""

    field: str
    labels: list[GivenAnswer]
    span_kind: str | None = ""  # the class that a span was given; None for typed text


@dataclass(slots=True)
class Record:
    place: str
    id: str
    question: str
    context: str
    title: str
    labels: list[GivenAnswer]
    declared: Status | None  # what the file itself says about a question without answers
    document: str = ""
    values: tuple[str, ...] = ()
    chosen_by_doubt: bool = False
    layout: str = ""  # empty for a flat row
    filled: bool = False  # the passage comes from the row above
    empty_list: bool = False  # SQuAD 2.0's way to say "unanswerable", and a test set's "hidden"
    annotator: str = ""
    verdict: str = ""  # the row's status, as `name_key` spells it
    withheld: str = ""  # why what the row holds is no label
    caveat: str = ""  # about the whole file
    responses: list[Response] = field(default_factory=list)
    row: FileRow | None = None
    fingerprint: int = 0  # equal for rows that are copies of each other


def object_record(fields: dict[str, Any], columns: Columns, place: str) -> Record:
    record = row_record(list(fields.values()), columns.positions(tuple(fields), place), place)
    # Only in the clean layout; in other people's files the key may mean anything.
    if record.verdict in _STATUSES and isinstance(fields.get("values"), list):
        record.values = tuple(text_of(value, "value", place) for value in fields["values"])
    record.chosen_by_doubt = fields.get("chosen_by_doubt") is True
    return record


def row_record(cells: Sequence[Any], positions: Positions, place: str) -> Record:
    value = {role: cells[index] for role, index in positions.of.items()}
    context = text_of(value["context"], "passage", place)
    labels = []
    for answer, start in positions.answers:
        starts = None if start is None else cells[start]
        labels += labels_of(cells[answer], starts, context, place)
    if not labels and "end" in value:
        labels = _span_label(value.get("start"), value["end"], context, place)

    verdict = name_key(status) if isinstance(status := value.get("status"), str) else ""
    declared = _STATUSES.get(verdict)
    if is_set(value.get("unanswerable"), "unanswerable", place):
        declared = Status.UNANSWERABLE
    elif not positions.answers and not declared:
        declared = Status.UNLABELLED
    return Record(
        place=place,
        id=text_of(value.get("id"), "id", place).strip(),
        question=text_of(value["question"], "question", place).strip(),
        context=context,
        title=text_of(value.get("title"), "title", place).strip(),
        labels=labels,
        declared=declared,
        document=_name_of_document(value.get("document")),
        empty_list=not labels and positions.lists_answers and _is_list(value.get("answer")),
        annotator=str(value.get("annotator") or ""),
        verdict=verdict,
        fingerprint=hash(tuple(cell for cell in cells if type(cell) in (str, int))),
        row=FileRow(positions.names, cells, positions.of),
    )


def _name_of_document(value: Any) -> str:
    """Beside a passage, `document` may also hold the whole text that it comes from."""
    is_name = isinstance(value, str) and len(value) <= LONGEST_NAME and "\n" not in value.strip()
    return encodable(value.strip()) if is_name else ""


def text_of(value: Any, role: str, place: str) -> str:
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, list | dict | tuple):
        raise Unreadable(f"the {role} in {place} is a list or an object; give it as one text")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float):  # a column of whole numbers with a gap is stored as floats
        return "" if value != value else f"{value:.15g}"
    return "" if value is None else str(value)


def offset_of(value: Any, place: str) -> int | None:
    if type(value) is int:
        return max(-1, min(value, 2**62))
    text = text_of(value, "offset", place).strip().lstrip("'").replace("−", "-")
    if text.lower() in _MISSING:
        return None
    if match := _OFFSET.fullmatch(text):
        return max(-1, int(match[1] or match[2]))
    if _SCIENTIFIC_OFFSET.fullmatch(text):
        return round(float(text))
    if _GROUPED_OFFSET.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    raise Unreadable(
        f"the offset {text[:40]!r} in {place} is not a whole number; correct it or leave it empty"
    )


def labels_of(answers: Any, starts: Any, context: str, place: str) -> list[GivenAnswer]:
    """Takes a text, an object with `text` and `answer_start`, or lists in place of any of them."""
    if isinstance(answers, str) and _is_printed_collection(answers.strip(), context):
        answers, starts = parsed(answers), parsed(starts)
    labels = []
    for answer, start in zip_longest(_listed(answers), _listed(starts)):
        if isinstance(answer, dict):
            labels += _object_labels(answer, context, place)
        elif (text := text_of(answer, "answer", place)).strip():
            labels.append(GivenAnswer(text, offset_of(start, place)))
    return labels


def _object_labels(answer: dict[str, Any], context: str, place: str) -> list[GivenAnswer]:
    fields = {name_key(str(key)): value for key, value in answer.items()}
    texts = _first(fields, "text", "answertext", "answer", "value")
    starts = _first(fields, "answerstart", "start", "startchar", "startoffset", "offset")
    end = _first(fields, "answerend", "end", "endchar", "endoffset")
    if texts in (None, "") and end is not None:
        return _span_label(starts, end, context, place)
    if fields and not fields.keys() & {"text", "answertext", "answer", "value"}:
        raise Unreadable(f"an answer in {place} has no key `text`; add it")
    return [
        GivenAnswer(text, offset_of(start, place))
        for given, start in zip_longest(_listed(texts), _listed(starts))
        if (text := text_of(given, "answer", place)).strip()
    ]


def _span_label(first: Any, after: Any, context: str, place: str) -> list[GivenAnswer]:
    start, end = offset_of(first, place), offset_of(after, place)
    if start is None or end is None or start < 0 or start == end:
        return []
    if not context[start:end].strip() or end > len(context) or end < start:
        raise Unreadable(
            f"the span {start}:{end} in {place} is not a piece of its passage; "
            "correct it or give the answer's text"
        )
    return [GivenAnswer(context[start:end], start)]


def is_set(flag: Any, name: str, place: str) -> bool:
    word = text_of(flag, f"mark for {name}", place).strip().lower()
    if word not in _TRUE and word not in _FALSE and word not in _MISSING:
        raise Unreadable(f"{place} marks {name} with {word[:40]!r}; write yes or no")
    return word in _TRUE


def _is_list(answers: Any) -> bool:
    answers = parsed(answers)
    return isinstance(answers.get("text") if isinstance(answers, dict) else answers, list)


def _first(fields: dict[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if key in fields), None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_printed_collection(cell: str, context: str) -> bool:
    """An answer may itself look like a list, as in a passage about code."""
    return bool(_PRINTED_COLLECTION.fullmatch(cell)) and cell not in context
