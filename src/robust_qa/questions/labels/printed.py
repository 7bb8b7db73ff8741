"""Lists and objects that JSON, pandas or `datasets` printed into a table's cell."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_LONGEST = 100_000  # characters; a parse tree is a hundred times its text
_FAULTS = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
# numpy prints an array without commas, and Python would join ['a' 'b'] into one string.
_ITEM_AND_GAP = re.compile(
    r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[\]})\d]|None)(\s++(?=['"\[{\w]))?""", re.DOTALL
)


def parsed(cell: Any) -> Any:
    """The list or object, or else the cell as it is."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return cell
    if len(cell) > _LONGEST:
        return cell
    with suppress(*_FAULTS):
        return json.loads(cell, parse_float=str, strict=False)
    with suppress(*_FAULTS), warnings.catch_warnings(action="ignore"):  # about backslashes
        source = _ITEM_AND_GAP.sub(lambda item: item[1] + ("," if item[2] else ""), cell.strip())
        return _literal(ast.parse(source, mode="eval").body)
    return cell


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Call(func=ast.Name(id="array" | "list"), args=[items, *_]):
            return _literal(items)
        case ast.Dict(keys=keys, values=values):
            names = (str(_literal(key)) for key in keys)
            return dict(zip(names, map(_literal, values), strict=True))
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Name(id="null" | "nan") | None:
            return None
    return ast.literal_eval(node)
