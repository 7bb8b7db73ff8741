"""The documents under review, each read when it is needed, and what has been decided on them."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

from robust_qa.documents import Document, read_document
from robust_qa.errors import UserError
from robust_qa.tables.cells import Value
from robust_qa.task.examples import Example, encodable
from robust_qa.web.review.labels import Label, LabelFile, key_of, span_value, stamp_of
from robust_qa.web.review.line_items import in_rows
from robust_qa.web.review.sources import Item, Source

log = logging.getLogger(__name__)

_RECENT = 20  # proposals, of which the page says how many were right


class OutdatedError(Exception):
    """The page acted on something that has changed since it was shown."""


@dataclass(frozen=True)
class Progress:
    cells: int
    decided: int
    documents: int  # with every cell decided
    recent: int
    recent_right: int


class Worklist:
    def __init__(self, source: Source, file: LabelFile) -> None:
        self.source, self.file = source, file
        self.items = {item.key: item for item in source.items}
        self.number = {item: number for number, item in enumerate(source.items)}
        # For each item that has been read: a key for each of its questions, or why it has none.
        self.cells = {item: [item.key] for item in source.items if isinstance(item.origin, Example)}
        self.failures: dict[Item, str] = {}
        self._stamps: dict[Item, object] = {}  # of the files, when they were last read
        self.from_table: dict[str, Example] = {}
        self._unread_rows = source.in_table
        self._was_moved = False  # the labels' file, and the person has not been told
        self._lock = Lock()
        self._reading = {item: Lock() for item in source.items}

    def document(self, item: Item) -> Document:
        """As the file is now. One that cannot be read raises a `UserError`."""
        if isinstance(item.origin, Example):
            return Document(item.name, Path(), item.origin.context)
        try:
            with self._reading[item]:  # two threads would each do its OCR
                self._stamps[item] = stamp_of(item.origin)
                document = _read(item.origin, item.name, self._stamps[item])
        except UserError as error:
            if item not in self.failures:
                log.warning("%s", error)
            self.failures[item], self.cells[item] = encodable(str(error)), []
            raise
        with self._lock:
            self.file.adopt(self.examples(item, document))
            self.cells[item] = [key_of(question, document.text) for question in item.questions]
            self.failures.pop(item, None)
        return document

    def forget_changed(self) -> None:
        """A file that could not be read gets another try once somebody has mended it."""
        for item in list(self.failures):
            if isinstance(item.origin, Path) and stamp_of(item.origin) != self._stamps[item]:
                self.failures.pop(item, None)
                self.cells.pop(item, None)

    def cells_of(self, item: Item) -> list[str]:
        """Reads the document if nobody has yet. One that cannot be read has no cells."""
        if item not in self.cells:
            try:
                self.document(item)
            except UserError:
                return []
        return self.cells[item]

    def examples(self, item: Item, document: Document) -> list[Example]:
        if isinstance(item.origin, Example):
            return [item.origin]
        name, text = item.name, document.text
        return [
            Example(key_of(question, text), question, text, title=name, document=name)
            for question in item.questions
        ]

    def label(self, cell: str) -> Label | None:
        """A decision on the page goes before the user's table."""
        if label := self.file.labels.get(cell):
            return label
        example = self.from_table.get(cell)
        return Label(tuple(map(Value, example.values))) if example else None

    def take_table(self, examples: Iterable[Example]) -> None:
        self.from_table = {key_of(e.question, e.context): e for e in examples}
        self._unread_rows = ()

    def awaits_table(self, item: Item) -> bool:
        """Until its row has been read, a proposal could be accepted over the user's own value."""
        return item.name in self._unread_rows

    def labelled(self, field: str | None = None) -> list[Example]:
        """Every label of this field, or of any, the latest last."""
        with self._lock:
            examples = self.from_table | self.file.examples
        fields = {field} if field else set(self.source.fields)
        return [example for example in examples.values() if example.question in fields]

    def is_finished(self, item: Item) -> bool:
        return item in self.cells and all(map(self.label, self.cells[item]))

    def following(self, item: Item | None) -> Iterator[Item]:
        """Once round, ending with `item`. Without one, from the start."""
        items, first = self.source.items, self.number[item] + 1 if item else 0
        return (items[(first + step) % len(items)] for step in range(len(items)))

    def resumed_after(self) -> Item | None:
        """The item before that of the last decision, so that skipped ones come back last."""
        by_name = {item.name: item for item in self.source.items if isinstance(item.origin, Path)}
        with self._lock:
            for key, example in reversed(self.file.examples.items()):
                if item := self.items.get(key) or by_name.get(example.document or example.title):
                    return self.source.items[self.number[item] - 1]
        return None

    def decide(self, example: Example, label: Label | None, replaces: Label | None) -> Label | None:
        """Returns the label as it is saved."""
        label = label and self._checked(label, example)
        with self._lock:
            moved, self._was_moved = self.file.refresh() or self._was_moved, False
            if moved:
                raise OutdatedError(
                    f"Not saved: {self.file.path} was moved or changed, and now holds "
                    f"{len(self.file.labels):,} labels. Put it back, or go on with these."
                )
            stored = self.file.labels.get(key_of(example.question, example.context))
            if stored not in (label, replaces):
                raise OutdatedError("Another tab decided this first. Its label is kept.")
            if stored != label:
                self.file.set(example, label)
        return label

    def _checked(self, label: Label, example: Example) -> Label:
        values, columns = label.values, self.source.columns(example.question)
        for value in values:
            stands = value.start >= 0 and example.context.startswith(value.text, value.start)
            if not (stands and (value.value.strip() or columns)):
                raise UserError("That answer is not at that place in the text; reload the page.")
        spans = tuple(span_value(value.text, value.start) for value in values[:1] if value.text)
        if not self.source.fields and values != spans:
            raise UserError("Select one span of the text; only a table's cell can hold more.")
        if columns:
            rows = [row.values() for row in in_rows(values, columns)]
            values = tuple(one for row in rows if any(own.value for own in row) for one in row)
        return replace(label, values=values, items=self.source.line_items if columns else None)

    def progress(self) -> Progress:
        with self._lock:
            self._was_moved |= self.file.refresh()
            marks = [label.as_proposed for label in self.file.labels.values()]
        recent = [mark for mark in marks if mark is not None][-_RECENT:]
        items = [item for item in self.source.items if item not in self.failures]
        return Progress(
            cells=sum(len(item.questions) for item in items),
            decided=sum(bool(self.label(c)) for item in items for c in self.cells.get(item, ())),
            documents=sum(map(self.is_finished, items)),
            recent=len(recent),
            recent_right=sum(recent),
        )


@lru_cache(maxsize=8)
def _read(path: Path, name: str, _stamp: object) -> Document:
    return read_document(path, name)
