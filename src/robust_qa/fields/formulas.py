"""Find the formulas that a table's rows show."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from statistics import median, mode

from robust_qa.fields.column import Label, Learned
from robust_qa.fields.computed import Checked, Computed, Formula, Row
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.values import Kind, learn_kind

# A formula must hold in nearly all rows, and give so many different values that it is no accident.
_NEARLY_ALL, _FEWEST_VALUES = 0.87, 5


def with_formulas(
    labels: Mapping[str, Sequence[Label]], outcomes: dict[str, Learned | str], printed: list[str]
) -> dict[str, Learned | str]:
    """Printed columns check each other. The others are computed, also from computed ones."""
    kinds: dict[str, Kind] = {}
    rows: dict[Text, dict[str, tuple[Kind, str]]] = defaultdict(dict)
    for heading, own in labels.items():
        cells, texts = [label.values for label in own], [label.text.text for label in own]
        learned = outcomes[heading]
        kind = learn_kind(cells, texts) if isinstance(learned, str) else learned.column.kind
        if kind.name != "text" and all(len(cell) < 2 for cell in cells):
            kinds[heading] = kind
            for label, cell in zip(own, cells, strict=True):
                rows[label.text][heading] = kind, kind.meaning_of_cell(*cell) if cell else ""
    known = {h: one for h in printed if h in kinds and isinstance(one := outcomes[h], Learned)}
    held_out: dict[Text, dict[str, Cell]] = defaultdict(dict)

    def keep(learned: Learned) -> None:
        known[learned.column.heading] = learned
        for label, cell in zip(learned.labels, learned.held_out, strict=True):
            held_out[label.text][cell.field] = cell

    def filled(label: Label, formula: Formula) -> bool:
        return formula.factors.keys() <= held_out[label.text].keys()

    unchecked, checks = list(known), []
    for heading in reversed(list(known)):
        keep(known[heading])
        others = [other for other in unchecked if other != heading]
        if formula := _formula(heading, others, kinds, list(rows.values())):
            checks.append(Checked(**vars(known[heading].column), formula=formula))
            unchecked.remove(heading)
    for check in reversed(checks):  # each is filled after those that it is compared with
        known[check.heading] = replace(known.pop(check.heading), column=check)
        for label in known[check.heading].labels:
            if filled(label, Formula(*check.formula)):
                held_out[label.text] |= check.compared(held_out[label.text])
    for heading in 2 * list(kinds):
        if heading in known or not (
            formula := _formula(heading, [*known], kinds, [*rows.values()])
        ):
            continue
        own = [label for label in labels[heading] if filled(label, formula)]
        holds = sum(formula.holds(heading, rows[label.text]) for label in own) / (len(own) + 0.5)
        places = _places(heading, formula, [rows[label.text] for label in own])
        column = Computed(heading, kinds[heading], formula, holds, places)
        keep(Learned(column, own, [column.cell(held_out[label.text]) for label in own]))
    return {heading: own for heading, own in outcomes.items() if heading not in known} | {
        heading: replace(own, held_out=[held_out[label.text][heading] for label in own.labels])
        for heading, own in known.items()
    }


def _formula(
    heading: str, others: Sequence[str], kinds: Mapping[str, Kind], rows: Sequence[Row]
) -> Formula | None:
    """The simplest of those that hold in the most rows."""
    best, least = None, _NEARLY_ALL
    for factors in _factors(heading, others, kinds):
        own = [row for row in rows if row.keys() >= {heading, *factors}]
        formula = Formula(factors)
        sizes = [(kinds[heading].size(row[heading][1]), formula.size(row)) for row in own]
        pairs = [(wanted, size) for wanted, size in sizes if wanted and size]
        if len({size for _, size in pairs}) < _FEWEST_VALUES:
            continue
        if kinds[heading].name == "date":
            formula = Formula(factors, int(mode(wanted - size for wanted, size in pairs)))
        elif len(factors) == 1:
            formula = Formula(dict.fromkeys(factors, _share(pairs)))
        stated = [row for row in own if row[heading][1] or formula.size(row)]
        holding = [row[heading][1] for row in stated if formula.holds(heading, row)]
        if len(set(holding)) >= _FEWEST_VALUES and len(holding) / len(stated) > least:
            best, least = formula, len(holding) / len(stated)
    return best


def _factors(heading: str, others: Sequence[str], kinds: Mapping[str, Kind]) -> Iterator[dict]:
    def of_kind(name: str) -> list[str]:
        return [other for other in others if kinds[other].name == name]

    if kinds[heading].name == "date":
        yield from ({day: 1} for day in of_kind("date"))
        for day, term, sign in product(of_kind("date"), of_kind("duration"), (1, -1)):
            yield {day: 1, term: sign}
    elif kinds[heading].name == "number":
        for count in 1, 2, 3:
            for parts in combinations(of_kind("number"), count):
                for signs in product((1, -1), repeat=count):
                    if 1 in signs:
                        yield dict(zip(parts, signs, strict=True))


def _share(pairs: Sequence[tuple[float, float]]) -> float:
    """A round rate, such as 19%; or one over it, as net is of gross; or 19 in 119."""
    share = median(wanted / size for wanted, size in pairs)
    rounded = [round(share, 4), round(share, 2), 1 / (round(1 / share, 3) or 1)]
    rounded.append(1 - 1 / (round(1 / (1 - share or 1), 3) or 1))
    return min(rounded, key=lambda own: median(abs(wanted - own * size) for wanted, size in pairs))


def _places(heading: str, formula: Formula, rows: Sequence[Row]) -> int:
    """Whole amounts stay so only if the rows show that they were rounded."""
    places = max(len(row[heading][1].partition(".")[2]) for row in rows)
    is_rounded = any((formula.size(row) or 0) % 1 > 0.01 for row in rows)
    return 0 if is_rounded and not places else max(places, 2)
