"""Learn line items, and measure them on documents that the model has not seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from robust_qa.documents import Document
from robust_qa.errors import UserError
from robust_qa.fields.column import Column, Label, Learned
from robust_qa.fields.confidence import calibrations, marked
from robust_qa.fields.items.locating import Item, Placed, located
from robust_qa.fields.items.model import CHECK_BELOW, ItemColumn, Items
from robust_qa.fields.items.tagger import fit_tagger, states_of
from robust_qa.fields.items.tokens import Tokens
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.tables.items import ItemTable
from robust_qa.task.examples import Example, shuffle_key
from robust_qa.values import learn_kind

_FOLDS = 4
_SAMPLE = 20  # of a document's rows, which show its habits

Labelled = tuple[Tokens, list[Item], list[Placed]]


@dataclass(frozen=True)
class LearnedItems:
    items: Items
    columns: list[Learned]  # with a held-out cell for each row that was found or missed
    figures: dict[str, Any]  # of whole rows, for the report


def learn_items(table: ItemTable, documents: Mapping[str, Document], seed: int = 0) -> LearnedItems:
    names = [
        name for name in table.rows if name in documents and documents[name].text.strip("| \n")
    ]
    names.sort(key=lambda name: shuffle_key(seed, documents[name].text))
    texts = [Text(documents[name]) for name in names]
    labels: list[list[Item]] = [
        [{n: row[h] for n, h in enumerate(table.headings) if h in row} for row in table.rows[name]]
        for name in names
    ]
    kinds = []
    for number in range(len(table.headings)):
        cells = [[row[number] for row in rows[:_SAMPLE] if row.get(number)] for rows in labels]
        kinds.append(learn_kind(cells, [text.text for text in texts]))
    tokens = [Tokens(text, kinds) for text in texts]
    places = located(list(zip(tokens, labels, strict=True)))
    if (found := sum(map(any, places))) < _FOLDS:
        raise UserError(
            f"Give the line items of at least {_FOLDS} documents, and better 30, as they are "
            f"printed there; they were found in only {found}."
        )
    labelled = list(zip(tokens, labels, places, strict=True))
    columns = [
        _in_its_form(ItemColumn(heading, kinds[number]), number, labelled)
        for number, heading in enumerate(table.headings)
    ]
    states = [(own, states_of(rows, len(own.words))) for own, _, rows in labelled]
    usually_some = sum(map(bool, labels)) > 0.8 * len(labels)
    items = Items(columns, fit_tagger(states, len(columns), seed), table.shape, usually_some)

    held_out = []
    for fold in range(_FOLDS):
        others = [own for number, own in enumerate(states) if number % _FOLDS != fold]
        unaware = replace(items, tagger=fit_tagger(others, len(columns), seed))
        for own in labelled[fold::_FOLDS]:
            held_out += [(own[0].text, fold, *pair) for pair in _paired(unaware, *own)]
    return _measured(items, held_out)


def _in_its_form(column: ItemColumn, number: int, labelled: Sequence[Labelled]) -> ItemColumn:
    """The column's one form, unless copying what is printed gives more of its cells."""
    cells = [
        (tokens, placed[number], item[number])
        for tokens, items, places in labelled
        for item, placed in zip(items[:_SAMPLE], places, strict=False)
        if number in placed
    ]
    return max(
        (column, replace(column, as_printed=True)),
        key=lambda own: sum(own.cell(tokens, at, 1).text == value for tokens, at, value in cells),
    )


def _paired(
    items: Items, tokens: Tokens, labels: list[Item], places: list[Placed]
) -> Iterator[tuple[list[Cell] | None, Item | None]]:
    """Each row that is found with the labelled one in its place, and then the labels left over."""
    row_at = {at: n for n, placed in enumerate(places) for place in placed.values() for at in place}
    free = dict(enumerate(labels))
    for placed, cells in items.rows(tokens):
        shared = [row_at[at] for place in placed.values() for at in place if at in row_at]
        yield cells, free.pop(max(shared, key=shared.count, default=-1), None)
    yield from ((None, label) for label in free.values())


def _measured(
    items: Items, held_out: Sequence[tuple[Text, int, list[Cell] | None, Item | None]]
) -> LearnedItems:
    learned = []
    for number, column in enumerate(items.columns):
        labels, cells = [], []
        for text, fold, row, item in held_out:
            name = text.document.name
            cells.append(row[number] if row else Cell(name, column.heading))
            wanted = "" if item is None else item.get(number, cells[-1].text)
            values = (wanted,) if wanted else ()
            example = Example(name, column.heading, text.text, document=name, values=values)
            labels.append(Label(example, text, fold))
        learned.append(Learned(cast(Column, column), labels, cells))
    found, wanted_rows = (np.array([pair[n] is not None for pair in held_out]) for n in (2, 3))
    lines = calibrations(
        [np.array(own.held_out, object)[found].tolist() for own in learned],
        [(own.right & wanted_rows)[found] for own in learned],
    )
    learned = [
        replace(own, held_out=[marked(line.of(cell), CHECK_BELOW) for cell in own.held_out])
        for own, line in zip(learned, lines, strict=True)
    ]
    right = np.all([own.right for own in learned], axis=0) & found & wanted_rows
    unmarked = ~np.any([[cell.check for cell in own.held_out] for own in learned], axis=0)
    matched, given, wanted_cells = sum(own.counts.sum(axis=0) for own in learned).tolist()
    figures = {
        "rows": int(wanted_rows.sum()),
        "rows_f1": float(200 * right.sum() / (found.sum() + wanted_rows.sum())),
        "cells_f1": 200 * matched / (given + wanted_cells),
        "unmarked": float(100 * unmarked.sum() / max(found.sum(), 1)),
        "unmarked_right": float(100 * right[unmarked].mean()) if unmarked.any() else None,
    }
    columns = [
        replace(own, calibration=line) for own, line in zip(items.columns, lines, strict=True)
    ]
    return LearnedItems(replace(items, columns=columns), learned, figures)
