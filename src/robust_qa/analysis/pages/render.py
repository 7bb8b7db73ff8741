"""Fill a template. Everything is escaped, and figures are images, so users' text stays text."""

import base64
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from robust_qa.analysis.cells import is_numeric, text_rows
from robust_qa.analysis.verdicts import gain_in_words

# Named here, so that a change to one of them reaches the receipts.
SHARED_TEMPLATES = "page.html", "parts.html"
ADAPT_TEMPLATE = "adapt.html"
EXPORT_TEMPLATE = "export.html"


def render(template: str | Path, **values: Any) -> str:
    """`template` is the name of one in this folder, or the whole path of another."""
    path = Path(__file__).parent / template
    environment = Environment(
        loader=FileSystemLoader([path.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        is_numeric=is_numeric,
        text_rows=text_rows,
        gain_in_words=gain_in_words,
        version=version("robust-qa"),
    )
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    return environment.get_template(path.name).render(**values)
