"""What a review is about: passages, or documents with questions, a table or a model's fields."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from robust_qa.documents import find_documents
from robust_qa.errors import UserError
from robust_qa.fields.model import Fields
from robust_qa.files.reading import blaming
from robust_qa.files.tables import read_sheets
from robust_qa.progress import without_warnings
from robust_qa.questions.labels.columns import SYNONYMS, name_key
from robust_qa.questions.labels.questions import questions_by_document, read_questions
from robust_qa.tables.blanks import UNKNOWN, values_of
from robust_qa.tables.cells import Cell, Value
from robust_qa.tables.grid import Grid, GridRow, name_matcher
from robust_qa.tables.items import ItemTable
from robust_qa.tables.loading import load_tables, table_files
from robust_qa.tables.predictions import hide_predictions
from robust_qa.tables.reading import is_field_table, read_field_table
from robust_qa.task.examples import Example, Status, name_some, shuffle_key
from robust_qa.web.review.labels import key_of
from robust_qa.web.review.line_items import items_question

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Item:
    """What the page shows at once: a document with its questions, or a passage with its one."""

    key: str
    name: str
    questions: Sequence[str]
    origin: Path | Example


@dataclass(frozen=True)
class Source:
    items: list[Item]  # in the order of the review
    fields: Sequence[str] = ()  # if every document is asked the same, so that they make a table
    headings: Sequence[str | None] = ()  # of that table, as a `Row` takes them
    document_heading: str = "document"
    in_table: Collection[str] = ()  # the documents that have a row in the user's own
    for_adapt: Sequence[str] = ()  # the arguments that name that table and its documents
    table_labels: Callable[[], list[Example]] = list  # slow, as it reads their documents
    line_items: ItemTable | None = None  # their headings and shape. They are the last of `fields`
    own_rows: Sequence[tuple[str, list[Cell]]] = ()  # each name in the user's table, and its cells
    # Why `answer` marked a cell there, such as for a duplicate; by document and field.
    marks: Mapping[tuple[str, str], str] = field(default_factory=dict)

    def columns(self, question: str) -> list[str]:
        """Those of the line items, if the question asks for them."""
        return self.line_items.headings if self.line_items and question == self.fields[-1] else []


def from_passages(examples: Iterable[Example]) -> Source:
    kept: dict[str, Item] = {}
    empty, repeated, continued, above = [], [], [], ""
    for example in examples:
        name = repr(example.question[:60] or example.context[:60])
        if example.question.strip() and not example.context.strip() and above:
            example = replace(example, context=above)  # a merged cell leaves blanks below it
            continued.append(name)
        above = example.context
        key = key_of(example.question, example.context)
        if not (example.question.strip() and example.context.strip()):
            empty.append(name)
        elif key in kept:
            repeated.append(name)
        else:
            title = example.title or " ".join(example.context[:60].split())
            kept[key] = Item(key, title, [example.question], example)
    for sentence, names in (
        ("Shown with the passage above, as their own is empty", continued),
        ("Not shown, as the question or the text is empty", empty),
        ("Not shown, as the same is asked of the same text already", repeated),
    ):
        if names:
            log.warning("%s: %s.", sentence, name_some(dict.fromkeys(names)))
    if not kept:
        raise UserError("There is nothing to review; give questions and the texts to ask them of.")
    return Source([kept[key] for key in sorted(kept)])


def from_fields(fields: Fields | None, paths: Sequence[Path], labels: Path) -> Source:
    if not fields:
        raise UserError(
            "Give a file of questions or a table to fill, or a --model that `robust-qa adapt` has "
            "made from a table; this one has no fields of its own."
        )
    files, line_items = find_documents(paths, [labels]), None
    names = [heading for heading in fields.headings if heading in fields.columns]
    if fields.items:
        line_items = ItemTable(fields.items.headings, {}, fields.items.shape)
        names.append(items_question(line_items.headings))
    items = _items(files, dict.fromkeys(files, names))
    source = Source(items, names, fields.headings, fields.document_heading, line_items=line_items)
    return replace(source, for_adapt=_documents_option(paths) if line_items else ())


def from_file(
    path: Path, paths: Sequence[Path], labels: Path, columns: Mapping[str, str]
) -> Source:
    files = find_documents(paths, [*table_files([path]), labels])
    if not columns and is_field_table(path, files):
        return _from_table(path, paths, files)
    if not columns and (headings := _mere_headings(path)):
        items = _items(files, dict.fromkeys(files, headings[1:]))
        return Source(items, headings[1:], headings, headings[0])
    asked = questions_by_document(read_questions(path, columns), files)
    first, *others = asked.values()
    return Source(_items(files, asked), first if all(own == first for own in others) else ())


def _items(
    files: Mapping[str, Path], asked: Mapping[str, Sequence[str]], last: Collection[str] = ()
) -> list[Item]:
    """In a random order, which more documents do not shuffle."""
    items = [Item(shuffle_key(0, name).hex(), name, asked[name], files[name]) for name in asked]
    return sorted(items, key=lambda item: (item.name in last, item.key))


def _from_table(path: Path, paths: Sequence[Path], files: Mapping[str, Path]) -> Source:
    (table,), shape = load_tables([path], files)
    grid, meant = table.own, name_matcher(files)
    with blaming(path):
        for row in grid.rows + table.lines.rows:
            row.document = meant(row.document) or row.document
        rows = _own_rows(grid, table.lines)
    filled = {name if name in files else "" for name, cells in rows if cells}
    if filled - {""} and all(row.details and row.confirmed == "no" for row in grid.rows):
        log.info("%s holds only predictions, so only their documents are reviewed.", path)
        files = {name: files[name] for name, _ in rows if name in files}
    line_items = ItemTable(shape.fields, {}, shape) if shape else None
    headings = grid.headings if shape else grid.layout
    fields = grid.fields + ([items_question(shape.fields)] if shape else [])
    items = _items(files, dict.fromkeys(files, fields), last=filled)
    source = Source(items, fields, headings, grid.document_heading, line_items=line_items)
    marks = {(name, c.field): c.reason or "" for name, own in rows for c in own if c.check}
    source = replace(source, own_rows=rows, marks=marks)
    if filled == {""}:
        log.warning("%s: no row is about these documents, so only its headings are used.", path)
    if filled <= {""}:
        return source
    for_adapt, labels = (
        [str(path), *_documents_option(paths)],
        partial(_labels_in, path, paths, rows),
    )
    return replace(source, in_table=filled, for_adapt=for_adapt, table_labels=labels)


def _documents_option(paths: Sequence[Path]) -> list[str]:
    return [word for path in paths for word in ("--documents", str(path))]


def _own_rows(grid: Grid, lines: Grid) -> list[tuple[str, list[Cell]]]:
    """As they stand, in their order. A cell is confirmed unless it is still a prediction."""
    rows: dict[str, tuple[str, list[Cell]]] = {}
    for sheet in (grid, lines):
        typed, counts = [dict(row.cells) for row in sheet.rows], Counter[str]()
        hide_predictions(sheet)
        for row, cells in zip(sheet.rows, typed, strict=True):
            counts[row.document] += 1
            is_second = sheet is grid and grid.fields and counts[row.document] > 1
            _, own = rows.setdefault(row.place if is_second else row.document, (row.document, []))
            number = counts[row.document] if sheet is lines else None
            kept = [_own_cell(row, heading, text, number) for heading, text in cells.items()]
            own += [cell for cell in kept if cell.values or number or cell.field in row.details]
    return list(rows.values())


def _own_cell(row: GridRow, heading: str, typed: str, number: int | None) -> Cell:
    is_own, details = row.cells[heading] != UNKNOWN, row.details.get(heading, {})
    values = (Value(row.cells[heading] if is_own else typed),) if typed else ()
    cell = Cell(row.document, heading, values, 1.0, check=False, confirmed=is_own, row=number)
    check, reason = bool(details.get("Check")), details.get("Reason")
    return cell if is_own else replace(cell, confidence=0.0, check=check, reason=reason)


def _labels_in(
    path: Path, paths: Sequence[Path], rows: Sequence[tuple[str, list[Cell]]]
) -> list[Example]:
    with without_warnings():
        table = read_field_table(path, paths)
    for note in table.notes:
        if not note.startswith("Files without a row"):  # they are what the review is for
            log.warning("%s: %s", path, note)
    own = {(name, c.field): values_of(c.text) for name, row in rows for c in row if c.confirmed}
    examples = []
    for example in table.examples:
        if example.status != Status.UNLABELLED:
            examples.append(example)
        elif values := own.get((example.document, example.question)):  # such as an owner's name
            examples.append(replace(example, values=values, status=Status.UNLOCATED))
    if items := table.items:
        question = items_question(items.headings)
        for name, lines in items.rows.items():
            values = tuple(line[h] for line in lines for h in items.headings if h in line)
            if len(values) == len(lines) * len(items.headings):
                text = table.documents[name].text
                examples.append(Example(name, question, text, document=name, values=values))
    return examples


def _mere_headings(path: Path) -> list[str]:
    """Those of a table that has no rows yet, if they start with one for the documents."""

    def is_header(cells: Sequence[str]) -> bool:
        first, *rest = [name_key(cell) for cell in cells] or [""]
        asks = set(rest) & set(SYNONYMS["question"].split())
        return first in SYNONYMS["document"].split() and any(rest) and not asks

    with suppress(UserError), blaming(path):
        for sheet in read_sheets(path, is_header):
            if sheet.has_header and not any(sheet.rows()):
                names = (" ".join(cell.split()) for cell in sheet.header.cells)
                return list(dict.fromkeys(filter(None, names)))
    return []
