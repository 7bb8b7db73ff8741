"""The file of labels. It is the review's only state, and `adapt` reads it as it is."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from robust_qa.errors import UserError
from robust_qa.files.atomic import locked, replacing_file
from robust_qa.labels.writing import example_row, json_line
from robust_qa.task.examples import Answer, Example, Status, shuffle_key
from robust_qa.web.earlier_labels import is_same_document, place_in

log = logging.getLogger(__name__)

_LINE_START = b'{"id": '


@dataclass(frozen=True)
class Label:
    """Without a text, the passage holds no answer."""

    text: str = ""
    start: int = 0


def key_of(question: str, context: str) -> str:
    """From the content, so that a label never passes to a document that has changed since."""
    return shuffle_key(0, _digest(context) + question).hex()


@lru_cache(maxsize=1)  # a document's questions come one after another
def _digest(context: str) -> str:
    return shuffle_key(0, context).hex()


class LabelFile:
    """A line for each decision, oldest first. Lines about other questions stay as they are."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._adopted: dict[str, str] = {}  # today's key, by that of a line from release 0.4.0
        self.labels = {key: label for key, label, _ in self._read()}
        self._is_tidy = False  # it may end in half a line, until it has been written anew

    def set(self, example: Example, label: Label | None) -> None:
        """The change is on disk when this returns. `None` takes a decision back."""
        key = key_of(example.question, example.context)
        new = [_line(example, label)] if label else []
        # A line holds a whole document, so the file is written anew only where it must be.
        if key in self.labels or not self._is_tidy:
            kept = (
                line for other, _, line in self._read() if self._adopted.get(other, other) != key
            )
            with replacing_file(self.path) as draft:
                _append(draft, chain(kept, new))
        else:
            self._is_tidy = False  # should the disk fill up halfway
            _append(self.path, new)
        self._is_tidy = True
        self.labels.pop(key, None)
        if label:
            self.labels[key] = label

    def adopt(self, examples: Iterable[Example]) -> None:
        """Let the labels of release 0.4.0 count for today's text of their documents.

        Their lines stay as they are, each with the text in which it was made.
        """
        today = {(example.document, example.question): example for example in examples}
        for old, label, line in self._read():
            row = json.loads(line)
            example = None if "document" in row else today.get((row.get("title"), row["question"]))
            if not (
                example and example.document and is_same_document(row["context"], example.context)
            ):
                continue
            key = key_of(example.question, example.context)
            if key not in self.labels and (moved := _moved(label, row["context"], example.context)):
                self._adopted[old], self.labels[key] = key, moved
                self.labels.pop(old, None)

    def _read(self) -> Iterator[tuple[str, Label, bytes]]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                try:
                    if line.strip():
                        yield *_parsed(line), line.removesuffix(b"\n") + b"\n"
                except (ValueError, LookupError, TypeError, RecursionError):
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
        yield LabelFile(path)


def _moved(label: Label, old: str, new: str) -> Label | None:
    if not label.text:
        return label
    place = place_in(new, old, label.start, label.start + len(label.text))
    return Label(new[place[0] : place[1]], place[0]) if place else None


def _line(example: Example, label: Label) -> bytes:
    answers = (Answer(label.text, label.start),) if label.text else ()
    status = Status.ANSWERED if answers else Status.UNANSWERABLE
    return json_line(example_row(replace(example, answers=answers, status=status))).encode()


def _parsed(line: bytes) -> tuple[str, Label]:
    row = json.loads(line)
    key, answers = key_of(row["question"], row["context"]), row["answers"]
    if row["status"] == Status.UNANSWERABLE:
        return key, Label()
    return key, Label(answers["text"][0], answers["answer_start"][0])


def _was_cut_off(line: bytes) -> bool:
    """By a kill or a full disk in mid-write, so the page never took it as saved."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return not line.endswith(b"\n") and _LINE_START.startswith(line[: len(_LINE_START)])
    return False


def _append(path: Path, lines: Iterable[bytes]) -> None:
    with path.open("ab") as file:
        file.writelines(lines)
        file.flush()
        os.fsync(file.fileno())
