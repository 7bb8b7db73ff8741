"""The `robust-qa` command. Commands import their libraries late, so `--help` is instant."""

import logging
from typing import Any

import click

from robust_qa import __version__
from robust_qa.commands.adapt import adapt
from robust_qa.commands.answer import answer
from robust_qa.commands.check import check
from robust_qa.commands.init import init
from robust_qa.commands.plan import plan
from robust_qa.commands.run import run
from robust_qa.commands.score import score
from robust_qa.errors import UserError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, commands=[adapt, answer, check, init, plan, run, score])
@click.version_option(__version__)
@click.help_option("-h", "--help")
def main() -> None:
    """Small extractive QA models for new domains, and an honest account of which tricks helped."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("robust_qa").setLevel(logging.INFO)


if __name__ == "__main__":
    main()
