"""Find the documents under some paths, and read each with the library for its format."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from robust_qa.documents.document import Document, Failure, check_length
from robust_qa.documents.markup import docx_text, html_text, markdown_text
from robust_qa.errors import UserError
from robust_qa.files.reading import MB, SPLIT_IT, Unreadable, blaming, decode
from robust_qa.task.examples import encodable

MOST_BYTES = 512 * MB  # a PDF or Word file, with its pictures
MOST_TEXT_BYTES = 32 * MB  # any other file

Paths = str | Path | Iterable[str | Path]

_TEXT_FORMATS = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), html_text),
    **dict.fromkeys((".md", ".markdown"), markdown_text),
    **dict.fromkeys((".txt", ".text", ".rst"), str),
}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def find_documents(paths: Paths, leave_out: Iterable[Path] = ()) -> dict[str, Path]:
    """Every file by its name: its path below the folder given, or in full where two would clash."""
    found: dict[Path, str] = {}
    for given in [paths] if isinstance(paths, str | Path) else paths:
        root = Path(given).expanduser()
        if not root.exists():
            raise UserError(f"There is no file or folder {root}; correct the path.")
        if not root.is_dir():
            found.setdefault(root, root.name)
        elif files := sorted(_files_below(root)):
            found |= {path: path.relative_to(root).as_posix() for path in files}
        else:
            raise UserError(f"The folder {root} holds no files; name a folder of documents.")
    others = set(map(os.path.realpath, leave_out))
    found = {path: name for path, name in found.items() if os.path.realpath(path) not in others}
    if not found:
        raise UserError("There are no documents to ask; name a file or a folder of them.")
    uses = Counter(found.values())
    return {
        encodable(name if uses[name] == 1 else path.as_posix()): path
        for path, name in found.items()
    }


def _files_below(folder: Path) -> Iterator[Path]:
    """A link to a folder, or a closed one, counts as a file, so that it is named as unreadable."""
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")) or path.name.lower() in _SYSTEM_FILES:
            continue
        if path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK):
            yield from _files_below(path)
        else:
            yield path


def read_documents(files: Mapping[str, Path]) -> Iterator[Document | Failure]:
    """One at a time, so that a large folder is never in memory at once."""
    for name, path in files.items():
        try:
            yield read_document(path, name)
        except UserError as error:
            yield Failure(name, path, encodable(str(error)))


def read_document(path: str | Path, name: str | None = None) -> Document:
    path = Path(path).expanduser()
    with blaming(path):
        document = _read(path, name or path.name)
        check_length(len(document.text))
        if not document.text.strip():
            raise Unreadable("it holds no text; if its text is in pictures, run OCR on them")
    return document


def _read(path: Path, name: str) -> Document:
    suffix = path.suffix.lower()
    if path.exists() and not path.is_file():
        raise Unreadable("it is a link to a folder, a closed folder or a device; name the files")
    with path.open("rb") as file:
        head = file.read(8)
    if not head:
        raise Unreadable("it is empty; get it again")
    if suffix == ".pdf" or head.startswith(b"%PDF-"):
        from robust_qa.documents.pdf import read_pdf

        _check_size(path, MOST_BYTES)
        return read_pdf(path, name)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("it is an old or encrypted Office file; save it as .docx or PDF")
    if suffix == ".docx":
        _check_size(path, MOST_BYTES)
        return Document(name, path, docx_text(path))
    if suffix not in _TEXT_FORMATS:
        raise Unreadable("its format is unknown; save it as .pdf, .docx, .html, .md or .txt")
    _check_size(path, MOST_TEXT_BYTES)
    source = decode(path.read_bytes()).first
    if "\0" in source:
        raise Unreadable("it is not text in a known encoding; save it as UTF-8")
    return Document(name, path, _TEXT_FORMATS[suffix](source))


def _check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise Unreadable(f"it is over the limit of {limit // MB:,} MB; {SPLIT_IT}")
