"""Results on standard output."""

import codecs
import json
import sys
from typing import Any

import click


def print_json_lines(rows: list[dict[str, Any]]) -> None:
    """Escaped unless the output is UTF-8, so that it is sound JSON wherever it is sent."""
    escape = codecs.lookup(sys.stdout.encoding or "ascii").name != "utf-8"
    click.echo("\n".join(json.dumps(row, ensure_ascii=escape) for row in rows))
