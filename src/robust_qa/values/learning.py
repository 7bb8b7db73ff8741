"""Learn a column's kind from its cells and their documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

from robust_qa.task.examples import NOWHERE, Answer, Example, Status
from robust_qa.values import dates, durations, numbers
from robust_qa.values import places as texts
from robust_qa.values.dates import DateKind
from robust_qa.values.durations import DurationKind
from robust_qa.values.kind import SPELLINGS, Kind
from robust_qa.values.languages import LANGUAGES, UNITS, WORD, units
from robust_qa.values.numbers import NumberKind
from robust_qa.values.text import TextKind

Labelled = Sequence[tuple[Sequence[str], str]]  # a document's values, and its text

KINDS: dict[str, Any] = {"date": DateKind, "duration": DurationKind, "number": NumberKind}
_MOST_CELLS = 0.65  # the share that makes a column's kind; the rest are remarks and mistakes
_MOST_DOCUMENTS = 64  # more say nothing new about their habits
_AROUND_A_DATE = re.compile(r"(?:[^\W\d]+\.?,? )?(?:[ T,]+\d\d?:\d\d.{0,14}|\.)?")  # weekday, time
_CODE = re.compile(r"0\d+|\d{16,}|(?=.*\d)[A-Za-z\d]+(?:[-/_][A-Za-z\d]+)+|[A-Z]+\d{4,}")
_DOUBTS = {
    "day_first": "Add a row whose day is above 12: nothing shows whether the day or the month "
    "comes first in a date such as 03/04/2020. Until then such dates are marked to check.",
    "decimal_comma": "Add a row whose number has decimals: nothing shows whether a number such as "
    "1.250 is above a thousand. Until then such numbers are marked to check.",
    "mixed": "The documents write this kind of value in two ways, so one such as {example} can be "
    "read in either. Those are marked to check.",
}


def located(examples: Sequence[Example]) -> tuple[list[Example], dict[str, Kind]]:
    """Give each cell the places of its values as answers. Also return each heading's kind."""
    columns = defaultdict(list)
    for example in examples:
        columns[example.question].append(example)
    kinds = {
        heading: learn_kind([cell.values for cell in cells], [cell.context for cell in cells])
        for heading, cells in columns.items()
    }
    return [_with_places(example, kinds[example.question]) for example in examples], kinds


def _with_places(example: Example, kind: Kind) -> Example:
    if not example.values or example.status == Status.UNLABELLED:
        return example
    text = example.context
    spans = sorted({span for value in example.values for span in kind.places(value, text)})
    if not spans:
        answers = tuple(Answer(value, NOWHERE) for value in example.values)
        return replace(example, answers=answers, status=Status.UNLOCATED)
    answers = tuple(Answer(text[start:end], start) for start, end in spans)
    return replace(example, answers=answers, status=Status.ANSWERED)


def learn_kind(cells: Sequence[Sequence[str]], texts: Sequence[str]) -> Kind:
    """From each labelled document's values, which may be none, and its text."""
    labelled = [
        ([value.split(SPELLINGS)[0].strip() for value in cell], text)
        for cell, text in zip(cells, texts, strict=True)
        if cell
    ]
    values = [value for cell, _ in labelled for value in cell]
    labelled = labelled[:_MOST_DOCUMENTS]
    names = list(map(kind_name, values))
    for name, learn in (("date", _dates), ("duration", _durations), ("number", _numbers)):
        fitting = [value for value, own in zip(values, names, strict=True) if own == name]
        if fitting and len(fitting) >= _MOST_CELLS * len(values):
            if name == "number" and _are_codes(values, labelled):
                break
            return learn(fitting, labelled)
    return _text(values, labelled) if values else Kind()


def kind_name(value: str) -> str:
    """What one cell looks like, without its column."""
    return next((name for name in ("date", "duration", "number") if _is_a(name, value)), "text")


def _is_a(name: str, value: str) -> bool:
    mention = KINDS[name]().in_cell(value)
    if mention is None:
        return False
    if name == "number":
        return numbers.fills(value, mention)
    rest = value[: mention.start] + value[mention.end :]
    return bool(_AROUND_A_DATE.fullmatch(rest))


def _are_codes(values: Sequence[str], labelled: Labelled) -> bool:
    """Digits that name something and count nothing: they are copied, and never converted."""
    plain = [value for value in values if value.isdigit()]
    if 2 * len(plain) < len(values):
        return False
    marked = sum(bool(_CODE.fullmatch(value)) for value in values) > len(values) // 20
    if not marked and any(len(value) < 5 for value in plain):
        return False
    copied = sum(
        bool(re.search(rf"(?<![\d$€£]){re.escape(value)}(?![.,]?\d)", text))
        for cell, text in labelled
        for value in cell
    )
    return (marked or copied > 0) and copied >= _found(NumberKind(), labelled)


def _found(kind: Kind, labelled: Labelled) -> int:
    """How many of the values stand in their documents, if both are read in this way."""
    total = 0
    for cell, text in labelled:
        meanings = {mention.meaning for mention in kind.scan(text)}
        total += sum(kind.meaning_of_cell(value) in meanings for value in cell)
    return total


def _settle(kind: Kind, habit: str, vote: Callable[[str], int], labelled: Labelled) -> Kind:
    """Learn `day_first` or `decimal_comma`, for the column and for the documents."""

    def reading(column: bool, documents: bool) -> Kind:
        habits: dict[str, Any] = {habit: column, f"documents_{habit}": documents}
        return replace(kind, **habits)

    values = [value for cell, _ in labelled for value in cell]
    own_votes = [vote(text) for _, text in labelled]
    usual = sum((own > 0) - (own < 0) for own in own_votes)

    def found_if(column: bool) -> int:
        """Counting only what holds however a document of unknown habits is read."""
        return sum(
            min(_found(reading(column, way), [pair]) for way in _ways(own or usual))
            for pair, own in zip(labelled, own_votes, strict=True)
        )

    evidence = sum(map(vote, values)) or found_if(True) - found_if(False) or usual
    dotted = habit == "day_first" and any(value.count(".") == 2 for value in values)
    column = evidence > 0 if evidence else dotted
    yes, no = reading(True, True), reading(False, False)
    open_cells = any(yes.meaning_of_cell(value) != no.meaning_of_cell(value) for value in values)

    votes = own_votes
    if evidence or not open_cells:  # a label says more than the document's other values
        votes = [
            _found(reading(column, True), [pair]) - _found(reading(column, False), [pair]) or own
            for pair, own in zip(labelled, own_votes, strict=True)
        ]
    ayes, noes = sum(each > 0 for each in votes), sum(each < 0 for each in votes)
    kind = reading(column, column if ayes == noes else ayes > noes)
    mixed = min(ayes, noes) > 0.15 * (ayes + noes)
    if (ayes or noes) and not mixed:
        return kind
    kind = replace(kind, settled=False)
    matters = (open_cells and not evidence) or any(
        kind.is_ambiguous(text[start:end])
        for cell, text in labelled
        for value in cell
        for start, end in kind.places(value, text)
    )
    example = "03/04/2020" if habit == "day_first" else "1.250"
    doubt = _DOUBTS["mixed" if mixed else habit].format(example=example)
    return replace(kind, doubt=doubt if matters else None)


def _ways(vote: int) -> tuple[bool, ...]:
    return (vote > 0,) if vote else (True, False)


def _dates(values: Sequence[str], labelled: Labelled) -> Kind:
    months = sum(len(DateKind().meaning_of_cell(value)) == 7 for value in values)
    kind = DateKind(months_alone=months > len(values) // 20)
    kind = _settle(kind, "day_first", dates.vote, labelled)
    return replace(kind, **dates.learn_format(kind.for_cells, values))


def _numbers(values: Sequence[str], labelled: Labelled) -> Kind:
    kind = _settle(NumberKind(), "decimal_comma", numbers.vote, labelled)
    kind = replace(kind, **numbers.learn_format(kind, values))
    best = _found(kind, labelled)
    habits: list[dict[str, Any]] = [{"documents_group_by_spaces": True}, {"brackets_negate": True}]
    habits += [{"spelled_in": language} for language in LANGUAGES]
    for habit in habits:
        if best < len(values) and (found := _found(replace(kind, **habit), labelled)) > best:
            kind, best = replace(kind, **habit), found
    if kind.grouping.isspace():
        kind = replace(kind, documents_group_by_spaces=True)
    if all(value.isdigit() and len(value) < 4 for value in values):
        # Under "Term (months)", 24 may stand as "two years".
        bare = [DurationKind(unit=unit, bare=True) for unit in UNITS]
        duration = max(bare, key=lambda candidate: _found(candidate, labelled))
        count = sum(len(cell) for cell, _ in labelled)
        if _found(duration, labelled) >= max(best, _MOST_CELLS * count, 3):
            return duration
        return replace(kind, spelled_in=kind.spelled_in or "en")  # prose spells small counts out
    return kind


def _durations(values: Sequence[str], labelled: Labelled) -> Kind:
    words = [word.lower() for value in values for word in WORD.findall(value)]
    languages = Counter(code for word in words for code in units().get(word, ("", ()))[1])
    kind = DurationKind(language=max(LANGUAGES, key=languages.__getitem__))
    used = {mention.unit for mention in map(kind.in_cell, values) if mention}
    if len(used) > 1:
        return kind
    converted = 0
    for cell, text in labelled:
        meanings = set(map(kind.meaning_of_cell, cell))
        there = {
            mention.unit for mention in durations.scan(kind, text) if mention.meaning in meanings
        }
        converted += bool(there and not there & used)
    return replace(kind, unit=used.pop()) if converted >= 2 else kind


def _text(values: Sequence[str], labelled: Labelled) -> Kind:
    turned = recased = 0
    pairs = [(value, text) for cell, text in labelled for value in cell]
    for value, text in pairs:
        spans = texts.exact_places(value, text)
        name = texts.given_name_first(value)
        if name and (turned_spans := texts.exact_places(name, text)):
            turned += 1
            spans += turned_spans
        there = {_case(text[start:end]) for start, end in spans}
        # Names stand in capitals above a signature, and in the column they never do.
        recased += bool(there - {_case(value)})
    cases = Counter(_case(value) for value in values if value.lower() != value.upper())
    case, count = cases.most_common(1)[0] if cases else ("", 0)
    clear = recased >= 2 and count >= 0.95 * cases.total()
    return TextKind(case=case if clear else "", surname_first=2 * turned > len(pairs))


def _case(text: str) -> str:
    return "upper" if text.isupper() else "lower" if text.islower() else "title"


def stored_kind(stored: dict[str, Any]) -> Kind:
    """Release 0.5.0 stored the attributes of all kinds with each."""
    kind = KINDS.get(stored["name"], TextKind if "case" in stored else Kind)
    return kind(**{own.name: stored[own.name] for own in fields(kind) if own.init})
