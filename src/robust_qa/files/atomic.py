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
    # The file's own name may be as long as a name can be. Two writers never share a draft.
    prefix = f".{zlib.crc32(os.fsencode(path.name)):08x}-"
    for leftover in path.parent.glob(f"{prefix}*.draft"):  # of a command that was killed
        leftover.unlink(missing_ok=True)
    draft = path.with_name(f"{prefix}{uuid.uuid4().hex}.draft")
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
