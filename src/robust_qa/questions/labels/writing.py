"""Write examples for programs to read."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from robust_qa.files.atomic import replacing_file
from robust_qa.files.json_lines import write_lines
from robust_qa.task.examples import Example


def write_examples(examples: Iterable[Example], path: Path) -> None:
    """The flat Hugging Face layout with `status`, which reads back to the same examples."""
    with replacing_file(path) as draft:
        write_lines(map(example_row, examples), draft)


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
