"""Keep what was made from a document, so that a run that was stopped does no work twice.

It holds the text of people's documents, so only its user can open it, and unused entries expire.
"""

import json
import logging
import os
import time
import zlib
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from robust_qa.files.digests import text_digest
from robust_qa.files.reading import MB
from robust_qa.locations import cache_root

log = logging.getLogger(__name__)

MOST_BYTES = 2048 * MB
MOST_DAYS = 30  # since an entry was last used
_FORMAT = 1  # an entry is a CRC-32 and the bytes that it checks
_WRITES_BETWEEN_PRUNINGS = 500

_writes = count()


def cache_key(*parts: Any) -> str:
    return text_digest(json.dumps([_FORMAT, *parts]))


@cache
def code_version(package: Path) -> str:
    """Changes with any of its source files, so that no entry outlives the code that made it."""
    sources = sorted([*package.rglob("*.py"), *package.rglob("*.toml")])
    return text_digest(b"".join(path.read_bytes() for path in sources))


def load(key: str) -> bytes | None:
    if not (folder := _folder()):
        return None
    try:
        entry = (path := folder / key[:2] / key).read_bytes()
        os.utime(path)
    except OSError:
        return None
    value = entry[4:]
    return value if value and entry[:4] == _checksum(value) else None


def store(key: str, value: bytes) -> None:
    """A cache that cannot be written costs time, but never the run."""
    if not (folder := _folder()):
        return
    try:
        (folder / key[:2]).mkdir(exist_ok=True)
        # Half an entry fails its checksum, so there is no need to wait for the disk.
        with (folder / key[:2] / key).open("wb") as file:
            file.writelines([_checksum(value), value])
    except OSError as error:
        _warn_once(folder, error.strerror)
    if next(_writes) % _WRITES_BETWEEN_PRUNINGS == 0:
        prune(folder)


def prune(folder: Path) -> None:
    entries = []
    for path in folder.glob("??/*"):
        with suppress(OSError):  # another run may be pruning too
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    total, oldest = 0, time.time() - MOST_DAYS * 24 * 3600
    for used, size, path in sorted(entries, reverse=True):
        total += size
        if total > MOST_BYTES or used < oldest:
            with suppress(OSError):
                path.unlink()


def _folder() -> Path | None:
    if os.environ.get("ROBUST_QA_NO_CACHE"):
        return None
    folder = cache_root() / "documents"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)  # which fails on a folder of somebody else's
    except OSError as error:
        _warn_once(folder, error.strerror)
        return None
    return folder


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)


@cache
def _warn_once(folder: Path, cause: str | None) -> None:
    log.warning(
        "Set ROBUST_QA_CACHE to a folder of your own, so that a stopped run can go on; "
        "%s cannot be written (%s).",
        folder,
        cause,
    )
