"""Settings, arrays, files and code as JSON values that change when they do."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from robust_qa.files.digests import file_digest, text_digest
from robust_qa.files.store.code import code_digest, script_digest
from robust_qa.flat_settings import flat_fields


def file_contents(path: Path) -> str:
    """Of a Python file, the code alone, so that a comment changes nothing."""
    return script_digest(path) if path.suffix == ".py" and path.is_file() else path_digest(path)


def described(value: Any, file: Callable[[Path], str] = file_contents) -> Any:
    """Fields at their defaults are left out, so that a new field changes nothing."""
    if callable(value):
        return code_digest(value)
    if is_dataclass(value):
        return {
            field.name: described(inner, file)
            for field, inner in flat_fields(value)
            if field.default is MISSING or inner != field.default
        }
    if isinstance(value, Mapping):
        return {str(key): described(inner, file) for key, inner in value.items()}
    if isinstance(value, tuple | list):
        return [described(inner, file) for inner in value]
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, np.ndarray):
        return text_digest(value.tobytes())
    return file(value) if isinstance(value, Path) else value


def digest(value: Any) -> str:
    return text_digest(json.dumps(described(value), sort_keys=True))


def leaves(tree: Any, *path: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value of nested dictionaries, with the keys that lead to it."""
    if isinstance(tree, dict):
        for key, inner in tree.items():
            yield from leaves(inner, *path, key)
    else:
        yield path, tree


def path_digest(path: Path) -> str:
    if path.is_dir():
        files = sorted(p for p in path.iterdir() if not p.name.startswith("."))
        return ";".join(f"{file.name}:{path_digest(file)}" for file in files)
    if not path.exists():
        return "missing"
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _file_digest(path: Path, *_state: int) -> str:
    """Read once for each state of the file, however many steps take it."""
    return file_digest(path)
