"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def reading_options(command: Command) -> Command:
    """Pass `columns` and `no_answer`, as `read_examples` takes them."""
    columns = click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="ROLE=NAME",
        callback=_parse_columns,
        help="The file's own name for question, context, answer, start, end, id, title, "
        "unanswerable or status. Repeatable.",
    )
    no_answer = click.option(
        "--no-answer",
        "no_answer",
        multiple=True,
        metavar="TEXT",
        help="An answer that stands for none, such as N/A. Repeatable.",
    )
    return columns(no_answer(command))


def _parse_columns(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        role, _equals, name = (part.strip() for part in pair.partition("="))
        if not (role and name):
            raise click.BadParameter(f"write {pair!r} as ROLE=NAME, such as context=review.")
        if columns.setdefault(role.lower(), name) != name:
            raise click.BadParameter(f"{role} is given two columns; keep one.")
    return columns
