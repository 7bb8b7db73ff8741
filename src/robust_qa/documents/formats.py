"""Which reader a file needs. They run in this process, and without limits on time or memory."""

import re
from contextlib import suppress
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from robust_qa.documents.document import FULL_INSTALL, Document
from robust_qa.documents.ocr import has_ocr
from robust_qa.files.reading import MB, SPLIT_IT, Unreadable, decode

MOST_BYTES = 512 * MB  # of a file with pictures in it
MOST_TEXT_BYTES = 32 * MB

_SUFFIXES = {
    "text": (".txt", ".text", ".rst"),
    "html": (".html", ".htm", ".xhtml"),
    "markdown": (".md", ".markdown"),
    "picture": (".png", ".jpg", ".jpeg", ".tif", ".tiff"),
} | {kind: (f".{kind}",) for kind in ("pdf", "docx", "eml", "msg", "doc", "rtf", "odt", "pptx")}
_SIGNATURES = {
    "pdf": rb"\s*%PDF-",
    "picture": rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*",
    "rtf": rb"\{\\rtf",
}
_OPENINGS = {  # which may be those of a text file too, so they yield to a known suffix
    "html": rb"(?is)\W*(\?xml.*?<)?(!doctype html|html|head|body|meta|div|table|p)[\s>]",
    "eml": rb"(?ims)(?=from |[\w-]+:)(?=.*^(mime-version|received):|(?=.*^from:).*^subject:)",
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapping of a newer file with a password
ZIP = b"PK\x03\x04"


def format_of(data: bytes, name: str) -> str:
    """By its content, or else by its name. What needs no reading to be refused is refused."""
    if not data:
        raise Unreadable("it is empty; get it again")
    suffix = Path(name).suffix.lower()
    kind = _matching(_SIGNATURES, data) or _office_format(data)
    kind = kind or next((kind for kind, own in _SUFFIXES.items() if suffix in own), None)
    kind = kind or _matching(_OPENINGS, data)
    if not kind and (suffix or b"\0\0" in data[:1024] or data.startswith(ZIP)):
        raise Unreadable("its format is unknown; save it as PDF, .docx or .txt")
    if kind in ("msg", "doc", "rtf", "odt", "pptx") and find_spec("anydoc") is None:
        raise Unreadable(f".{kind} files need {FULL_INSTALL}; install it, or save the file as PDF")
    limit = MOST_TEXT_BYTES if kind in ("text", "html", "markdown", None) else MOST_BYTES
    if len(data) > limit:
        raise Unreadable(f"it is over the limit of {limit // MB:,} MB; {SPLIT_IT}")
    return kind or "text"


def _matching(patterns: dict[str, bytes], data: bytes) -> str | None:
    return next((kind for kind, start in patterns.items() if re.match(start, data[:16384])), None)


def _office_format(data: bytes) -> str | None:
    """By the names of its parts."""
    if data.startswith(_OLD_OFFICE):
        if "__substg1.0_".encode("utf-16-le") in data:
            return "msg"
        return "doc" if "WordDocument".encode("utf-16-le") in data else None
    with suppress(BadZipFile, ValueError, NotImplementedError):
        parts = ZipFile(BytesIO(data)).namelist() if data.startswith(ZIP) else []
        if "word/document.xml" in parts or "ppt/presentation.xml" in parts:
            return "docx" if "word/document.xml" in parts else "pptx"
    return "odt" if data.startswith(ZIP) and b"opendocument.text" in data[:100] else None


def read_format(kind: str, data: bytes, name: str) -> Document:
    """Without its attachments."""
    # Each library is imported only for a file that needs it, so that a worker starts quickly.
    if kind == "pdf":
        from robust_qa.documents.pdf import read_pdf

        return read_pdf(data, name)
    if kind == "picture":
        if not has_ocr():
            raise Unreadable(f"it is a picture, and OCR needs {FULL_INSTALL}")
        from robust_qa.documents.pictures import read_pictures

        return read_pictures(data, name)
    if kind in ("docx", "pptx") and data.startswith(_OLD_OFFICE):
        raise Unreadable("it is an old or encrypted Office file; save it again without a password")
    if kind == "docx":
        from robust_qa.documents.word import read_word

        return read_word(data, name)
    return Document(name, Path(name), _text(kind, data))


def _text(kind: str, data: bytes) -> str:
    if kind == "text":
        return _decoded(data)
    if kind in ("eml", "msg"):
        from robust_qa.documents.mail import email_text, message_of

        return email_text(message_of(kind, data))
    if kind in ("html", "markdown"):
        from robust_qa.documents.markup import declared_text, html_text, markdown_text

        if kind == "markdown":
            return markdown_text(_decoded(data))
        return html_text(declared_text(data) or _decoded(data))
    from robust_qa.documents.office import office_text

    return office_text(kind, data)


def _decoded(data: bytes) -> str:
    text = decode(data).first
    if "\0" in text:
        raise Unreadable("it is not text in a known encoding; save it as UTF-8")
    return text
