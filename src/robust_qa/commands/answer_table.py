"""`robust-qa answer --documents` without questions: fill in the model's own fields."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from robust_qa.commands.printing import print_json_lines

if TYPE_CHECKING:
    from robust_qa.reader import Reader


def fill_table(
    paths: tuple[Path, ...],
    registers: tuple[Path, ...],
    out: Path | None,
    load_reader: Callable[[], "Reader"],
) -> None:
    from robust_qa.documents import find_documents
    from robust_qa.tables.loading import table_files
    from robust_qa.tables.register import Register
    from robust_qa.tables.writing import check_table_path, json_rows, write_table

    files = find_documents(paths, leave_out=table_files([*registers, *([out] if out else [])]))
    if out:
        check_table_path(out, [*files.values(), *table_files(registers)])
    reader = load_reader()
    fields, register = reader.fields, None
    shape = fields.items.shape if fields and fields.items else None
    if registers and fields:
        register = Register(registers, files, list(fields.columns), fields.document_heading, shape)
        files, shape = register.lacking, register.shape
        if not files:
            click.echo(f"Nothing to fill: {registers[0]} has all of these documents.", err=True)
            return
    rows = reader.fill(files, reader.key)
    if register:
        rows = register.rows(rows)
    if out:
        click.echo(write_table(rows, out, shape), err=True)
        click.echo(out)
    else:
        for row in rows:
            print_json_lines(list(json_rows(row)))
