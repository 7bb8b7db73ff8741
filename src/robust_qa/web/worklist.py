"""The questions under review: their order, and what has been decided."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

from robust_qa.documents import Document, find_documents
from robust_qa.errors import UserError
from robust_qa.labels.questions import document_examples, read_questions
from robust_qa.task.examples import Example, name_some
from robust_qa.web.labels import Label, LabelFile, key_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    example: Example
    document: Document | None = None


@dataclass(frozen=True)
class Place:
    """A question's label, the keys of its neighbours, and the progress of the whole review."""

    key: str
    number: int
    label: Label | None
    before: str
    after: str
    upcoming: str | None  # the next other question without a label
    total: int
    answered: int
    unanswerable: int


class DecidedElsewhereError(Exception):
    """The page did not know of the label that it would have replaced."""


def document_items(
    questions: Path, paths: Iterable[Path], columns: Mapping[str, str]
) -> Iterator[Item]:
    asked, files = read_questions(questions, columns), find_documents(paths, [questions])
    for document, examples in document_examples(asked, files, "reading"):
        if isinstance(document, Document):
            for example in examples:
                key = key_of(example.question, example.context)
                yield Item(replace(example, id=key, title=document.name), document)


def _by_key(items: Iterable[Item]) -> Mapping[str, Item]:
    kept: dict[str, Item] = {}
    empty, repeated = [], []
    for item in items:
        example = item.example
        name = item.document.name if item.document else example.id
        if not (example.question.strip() and example.context.strip()):
            empty.append(name)
        elif kept.setdefault(key_of(example.question, example.context), item) is not item:
            repeated.append(name)
    if empty:
        log.warning("Not shown, as the question or the text is empty: %s.", name_some(empty))
    if repeated:
        names = name_some(dict.fromkeys(repeated))
        log.warning("Not shown, as the same is asked of the same text already: %s.", names)
    if not kept:
        raise UserError("There is nothing to review; give questions and the texts to ask them of.")
    return kept


class Worklist:
    """Keys are digests, so their order is random, and more documents do not shuffle it."""

    def __init__(self, items: Iterable[Item], file: LabelFile) -> None:
        self.items = _by_key(items)
        self.file = file
        file.adopt(item.example for item in self.items.values())
        self._order = sorted(self.items)
        self._index = {key: index for index, key in enumerate(self._order)}
        self._lock = Lock()
        if others := len(file.labels.keys() - self.items.keys()):
            log.info("%s also keeps %d labels of other questions or texts.", file.path, others)

    def resume(self) -> str:
        """After the last decision, so that skipped questions come back last."""
        with self._lock:
            last = next((key for key in reversed(self.file.labels) if key in self.items), None)
            return self._order[0] if last is None else self._upcoming(last) or last

    def place(self, key: str) -> Place:
        with self._lock:
            index, order = self._index[key], self._order
            labels = [label for other, label in self.file.labels.items() if other in self.items]
            answered = sum(bool(label.text) for label in labels)
            return Place(
                key=key,
                number=index + 1,
                label=self.file.labels.get(key),
                before=order[index - 1],
                after=order[(index + 1) % len(order)],
                upcoming=self._upcoming(key),
                total=len(order),
                answered=answered,
                unanswerable=len(labels) - answered,
            )

    def decide(self, key: str, label: Label | None, replaces: Label | None) -> None:
        example = self.items[key].example
        if label and label != Label() and not _stands_in(example.context, label):
            raise UserError("That answer is not at that place in the text; reload the page.")
        with self._lock:
            if (stored := self.file.labels.get(key)) == label:
                return
            if stored != replaces:
                raise DecidedElsewhereError
            self.file.set(example, label)

    def _upcoming(self, key: str) -> str | None:
        index, total = self._index[key], len(self._order)
        following = (self._order[(index + step) % total] for step in range(1, total))
        return next((other for other in following if other not in self.file.labels), None)


def _stands_in(context: str, label: Label) -> bool:
    return (
        bool(label.text.strip())
        and label.start >= 0
        and context.startswith(label.text, label.start)
    )
