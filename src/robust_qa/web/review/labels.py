"""The file of labels. It is the review's only state, and `adapt` reads it as it is."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from robust_qa.errors import UserError
from robust_qa.files.atomic import locked, remove_drafts, replacing_file
from robust_qa.files.json_lines import json_line
from robust_qa.questions.labels.writing import example_row
from robust_qa.task.examples import NOWHERE, Answer, Example, Status, shuffle_key
from robust_qa.values import Kind
from robust_qa.web.review.earlier_labels import is_same_document, place_in

log = logging.getLogger(__name__)

_LINE_START = b'{"id": '
_FORMAT = 1  # of a line's `review`. Lines of release 0.4.0 have none


@dataclass(frozen=True)
class Value:
    """`value` is as the table will have it. `text` stands at `start`, unless it was only typed."""

    value: str
    text: str = ""
    start: int = NOWHERE

    @classmethod
    def at(cls, text: str, start: int, kind: Kind = Kind()) -> "Value":  # noqa: B008
        return cls(kind.written(text) or text, text, start)


@dataclass(frozen=True)
class Label:
    """Without values, the text holds no answer."""

    values: tuple[Value, ...] = ()
    as_proposed: bool | None = field(default=None, compare=False)  # None: nothing was proposed
    chosen_by_doubt: bool = field(default=False, compare=False)


def key_of(question: str, context: str) -> str:
    """From the content, so that a label never passes to a document that has changed since."""
    return shuffle_key(0, digest_of(context) + question).hex()


@lru_cache(maxsize=1)  # a document's questions come one after another
def digest_of(context: str) -> str:
    return shuffle_key(0, context).hex()


def labelled(example: Example, label: Label) -> Example:
    answers = tuple(Answer(value.text, value.start) for value in label.values if value.text)
    status = Status.ANSWERED if answers else Status.UNLOCATED
    return replace(
        example,
        answers=answers,
        status=status if label.values else Status.UNANSWERABLE,
        values=tuple(value.value for value in label.values),
        chosen_by_doubt=label.chosen_by_doubt,
    )


class LabelFile:
    """A line for each decision, oldest first. Lines about other questions stay as they are."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.labels: dict[str, Label] = {}
        self.examples: dict[str, Example] = {}  # the same, as a model learns from them
        self._today: dict[tuple[str, str], Example] = {}  # what `adopt` has found a label for
        self._load()

    def refresh(self) -> bool:
        """Follow a file that somebody has moved, edited or put back. True if they have."""
        if changed := self._stamp != stamp_of(self.path):
            self._load()
        return changed

    def set(self, example: Example, label: Label | None) -> None:
        """The change is on disk when this returns. `None` takes a decision back."""
        key = key_of(example.question, example.context)
        new = [_line(example, label)] if label else []
        try:
            # A line holds a whole document, so the file is written anew only where it must be.
            if key in self.labels or not self._ends_whole():
                lines = ((self._adopted.get(old, old), line) for old, *_, line in self._read())
                with replacing_file(self.path) as draft:
                    _append(draft, chain((line for old, line in lines if old != key), new))
            else:
                _append(self.path, new)
        finally:
            self._stamp = stamp_of(self.path)
        self._forget(key)
        if label:
            self.labels[key], self.examples[key] = label, labelled(example, label)

    def adopt(self, examples: Iterable[Example]) -> None:
        """Let the labels of release 0.4.0 count for today's text of their documents.

        Their lines stay as they are, each with the text in which it was made.
        """
        for example in examples:
            name = example.document, example.question
            for old in self._earlier.get(name, ()):
                key = key_of(example.question, example.context)
                if key in self.labels or old not in self.labels:
                    continue
                if moved := _moved(self.labels[old], self.examples[old].context, example.context):
                    self._forget(old)
                    self._adopted[old], self._today[name] = key, example
                    self.labels[key], self.examples[key] = moved, labelled(example, moved)

    def _forget(self, key: str) -> None:
        self.labels.pop(key, None)
        self.examples.pop(key, None)

    def _load(self) -> None:
        stamp = stamp_of(self.path)
        lines = [(key, example, label) for key, example, label, _ in self._read()]
        self._stamp = stamp
        self.labels = {key: label for key, _, label in lines}
        self.examples = {key: labelled(example, label) for key, example, label in lines}
        self._adopted: dict[str, str] = {}  # today's key, by that of a line from release 0.4.0
        self._earlier: dict[tuple[str, str], list[str]] = {}  # those lines had only a title
        for key, example, _ in reversed(lines):
            if example.title and not example.document:
                self._earlier.setdefault((example.title, example.question), []).append(key)
        self.adopt(list(self._today.values()))

    def _ends_whole(self) -> bool:
        if not self.path.exists() or not self.path.stat().st_size:
            return True
        with self.path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read() == b"\n"

    def _read(self) -> Iterator[tuple[str, Example, Label, bytes]]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                try:
                    if line.strip():
                        example, label = _parsed(line)
                        key = key_of(example.question, example.context)
                        yield key, example, label, line.removesuffix(b"\n") + b"\n"
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    if not _was_cut_off(line):
                        raise UserError(
                            f"Line {number} of {self.path} is no label as `review` writes them; "
                            "mend it, or name a new file with --labels."
                        ) from None
                    log.warning("%s: the last label was cut off and is asked again.", self.path)


@contextmanager
def open_labels(path: Path) -> Iterator[LabelFile]:
    """For one process at a time. The system frees the lock of one that is killed."""
    path = path.resolve()  # or a link to the file would have a lock of its own
    busy = f"Another review is writing {path}; use its page, or stop it."
    with locked(path.with_name(f".{path.name}.lock"), busy):
        remove_drafts(path)
        yield LabelFile(path)


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _moved(label: Label, old: str, new: str) -> Label | None:
    if not is_same_document(old, new):
        return None
    if not label.values:
        return label
    value = label.values[0]
    place = place_in(new, old, value.start, value.start + len(value.text))
    return Label((Value.at(new[place[0] : place[1]], place[0]),)) if place else None


def _line(example: Example, label: Label) -> bytes:
    example = labelled(example, label)
    # `values` make `adapt` learn a table, so a mere span goes without them.
    if label.values == tuple(Value.at(a.text, a.start) for a in example.answers[:1]):
        example = replace(example, values=())
    own = {
        "format": _FORMAT,
        "located": [bool(value.text) for value in label.values],
        "as_proposed": label.as_proposed,
    }
    return json_line(example_row(example) | {"review": own}).encode()


def _parsed(line: bytes) -> tuple[Example, Label]:
    row = json.loads(line)
    own, answers = row.get("review", {}), row["answers"]
    if own.get("format", _FORMAT) > _FORMAT:
        raise UserError("These labels are from a later robust-qa; upgrade to go on with them.")
    spans = list(zip(answers["text"], answers["answer_start"], strict=True))
    if row["status"] == Status.UNANSWERABLE:
        values = []
    elif written := row.get("values"):
        pairs = zip(written, own.get("located", [False] * len(written)), strict=True)
        values = [Value(value, *(spans.pop(0) if located else ())) for value, located in pairs]
    else:
        values = [Value.at(*spans[0])]
    example = Example(
        row.get("id", ""),
        row["question"],
        sys.intern(row["context"]),  # once for all of a document's fields
        title=row.get("title", ""),
        document=row.get("document", ""),
    )
    return example, Label(tuple(values), own.get("as_proposed"), bool(row.get("chosen_by_doubt")))


def _was_cut_off(line: bytes) -> bool:
    """By a kill or a full disk in mid-write, so the page never took it as saved."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return not line.endswith(b"\n") and _LINE_START.startswith(line[: len(_LINE_START)])
    return False


def _append(path: Path, lines: Iterable[bytes]) -> None:
    """What the page is told has not been saved must not stay in the file."""
    path.touch()
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.writelines(lines)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        os.truncate(path, size)
        raise
