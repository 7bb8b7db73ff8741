"""Find the documents under some paths, and read them: each once, and several at a time."""

import os
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from io import TextIOBase
from pathlib import Path
from typing import IO, Any

from robust_qa.documents import cache
from robust_qa.documents.attachments import parse
from robust_qa.documents.document import Document, Failure
from robust_qa.documents.formats import MOST_BYTES, ZIP, format_of
from robust_qa.documents.names import unused_name
from robust_qa.documents.ocr import has_ocr
from robust_qa.documents.workers import (
    MOST_WORKERS,
    cores,
    dismiss_workers,
    read_in_worker,
    workers_for,
)
from robust_qa.errors import UserError
from robust_qa.files.digests import text_digest
from robust_qa.files.output import is_output
from robust_qa.files.reading import MB, SPLIT_IT, Unreadable, blaming
from robust_qa.task.examples import encodable

Paths = str | Path | Iterable[str | Path]
Source = str | Path | bytes | IO[bytes]  # a path, a file's content, or an open file
_Bytes = bytes | bytearray | memoryview
Sources = Source | Iterable[Source] | Mapping[str, Source]

_OUTPUTS = (".html", ".xlsx", ".csv", ".jsonl")
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_AT_ONCE = workers_for(MOST_WORKERS)
_turns = threading.Semaphore(_AT_ONCE)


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
        elif not (path.suffix.lower() in _OUTPUTS and is_output(path)):
            yield path


def named_documents(given: Sources) -> Mapping[str, Source]:
    """As `find_documents`, but contents and open files may be among them."""
    if isinstance(given, Mapping):
        return given
    is_one = (
        not isinstance(given, Iterable) or isinstance(given, str | _Bytes) or hasattr(given, "read")
    )
    sources: list[Any] = [given] if is_one else list(given)  # type: ignore[arg-type]
    if all(isinstance(source, str | os.PathLike) for source in sources):
        return find_documents(sources)
    named: dict[str, Source] = {}
    for source in sources:
        is_path = isinstance(source, str | os.PathLike)
        for name, one in (find_documents([source]) if is_path else {_name(source): source}).items():
            named[unused_name(name, named)] = one
    return named


def read_documents(given: Sources) -> Iterator[Document | Failure]:
    """In their order, and only a few ahead, so that a large folder is never in memory at once."""
    files = named_documents(given)
    workers, cancelled = workers_for(len(files)), threading.Event()
    ahead: deque[Future[Document | Failure]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for name, source in files.items():
            ahead.append(pool.submit(_try, source, name, cores() // workers, cancelled))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)
        dismiss_workers()


def read_document(source: Source, name: str | None = None) -> Document:
    """Its `text` is what a model is shown. A file that cannot be read raises a `UserError`.

    Threads may call it at once: they take turns at a few workers, which stay for the next call.
    """
    with _turns:
        try:
            return _read(source, name or _name(source), cores(), threading.Event())
        finally:
            dismiss_workers(keep=_AT_ONCE)


def _name(source: Source) -> str:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return encodable(Path(path).name) if isinstance(path, str | os.PathLike) else "document"


def _path(source: Source, name: str) -> Path:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else Path(name)


def _try(source: Source, name: str, threads: int, cancelled: threading.Event) -> Document | Failure:
    try:
        return _read(source, name, threads, cancelled)
    except UserError as error:
        return Failure(name, _path(source, name), encodable(str(error)))


def _read(source: Source, name: str, threads: int, cancelled: threading.Event) -> Document:
    path, is_file = _path(source, name), isinstance(source, str | os.PathLike)
    with blaming(path):
        data = _content(path if is_file else source)
        # Even the list of an archive's parts may be huge, so only a worker looks into one.
        if not data.startswith(ZIP) and format_of(data, path.name) == "text":
            return replace(parse(data, path.name), name=name, path=path)
        key = _key(data, path) if is_file else None  # what was never on the disk stays off it
        if not (read := key and cache.load(key)):
            read = read_in_worker(data, str(path), threads, cancelled)
            if key:
                cache.store(key, read)
    return Document.from_bytes(name, path, read)


def _content(source: Any) -> bytes:
    if isinstance(source, Path):
        if source.exists() and not source.is_file():
            raise Unreadable(
                "it is a link to a folder, a closed folder or a device; name the files"
            )
        if source.stat().st_size > MOST_BYTES:
            raise Unreadable(f"it is over the limit of {MOST_BYTES // MB:,} MB; {SPLIT_IT}")
        return source.read_bytes()
    if hasattr(source, "read") and not getattr(source, "closed", False):
        with suppress(OSError, AttributeError):  # a stream is read from where it is
            source.seek(0)
        source = None if isinstance(source, TextIOBase) else source.read(MOST_BYTES + 1)
    if not isinstance(source, _Bytes):
        raise Unreadable('give a path, bytes, or a file that is open in the mode "rb"')
    return bytes(source)


def _key(data: bytes, path: Path) -> str:
    version = cache.code_version(Path(__file__).parent)
    content = text_digest(data)
    return cache.cache_key("text", content, path.suffix.lower(), version, has_ocr())
