"""Learn a column's kind from its cells and their documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from statistics import median
from typing import Any, TypeVar

from robust_qa.task.examples import NOWHERE, Answer, Example, Status
from robust_qa.values import dates, neighbours, numbers
from robust_qa.values import places as texts
from robust_qa.values.dates import DateKind
from robust_qa.values.durations import DurationKind
from robust_qa.values.kind import SPELLINGS, TWO_WAYS, Kind, ParsedKind
from robust_qa.values.languages import LANGUAGES, UNITS, currency, units
from robust_qa.values.numbers import NumberKind
from robust_qa.values.text import TextKind
from robust_qa.values.tokens import WORD

Labelled = Sequence[tuple[Sequence[str], str]]  # a document's values, and its text
Parsed = TypeVar("Parsed", bound=ParsedKind)

_PLAIN = DateKind(), DurationKind(), NumberKind()
_MOST_CELLS = 0.65  # the share that makes a column's kind; the rest are remarks and mistakes
_MOST_DOCUMENTS = 64  # more say nothing new about their habits
_CODE = re.compile(r"0\d+|\d{16,}|(?=.*\d)[A-Za-z\d]+(?:[-/_][A-Za-z\d]+)+|[A-Z]+\d{4,}")
_IDENTIFIER = re.compile(r"(?=.*\d)[-/. A-Z\d]{4,40}")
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
            return _with_neighbours(learn(fitting, labelled), labelled)
    return _with_neighbours(_text(values, labelled), labelled) if values else Kind()


def _with_neighbours(kind: Kind, labelled: Labelled) -> Kind:
    guarded, found = replace(kind, neighbours=()), []
    for cell, text in labelled:
        for value in cell:
            mentions = [guarded.mention_at(text, *place) for place in guarded.places(value, text)]
            found.append([guarded.oddities_of(text, own) for own in mentions if own])
    if not any(found):
        return kind
    usual = neighbours.usual([places for places in found if places]) - {TWO_WAYS}
    return replace(kind, neighbours=tuple(sorted(map(neighbours.code, usual))))


def kind_name(value: str) -> str:
    """What one cell looks like, without its column."""
    for kind in _PLAIN:
        if (mention := kind.in_cell(value)) and kind.fills(value, mention):
            return kind.name
    return "text"


def _are_codes(values: Sequence[str], labelled: Labelled) -> bool:
    """Digits that name something and count nothing: they are copied, and never converted."""
    plain = [value for value in values if value.isdigit()]
    if 2 * len(plain) < len(values):
        return False
    marked = sum(bool(_CODE.fullmatch(value)) for value in values) > len(values) // 20
    if not marked and any(len(value) < 5 for value in plain):
        return False
    copied = 0
    for cell, text in labelled:
        for value in cell:
            gap = "[-/. ]?" if len(value) > 8 else "[-/]?"  # a shorter one may be 12 500, or 125.00
            pattern = rf"(?<![\d$€£]){gap.join(map(re.escape, value))}(?![.,]?\d)"
            copied += bool(re.search(pattern, text))
    return (marked or copied > 0) and copied >= _found(NumberKind(), labelled)


def _found(kind: Kind, labelled: Labelled) -> int:
    """How many of the values stand in their documents, if both are read in this way."""
    return sum(
        kind.meaning_of_cell(value) in _meanings(kind, text)
        for cell, text in labelled
        for value in cell
    )


@lru_cache(maxsize=1024)  # each fold asks again
def _meanings(kind: Kind, text: str) -> frozenset[str]:
    return frozenset(mention.meaning for mention in kind.scan(text))


def _settle(kind: Parsed, habit: str, vote: Callable[[str], int], labelled: Labelled) -> Parsed:
    """Learn `day_first` or `decimal_comma`, for the column and for the documents."""

    def reading(column: bool, documents: bool) -> Parsed:
        habits: dict[str, Any] = {habit: column, f"documents_{habit}": documents}
        return replace(kind, follows_document=False, **habits)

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
    following = replace(kind, follows_document=True)
    if _found(following, labelled) >= _found(kind, labelled):
        kind = following
    mixed = min(ayes, noes) > 0.15 * (ayes + noes)
    if (ayes or noes) and not mixed:
        return kind
    kind = replace(kind, settled=False)
    matters = (open_cells and not evidence) or any(
        mention.doubt == TWO_WAYS and mention.meaning in map(kind.meaning_of_cell, cell)
        for cell, text in labelled
        for mention in kind.scan(text)
    )
    example = "03/04/2020" if habit == "day_first" else "1.250"
    doubt = _DOUBTS["mixed" if mixed else habit].format(example=example)
    return replace(kind, doubt=doubt if matters else None)


def _ways(vote: int) -> tuple[bool, ...]:
    return (vote > 0,) if vote else (True, False)


def _dates(values: Sequence[str], labelled: Labelled) -> Kind:
    months = sum(len(DateKind().meaning_of_cell(value)) == 7 for value in values)
    kind = DateKind(months_alone=months > len(values) // 20)
    if years := [year for cell, text in labelled for value in cell for year in _years(value, text)]:
        kind = replace(kind, first_year=int(round(median(years), -1)) - 50)
    kind = _settle(kind, "day_first", dates.vote, labelled)
    return replace(kind, **dates.learn_format(kind.for_cells, values))


def _years(value: str, text: str) -> list[int]:
    """The cell's year. If that has two digits, its document may have all four."""
    ending = re.escape(value[-2:])
    found = re.search(r"\b[12]\d{3}\b", value) or re.search(rf"\b(?:1[89]|20){ending}\b", text)
    return [int(found[0])] if found and found[0].isdecimal() else []


def _numbers(values: Sequence[str], labelled: Labelled) -> Kind:
    kind = _settle(NumberKind(), "decimal_comma", numbers.vote, labelled)
    kind = replace(kind, **numbers.learn_format(kind, values))
    if any(kind.meaning_of_cell(value).startswith("-") for value in values):
        kind = replace(kind, brackets_negate=True)
    best = _found(kind, labelled)
    habits: list[dict[str, Any]] = [{"documents_group_by_spaces": way} for way in (True, False)]
    habits += [{"brackets_negate": not kind.brackets_negate}, {"unsigned": True}]
    habits += [{"spelled_in": language} for language in LANGUAGES]
    for habit in habits:
        if best < len(values) and (found := _found(replace(kind, **habit), labelled)) > best:
            kind, best = replace(kind, **habit), found
    if kind.grouping.isspace():
        kind = replace(kind, documents_group_by_spaces=True)
    kind = replace(kind, same_units=_same_units(kind, labelled))
    if all(value.isdigit() and len(value) < 4 for value in values):
        # Under "Term (months)", 24 may stand as "two years".
        bare = [DurationKind(unit=unit, bare=True) for unit in UNITS]
        duration = max(bare, key=lambda candidate: _found(candidate, labelled))
        count = sum(len(cell) for cell, _ in labelled)
        if _found(duration, labelled) >= max(best, _MOST_CELLS * count, 3):
            return duration
        return replace(kind, spelled_in=kind.spelled_in or "en")  # prose spells small counts out
    return kind


def _same_units(kind: NumberKind, labelled: Labelled) -> tuple[str, ...]:
    """Those that the documents had, twice or more, where the column has its own."""
    own, names = numbers.unit_name(kind.prefix or kind.suffix), Counter[str]()
    for cell, text in labelled if own else ():
        for value in (value for value in cell if kind.details(value) == {own}):
            found = [kind.mention_at(text, *place) for place in kind.places(value, text)]
            there = {numbers.unit_name(mention.unit) for mention in found if mention}
            if len(there) == 1:
                names.update(there - {own, ""})
    return tuple(sorted(name for name, count in names.items() if count > 1))


def _durations(values: Sequence[str], labelled: Labelled) -> Kind:
    words = [word.lower() for value in values for word in WORD.findall(value)]
    languages = Counter(code for word in words for code in units().get(word, ("", ()))[1])
    whole = not any(re.search(r"\d[.,]\d", value) for value in values)
    kind = DurationKind(language=max(LANGUAGES, key=languages.__getitem__), whole=whole)
    used = {mention.unit for mention in map(kind.in_cell, values) if mention}
    if len(used) > 1 or "business day" in used:  # which no other unit converts to
        return kind
    converted = 0
    for cell, text in labelled:
        meanings = set(map(kind.meaning_of_cell, cell))
        there = {mention.unit for mention in kind.scan(text) if mention.meaning in meanings}
        converted += bool(there and not there & used)
    return replace(kind, unit=used.pop()) if converted >= 2 else kind


def _text(values: Sequence[str], labelled: Labelled) -> Kind:
    turned = recased = joined = 0
    pairs = [(value, text) for cell, text in labelled for value in cell]
    for value, text in pairs:
        spans = texts.exact_places(value, text)
        name = texts.given_name_first(value)
        if name and (turned_spans := texts.exact_places(name, text)):
            turned += 1
            spans += turned_spans
        joined += bool(spans) and not any(text[slice(*span)].isalnum() for span in spans)
        there = {_case(text[start:end]) for start, end in spans}
        # Names stand in capitals above a signature, and in the column they never do.
        recased += bool(there - {_case(value)})
    cases = Counter(_case(value) for value in values if value.lower() != value.upper())
    case, count = cases.most_common(1)[0] if cases else ("", 0)
    clear = recased >= 2 and count >= 0.95 * cases.total()
    template = ""
    if all(_IDENTIFIER.fullmatch(value) for value in values):
        templates = Counter(re.sub(r"[^\W_]", "#", value) for value in values)
        usual, most = templates.most_common(1)[0]
        if joined >= 2 and all(map(str.isalnum, values)):
            template = "*"
        elif most >= max(3, 0.9 * len(values)):
            template = usual
        clear = clear or (bool(template) and count == len(values) and case == "upper")
    return TextKind(
        case=case if clear else "",
        surname_first=2 * turned > len(pairs),
        template=template,
        currencies=all(len(value) == 3 and value.isupper() and currency(value) for value in values),
    )


def _case(text: str) -> str:
    return "upper" if text.isupper() else "lower" if text.islower() else "title"


def stored_kind(stored: dict[str, Any]) -> Kind:
    """Release 0.5.0 stored the attributes of all kinds with each."""
    classes: dict[str, type[Kind]] = {kind.name: type(kind) for kind in _PLAIN}
    kind = classes.get(stored["name"], TextKind if "case" in stored else Kind)
    known = {own.name for own in fields(kind) if own.init}
    lists = {name: tuple(value) for name, value in stored.items() if isinstance(value, list)}
    own: dict[str, Any] = stored | lists
    return kind(**{name: own[name] for name in known & own.keys()})
