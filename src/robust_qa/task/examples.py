"""A question, its passage and its labels."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

VALIDATION, SELECTION, TEST = "oodomain_val", "oodomain_select", "oodomain_test"
COURSE_SPLITS = "indomain_train", "indomain_val", "oodomain_train", VALIDATION, TEST
NOWHERE = -1
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Status(StrEnum):
    ANSWERED = "answered"
    UNANSWERABLE = "unanswerable"
    UNLABELLED = "unlabelled"
    UNLOCATED = "unlocated"  # it has answers, but none of them is in the passage


@dataclass(frozen=True, slots=True)
class Answer:
    """An accepted answer: `context[start:end] == text`, unless `start` is NOWHERE."""

    text: str
    start: int = NOWHERE

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class Example:
    id: str
    question: str
    context: str
    answers: tuple[Answer, ...] = ()
    status: Status = Status.UNLABELLED
    title: str = ""
    domain: str = ""
    split: str = ""
    document: str = ""  # the name of the file whose text `context` is
    # A cell of the user's table, in the table's own words. All of its values are wanted, where
    # any one of `answers` will do. `answers` then holds the places where they stand.
    values: tuple[str, ...] = ()
    chosen_by_doubt: bool = False  # labelled because a model was unsure, so harder than most

    @property
    def label(self) -> Answer | None:
        """The span to train on: the first answer that is in the passage."""
        return next((answer for answer in self.answers if answer.start != NOWHERE), None)

    @property
    def trainable(self) -> bool:
        return self.status in (Status.ANSWERED, Status.UNANSWERABLE)

    def comes_from(self, sources: Iterable[str]) -> bool:
        """A source is a split (`oodomain_train`) or one of its domains (`oodomain_train/race`)."""
        return any(source in (self.split, f"{self.split}/{self.domain}") for source in sources)


def encodable(text: str) -> str:
    """Replace lone surrogates, which no tokenizer or file takes, and keep every offset."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def shuffle_key(seed: int, text: str) -> bytes:
    """A seeded place in a random order, which nothing else in the corpus can change."""
    return hashlib.blake2b(f"{seed}:{text}".encode(), digest_size=8).digest()


def name_some(names: Iterable[str], most: int = 5) -> str:
    """`a, b, c and 4 more`, for messages."""
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
