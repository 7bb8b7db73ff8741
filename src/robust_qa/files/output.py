"""Where a command's result may be written: never over a file that holds somebody's work.

A hidden file in the folder lists a digest of each output. So a file counts as ours for just as
long as nobody changes it.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from robust_qa.errors import UserError
from robust_qa.files.atomic import replacing_file
from robust_qa.files.digests import file_digest

# A file is replaced only by its own kind, so that answers never take the place of labels.
OutputKind = Literal["answers", "labels"]

_LIST = ".robust-qa-outputs"
_FORMAT = 1  # of a line in it


def check_writable(path: Path, suffixes: Sequence[str], inputs: Iterable[Path] = ()) -> None:
    """For a file that the command adds to. Missing folders will be made."""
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
        if path.exists() and not os.access(path, os.W_OK):
            raise UserError(f"Cannot write {path}: it is read-only; choose a new name.")
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise UserError(f"Cannot write {path}: {folder} is no writable folder; choose another.")


def check_output_path(
    path: Path, suffixes: Sequence[str], inputs: Iterable[Path] = (), kind: OutputKind = "answers"
) -> None:
    """Refuse before the work what `writing_output` would refuse after it."""
    check_writable(path, suffixes, inputs)
    _refuse_to_lose(path, kind)


@contextmanager
def writing_output(path: Path, kind: OutputKind = "answers") -> Iterator[Path]:
    """Yield a draft, which becomes `path` once it is whole."""
    with _blaming_output(path), replacing_file(path) as draft:
        yield draft
        _refuse_to_lose(path, kind)  # a person may have saved it while the command ran
        # Appended, so that commands which write into one folder at once lose no line.
        # In a shared folder the list may be another user's, which must not cost the result.
        with suppress(PermissionError), draft.with_name(_LIST).open("ab") as file:
            file.write(_entry(draft, kind))


def is_output(path: Path, kind: OutputKind = "answers") -> bool:
    """Whether one of our commands wrote the file, and nobody has changed it since."""
    try:
        entries = path.resolve().with_name(_LIST).read_bytes()
        return path.is_file() and _entry(path, kind) in entries
    except OSError:
        return False


def _entry(path: Path, kind: OutputKind) -> bytes:
    return f"{_FORMAT} {kind} {file_digest(path)}\n".encode()


def _refuse_to_lose(path: Path, kind: OutputKind) -> None:
    if not path.exists() or is_output(path, kind):
        return
    if not path.is_file() or path.stat().st_size:  # scripts make an empty file to get a name
        raise UserError(
            f"Choose a new name for --out, or delete {path} first: "
            "this command did not write that file, or it has been changed since."
        )


@contextmanager
def _blaming_output(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise UserError(f"Cannot write {path}: {cause}; choose another place.") from None
