"""Small model-written tables, learned without a reader."""

import random
import tempfile
from pathlib import Path

from robust_qa.fields.fit import learn_table
from robust_qa.fields.storage import load_fields, save_fields
from robust_qa.fields.text import Text
from robust_qa.finetuning.settings import Adaptation
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Answer, Example, Status

USUAL = [
    "The tenant keeps the premises in good repair.",
    "The landlord may inspect them on giving due notice.",
    "No failure or delay is a waiver of any right.",
    "The rent is paid each month in advance.",
    "Notices must be given in writing at the address above.",
    "The deposit is returned when the tenant has left.",
    "The windows are cleaned in spring and in autumn.",
    "Refuse is collected from the yard behind the house.",
]


def lease(number, *sentences):
    found = [*random.Random(number).sample(USUAL, 5), *sentences]
    random.Random(number).shuffle(found)
    return f"This is the lease of flat number {number} in Mill Yard. " + " ".join(found)


def learn(rows, without=("embedder",), marked=None):
    """`rows` are each document's cells by heading, by its text."""
    examples = [
        Example(
            f"{number}: {heading}",
            heading,
            text,
            tuple(Answer(span, text.index(span)) for span in [(marked or {}).get(text)] if span),
            Status.ANSWERED if cell else Status.UNANSWERABLE,
            values=tuple(filter(None, cell.split("; "))),
        )
        for number, (text, cells) in enumerate(rows.items())
        for heading, cell in cells.items()
    ]
    return learn_table(FieldTable.of(examples), Adaptation(without=("reader", *without)))


def fill(fitted, text):
    """The cells by heading, from the model as it is stored."""
    with tempfile.TemporaryDirectory() as folder:
        save_fields(fitted.fields, Path(folder))
        fields = load_fields(Path(folder))
    return {cell.field: cell for cell in fields.fill([Text.of(text, "new").document], None)[0]}
