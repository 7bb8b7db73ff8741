"""Ask questions of files: one answer for each question and document, with its page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from robust_qa.documents import Document, Failure, find_documents
from robust_qa.documents.files import Paths
from robust_qa.documents.resuming import Rows, finished_rows
from robust_qa.documents.sentences import sentence_around
from robust_qa.questions.labels.questions import Question, document_examples
from robust_qa.questions.steps import Prediction
from robust_qa.task.examples import Example


class Answers(Protocol):
    """What is needed of a `Reader`."""

    def answer_examples(
        self, examples: Iterable[Example], top_k: int = 1
    ) -> Iterator[list[Prediction]]: ...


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
    unread: float = 0.0  # the share of a long document that the model did not read
    scanned: bool = False  # the answer was read by OCR, which can mistake a letter or digit
    warning: str | None = None  # on the parts of the file that could not be read
    attachment: str | None = None  # of an email or a portfolio; `page` is counted within it


Result = tuple[Document | Failure, list[DocumentAnswer]]


def answer_documents(
    reader: Answers, questions: str | Iterable[str | Question], paths: Paths
) -> list[DocumentAnswer]:
    """By document, then by question. A file that cannot be read has its cause as each `reason`."""
    given = [questions] if isinstance(questions, str) else questions
    asked = [Question(q) if isinstance(q, str) else q for q in given]
    return [row for _, rows in answer_files(reader, asked, find_documents(paths)) for row in rows]


def answer_files(
    reader: Answers,
    questions: Iterable[Question],
    files: Mapping[str, Path],
    key: str | None = None,
) -> Iterator[Result]:
    """`files` goes by the documents' names. With a `Reader.key`, no answer is worked out twice."""
    for document, examples in document_examples(questions, files, "answering"):
        if isinstance(document, Failure):
            rows = [
                DocumentAnswer(e.question, e.document, reason=document.message) for e in examples
            ]
        else:
            asked = [example.question for example in examples]
            work = partial(_answered, reader, examples, document)
            rows = [DocumentAnswer(**row) for row in finished_rows(key, document, asked, work)]
        yield document, rows


def _answered(reader: Answers, examples: Sequence[Example], document: Document) -> Rows:
    found = zip(examples, reader.answer_examples(examples), strict=True)
    return [asdict(_located(example.question, best, document)) for example, (best,) in found]


def ask_document(
    reader: Answers, questions: Sequence[str], document: Document, top_k: int = 1
) -> Iterator[list[Prediction]]:
    """All questions in one call, so that the document is tokenised once."""
    examples = [Example(repr(question)[:60], question, document.text) for question in questions]
    return reader.answer_examples(examples, top_k)


def _located(question: str, best: Prediction, document: Document) -> DocumentAnswer:
    warning = " ".join(document.warnings) or None
    answer = DocumentAnswer(question, document.name, **vars(best), warning=warning)
    if best.reason and warning:  # what was lost may hold the answer
        return replace(
            answer, confidence=0.0, reason="no answer was found in the part that could be read"
        )
    if best.reason:
        return replace(answer, reason=best.reason.replace("the passage", "the document"))
    return replace(
        answer,
        page=document.page_at(best.start),
        attachment=document.attachment_at(best.start),
        sentence=sentence_around(document.text, best.start, best.end),
        scanned=document.is_scanned(best.start) or document.is_scanned(best.end - 1),
    )
