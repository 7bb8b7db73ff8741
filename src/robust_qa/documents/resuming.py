"""Keep each document's finished rows, so that a command that was stopped goes on from there."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from robust_qa.documents import Document, cache
from robust_qa.questions.steps import windows_to_read
from robust_qa.task.examples import Example

Rows = list[dict[str, Any]]  # of JSON values

_PROBE = Example("probe", "Who signed it?", "Ada Quist signed the lease in Leith on 4 May 2021.")


def reader_key(reader: Any) -> str:
    """It changes with whatever could change a `Reader`'s answers: weights, settings or our code.

    Logits on one passage tell any two models apart, and cost less than reading their weights.
    """
    logits = reader.predict(windows_to_read([_PROBE], reader.tokenizer, reader.settings))
    rest = {key: part for key, part in vars(reader).items() if key not in ("predict", "tokenizer")}
    described = json.dumps([logits, rest], default=_as_json)
    return cache.cache_key(described, cache.code_version(Path(__file__).parents[1]))


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return getattr(value, "__dict__", None) or repr(value)


def finished_rows(
    key: str | None, document: Document, asked: Any, work: Callable[[], Rows]
) -> Rows:
    """What `work` gave before for this `reader_key`, document and JSON value, or what it gives now.

    Without a key nothing is kept.
    """
    if key is None:
        return work()
    read = document.name, document.text, document.page_starts, document.scanned_pages
    entry = cache.cache_key("rows", key, asked, *read, document.warnings)
    if (stored := cache.load(entry)) is None:
        cache.store(entry, stored := json.dumps(work()).encode())
    return json.loads(stored)
