"""Write the results of `robust-qa answer`. A table keeps the rows that the questions came in."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from robust_qa.files.json_lines import json_line, write_json_lines
from robust_qa.files.output import writing_output
from robust_qa.files.spreadsheets import (
    LONGEST_CELL,
    Table,
    escaped,
    table_of,
    write_csv,
    write_workbook,
)
from robust_qa.questions.labels.columns import USUAL_NAMES, name_key
from robust_qa.questions.labels.notes import FileRow
from robust_qa.questions.labels.tools.answer_table import PREDICTION_COLUMNS
from robust_qa.task.examples import Example, Status

logger = logging.getLogger(__name__)

TABLE_SUFFIXES = (".csv", ".xlsx")
ANSWER_SUFFIXES = (".json", ".jsonl", *TABLE_SUFFIXES)

Asked = tuple[Example, Sequence[FileRow]]  # a nested file has no rows


def write_answers(asked: Sequence[Asked], answers: Sequence[Mapping[str, Any]], path: Path) -> None:
    """By the suffix: SQuAD's `{id: text}`, the answers as they are, or a table to correct."""
    match path.suffix.lower():
        case ".json":
            texts = {row["id"]: row["text"] for row in answers}
            with writing_output(path) as new:
                new.write_bytes(json_line(texts, indent=1).encode())
        case ".jsonl":
            write_json_lines(answers, path)
        case ".csv":
            write_csv(_table(asked, answers), path)
            if any(len(example.context) > LONGEST_CELL for example, _ in asked):
                logger.warning("A spreadsheet cuts passages this long in a .csv file; use .xlsx.")
        case _:
            header, rows = _table(asked, answers)
            # Reading takes one apostrophe off, as the sheet may have been a CSV file in between.
            cells = ([escaped(c) if str(c)[:1] == "'" else c for c in row] for row in rows)
            write_workbook({"Answers": (header, cells)}, path)


def _table(asked: Sequence[Asked], answers: Sequence[Mapping[str, Any]]) -> Table:
    names = {"id": "id"}  # each role's column, so that files with different headers line up
    given, predicted = [], []
    for (example, rows), answer in zip(asked, answers, strict=True):
        prediction = {key: answer[key] for key in PREDICTION_COLUMNS if key in answer}
        if "alternatives" in answer:
            prediction["alternatives"] = " | ".join(row["text"] for row in answer["alternatives"])
        for row in rows or [_row_of(example)]:
            given.append(_users_cells(row, example, names))
            predicted.append(prediction | {"confirmed": ""})
    users_columns = ["id", *(name for cells in given for name in cells)]
    to_fill_in = {} if "answer" in names else {"answer": ""}
    merged = [a | b | to_fill_in for a, b in zip(given, predicted, strict=True)]
    return table_of(merged, users_columns)


def _users_cells(row: FileRow, example: Example, names: dict[str, str]) -> dict[str, Any]:
    """Under the user's names, except where the table needs a name for a column of its making."""
    roles = {index: role for role, index in row.roles.items()}
    cells: dict[str, Any] = {}
    for index, cell in enumerate(row.cells):
        name = row.names[index].strip() if index < len(row.names) else ""
        if not name and not cell:
            continue
        taken = name_key(name) in PREDICTION_COLUMNS
        if (role := roles.get(index)) and (role != "id" or name_key(name) == "id"):
            name = names.setdefault(role, USUAL_NAMES[role] if taken else name)
        elif taken or name_key(name) == "id":
            name = f"input_{name}"
        cells[f"{name or 'column'} {index + 1}" if name in cells or not name else name] = cell
    return cells | {"id": example.id, names["context"]: example.context}


def _row_of(example: Example) -> FileRow:
    cells: dict[str, Any] = {"question": example.question, "context": example.context}
    if example.title:
        cells["title"] = example.title
    if len(example.answers) == 1:
        cells |= {"answer": example.answers[0].text, "start": example.answers[0].start}
    elif example.answers:
        cells["answer"] = [{"text": a.text, "answer_start": a.start} for a in example.answers]
    elif example.status is Status.UNANSWERABLE:
        cells["unanswerable"] = "yes"
    roles = {role: index for index, role in enumerate(cells)}
    return FileRow([USUAL_NAMES[role] for role in cells], list(cells.values()), roles)
