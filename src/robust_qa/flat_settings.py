"""Settings are split by job, but people write and read the keys of all parts side by side."""

from collections.abc import Iterator
from dataclasses import Field, fields
from typing import Any

INLINE = {"inline": True}  # the metadata of a field whose own fields stand in its place


def flat_fields(settings: Any) -> Iterator[tuple[Field, Any]]:
    for field in fields(settings):
        value = getattr(settings, field.name)
        yield from flat_fields(value) if field.metadata == INLINE else [(field, value)]


def by_key(settings: Any) -> dict[str, Any]:
    return {field.name: value for field, value in flat_fields(settings)}
