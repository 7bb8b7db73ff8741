"""Write the answers from documents as a workbook, a table or a page."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from robust_qa.documents import Document, Failure
from robust_qa.documents.document import direction
from robust_qa.files.json_lines import write_json_lines
from robust_qa.files.output import writing_output
from robust_qa.files.spreadsheets import Table, table_of, write_csv, write_workbook
from robust_qa.questions.documents import DocumentAnswer, Result

SUFFIXES = (".xlsx", ".csv", ".jsonl", ".html")

_LIKELY = 0.5  # a less sure answer must not look like the others in a grid
_FOR_PEOPLE = (
    "document",
    "question",
    "text",
    "confidence",
    "page",
    "sentence",
    "reason",
    "warning",
)


class _Stretch(NamedTuple):
    text: str
    page: int | None  # that starts here
    starting: list[int]  # the answers that start here, counted from 1
    answering: list[str]  # the questions whose answers cover it


def write_document_answers(results: Iterable[Result], path: Path) -> str:
    """In the format of the path's suffix. Returns a sentence that sums them up."""
    suffix = path.suffix.lower()
    # Only the page shows the documents' text, so only it holds them all in memory.
    kept = [(_without_bulk(document, suffix == ".html"), rows) for document, rows in results]
    rows = [asdict(row) for _, answers in kept for row in answers]
    if suffix == ".html":
        _write_page(kept, path)
    elif suffix == ".jsonl":
        write_json_lines(rows, path)
    else:
        rounded = [
            row | {key: round(row[key], 3) for key in ("confidence", "unread")} for row in rows
        ]
        table = table_of(rounded, first=_FOR_PEOPLE)
        if suffix == ".csv":
            write_csv(table, path)
        else:
            write_workbook({"Answers": table, "By document": _grid(kept)}, path)
    return _summary(kept)


def _without_bulk(document: Document | Failure, keep_text: bool) -> Document | Failure:
    if isinstance(document, Failure):
        return document
    text = document.text if keep_text else ""
    return replace(document, text=text, boxes=document.boxes[:0].copy())


def _summary(results: Sequence[Result]) -> str:
    read = [rows for document, rows in results if isinstance(document, Document)]
    found = [bool(row.text) for rows in read for row in rows]
    summary = f"Documents read: {len(read)} of {len(results)}."
    if partly := sum(isinstance(one, Document) and bool(one.warnings) for one, _ in results):
        summary += f" Read only in part: {partly}."
    return f"{summary} Answers found: {sum(found)} of {len(found)}."


def _shared_questions(results: Sequence[Result]) -> list[str]:
    """A column for each question of one document among many would leave a huge, empty grid."""
    asked = Counter(row.question for _, rows in results for row in rows)
    return [question for question, count in asked.items() if count >= len(results) / 10]


def _doubts(row: DocumentAnswer) -> list[str]:
    """What a person should know before they trust a cell."""
    doubts = []
    if row.warning:
        doubts.append("file read in part")
    if row.scanned:
        doubts.append("from a scan")
    if row.unread and not row.text:
        doubts.append(f"{row.unread:.0%} not searched")
    return doubts


def _in_short(document: Document | Failure, row: DocumentAnswer) -> str:
    if isinstance(document, Failure):
        return "(unreadable)"
    notes = [] if row.text else ["not found"]
    if row.confidence < _LIKELY and (row.text or not row.warning):
        notes.append(f"{row.confidence:.0%} sure")
    notes += _doubts(row)
    return f"{row.text} ({', '.join(notes)})".lstrip() if notes else row.text


def _grid(results: Sequence[Result]) -> Table:
    questions, grid = _shared_questions(results), []
    for document, rows in results:
        cells = {row.question: _in_short(document, row) for row in rows}
        grid.append([document.name, *map(cells.get, questions)])
    return ["document", *questions], grid


def _address(document: Document | Failure, folder: Path) -> str:
    """Relative to the page, so that the two can be moved together, and no user name shows."""
    try:
        relative = os.path.relpath(document.path.absolute(), folder.absolute())
    except ValueError:  # on another drive
        return document.path.absolute().as_uri()
    return quote(os.fsencode(Path(relative).as_posix()))


def _write_page(results: Sequence[Result], path: Path) -> None:
    from jinja2 import Environment, FileSystemLoader

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("answers.html").stream(
        results=results,
        summary=_summary(results),
        questions=_shared_questions(results),
        likely=_LIKELY,
        in_short=_in_short,
        doubts=_doubts,
        direction=direction,
        address=lambda document: _address(document, path.parent),
        stretches=_stretches,
    )
    with writing_output(path) as new:
        page.dump(str(new), encoding="utf-8", errors="replace")


def _stretches(document: Document, rows: Sequence[DocumentAnswer]) -> Iterator[_Stretch]:
    """The text, cut wherever a page or an answer starts or ends, since answers may overlap."""
    found = {number: row for number, row in enumerate(rows, 1) if row.text}
    edges = (edge for row in found.values() for edge in (row.start, row.end))
    for start, end in pairwise(sorted({0, *document.page_starts, *edges, len(document.text)})):
        yield _Stretch(
            document.text[start:end],
            document.page_at(start) if start in document.page_starts else None,
            [number for number, row in found.items() if row.start == start],
            [row.question for row in found.values() if row.start <= start < row.end],
        )
