"""Line items, learned from a few bills in plain text."""

import random
from pathlib import Path

import pytest

from robust_qa.documents import Document
from robust_qa.fields.filling import row_of
from robust_qa.fields.fit import learn_table
from robust_qa.fields.storage import load_fields, save_fields
from robust_qa.finetuning.settings import Adaptation
from robust_qa.tables.items import ItemShape, ItemTable
from robust_qa.tables.reading import FieldTable

HEADINGS = ["Item", "Qty", "Price", "Amount"]
GOODS = ["Oak beams", "Nails", "Roof felt", "Wood glue", "Brass door hinges", "Sand", "Pine boards"]
HEAD = "Description | Qty | Unit price | Amount"


def item(name, quantity, price):
    return dict(
        zip(HEADINGS, [name, str(quantity), f"{price:.2f}", f"{quantity * price:.2f}"], strict=True)
    )


def bill(items, name="new.txt", total=None, between=()):
    lines = [" | ".join(row.values()) for row in items]
    lines[1:1] = between
    total = sum(float(row["Amount"]) for row in items) if total is None else total
    text = "\n".join(["Tarn Timber", "Invoice 5521", HEAD, *lines, f"Total due | {total:.2f}\n"])
    return Document(name, Path(name), text + "Please pay within 30 days.\n")


@pytest.fixture(scope="module")
def fitted():
    rng, rows, documents = random.Random(0), {}, {}
    for number in range(16):
        name = f"{number}.txt"
        rows[name] = [
            item(rng.choice(GOODS), rng.randint(1, 12), rng.randint(100, 9000) / 100)
            for _ in range(rng.randint(2, 5))
        ]
        details = [f"Delivered on {rng.randint(1, 28)} May"] * (number % 2)
        documents[name] = bill(rows[name], name, between=details)
    items = ItemTable(HEADINGS, rows, ItemShape("file", ["document", *HEADINGS]))
    table = FieldTable([], ["document"], "document", [], documents, items=items)
    return learn_table(table, Adaptation(without=("reader",)))


def filled(fields, document):
    return row_of(fields, document.name, fields.fill([document], None)[0]).items


def texts(rows):
    return [{heading: row[heading] for heading in HEADINGS} for row in rows]


def test_equal_rows_are_kept_in_the_documents_order(fitted):
    items = [item("Slate tiles", 2, 275), item("Slate tiles", 2, 275), item("Lime", 1, 450)]
    rows = filled(fitted.fields, bill(items))
    assert texts(rows) == items
    assert [row.cells["Qty"].row for row in rows] == [1, 2, 3]


def test_a_saved_model_fills_alike(fitted, tmp_path):
    save_fields(fitted.fields, tmp_path)
    loaded, document = load_fields(tmp_path), bill([item("Lime", 3, 4.5), item("Sand", 1, 9)])
    assert loaded.fill([document], None) == fitted.fields.fill([document], None)
    assert loaded.items.shape == fitted.fields.items.shape
