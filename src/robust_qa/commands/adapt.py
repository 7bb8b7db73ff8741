"""`robust-qa adapt`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_qa.commands.options import reading_options
from robust_qa.commands.run import kedro_run_command
from robust_qa.locations import project_conf

if TYPE_CHECKING:
    from robust_qa.finetuning.settings import Adaptation


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--documents",
    multiple=True,
    type=click.Path(path_type=Path),
    help="The documents that the rows of a table are about: a file or a folder. Repeatable.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="A folder for the model and its report.",
)
@click.option(
    "--model",
    multiple=True,
    help="A reader to start from. Repeatable, to compare them.  "
    "[default: deepset/roberta-base-squad2]",
)
@click.option(
    "--test",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Other labels, to score on only. Repeatable.",
)
@click.option(
    "--minutes", type=click.FloatRange(0, min_open=True), help="Fit into about this time."
)
@click.option(
    "--onnx/--no-export",
    default=None,
    help="Whether to write the faster int8 export, OUT/model-onnx.  [default: if there is time]",
)
@click.option("--device", help="cpu, cuda, cuda:N or mps.  [default: cuda if there is one]")
@reading_options
def adapt(files: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Learn from FILES, and say whether to use the model.

    FILES hold labelled questions or, with --documents, a table with a row for each document and a
    column for each field.
    """
    from robust_qa.adaptation import procedure
    from robust_qa.model.memory import keep_freed_memory

    keep_freed_memory()
    options["test"] = options["test"] or None
    adapted = procedure.adapt(files, out, settings=_settings(), **options)
    click.echo(f"{adapted.report}\n{adapted.model}\n{adapted.summary}")


def _settings() -> "Adaptation":
    """In a project from `robust-qa init`, those of its conf/adapt."""
    from robust_qa.finetuning.settings import Adaptation

    if not (conf := project_conf()):
        return Adaptation()
    kedro_run_command()
    from robust_qa.studies.execution.config import StudyConfigLoader

    return StudyConfigLoader(conf_source=str(conf), env="adapt").study.adaptation
