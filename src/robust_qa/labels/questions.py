"""The questions to ask of documents: a line each, or a table that may name each one's document."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from robust_qa.errors import UserError
from robust_qa.files.binary import workbook_sheets
from robust_qa.files.json_values import looks_like_json
from robust_qa.files.source import Unreadable, blaming, container_of, open_text
from robust_qa.files.tables import Row, delimited_rows
from robust_qa.labels.columns import SYNONYMS, Columns, name_key
from robust_qa.labels.tables import delimited_table, likeliest_header
from robust_qa.task.examples import name_some

logger = logging.getLogger(__name__)

MOST_QUESTIONS = 100_000

_NAMES = {
    "question": SYNONYMS["question"],
    "document": "document documents documentname doc file files filename path pdf",
}
_LIST_MARK = re.compile(r"^(\d{1,4}[.)]|[-*•])\s+")
_NO_TEXT = re.compile(r"\W*|```\w*")  # blank, a rule, or the fence around pasted text
_GIVE_A_TABLE = "give a question a line, or a CSV or .xlsx table with a column `question`"


@dataclass(frozen=True)
class Question:
    """Without a `document`, it is asked of every one."""

    text: str
    document: str | None = None


class _QuestionColumns(Columns):
    """A table without passages, in which `document` names a file."""

    def __init__(self, mapped: Mapping[str, str]) -> None:
        super().__init__({})
        self.given = {name_key(role): name for role, name in mapped.items()}
        if unknown := sorted(self.given.keys() - _NAMES.keys()):
            raise UserError(
                f"With documents, --column takes question or document, not {unknown[0]}."
            )

    def is_header(self, names: Sequence[str]) -> bool:
        return "question" in self.match(names)

    def match(self, names: Sequence[str]) -> dict[str, int]:
        spelled, found = [name_key(name) for name in names], {}
        for role, usual in _NAMES.items():
            wanted = [name_key(self.given[role])] if role in self.given else usual.split()
            if known := next((name for name in wanted if name in spelled), None):
                found[role] = spelled.index(known)
        return found


def read_questions(path: Path, columns: Mapping[str, str] | None = None) -> list[Question]:
    """`columns` maps `question` and `document` to the table's names for them."""
    roles = _QuestionColumns(columns or {})
    questions = []
    with blaming(path):
        for header, rows in _tables(path, roles):
            for question in _questions_in(header, rows, roles, path):
                questions.append(question)
                if len(questions) > MOST_QUESTIONS:
                    raise Unreadable(
                        f"it is over the limit of {MOST_QUESTIONS:,} questions; split it"
                    )
        if not questions:
            raise Unreadable(f"it holds no questions; {_GIVE_A_TABLE}")
    return questions


def _tables(path: Path, roles: _QuestionColumns) -> list[tuple[Row, Iterable[Row]]]:
    """Each table's header and rows. A mere list is a table of one column, and needs no header."""
    if container_of(path) == "xlsx":
        sheets = {name: rows for name, rows in workbook_sheets(path) if rows}
        headers = {name: likeliest_header(rows, roles) for name, rows in sheets.items()}
        headed = [name for name in sheets if roles.is_header(headers[name][1])]
        if not headed:
            return [((0, ["question"]), rows) for rows in sheets.values()]
        if skipped := [name for name in sheets if name not in headed]:
            logger.warning(
                "%s: sheets without questions were skipped: %s.", path, name_some(skipped)
            )
        return [(headers[name], sheets[name]) for name in headed]

    text = open_text(path).whole()
    if "\0" in text or looks_like_json(text):
        raise Unreadable(f"it is no list or table; {_GIVE_A_TABLE}")
    header: Row = (0, ["question"])
    with suppress(Unreadable):  # it has no header
        _, header, rows = delimited_table(text, roles)
        if len(header[1]) > 1:
            return [(header, rows)]
    if not header[0] and path.suffix.lower() in (".csv", ".tsv"):
        return [(header, delimited_rows(text, max(",;\t", key=text.count)))]
    return [(header, enumerate(([_unquoted(line)] for line in text.splitlines()), 1))]


def _unquoted(line: str) -> str:
    quoted = re.fullmatch(r'\s*"((?:[^"]|"")*+)"\s*', line)
    return quoted[1].replace('""', '"') if quoted else line.rstrip("\x1a")


def _questions_in(
    header: Row, rows: Iterable[Row], roles: _QuestionColumns, path: Path
) -> Iterator[Question]:
    header_number, names = header
    at, skipped = roles.match(names), []
    for role in roles.given.keys() - at.keys():
        raise Unreadable(f"it has no column {roles.given[role]!r}; correct --column {role}=NAME")
    for number, cells in rows:
        filled = [cell for cell in cells if not _NO_TEXT.fullmatch(cell)]
        if not filled or cells == names or number == header_number:
            continue
        if not header_number:
            cells = filled
        if number > header_number and any(map(str.strip, cells[len(names) :])):
            raise Unreadable(
                f"row {number} has more cells than the header names; start with a row such as "
                "`question,document`, and put quotes around a question that holds the separator"
            )
        named = {role: "".join(cells[index : index + 1]).strip() for role, index in at.items()}
        if number < header_number or not named["question"]:
            skipped.append(str(number))
        else:
            text = _LIST_MARK.sub("", " ".join(named["question"].split()))
            yield Question(text, named.get("document") or None)
    if skipped:
        logger.warning("%s: rows without a question were skipped: %s.", path, name_some(skipped))


def questions_by_document(
    questions: Sequence[Question], names: Collection[str]
) -> dict[str, list[str]]:
    """What to ask of each document, once each. Documents without a question are left out."""
    spellings = defaultdict(list)
    for name in names:
        parts = _spelled(name).split("/")
        tails = ["/".join(parts[first:]) for first in range(len(parts))]
        for spelling in {*tails, *(str(PurePosixPath(tail).with_suffix("")) for tail in tails)}:
            spellings[spelling].append(name)

    asked: dict[str, dict[str, None]] = {name: {} for name in names}
    for question in questions:
        given = question.document
        for name in names if given is None else [_meant(given, names, spellings)]:
            asked[name][question.text] = None
    return {name: list(texts) for name, texts in asked.items() if texts}


def _spelled(name: str) -> str:
    """The same for a name as typed on Windows and as stored on a Mac."""
    return normalize("NFC", name).strip().replace("\\", "/").casefold()


def _meant(given: str, names: Collection[str], spellings: Mapping[str, list[str]]) -> str:
    """People leave out a file's folders or suffix, or put the folder that they gave in front."""
    if given in names:
        return given
    spelled = _spelled(given)
    matches = spellings.get(spelled) or [n for n in names if spelled.endswith(f"/{_spelled(n)}")]
    if not matches:
        raise UserError(
            f"A question is for {given!r}, which is not among the documents; "
            f"write its name as in {next(iter(names))!r}."
        )
    if len(matches) > 1:
        raise UserError(
            f"A question is for {given!r}, which could be {matches[0]!r} or {matches[1]!r}; "
            "write one of these."
        )
    return matches[0]
