"""`robust-qa adapt`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from robust_qa.commands.options import reading_options
from robust_qa.commands.run import kedro_run_command
from robust_qa.locations import project_conf

if TYPE_CHECKING:
    from robust_qa.adaptation.settings import Adaptation


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="A folder for the model and its report.",
)
@click.option(
    "--model",
    multiple=True,
    help="A reader to start from. Repeatable, smallest first.  "
    "[default: deepset/tinyroberta-squad2 and deepset/roberta-base-squad2]",
)
@click.option(
    "--test", type=click.Path(path_type=Path), help="Other labelled questions, to score on only."
)
@click.option(
    "--minutes", type=click.FloatRange(0, min_open=True), help="Fit into about this time."
)
@click.option("--onnx", is_flag=True, help="Also write an int8 export, OUT/model-onnx.")
@click.option("--device", help="cpu, cuda, cuda:N or mps.  [default: cuda if there is one]")
@reading_options
def adapt(files: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Adapt a reader to the labelled questions in FILES, and say how much better it is."""
    from robust_qa.adaptation import procedure
    from robust_qa.model.device import keep_freed_memory

    keep_freed_memory()
    adapted = procedure.adapt(files, out, settings=_settings(), **options)
    click.echo(f"{adapted.report}\n{adapted.model}\n{adapted.summary}")


def _settings() -> "Adaptation":
    """In a project from `robust-qa init`, those of its conf/adapt."""
    from robust_qa.adaptation.settings import Adaptation

    if not (conf := project_conf()):
        return Adaptation()
    kedro_run_command()
    from robust_qa.studies.execution.config import StudyConfigLoader

    return StudyConfigLoader(conf_source=str(conf), env="adapt").study.adaptation
