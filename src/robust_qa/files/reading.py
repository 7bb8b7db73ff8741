"""From a path to text, within stated limits."""

import gzip
import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from charset_normalizer import from_bytes

from robust_qa.errors import UserError

MB = 2**20
MOST_BYTES = 4096 * MB  # unpacked, for what is streamed: JSON Lines and Parquet
MOST_BYTES_AT_ONCE = 256 * MB  # unpacked, for every other file and for one line
MOST_QUESTIONS = 1_000_000
SPLIT_IT = "split it into smaller files"

_BLOCK = 8 * MB
_CONTAINERS = {b"PAR1": "parquet", b"\x1f\x8b": "gzip"}
_CONTAINERS |= dict.fromkeys([b"PK\x03\x04", b"\xd0\xcf\x11\xe0"], "xlsx")  # or .ods, and .xls
_FOREIGN = {
    b"%PDF-": "a PDF",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"BZh9": "a bzip2 archive",
    b"version https://git-lfs": "a Git LFS pointer, not the data itself",
}


class Unreadable(Exception):
    """A fault in a file and its remedy. `blaming` adds the file's name."""


@contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """Turn whatever a file can do wrong into one sentence that names it."""
    try:
        yield
    except Unreadable as fault:
        raise UserError(f"Cannot read {path}: {fault}.") from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise UserError(f"Cannot read {path}: it is damaged or cut short; get it again.") from None
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise UserError(f"Cannot read {path}: {cause}; name a readable file.") from None
    except MemoryError:
        raise UserError(f"Cannot read {path}: it does not fit in memory; {SPLIT_IT}.") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """For libraries without one error for a damaged file, which raise whatever they hit."""
    try:
        yield
    except (Unreadable, MemoryError):
        raise
    except Exception as error:
        raise Unreadable(f"it is not a sound {kind}; save it again, or as CSV") from error


def too_large(limit: int, remedy: str = SPLIT_IT) -> Unreadable:
    return Unreadable(f"unpacked, it is over the limit of {limit // MB:,} MB; {remedy}")


def container_of(path: Path) -> str:
    """xlsx for any workbook, parquet, gzip or text, by the first bytes."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise Unreadable("it is a pipe or a device; save the data to a file first")
    with path.open("rb") as file:
        head = file.read(32)
    for magic, name in _FOREIGN.items():
        if head.startswith(magic):
            raise Unreadable(f"it is {name}; give the questions as .xlsx, CSV or JSON")
    return next((name for magic, name in _CONTAINERS.items() if head.startswith(magic)), "text")


@dataclass(frozen=True)
class Text:
    """A file's text in blocks of whole lines. A file that can be held at once is one block."""

    first: str
    encoding: str
    rest: Iterable[str] | None = None

    def whole(self) -> str:
        if self.rest is not None:
            raise _only_json_lines()
        return self.first


def open_text(path: Path) -> Text:
    if _unpacked_size(path) <= MOST_BYTES_AT_ONCE:
        with _open_bytes(path) as file:
            return decode(file.read())
    blocks = _blocks(path)
    first = next(blocks)
    return Text(first.first, first.encoding, (block.first for block in blocks))


def decode(data: bytes) -> Text:
    # With one character as its sample, the library cannot judge by how the text looks, which
    # misreads unusual but valid UTF-8: the first of these encodings that fits every byte wins.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
        enable_fallback=False,
    ).best()
    if match is None:
        raise Unreadable("it is not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8")
    return Text(str(match), match.encoding)


def _open_bytes(path: Path) -> BufferedIOBase:
    return gzip.open(path) if container_of(path) == "gzip" else path.open("rb")


def _unpacked_size(path: Path) -> int:
    """Measured before anything is parsed or kept, since gzip's own record of it can lie."""
    size = path.stat().st_size
    if container_of(path) == "gzip":
        with gzip.open(path) as file:
            streamable = file.peek(1).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
            size = 0
            while size <= MOST_BYTES and (block := file.read(MB)):
                size += len(block)
                if size > MOST_BYTES_AT_ONCE and not streamable:
                    raise _only_json_lines()
    if size > MOST_BYTES:
        raise too_large(MOST_BYTES)
    return size


def _blocks(path: Path) -> Iterator[Text]:
    with _open_bytes(path) as file:
        while block := file.read(_BLOCK):
            end_of_line = file.readline(MOST_BYTES_AT_ONCE)
            if len(end_of_line) == MOST_BYTES_AT_ONCE:
                raise _only_json_lines()
            yield decode(block + end_of_line)


def _only_json_lines() -> Unreadable:
    return too_large(MOST_BYTES_AT_ONCE, "split it, or save it as JSON Lines, a question a line")
