"""Read a file together with those that it holds: an email's attachments, a PDF's portfolio."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from robust_qa.documents.document import Attachment, Document, check_length, check_pages
from robust_qa.documents.formats import MOST_BYTES, format_of, read_format
from robust_qa.documents.names import unused_name
from robust_qa.files.reading import MB, Unreadable

MOST_ATTACHMENTS = 100
MOST_DEPTH = 5


def parse(
    data: bytes,
    name: str,
    given_up: Mapping[str, str] = {},
    begin: Callable[[str], object] = lambda attachment: None,
) -> Document:
    """`begin` is told of each attachment. Those in `given_up` are left out, for its reasons."""
    document = _read(data, name)
    check_length(len(document.text))
    for attachment, content in files_within(data, name):
        begin(attachment)
        try:
            if attachment in given_up:
                raise Unreadable(given_up[attachment])
            if isinstance(content, Unreadable):
                raise content
            document = _joined(document, _with_text(_read(content, attachment)))
        except Unreadable as fault:
            warning = f"Its attachment {attachment} was not read: {fault}."
            document = replace(document, warnings=(*document.warnings, warning))
    return _with_text(document)


def files_within(data: bytes, name: str) -> Iterator[tuple[str, bytes | Unreadable]]:
    """Those at every depth, each under a name of its own, until they pass a limit together."""
    waiting = [(attachment, content, 1) for attachment, content in _attached(data, name)][::-1]
    names: set[str] = set()
    size = 0
    while waiting:
        attachment, content, depth = waiting.pop()
        names.add(attachment := unused_name(attachment, names))
        size += len(content)
        if len(names) > MOST_ATTACHMENTS or size > MOST_BYTES:
            limit = f"{MOST_ATTACHMENTS} attachments or {MOST_BYTES // MB} MB"
            fault = f"it and {len(waiting)} more are past the limit of {limit}; save them as files"
            yield attachment, Unreadable(fault)
            return
        if depth > MOST_DEPTH:
            yield attachment, Unreadable(f"it lies over {MOST_DEPTH} deep; save it as a file")
            continue
        yield attachment, content
        inner = _attached(content, attachment)[::-1]
        waiting += [(f"{attachment}/{own}", more, depth + 1) for own, more in inner]


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # one odd file must not end a run of a thousand
        raise Unreadable(f"its reader failed with {error!r}; print it to PDF") from error


@_as_unreadable()
def _attached(data: bytes, name: str) -> list[tuple[str, bytes]]:
    try:
        kind = format_of(data, name)
        if kind == "pdf":
            from robust_qa.documents.pdf import embedded_files

            return embedded_files(data)
        if kind in ("eml", "msg"):
            from robust_qa.documents.mail import attached_files, message_of

            return list(attached_files(message_of(kind, data)))
    except Unreadable:
        pass  # reading the file itself has named the fault
    return []


@_as_unreadable()
def _read(data: bytes, name: str) -> Document:
    return read_format(format_of(data, name), data, name)


def _with_text(document: Document) -> Document:
    if document.text.strip():
        return document
    if document.warnings:
        raise Unreadable(f"it gave no text. {' '.join(document.warnings).removesuffix('.')}")
    raise Unreadable("it holds no text; if its text is in pictures, save it as PDF")


def _joined(whole: Document, part: Document) -> Document:
    text, pages = whole.text + "\n", len(whole.page_starts)
    check_length(len(text) + len(part.text))
    check_pages(pages + len(part.page_starts))
    boxes = whole.boxes
    if len(part.boxes):  # the text before it may have none
        boxes = np.concatenate([boxes, np.full((len(text) - len(boxes), 4), np.nan), part.boxes])
    return replace(
        whole,
        text=text + part.text,
        page_starts=(*whole.page_starts, *(len(text) + start for start in part.page_starts)),
        boxes=boxes,
        scanned_pages=(*whole.scanned_pages, *(pages + page for page in part.scanned_pages)),
        warnings=(*whole.warnings, *(f"In {part.name}: {warning}" for warning in part.warnings)),
        attachments=(*whole.attachments, Attachment(part.name, len(text))),
    )
