"""`robust-qa run`: Kedro's own command, made to work in any folder."""

import os
from pathlib import Path

import click

from robust_qa.locations import conf_source

PASS_THROUGH = {"ignore_unknown_options": True}


def kedro_run_command() -> click.Command:
    # Kedro reads this when it is first imported.
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(conf_source() / "logging.yml"))
    from kedro.framework.cli.project import run as kedro_run
    from kedro.utils import find_kedro_project

    from robust_qa.studies.execution.project import open_project

    open_project(find_kedro_project(Path.cwd()) or Path.cwd())
    return kedro_run


@click.command(context_settings=PASS_THROUGH, add_help_option=False)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def run(options: tuple[str, ...]) -> None:
    """Run a study, with the options of `kedro run`."""
    kedro_run_command().main(list(options), prog_name="robust-qa run", standalone_mode=False)
