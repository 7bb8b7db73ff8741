"""Rows that are already in memory, as the values that a JSON file would give."""

from collections.abc import Iterable, Mapping
from typing import Any

from robust_qa.files.json_values import Values
from robust_qa.files.reading import Unreadable

_PANDAS_BLANKS = {"NAType", "NaTType"}  # by name, as pandas need not be installed


def row_values(rows: Iterable[Any]) -> Values:
    """The rows that are not blank, counted from 1."""
    if isinstance(rows, Mapping):  # one question, or a table by column
        yield "the dict", _builtin(rows)
        return
    if hasattr(rows, "itertuples"):
        frame: Any = rows
        if repeated := list(frame.columns[frame.columns.duplicated()]):
            raise Unreadable(f"it has two columns named {repeated[0]!r}; rename one")
        rows = frame.to_dict("records")
    for number, row in enumerate(map(_builtin, rows), 1):
        if not isinstance(row, dict) or any(cell not in (None, "") for cell in row.values()):
            yield f"row {number}", row


def _builtin(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _builtin(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_builtin(inner) for inner in value]
    return None if type(value).__name__ in _PANDAS_BLANKS or value != value else value
