"""Options that several commands share."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from robust_qa.task.examples import encodable

Command = TypeVar("Command", bound=Callable[..., Any])

_UNDECODED = re.compile("[\udc80-\udcff]+")


def typed_text(argument: str) -> str:
    """Under the C locale, Python leaves the bytes of an argument such as 東京 undecoded."""
    return encodable(
        _UNDECODED.sub(
            lambda run: run[0].encode(errors="surrogateescape").decode(errors="replace"), argument
        )
    )


no_export_option = click.option(
    "--no-export",
    is_flag=True,
    envvar="ROBUST_QA_NO_EXPORT",
    help="Answer with the full model. On a CPU the default is its faster int8 export.",
)


def reading_options(command: Command) -> Command:
    """Pass `columns` and `no_answer`, as `read_examples` takes them."""
    columns = click.option(
        "--column",
        "columns",
        multiple=True,
        type=typed_text,
        metavar="ROLE=NAME",
        callback=_parse_columns,
        help="The file's own name for question, context, answer, start, end, id, title, "
        "document, unanswerable, status or annotator. Repeatable.",
    )
    no_answer = click.option(
        "--no-answer",
        "no_answer",
        multiple=True,
        type=typed_text,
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
