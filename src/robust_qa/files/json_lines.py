"""Write JSON Lines."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from robust_qa.files.output import OutputKind, writing_output
from robust_qa.task.examples import encodable

_LINE_SEPARATOR = re.compile("[\x85\u2028\u2029]")


def write_json_lines(
    rows: Iterable[Mapping[str, Any]], path: Path, kind: OutputKind = "answers"
) -> None:
    with writing_output(path, kind) as draft:
        write_lines(rows, draft)


def write_lines(rows: Iterable[Mapping[str, Any]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(map(json_line, rows))


def json_line(value: Any, indent: int | None = None) -> str:
    """Readable, except for the rare characters at which some programs would break the line."""
    text = encodable(json.dumps(value, ensure_ascii=False, indent=indent))
    return _LINE_SEPARATOR.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"
