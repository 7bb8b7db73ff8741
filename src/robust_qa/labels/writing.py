"""Write examples and predictions for programs to read."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from robust_qa.files.atomic import replacing_file
from robust_qa.files.output import OutputKind, writing_output
from robust_qa.task.examples import Example, encodable

_LINE_SEPARATOR = re.compile("[\x85\u2028\u2029]")


def write_examples(examples: Iterable[Example], path: Path) -> None:
    """The flat Hugging Face layout with `status`, which reads back to the same examples."""
    with replacing_file(path) as draft:
        _write_lines(map(example_row, examples), draft)


def example_row(example: Example) -> dict[str, Any]:
    row = {
        "id": example.id,
        "title": example.title,
        "question": example.question,
        "context": example.context,
        "answers": {
            "text": [answer.text for answer in example.answers],
            "answer_start": [answer.start for answer in example.answers],
        },
        "status": example.status,
    }
    optional = {
        "document": example.document,
        "values": list(example.values),
        "chosen_by_doubt": example.chosen_by_doubt,
    }
    return row | {key: value for key, value in optional.items() if value}


def write_json_lines(
    rows: Iterable[Mapping[str, Any]], path: Path, kind: OutputKind = "answers"
) -> None:
    with writing_output(path, kind) as draft:
        _write_lines(rows, draft)


def _write_lines(rows: Iterable[Mapping[str, Any]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(map(json_line, rows))


def write_squad_predictions(predictions: Mapping[str, str], path: Path) -> None:
    with writing_output(path) as new:
        new.write_bytes(json_line(predictions, indent=1).encode())


def json_line(value: Any, indent: int | None = None) -> str:
    """Readable, except for the rare characters at which some programs would break the line."""
    text = encodable(json.dumps(value, ensure_ascii=False, indent=indent))
    return _LINE_SEPARATOR.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"
