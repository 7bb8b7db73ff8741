"""Learn line items, and measure them on documents that the model has not seen."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from robust_qa.documents import Document
from robust_qa.errors import UserError
from robust_qa.fields.column import Column, Label, Learned
from robust_qa.fields.confidence import calibrations, marked
from robust_qa.fields.items.arithmetic import Arithmetic, sizes_of
from robust_qa.fields.items.locating import Item, Placed, located
from robust_qa.fields.items.model import CHECK_BELOW, ItemColumn, Items
from robust_qa.fields.items.tagger import fit_tagger, states_of
from robust_qa.fields.items.tokens import Tokens
from robust_qa.fields.text import Text
from robust_qa.tables.cells import Cell
from robust_qa.tables.items import ItemTable, paired
from robust_qa.task.examples import Example, shuffle_key
from robust_qa.values import learn_kind

_FOLDS = 4
_SAMPLE = 20  # of a document's rows, which show its habits

Labelled = tuple[Tokens, list[Item], list[Placed]]
Pair = tuple[list[Cell] | None, Item | None]  # a row as it was filled, and as it is labelled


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
    kinds, numbers = [], range(len(table.headings))
    for number in numbers:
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
    sizes = [sizes_of(kinds, [[row.get(n, "") for n in numbers] for row in own]) for own in labels]

    def learned_from(chosen: Sequence[int]) -> Items:
        tagger = fit_tagger([states[n] for n in chosen], len(columns), seed)
        arithmetic = Arithmetic.of(kinds, [(texts[n], sizes[n]) for n in chosen])
        return Items(
            columns, tagger, arithmetic, table.shape, sum(map(bool, labels)) > 0.8 * len(labels)
        )

    held_out = []
    for fold in range(_FOLDS):
        unaware = learned_from([n for n in range(len(names)) if n % _FOLDS != fold])
        for own, rows, _ in labelled[fold::_FOLDS]:
            held_out += [(own.text, fold, *pair) for pair in _paired(unaware, own, rows)]
    return _measured(learned_from(range(len(names))), held_out)


def _in_its_form(column: ItemColumn, number: int, labelled: Sequence[Labelled]) -> ItemColumn:
    """The column's one form, unless copying what is printed gives more of its cells."""
    cells = [
        (tokens, placed[number], item[number])
        for tokens, items, places in labelled
        for item, placed in zip(items[:_SAMPLE], places, strict=False)
        if number in placed
    ]
    # A neighbour may be a sign or a unit, but not where labelled cells have many different ones.
    beside = {
        odd.key
        for tokens, at, _ in cells
        if (
            own := column.kind.mention_at(
                tokens.text.text, tokens.words.starts[at[0]], tokens.words.ends[at[-1]]
            )
        )
        for odd in column.kind.oddities_of(tokens.text.text, own)
    }
    if len(beside) > 4:
        column = replace(column, kind=replace(column.kind, neighbours=None))
    return max(
        (column, replace(column, as_printed=True)),
        key=lambda own: sum(own.cell(tokens, at, 1).text == value for tokens, at, value in cells),
    )


def _paired(items: Items, tokens: Tokens, labels: list[Item]) -> list[Pair]:
    """Each row that is found with the labelled one that is most like it, and the labels left."""

    def meanings(item: Item) -> frozenset[Hashable]:
        return frozenset((n, tokens.kinds[n].meaning_of_cell(item[n])) for n in item if item[n])

    rows, free = items.rows(tokens), dict(enumerate(labels))
    given = [{n: cell.text for n, cell in enumerate(row)} for row in rows]
    partners = paired(list(map(meanings, given)), list(map(meanings, labels)))
    pairs: list[Pair] = [(row, free.pop(partners.get(n, -1), None)) for n, row in enumerate(rows)]
    return pairs + [(None, label) for label in free.values()]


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
    groups = [
        (own, np.flatnonzero(found & (np.array([bool(c.values) for c in own.held_out]) == filled)))
        for own in learned
        for filled in (False, True)
    ]
    lines = calibrations(
        [[own.held_out[n] for n in chosen.tolist()] for own, chosen in groups],
        [(own.right & wanted_rows)[chosen] for own, chosen in groups],
    )
    columns = [replace(c, calibrations=lines[2 * n :][:2]) for n, c in enumerate(items.columns)]
    for n, (column, own) in enumerate(zip(columns, learned, strict=True)):
        cells = [column.calibrations[bool(cell.values)].of(cell) for cell in own.held_out]
        learned[n] = replace(own, held_out=[marked(cell, CHECK_BELOW) for cell in cells])
    right = np.all([own.right for own in learned], axis=0) & found & wanted_rows
    unmarked = ~np.any([[cell.check for cell in own.held_out] for own in learned], axis=0)
    matched, given, wanted_cells = np.sum([own.counts for own in learned], axis=(0, 1)).tolist()
    figures = {
        "rows": int(wanted_rows.sum()),
        "rows_f1": float(200 * right.sum() / (found.sum() + wanted_rows.sum())),
        "cells_f1": 200 * matched / (given + wanted_cells),
        "unmarked": float(100 * unmarked.sum() / max(found.sum(), 1)),
        "unmarked_right": float(100 * right[unmarked].mean()) if unmarked.any() else None,
    }
    return LearnedItems(replace(items, columns=columns), learned, figures)
