"""What a review is about: passages, or documents with questions, a table or a model's fields."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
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
from robust_qa.tables.grid import name_matcher, read_grid
from robust_qa.tables.items import ItemTable
from robust_qa.tables.predictions import details_path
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
    headings: Sequence[str] = ()  # of that table
    document_heading: str = "document"
    in_table: Collection[str] = ()  # the documents that have a row in the user's own
    for_adapt: Sequence[str] = ()  # the arguments that name that table and its documents
    table_labels: Callable[[], list[Example]] = list  # slow, as it reads their documents
    line_items: ItemTable | None = None  # their headings and shape. They are the last of `fields`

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
    return Source(items, names, fields.headings, fields.document_heading, line_items=line_items)


def from_file(
    path: Path, paths: Sequence[Path], labels: Path, columns: Mapping[str, str]
) -> Source:
    files = find_documents(paths, [path, details_path(path), labels])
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
    with blaming(path):
        grid, meant = read_grid(path, files), name_matcher(files)
        filled = {meant(row.document) or "" for row in grid.rows if any(row.cells.values())}
    headings = grid.headings
    fields = [name for name in headings if name != grid.document_heading]
    items = _items(files, dict.fromkeys(files, fields), last=filled)
    source = Source(items, fields, headings, grid.document_heading)
    if filled == {""}:
        log.warning("%s: no row is about these documents, so only its headings are used.", path)
    if filled <= {""}:
        return source
    for_adapt = [str(path), *(word for own in paths for word in ("--documents", str(own)))]
    return replace(
        source, in_table=filled, for_adapt=for_adapt, table_labels=partial(_labels_in, path, paths)
    )


def _labels_in(path: Path, paths: Sequence[Path]) -> list[Example]:
    with without_warnings():
        table = read_field_table(path, paths)
    for note in table.notes:
        if not note.startswith("Files without a row"):  # they are what the review is for
            log.warning("%s: %s", path, note)
    examples = [example for example in table.examples if example.status != Status.UNLABELLED]
    for name, rows in table.items.rows.items() if table.items else ():
        assert table.items
        headings, text = table.items.headings, table.documents[name].text
        values = tuple(row[heading] for row in rows for heading in headings if heading in row)
        if len(values) == len(rows) * len(headings):
            examples.append(
                Example(name, items_question(headings), text, document=name, values=values)
            )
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
