"""Line items, learned from a few bills in plain text."""

import random
from pathlib import Path

import pytest

from robust_qa.documents import Document
from robust_qa.errors import UserError
from robust_qa.fields.filling import row_of
from robust_qa.fields.fit import learn_table
from robust_qa.fields.items.fit import learn_items
from robust_qa.fields.items.locating import located
from robust_qa.fields.items.tokens import Tokens
from robust_qa.fields.storage import load_fields, save_fields
from robust_qa.fields.text import Text
from robust_qa.finetuning.settings import Adaptation
from robust_qa.tables.items import ItemShape, ItemTable
from robust_qa.tables.reading import FieldTable
from robust_qa.values import DateKind, Kind, NumberKind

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


def test_a_cell_has_its_place_and_rows_that_add_up_have_no_mark(fitted):
    document = bill([item("Lime", 3, 4.5), item("Oak beams", 12, 80.25)])
    rows = filled(fitted.fields, document)
    (value,) = rows[1].cells["Amount"].values
    assert document.text[value.start : value.end] == "963.00"
    assert [cell.field for row in rows for cell in row.cells.values() if cell.check] == []


def test_details_are_no_rows_and_a_table_goes_on_under_a_repeated_heading(fitted):
    items = [item("Lime", 3, 4.5), item("Nails", 2, 1.25), item("Sand", 7, 9)]
    between = ["Delivered on 3 May", "Page 2", HEAD]
    assert texts(filled(fitted.fields, bill(items, between=between))) == items


def test_rows_that_miss_the_total_are_marked(fitted):
    rows = filled(fitted.fields, bill([item("Lime", 3, 4.5), item("Sand", 7, 9)], total=95.5))
    assert all(row.cells["Amount"].check for row in rows)
    assert "missing" in rows[0].cells["Amount"].reason


def test_a_row_that_does_not_multiply_is_marked(fitted):
    items = [item("Lime", 3, 4.5), item("Sand", 7, 9) | {"Qty": "2"}]
    first, second = filled(fitted.fields, bill(items))
    assert not first.cells["Qty"].check
    assert second.cells["Qty"].check
    assert second.cells["Qty"].reason == "Qty times Price does not give Amount."


def test_a_credit_keeps_its_minus_although_no_label_had_one(fitted):
    rows = filled(fitted.fields, bill([item("Lime", 3, 4.5), item("Sand", 1, -9)]))
    assert rows[1]["Amount"] == "-9.00"


@pytest.mark.parametrize("text", [" | \n", "Hello", "Thank you for your order."])
def test_a_document_without_rows_gets_one_empty_row_to_check(fitted, text):
    (row,) = filled(fitted.fields, Document("letter.txt", Path("letter.txt"), text))
    assert all(cell.check and not cell.values for cell in row.cells.values())


def test_the_report_has_figures_of_held_out_rows(fitted):
    figures = fitted.findings.choice["line_items"]
    assert figures["rows_f1"] > 90
    assert list(figures["by_column"]) == HEADINGS


def test_what_the_tagger_sees_of_a_number_is_not_its_digits():
    one, other = (
        Text.of(f"Lime | {day} | {amount}")
        for day, amount in [("03/05/21", "14.50"), ("28/11/19", "97.25")]
    )
    kinds = [DateKind(), NumberKind()]
    assert (Tokens(one, kinds).features == Tokens(other, kinds).features).all()


def test_a_wrapped_cell_is_found_under_its_start_and_a_one_in_its_column():
    lines = [
        "No  Goods       Qty",
        "1   Brass door  1",
        "    hinges",
        "2   Nails 1 in  1",
        "3   Sand        4",
    ]
    tokens = Tokens(Text.of("\n".join(lines)), [Kind(), NumberKind()])
    labels = [{0: "Brass door hinges", 1: "1"}, {0: "Nails 1 in", 1: "1"}, {0: "Sand", 1: "4"}]
    ((first, second, _),) = located([(tokens, labels)])
    assert first == {0: (4, 5, 7), 1: (6,)}
    assert second == {0: (9, 10, 11), 1: (12,)}


def test_a_column_that_is_not_printed_stays_empty_and_marked(monkeypatch):
    monkeypatch.setattr("robust_qa.fields.items.tagger._STEPS", 60)
    bought = {f"{n}.txt": [item("Lime", n, 4), item("Sand", 2, n + 0.5)] for n in range(1, 9)}
    rows = {name: [row | {"Account": "Materials"} for row in own] for name, own in bought.items()}
    table = ItemTable([*HEADINGS, "Account"], rows, ItemShape("file", []))
    items = learn_items(table, {name: bill(own, name) for name, own in bought.items()}).items
    cells = items.fill(Text(bill(bought["3.txt"])))
    accounts = [(cell.text, cell.confidence < 0.9) for cell in cells if cell.field == "Account"]
    assert accounts == [("", True)] * 2


def test_items_that_stand_nowhere_are_refused():
    documents = {f"{n}.txt": bill([item("Lime", n, 4)], f"{n}.txt") for n in range(1, 6)}
    table = ItemTable(
        ["Item"], {name: [{"Item": "Tea"}] for name in documents}, ItemShape("file", [])
    )
    with pytest.raises(UserError, match="found in only 0"):
        learn_items(table, documents)
