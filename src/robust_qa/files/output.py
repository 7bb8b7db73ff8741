"""Where a result may be written, and how it gets there whole."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from robust_qa.errors import UserError


def check_output_path(path: Path, suffixes: Sequence[str], inputs: Iterable[Path] = ()) -> None:
    """Refuse before the work what writing would refuse after it. Missing folders will be made."""
    if path.suffix.lower() not in suffixes:
        raise UserError(f"Cannot write {path}: end its name with {' or '.join(suffixes)}.")
    with _blaming_output(path):
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir():
            raise UserError(f"Cannot write {path}: it is a folder; name a file.")
        if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
            raise UserError(
                f"Cannot write {path}: that would overwrite an input; choose a new name."
            )
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise UserError(f"Cannot write {path}: {folder} is no writable folder; choose another.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file to write to, which becomes `path` once it is whole."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with _blaming_output(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def _blaming_output(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise UserError(f"Cannot write {path}: {cause}; choose another place.") from None
