"""Keep each document's finished rows, so that a command that was stopped goes on from there."""

import json
from collections.abc import Callable
from typing import Any

from robust_qa.documents import Document, cache

Rows = list[dict[str, Any]]  # of JSON values


def finished_rows(
    key: str | None, document: Document, asked: Any, work: Callable[[], Rows]
) -> Rows:
    """What `work` gave before for this `Reader.key`, document and JSON value, or what it gives now.

    Without a key nothing is kept.
    """
    if key is None:
        return work()
    read = document.name, document.text, document.page_starts, document.scanned_pages
    entry = cache.cache_key("rows", key, asked, *read, document.warnings, document.attachments)
    if (stored := cache.load(entry)) is None:
        cache.store(entry, stored := json.dumps(work()).encode())
    return json.loads(stored)
