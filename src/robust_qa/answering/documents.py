"""Ask questions of files: one answer for each question and document, with its page."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from robust_qa.documents import Document, Failure, find_documents, read_documents
from robust_qa.documents.files import Paths
from robust_qa.errors import UserError
from robust_qa.labels.questions import Question, questions_by_document
from robust_qa.progress import progress
from robust_qa.task.examples import Example
from robust_qa.task.rereading import SENTENCE_END as SENTENCE_END

if TYPE_CHECKING:
    from robust_qa.answering.reader import Prediction, Reader

logger = logging.getLogger(__name__)

SEARCHED_WINDOWS = 3  # unless the model was adapted to long documents; more gained no F1
_AROUND_ANSWER = 300  # characters on either side, at which an endless sentence is cut


@dataclass(frozen=True)
class DocumentAnswer:
    """`start` and `end` are offsets into the document's text. Without an answer, see `reason`."""

    question: str
    document: str
    page: int | None = None  # on which the answer starts
    text: str = ""
    start: int = 0
    end: int = 0
    confidence: float = 0.0
    reason: str | None = None
    sentence: str = ""


Result = tuple[Document | Failure, list[DocumentAnswer]]


def answer_documents(
    reader: "Reader", questions: str | Iterable[str | Question], paths: Paths
) -> list[DocumentAnswer]:
    """By document, then by question. A file that cannot be read has its cause as each `reason`."""
    given = [questions] if isinstance(questions, str) else questions
    files = find_documents(paths)
    asked = questions_by_document([Question(q) if isinstance(q, str) else q for q in given], files)
    return [row for _, rows in answer_files(reader, asked, files) for row in rows]


def answer_files(
    reader: "Reader", asked: Mapping[str, Sequence[str]], files: Mapping[str, Path]
) -> Iterator[Result]:
    """Both mappings go by the documents' names. Only one document is held at a time."""
    documents = read_documents({name: files[name] for name in asked})
    unread = 0
    for document in progress(documents, "answering", len(asked), "document"):
        name, questions = document.name, asked[document.name]
        if isinstance(document, Failure):
            logger.warning("%s", document.message)
            if (unread := unread + 1) == len(asked):
                raise UserError(f"No document could be read. {document.message}")
            rows = [
                DocumentAnswer(question, name, reason=document.message) for question in questions
            ]
        else:
            found = zip(questions, ask_document(reader, questions, document), strict=True)
            rows = [_located(question, best, document) for question, (best,) in found]
        yield document, rows


def ask_document(
    reader: "Reader", questions: Sequence[str], document: Document, top_k: int = 1
) -> Iterator[list["Prediction"]]:
    """All questions in one call, so that the document is tokenised once."""
    if reader.settings.searched_windows is None:
        settings = replace(reader.settings, searched_windows=SEARCHED_WINDOWS)
        reader = replace(reader, settings=settings)
    examples = [Example(repr(question)[:60], question, document.text) for question in questions]
    return reader.answer_examples(examples, top_k)


def _located(question: str, best: "Prediction", document: Document) -> DocumentAnswer:
    answer = DocumentAnswer(question, document.name, **vars(best))
    if best.reason:
        return replace(answer, reason=best.reason.replace("the passage", "the document"))
    sentence = _sentence_around(document.text, best.start, best.end)
    return replace(answer, page=document.page_at(best.start), sentence=sentence)


def _sentence_around(text: str, start: int, end: int) -> str:
    first, last = max(start - _AROUND_ANSWER, 0), end + _AROUND_ANSWER
    ends = [match.end() for match in re.compile(SENTENCE_END).finditer(text, first, last)]
    first = max((place for place in ends if place <= start), default=first)
    last = min((place for place in ends if place >= end), default=last)
    return " ".join(text[first:last].split())
