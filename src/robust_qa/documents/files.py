"""Find the documents under some paths, and read them: each once, and several at a time."""

import hashlib
import os
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from robust_qa.documents import cache
from robust_qa.documents.document import Document, Failure
from robust_qa.documents.formats import PLAIN, check_file, is_pdf, parse
from robust_qa.documents.ocr import has_ocr
from robust_qa.documents.workers import cores, dismiss_workers, read_in_worker, workers_for
from robust_qa.errors import UserError
from robust_qa.files.output import is_output
from robust_qa.files.reading import blaming
from robust_qa.task.examples import encodable

Paths = str | Path | Iterable[str | Path]

_OUTPUTS = (".html", ".xlsx", ".csv", ".jsonl")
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
        elif not (path.suffix.lower() in _OUTPUTS and is_output(path)):
            yield path


def read_documents(files: Mapping[str, Path]) -> Iterator[Document | Failure]:
    """In their order, and only a few ahead, so that a large folder is never in memory at once."""
    workers, cancelled = workers_for(len(files)), threading.Event()
    ahead: deque[Future[Document | Failure]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for name, path in files.items():
            ahead.append(pool.submit(_try, path, name, cores() // workers, cancelled))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)
        dismiss_workers()


def read_document(path: str | Path, name: str | None = None) -> Document:
    """Its `text` is what a model is shown. A file that cannot be read raises a `UserError`."""
    path = Path(path).expanduser()
    try:
        return _read(path, name or path.name, cores(), threading.Event())
    finally:
        dismiss_workers()


def _try(path: Path, name: str, threads: int, cancelled: threading.Event) -> Document | Failure:
    try:
        return _read(path, name, threads, cancelled)
    except UserError as error:
        return Failure(name, path, encodable(str(error)))


def _read(path: Path, name: str, threads: int, cancelled: threading.Event) -> Document:
    with blaming(path):
        check_file(path)
        if path.suffix.lower() in PLAIN and not is_pdf(path):
            return parse(path, name)
        key = _key(path)
        if (data := cache.load(key)) is None:
            data = read_in_worker(path, threads, cancelled)
            if _key(path) == key:  # it may have been saved anew in the meantime
                cache.store(key, data)
    return Document.from_bytes(name, path, data)


def _key(path: Path) -> str:
    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    version = cache.code_version(Path(__file__).parent)
    return cache.cache_key("text", content, path.suffix.lower(), version, has_ocr())
