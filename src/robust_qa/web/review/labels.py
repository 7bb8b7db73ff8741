"""The file of labels. It is the review's only state, and `adapt` reads it as it is."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from robust_qa import __version__
from robust_qa.errors import UserError
from robust_qa.files.atomic import locked, remove_drafts, replacing_file
from robust_qa.files.json_lines import json_line
from robust_qa.questions.labels.writing import example_row
from robust_qa.tables.cells import Value
from robust_qa.tables.items import ItemShape, ItemTable
from robust_qa.task.examples import Answer, Example, Status, shuffle_key
from robust_qa.values import Kind
from robust_qa.web.review.earlier_labels import is_same_document, place_in
from robust_qa.web.review.line_items import in_rows

log = logging.getLogger(__name__)

_LINE_START = b'{"id": '
_FORMAT = 2  # of a line's `review`. Lines of release 0.4.0 have none


def span_value(text: str, start: int, value: str = "") -> Value:
    """With no more than a label keeps, so that equal ones are equal. A typed one has no `text`."""
    start = start if text else 0
    return Value(value or Kind().written(text) or text, text, start, start + len(text))


@dataclass(frozen=True)
class Label:
    """Without values, the text holds no answer."""

    values: tuple[Value, ...] = ()
    as_proposed: bool | None = field(default=None, compare=False)  # None: nothing was proposed
    chosen_by_doubt: bool = field(default=False, compare=False)
    release: str = field(default=__version__, compare=False)  # whose reading the text is
    items: ItemTable | None = field(default=None, compare=False)  # if `values` are their cells

    def __post_init__(self) -> None:
        values = tuple(span_value(one.text, one.start, one.value) for one in self.values)
        object.__setattr__(self, "values", values)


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
        self.asked_again: dict[str, Label] = {}  # those of an earlier text that found no place
        self._adopted: dict[str, str] = {}  # today's key, by that of an earlier release's line
        self._today: dict[tuple[str, str], Example] = {}  # what `adopt` has found a line for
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
            has_moved = any(own == key or own in self.labels for own in self._adopted.values())
            if key in self.labels or has_moved or not self._ends_whole():
                with replacing_file(self.path) as draft:
                    _append(draft, chain(self._lines_without(key), new))
                kept = self._adopted.items()
                self._adopted = {a: b for a, b in kept if b != key and b not in self.labels}
            else:
                _append(self.path, new)
        finally:
            self._stamp = stamp_of(self.path)
        self._forget(key)
        if label:
            self.labels[key], self.examples[key] = label, labelled(example, label)

    def adopt(self, examples: Iterable[Example]) -> None:
        """Let an earlier release's labels count for today's text of their documents.

        Their lines take that text with the next decision, so that no document has two.
        """
        for example in examples:
            name, key = (
                (example.document, example.question),
                key_of(example.question, example.context),
            )
            for old in self._earlier.get(name, ()):
                if old == key or old not in self.labels:
                    continue
                label, text, moved = self.labels[old], self.examples[old].context, None
                if is_same_document(text, example.context):
                    self._forget(old)
                    self._adopted[old], self._today[name] = key, example
                    moved = self.labels.get(key) or _moved(label, text, example.context)
                if moved:
                    self.labels[key], self.examples[key] = moved, labelled(example, moved)
                elif key not in self.labels and key not in self.asked_again:
                    log.warning("%s reads otherwise now, so %r is asked again.", *name)
                    self.asked_again[key] = label

    def _lines_without(self, key: str) -> Iterator[bytes]:
        done = {key}
        for old, _, _, line in self._read():
            today = self._adopted.get(old, old)
            if today not in done:
                has_moved = today != old and today in self.labels
                yield _line(self.examples[today], self.labels[today]) if has_moved else line
                done |= {today} if has_moved else set()

    def _forget(self, key: str) -> None:
        self.labels.pop(key, None)
        self.examples.pop(key, None)

    def _load(self) -> None:
        stamp = stamp_of(self.path)
        lines = [(key, example, label) for key, example, label, _ in self._read()]
        self._stamp = stamp
        self.labels = {key: label for key, _, label in lines}
        self.examples = {key: labelled(example, label) for key, example, label in lines}
        self._adopted = {}
        self._earlier: dict[tuple[str, str], list[str]] = {}
        for key, example, label in reversed(lines):
            if label.release != __version__:  # lines of release 0.4.0 had only a title
                name = example.document or example.title, example.question
                self._earlier.setdefault(name, []).append(key)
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
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns


def _moved(label: Label, old: str, new: str) -> Label | None:
    values = []
    for value in label.values:
        if value.text:
            if not (place := place_in(new, old, value.start, value.end)):
                return None
            own_form = "" if value == span_value(value.text, value.start) else value.value
            value = span_value(new[place[0] : place[1]], place[0], own_form)
        values.append(value)
    return replace(label, values=tuple(values))


def _line(example: Example, label: Label) -> bytes:
    example = labelled(example, label)
    # `values` make `adapt` learn a table, so a mere span goes without them.
    if label.values == tuple(span_value(a.text, a.start) for a in example.answers[:1]):
        example = replace(example, values=())
    own = {
        "format": _FORMAT,
        "release": __version__,
        "located": [bool(value.text) for value in label.values],
        "as_proposed": label.as_proposed,
    }
    row = example_row(example)
    if items := label.items:  # whatever reads questions must not take these for one's answers
        row = example_row(replace(example, status=Status.UNLABELLED, values=()))
        row["items"] = in_rows([value.value for value in label.values], items.headings)
        own |= {"item_headings": items.headings, "item_shape": asdict(items.shape)}
    return json_line(row | {"review": own}).encode()


def _parsed(line: bytes) -> tuple[Example, Label]:
    row = json.loads(line)
    own, answers = row.get("review", {}), row["answers"]
    if own.get("format", _FORMAT) > _FORMAT:
        raise UserError("These labels are from a later robust-qa; upgrade to go on with them.")
    spans = list(zip(answers["text"], answers["answer_start"], strict=True))
    written, items = row.get("values"), None
    if "item_shape" in own:
        items = ItemTable(own["item_headings"], {}, ItemShape(**own["item_shape"]))
        written = [item[heading] for item in row["items"] for heading in items.headings]
    if row["status"] == Status.UNANSWERABLE:
        values = []
    elif written or items:
        pairs = zip(written, own.get("located", [False] * len(written)), strict=True)
        values = [Value(value, *(spans.pop(0) if located else ())) for value, located in pairs]
    else:
        values = [span_value(*spans[0])]
    example = Example(
        row.get("id", ""),
        row["question"],
        sys.intern(row["context"]),  # once for all of a document's fields
        title=row.get("title", ""),
        document=row.get("document", ""),
    )
    notes = own.get("as_proposed"), bool(row.get("chosen_by_doubt")), own.get("release", "")
    return example, Label(tuple(values), *notes, items)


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
