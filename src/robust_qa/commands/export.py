"""`robust-qa export`."""

from pathlib import Path

import click

from robust_qa.commands.options import reading_options
from robust_qa.errors import UserError


@click.command()
@click.argument("model")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write.",
)
@click.option(
    "--calibrate",
    "files",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Questions with passages like those to come; no labels are needed. Repeatable.",
)
@click.option("--every-token", is_flag=True, help="Keep unlikely tokens to the last block; slower.")
@reading_options
def export(
    model: str,
    out: Path,
    files: tuple[Path, ...],
    every_token: bool,
    columns: dict[str, str],
    no_answer: tuple[str, ...],
) -> None:
    """Export MODEL, a folder or a hub id, to a small int8 form that answers fast without torch."""
    from robust_qa.hub import locate_model
    from robust_qa.model.export import export_int8
    from robust_qa.model.manifest import (
        MOST_ROUNDING_ERROR,
        exported_files,
        has_no_reader,
        replacing_export,
    )
    from robust_qa.model.memory import keep_freed_memory
    from robust_qa.questions.labels.inputs import read_inputs

    if has_no_reader(Path(model).expanduser()):
        raise UserError(f"Use {model} as it is: it has no reader, and so needs no torch already.")
    if exported_files(Path(model).expanduser()):
        raise UserError(f"{model} is an export already; name the model that it was made from.")
    examples = read_inputs(files, columns, no_answer) if files else []
    source, out = locate_model(model), out.expanduser()

    keep_freed_memory()
    with replacing_export(out, source) as draft:
        error = export_int8(source, draft, examples=examples, every_token=every_token)
    if error > MOST_ROUNDING_ERROR:
        click.echo(f"Check its answers before you use it: {model} suffers from rounding.", err=True)
    click.echo(out)
