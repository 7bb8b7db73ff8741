"""What reading a file gives: its examples, and a note on whatever was not taken as it stood."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from robust_qa.task.examples import Example, name_some

logger = logging.getLogger(__name__)


class Kind(StrEnum):
    FILE = "file"  # about the whole file, so its id is empty
    SKIPPED = "skipped"  # its id names a row or a sheet
    UNLOCATED = "unlocated"
    EMPTY = "empty"
    CONTRADICTORY = "contradictory"
    REPAIRED = "repaired"
    AMBIGUOUS = "ambiguous"
    FILLED = "filled"
    RENAMED = "renamed"
    REPEATED = "repeated"
    JOINED = "joined"
    WITHHELD = "withheld"
    BLANK = "blank"
    ASSUMED = "assumed"
    SCORING_ONLY = "scoring_only"
    FOUND = "found"


HEADINGS = {
    Kind.SKIPPED: "Skipped, as they hold no question",
    Kind.UNLOCATED: "Left out of training but scored, as the answer is not in the passage",
    Kind.EMPTY: "Empty question or passage",
    Kind.CONTRADICTORY: "Marked unanswerable, yet given an answer",
    Kind.REPAIRED: "Repaired",
    Kind.AMBIGUOUS: "No offset and several matches, of which the likeliest is taken",
    Kind.FILLED: "Given the passage of the row above",
    Kind.RENAMED: "Renamed, as the id was taken",
    Kind.REPEATED: "Repeats of an earlier question and passage",
    Kind.JOINED: "Several rows read as one question, with every answer accepted",
    Kind.WITHHELD: "Unlabelled, as nobody accepted or confirmed an answer",
    Kind.BLANK: "Unlabelled, as the answer is blank (the status `unanswerable` says it has none)",
    Kind.ASSUMED: "Taken as unanswerable, as the list of answers is empty",
    Kind.SCORING_ONLY: "A further answer is not in the passage and only counts in scoring",
    Kind.FOUND: "No offset, found in the passage",
}
_ROUTINE = {Kind.FOUND, Kind.JOINED, Kind.REPEATED, Kind.SCORING_ONLY}


@dataclass(frozen=True, slots=True)
class Note:
    id: str
    kind: Kind
    sentence: str


class FileRow(NamedTuple):
    """A flat row as its file has it, and the index of each role's cell."""

    names: Sequence[str]
    cells: Sequence[Any]
    roles: dict[str, int]


@dataclass(frozen=True)
class Contents:
    examples: list[Example]
    format: str
    notes: list[Note]
    rows: list[list[FileRow]]  # for each example, if they were asked for and the file is flat

    def notes_by_kind(self) -> dict[Kind, list[Note]]:
        """The kinds that occur, the gravest first."""
        groups = defaultdict(list)
        for note in self.notes:
            groups[note.kind].append(note)
        return {kind: groups[kind] for kind in Kind if kind in groups}


def log_notes(contents: Contents, source: Path | str) -> None:
    """One line for each kind of note; `robust-qa check` has the details."""
    for kind, notes in contents.notes_by_kind().items():
        if kind is Kind.FILE:
            for note in notes:
                logger.warning("%s: %s.", source, note.sentence)
            continue
        ids = list(dict.fromkeys(note.id for note in notes))
        level = logging.INFO if kind in _ROUTINE else logging.WARNING
        logger.log(level, "%s: %s (%d): %s.", source, HEADINGS[kind], len(ids), name_some(ids))
