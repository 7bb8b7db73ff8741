"""The questions to ask of documents: a line each, or a table that may name each one's document."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

from robust_qa.documents import Document, Failure, read_documents
from robust_qa.documents.names import match_document
from robust_qa.errors import UserError
from robust_qa.files.json_values import looks_like_json
from robust_qa.files.reading import Unreadable, blaming, container_of, open_text
from robust_qa.files.rows import Row
from robust_qa.files.tables import Sheet, read_sheets
from robust_qa.progress import progress
from robust_qa.questions.labels.columns import match_roles, name_key
from robust_qa.task.examples import Example, name_some

logger = logging.getLogger(__name__)

MOST_QUESTIONS = 100_000

_ROLES = ("question", "document")
_LIST_MARK = re.compile(r"^(\d{1,4}[.)]|[-*•])\s+")
_NO_TEXT = re.compile(r"\W*|```\w*")  # blank, a rule, or the fence around pasted text
_GIVE_A_TABLE = "give a question a line, or a CSV or .xlsx table with a column `question`"


@dataclass(frozen=True)
class Question:
    """Without a `document`, it is asked of every one."""

    text: str
    document: str | None = None


def read_questions(path: Path, columns: Mapping[str, str] | None = None) -> list[Question]:
    """`columns` maps `question` and `document` to the table's names for them."""
    given = {name_key(role): name for role, name in (columns or {}).items()}
    if unknown := sorted(given.keys() - _ROLES):
        raise UserError(f"With documents, --column takes question or document, not {unknown[0]}.")
    with blaming(path):
        questions = list(islice(_questions(path, given), MOST_QUESTIONS + 1))
        if len(questions) > MOST_QUESTIONS:
            raise Unreadable(f"it is over the limit of {MOST_QUESTIONS:,} questions; split it")
        if not questions:
            raise Unreadable(f"it holds no questions; {_GIVE_A_TABLE}")
    return questions


def _questions(path: Path, given: Mapping[str, str]) -> Iterator[Question]:
    text = None if container_of(path) == "xlsx" else open_text(path).whole()
    if text and ("\0" in text or looks_like_json(text)):
        raise Unreadable(f"it is no list or table; {_GIVE_A_TABLE}")
    sheets = read_sheets(path, lambda names: "question" in match_roles(names, given, _ROLES))
    headed = [sheet for sheet in sheets if sheet.has_header]
    if headed and (skipped := [sheet.name for sheet in sheets if not sheet.has_header]):
        logger.warning("%s: sheets without questions were skipped: %s.", path, name_some(skipped))
    for sheet in headed or sheets:
        roles = match_roles(sheet.header.cells, given, _ROLES)
        for role, name in given.items():
            if name_key(name) not in map(name_key, sheet.header.cells):
                raise Unreadable(f"it has no column {name!r}; correct --column {role}=NAME")
        if "document" in roles and not headed:
            raise Unreadable(
                f"{sheet.place(sheet.header)} names documents but no questions; "
                "add a column `question`, or name one with --column question=NAME"
            )
        if headed and len(sheet.header.cells) > 1:
            yield from _from_table(sheet, roles, path)
        elif text and (headed or path.suffix.lower() not in (".csv", ".tsv")):
            yield from _from_lines(text, sheet)
        else:
            yield from _from_column(sheet)


def _from_table(sheet: Sheet, roles: Mapping[str, int], path: Path) -> Iterator[Question]:
    skipped = [row.number for row in sheet.above]
    for row in sheet.rows():
        named = {role: row.cells[index].strip() for role, index in roles.items()}
        if _NO_TEXT.fullmatch(named["question"]):
            skipped.append(row.number)
        else:
            yield _question(named["question"], named.get("document"))
    if skipped:
        numbers = name_some(map(str, skipped))
        logger.warning("%s: rows without a question were skipped: %s.", path, numbers)


def _from_column(sheet: Sheet) -> Iterator[Question]:
    rows = sheet.rows() if sheet.has_header else chain(sheet.above, [sheet.header], sheet.below)
    for row in rows:
        filled = [cell for cell in row.cells if not _NO_TEXT.fullmatch(cell)]
        if len(filled) > 1:
            raise Unreadable(
                f"{sheet.place(row)} has more cells than one; start with a row such as "
                "`question,document`, and put quotes around a question that holds the separator"
            )
        yield from map(_question, filled)


def _from_lines(text: str, sheet: Sheet) -> Iterator[Question]:
    """In a mere list, a comma is part of the question."""
    header = sheet.header if sheet.has_header else Row(0, [])
    for line in map(_unquoted, text.splitlines()[header.number :]):
        if [line] != header.cells and not _NO_TEXT.fullmatch(line):
            yield _question(line)


def _unquoted(line: str) -> str:
    quoted = re.fullmatch(r'\s*"((?:[^"]|"")*+)"\s*', line)
    return quoted[1].replace('""', '"') if quoted else line.rstrip("\x1a")


def _question(text: str, document: str | None = None) -> Question:
    return Question(tidy_question(text), document or None)


def tidy_question(text: str) -> str:
    """On one line, and without a list's number or bullet."""
    return _LIST_MARK.sub("", " ".join(text.split()))


def questions_by_document(
    questions: Iterable[Question], names: Collection[str]
) -> dict[str, list[str]]:
    """What to ask of each document, once each. Documents without a question are left out."""
    names = tuple(names)
    asked: dict[str, dict[str, None]] = {name: {} for name in names}
    meant = cache(partial(match_document, names=names))
    for question in questions:
        if question.document is None:
            documents = names
        elif name := meant(question.document):
            documents = (name,)
        else:
            raise UserError(
                f"A question is for {question.document!r}, which is not among the documents; "
                f"write its name as in {names[0]!r}."
            )
        for name in documents:
            asked[name][question.text] = None
    return {name: list(texts) for name, texts in asked.items() if texts}


def document_examples(
    questions: Iterable[Question], files: Mapping[str, Path], activity: str
) -> Iterator[tuple[Document | Failure, list[Example]]]:
    """Each document with its questions, read one at a time. One that failed gives them no text."""
    asked = questions_by_document(questions, files)
    documents = read_documents({name: files[name] for name in asked})
    failures = 0
    for document in progress(documents, activity, len(asked), "document"):
        if isinstance(document, Failure):
            logger.warning("%s", document.message)
            if (failures := failures + 1) == len(asked):
                raise UserError(f"No document could be read. {document.message}")
        elif document.warnings:
            logger.warning("%s: %s", document.name, " ".join(document.warnings))
        name, text = document.name, document.text if isinstance(document, Document) else ""
        yield document, [Example(f"{name}: {q}", q, text, document=name) for q in asked[name]]
