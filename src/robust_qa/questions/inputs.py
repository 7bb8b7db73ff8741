"""Questions and passages as Python callers hold them."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from robust_qa.errors import UserError
from robust_qa.task.examples import Example

LONGEST_PASSAGE = 20_000_000  # characters
_ROLES = "question", "context"


def examples_of(rows: Any) -> Iterator[Example]:
    """From pairs, dicts or a DataFrame. Every row gives one example or is refused by name."""
    if hasattr(rows, "columns") and hasattr(rows, "index"):
        labels = (f"the row with index {label!r}" for label in rows.index)
        return map(_example, labels, rows.to_dict("records"))
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise UserError("Give a list of questions with their passages, or call `answer` with one.")
    return (_example(f"row {number}", row) for number, row in enumerate(rows, start=1))


def is_series(value: Any) -> bool:
    """Several things in an order. A dict would give its keys, and a set gives any order."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)


def _example(name: str, row: Any) -> Example:
    named = row._asdict() if hasattr(row, "_asdict") else row  # a row of `itertuples`
    cells = named.items() if hasattr(named, "items") else ()
    by_role = {str(key).strip().lower(): value for key, value in cells}
    if isinstance(row, Mapping) or by_role.keys() >= set(_ROLES):
        texts = [by_role.get(role) for role in _ROLES]
    else:
        texts = list(row) if is_series(row) else []
    if len(texts) != len(_ROLES):
        raise UserError(f"Give a question and a context in {name}, as a pair or a dict.")
    for role, text in zip(_ROLES, texts, strict=True):
        if not isinstance(text, str):
            raise UserError(f"The {role} in {name} is {text!r:.40}, not a text; give one.")
    return Example(name, str(texts[0]), str(texts[1]))


def checked(example: Example) -> Example:
    if len(example.context) > LONGEST_PASSAGE:
        raise UserError(
            f"The passage of {example.id} has {len(example.context):,} characters, and the limit "
            f"is {LONGEST_PASSAGE:,}; split it."
        )
    return example
