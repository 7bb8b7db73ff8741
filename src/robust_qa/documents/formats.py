"""Which reader a file needs. They run in this process, and without limits on time or memory."""

from pathlib import Path

from robust_qa.documents.document import FULL_INSTALL, Document, check_length
from robust_qa.documents.ocr import has_ocr
from robust_qa.files.reading import MB, SPLIT_IT, Unreadable, decode

MOST_BYTES = 512 * MB  # of a file with pictures in it
MOST_TEXT_BYTES = 32 * MB

PLAIN = (".txt", ".text", ".rst")
_HTML = (".html", ".htm", ".xhtml")
_MARKDOWN = (".md", ".markdown")
_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
_OFFICE = (".eml", ".msg", ".doc", ".rtf", ".odt", ".pptx")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapping of a newer file with a password
_ZIP = b"PK\x03\x04"


def check_file(path: Path) -> None:
    """Refuse what needs no reading to be refused."""
    suffix = path.suffix.lower()
    if path.exists() and not path.is_file():
        raise Unreadable("it is a link to a folder, a closed folder or a device; name the files")
    if not _head(path):
        raise Unreadable("it is empty; get it again")
    is_text = suffix in PLAIN + _HTML + _MARKDOWN and not is_pdf(path)
    if not (is_text or is_pdf(path) or suffix in (".docx", *_PICTURES, *_OFFICE)):
        raise Unreadable("its format is unknown; save it as PDF, .docx or .txt")
    if path.stat().st_size > (limit := MOST_TEXT_BYTES if is_text else MOST_BYTES):
        raise Unreadable(f"it is over the limit of {limit // MB:,} MB; {SPLIT_IT}")


def is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf" or _head(path).startswith(b"%PDF-")


def parse(path: Path, name: str) -> Document:
    document = _parse(path, name)
    check_length(len(document.text))
    if not document.text.strip():
        if document.warnings:
            raise Unreadable(f"it gave no text. {' '.join(document.warnings).removesuffix('.')}")
        raise Unreadable("it holds no text; if its text is in pictures, save it as PDF")
    return document


def _parse(path: Path, name: str) -> Document:
    # Each library is imported only for a file that needs it, so that a worker starts quickly.
    suffix, head = path.suffix.lower(), _head(path)
    if is_pdf(path):
        from robust_qa.documents.pdf import read_pdf

        return read_pdf(path, name)
    if suffix in _PICTURES:
        if not has_ocr():
            raise Unreadable(f"it is a picture, and OCR needs {FULL_INSTALL}")
        from robust_qa.documents.pictures import read_pictures

        return read_pictures(path, name)
    if suffix in (".docx", ".pptx") and head.startswith(_OLD_OFFICE):
        raise Unreadable("it is an old or encrypted Office file; save it again without a password")
    if suffix == ".docx" or (suffix == ".doc" and head.startswith(_ZIP)):
        from robust_qa.documents.word import read_word

        return read_word(path, name)
    if suffix in _OFFICE:
        from robust_qa.documents.office import read_email, read_office

        return read_email(path, name) if suffix == ".eml" else read_office(path, name)
    if suffix in PLAIN:
        return Document(name, path, _decoded(path.read_bytes()))

    from robust_qa.documents.markup import declared_text, html_text, markdown_text

    data = path.read_bytes()
    if suffix in _MARKDOWN:
        return Document(name, path, markdown_text(_decoded(data)))
    return Document(name, path, html_text(declared_text(data) or _decoded(data)))


def _decoded(data: bytes) -> str:
    text = decode(data).first
    if "\0" in text:
        raise Unreadable("it is not text in a known encoding; save it as UTF-8")
    return text


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)
