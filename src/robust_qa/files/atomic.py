"""Write a file whole or not at all, and keep two commands from writing to one place."""

import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from robust_qa.errors import UserError


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place and its mode if the block succeeds."""
    path = path.resolve()  # replacing a link would leave the file behind it stale
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_drafts(path)
    draft = path.with_name(f"{_draft_prefix(path)}{uuid.uuid4().hex}.draft")  # never shared
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)  # before it holds anything that may be private
        yield draft
        with draft.open("r+b") as file:  # or a loss of power could leave the name on half a file
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Those that a killed command has left."""
    for leftover in path.parent.glob(f"{_draft_prefix(path)}*.draft"):
        leftover.unlink(missing_ok=True)


def _draft_prefix(path: Path) -> str:
    """The file's own name may be as long as a name can be."""
    return f".{zlib.crc32(os.fsencode(path.name)):08x}-"


@contextmanager
def locked(path: Path, busy: str | None = None) -> Iterator[None]:
    """Hold the lock file `path`. The system frees the lock of a process that is killed.

    If another holds it, refuse with the sentence `busy`, or without one, wait.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path).acquire(timeout=0 if busy else -1)
    except Timeout:
        raise UserError(busy) from None
    with held:
        yield
