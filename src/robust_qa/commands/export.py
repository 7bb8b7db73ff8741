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
@click.option(
    "--every-token", is_flag=True, help="Keep unlikely tokens to the last block; a third slower."
)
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
    from robust_qa.files.folders import replacing_folder
    from robust_qa.hub import locate_model
    from robust_qa.labels.inputs import read_inputs
    from robust_qa.model.device import keep_freed_memory
    from robust_qa.model.export import export_int8
    from robust_qa.model.manifest import SETTINGS, exported_files, files_of_export

    if exported_files(Path(model)):
        raise UserError(f"{model} is an export already; name the model that it was made from.")
    examples = read_inputs(files, columns, no_answer) if files else []
    source, out = locate_model(model), out.expanduser()
    written, earlier = set(files_of_export(source)), set(exported_files(out))
    # Another model's settings would not be overwritten, but this one would answer by them.
    for name in sorted({*written, *SETTINGS} - earlier):
        if (out / name).exists():
            raise UserError(f"{out / name} is not from an earlier export; choose another --out.")

    keep_freed_memory()
    with replacing_folder(out) as draft:
        export_int8(source, draft, examples=examples, every_token=every_token)
    for file in out.iterdir():
        if file.name in earlier - written:
            file.unlink()
    click.echo(out)
