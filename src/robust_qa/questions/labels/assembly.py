"""Turn a file's records into examples: unique ids, located answers and a status for each."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from robust_qa.files.digests import text_digest
from robust_qa.files.reading import MOST_QUESTIONS, SPLIT_IT, Unreadable
from robust_qa.questions.labels.annotators import group_by_question, join
from robust_qa.questions.labels.columns import Columns, name_key
from robust_qa.questions.labels.locating import Placement, Repair, accepted_answers, place_all
from robust_qa.questions.labels.notes import Contents, Kind, Note
from robust_qa.questions.labels.records import LONGEST_NAME, Record
from robust_qa.questions.labels.tools.forms import take_answers
from robust_qa.task.examples import NOWHERE, Answer, Example, Status

_KINDS = {Repair.FOUND: Kind.FOUND, Repair.ONE_OF_SEVERAL: Kind.AMBIGUOUS}
_ACCEPTED = {"", "accept", "accepted", "approved", "completed", "done", "submitted", "validated"}
_NOT_ACCEPTED = {"reject", "rejected", "ignore", "ignored", "discarded", "skipped"}
_NOT_ACCEPTED |= {"draft", "pending"}
_FILE_NAME = re.compile(r".*\S\.(?:pdf|docx?|odt|rtf|txt|md|rst|html?|eml|png|jpe?g|tiff?)", re.I)
_BARE_NAME = re.compile(r"[\w/-]+", re.ASCII)


def collect(stream: Iterable[Record], keep_rows: bool) -> list[Record]:
    passages: dict[str, str] = {}
    records: list[Record] = []
    for record in stream:
        if len(records) == MOST_QUESTIONS:
            raise Unreadable(f"it is over the limit of {MOST_QUESTIONS:,} questions; {SPLIT_IT}")
        record.context = passages.setdefault(record.context, record.context)
        record.row = record.row if keep_rows else None
        records.append(record)
    if not records:
        raise Unreadable("it holds no questions; add some")
    return records


def assemble(
    records: list[Record],
    container: str,
    columns: Columns,
    no_answer: Sequence[str],
    notes: list[Note],
    need_passages: bool = True,
) -> Contents:
    """What was changed on the way is added to `notes`."""
    layout = next((record.layout for record in records if record.layout), "")
    if not layout:  # SQuAD and the tools fix their names, so options for other files may pass
        columns.require_mapped_names()
        notes.extend(columns.notes())
    names_only = not layout and _passages_are_names(records, columns.passage_name())
    if names_only and need_passages:
        raise Unreadable(
            f"its column {columns.passage_name()!r} names files, such as "
            f"{_quoted(records[0].context)}, where passages belong; put each passage's text "
            "under `context`, or give the files to `answer` or `review` with --documents"
        )
    caveats = dict.fromkeys(record.caveat for record in records if record.caveat)
    notes.extend(Note("", Kind.FILE, caveat) for caveat in caveats)
    take_answers(records, columns.mapped("answer"), notes)
    _mark_no_answer(records, [no_answer] if isinstance(no_answer, str) else no_answer)
    _withhold_unaccepted(records)
    labelled = any(record.labels for record in records)
    groups = group_by_question(records)
    questions = [join(group) for group in groups]
    first_asked: dict[tuple[str, ...], str] = {}
    examples = []
    for record, group, id in zip(questions, groups, _unique_ids(questions, notes), strict=True):
        if names_only:
            record.document, record.context = record.context.strip(), ""
        answers, status, remarks = _settle(record, labelled)
        remarks = [] if names_only else [*remarks, *_remarks_on_text(record)]
        if len(group) > 1:
            remarks.append((Kind.JOINED, f"has {len(group)} rows"))
        first = first_asked.setdefault((record.question, record.context, record.document), id)
        if first != id:
            remarks.append((Kind.REPEATED, f"repeats {first}"))
        notes.extend(Note(id, kind, f"{remark} ({record.place})") for kind, remark in remarks)
        example = Example(id, record.question, record.context, answers, status, record.title)
        example = replace(example, document=record.document, values=record.values)
        examples.append(replace(example, chosen_by_doubt=record.chosen_by_doubt))
    rows = [[record.row for record in group if record.row] for group in groups]
    return Contents(examples, layout or container, notes, rows)


def _passages_are_names(records: list[Record], column: str) -> bool:
    """Most look like a file's name and do not hold their answer. An ending may be left out."""
    ending_optional = name_key(column) in ("document", "doc")
    names = 0
    for record in records:
        cell = record.context.strip() if len(record.context) <= LONGEST_NAME else ""
        if _FILE_NAME.fullmatch(cell) or (ending_optional and _BARE_NAME.fullmatch(cell)):
            names += not any(label.text in cell for label in record.labels)
    return names > sum(1 for record in records if record.context) / 2


def _mark_no_answer(records: list[Record], texts: Sequence[str]) -> None:
    no_answer = {text.strip().casefold() for text in texts}
    for record in records if no_answer else ():
        if record.labels or ("" in no_answer and not record.declared and not record.layout):
            record.labels = [x for x in record.labels if x.text.strip().casefold() not in no_answer]
            if not record.labels:
                record.declared = Status.UNANSWERABLE


def _withhold_unaccepted(records: list[Record]) -> None:
    """A `status` with any other word in it is about something else, such as a support ticket."""
    verdicts = {record.verdict for record in records}
    if verdicts <= {*_ACCEPTED, *_NOT_ACCEPTED, *Status}:
        for record in records:
            if record.verdict in _NOT_ACCEPTED:
                record.labels, record.declared = [], Status.UNLABELLED
                record.withheld = f"has the status {record.verdict}"


def _unique_ids(records: list[Record], notes: list[Note]) -> Iterator[str]:
    """The first holder of an id keeps it, and later ones become `id#2`, `id#3` and so on."""
    wanted = [record.id or _made_id(record) for record in records]
    taken = set(wanted)
    holders: Counter[str] = Counter()
    for record, name in zip(records, wanted, strict=True):
        holders[name] += 1
        if holders[name] == 1:
            yield name
            continue
        while (id := f"{name}#{holders[name]}") in taken:
            holders[name] += 1
        taken.add(id)
        if record.id:
            notes.append(Note(id, Kind.RENAMED, f"had the id {name} ({record.place})"))
        yield id


def _made_id(record: Record) -> str:
    """From the content, so that it survives sorting, new rows and saving in another format."""
    words = f"{record.question}\0{record.context}".replace("\r", "")
    return text_digest(words)[:12]


def _settle(
    record: Record, labelled: bool
) -> tuple[tuple[Answer, ...], Status, list[tuple[Kind, str]]]:
    if record.values and (record.declared is Status.UNLOCATED or not record.labels):
        # A table's value is sought by its meaning, so a search for its letters could only err.
        return tuple(Answer(label.text) for label in record.labels), Status.UNLOCATED, []
    if not record.labels:
        if record.withheld and record.declared is not Status.UNANSWERABLE:
            return (), Status.UNLABELLED, [(Kind.WITHHELD, record.withheld)]
        if record.declared in (Status.UNANSWERABLE, Status.UNLABELLED):
            return (), record.declared, []
        if labelled and record.empty_list:
            return (), Status.UNANSWERABLE, [(Kind.ASSUMED, "lists no answer, while others do")]
        return (), Status.UNLABELLED, [(Kind.BLANK, "has no answer")] if labelled else []

    placements = place_all(record.context, record.labels, record.question)
    answers = accepted_answers(placements)
    located = answers[0].start != NOWHERE
    remarks = [_remark(placement, located) for placement in placements if placement.repair]
    if record.declared is Status.UNANSWERABLE:
        if not located:
            dropped = f"stays unanswerable, as {_quoted(answers[0].text)} is not in the passage"
            return (), Status.UNANSWERABLE, [(Kind.CONTRADICTORY, dropped)]
        remarks.append((Kind.CONTRADICTORY, f"keeps its answer {_quoted(answers[0].text)}"))
    return answers, Status.ANSWERED if located else Status.UNLOCATED, remarks


def _remark(placement: Placement, located: bool) -> tuple[Kind, str]:
    label, answer, repair = placement
    sentence = f"{_quoted(label.text)} {repair}"
    if repair is Repair.ABSENT or repair is None:
        return Kind.SCORING_ONLY if located else Kind.UNLOCATED, sentence
    if label.start in (None, answer.start):
        return _KINDS.get(repair, Kind.REPAIRED), f"{sentence}, at {answer.start}"
    return Kind.REPAIRED, f"{sentence}: {label.start} is now {answer.start}"


def _remarks_on_text(record: Record) -> Iterator[tuple[Kind, str]]:
    if record.filled:
        yield Kind.FILLED, "has an empty passage, and its answer is in the one above"
    for name, text in (("question", record.question), ("passage", record.context)):
        if not any(character.isprintable() and not character.isspace() for character in text):
            yield Kind.EMPTY, f"has an empty {name}"


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")
