"""`robust-qa plan`."""

import click

from robust_qa.commands.run import PASS_THROUGH, kedro_run_command


@click.command(context_settings=PASS_THROUGH, add_help_option=False)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def plan(options: tuple[str, ...]) -> None:
    """Say what `run` would train or reuse, why, and about how long it would take."""
    epilog = "These are the options of `kedro run`. Without --env, it plans the sample study."
    like_run = click.Command(
        "plan", params=kedro_run_command().params, help=plan.help, epilog=epilog
    )
    chosen = like_run.make_context("robust-qa plan", list(options)).params

    from robust_qa.studies.execution.plan import describe_plan, make_plan

    click.echo(describe_plan(make_plan(chosen)))
