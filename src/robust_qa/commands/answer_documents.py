"""`robust-qa answer QUESTIONS --documents`."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from robust_qa.commands.printing import print_json_lines

if TYPE_CHECKING:
    from robust_qa.reader import Reader


def ask_documents(
    file: Path | None,
    typed: tuple[str, ...],
    columns: dict[str, str],
    paths: tuple[Path, ...],
    out: Path | None,
    load_reader: Callable[[], "Reader"],
) -> None:
    from robust_qa.documents import find_documents
    from robust_qa.files.output import check_output_path
    from robust_qa.questions.document_outputs import SUFFIXES, write_document_answers
    from robust_qa.questions.documents import answer_files
    from robust_qa.questions.labels.questions import Question, read_questions

    questions = [*(read_questions(file, columns) if file else ()), *map(Question, typed)]
    # Under its own name, an edited table is in the way of the output rather than a document.
    table = out if out and out.suffix.lower() != ".html" else None
    files = find_documents(paths, leave_out=filter(None, [file, table]))
    if out:
        check_output_path(out, SUFFIXES, filter(None, [file, *files.values()]))
    reader = load_reader()
    results = answer_files(reader, questions, files, reader.key)
    if out:
        click.echo(write_document_answers(results, out), err=True)
        click.echo(out)
    else:
        for _, rows in results:
            print_json_lines([asdict(row) for row in rows])
