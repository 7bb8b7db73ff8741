"""Join the rows that several annotators gave for one question."""

from collections import Counter, defaultdict
from functools import lru_cache

from robust_qa.questions.labels.records import Record
from robust_qa.task.examples import Status


def group_by_question(records: list[Record]) -> list[list[Record]]:
    """Rows are one question if they share their question and passage, and no id parts them.

    Beside an annotator's name an id may just number the rows. In a file whose repeated rows are
    all mere copies, they stay apart, so that a list of questions gets an answer for each row.
    """
    keys = [("" if record.annotator else record.id, record.question) for record in records]
    times_asked = Counter(keys)
    groups: defaultdict[tuple[str, ...], list[Record]] = defaultdict(list)
    for key, record in zip(keys, records, strict=True):
        # SQuAD and MRQA list a question's answers in one place.
        if times_asked[key] > 1 and record.layout not in ("SQuAD", "MRQA"):
            groups[*key, record.document, _spaced_alike(record.context)].append(record)
    if not any(_differ(group[0], other) for group in groups.values() for other in group[1:]):
        return [[record] for record in records]
    by_first = {id(group[0]): group for group in groups.values()}
    later = {id(record) for group in groups.values() for record in group[1:]}
    return [by_first.get(id(record), [record]) for record in records if id(record) not in later]


@lru_cache(maxsize=1)
def _spaced_alike(passage: str) -> str:
    """Each annotator's program may have saved other line breaks."""
    return " ".join(passage.split())


def _differ(a: Record, b: Record) -> bool:
    if a.id and a.fingerprint != b.fingerprint:
        return True
    return (a.annotator, a.labels, a.declared) != (b.annotator, b.labels, b.declared)


def join(group: list[Record]) -> Record:
    """Every answer is accepted. The question is unanswerable if nobody found one."""
    first, *others = group
    for other in others:
        first.labels += other.labels
        first.empty_list |= other.empty_list
        if other.declared is Status.UNANSWERABLE or not first.declared:
            first.declared = other.declared
    return first
