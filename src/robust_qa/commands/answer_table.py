"""`robust-qa answer --documents` without questions: fill in the model's own fields."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from robust_qa.commands.printing import print_json_lines

if TYPE_CHECKING:
    from robust_qa.reader import Reader


def fill_table(
    paths: tuple[Path, ...], out: Path | None, load_reader: Callable[[], "Reader"]
) -> None:
    from robust_qa.documents import find_documents
    from robust_qa.tables.predictions import details_path
    from robust_qa.tables.writing import check_table_path, json_rows, write_table

    files = find_documents(paths, leave_out=[out, details_path(out)] if out else [])
    if out:
        check_table_path(out, files.values())
    reader = load_reader()
    rows = reader.fill(files, reader.key)
    if out:
        click.echo(write_table(rows, out), err=True)
        click.echo(out)
    else:
        for row in rows:
            print_json_lines(list(json_rows(row)))
