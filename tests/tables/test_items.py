"""Line items are recognised in a table, and come back in its shape."""

import csv
import json
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from robust_qa import adapt
from robust_qa.__main__ import main
from robust_qa.adaptation.inputs import read_labels
from robust_qa.tables.scoring import score_tables

GOODS = "Oak plank", "Brass hinge", "Wood glue", "Sand paper", "Steel screw"
SELLERS = "Acme Tools", "Birch Freight", "Cobalt Works"


def invoices(folder, numbers):
    """Writes the documents, and gives their table and that of their items."""
    folder.mkdir()
    own, items = [], []
    for n in numbers:
        name, seller = f"bill{n}.txt", SELLERS[n % 3]
        lines = [
            (GOODS[(n + k) % 5], str(1 + (n + k) % 4), f"{7 * n + 13 * k}.50")
            for k in range(n % 3 + 1)
        ]
        lines += lines[-1:] * (n % 4 == 0)  # the same again
        rows = "\n".join(map(" | ".join, lines))
        text = f"Invoice INV-{n}7\nSeller: {seller}\n\nItem | Qty | Amount\n{rows}\n\nThank you."
        (folder / name).write_text(text)
        own.append({"File": name, "Number": f"INV-{n}7", "Seller": seller})
        items += [{"File": name, "Item": a, "Qty": b, "Amount": c} for a, b, c in lines]
    return pd.DataFrame(own), pd.DataFrame(items)


def saved(shape, own, items, folder):
    folder.mkdir()
    if shape == "sheet":
        with pd.ExcelWriter(folder / "table.xlsx") as book:
            own.to_excel(book, sheet_name="Invoices", index=False)
            items.to_excel(book, sheet_name="Lines", index=False)
        return [folder / "table.xlsx"]
    flat = own.merge(items)
    first_only = flat.mask(flat["File"].duplicated(), flat.assign(File="", Number="", Seller=""))
    frames = {"file": [items, own], "flat": [flat], "alone": [items], "first only": [first_only]}
    for number, frame in enumerate(frames[shape]):
        frame.to_csv(folder / f"{number}.csv", index=False)
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    return folder, invoices(folder / "old", range(10, 22)), invoices(folder / "new", range(31, 34))


@pytest.fixture(scope="module", params=["sheet", "flat", "alone"])
def learned(request, office):
    folder, old, new = office
    shape = request.param
    tables, test = saved(shape, *old, folder / shape), saved(shape, *new, folder / f"{shape}-true")
    documents = [folder / "old", folder / "new"]
    return shape, adapt(tables, folder / f"{shape}-out", documents=documents, test=test), test[0]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def fill(office, learned, out):
    run("answer", "--documents", office[0] / "new", "--model", learned[1].model, "--out", out)
    return out


def read(tables, documents):
    examples, table = read_labels(tables, documents, {}, ())
    return {(e.document, e.question): e.values for e in examples if e.trainable}, table


def as_items(frame):
    return {
        name: rows.drop(columns="File").to_dict("records") for name, rows in frame.groupby("File")
    }


@pytest.mark.parametrize("shape", ["sheet", "file", "flat", "first only", "alone", "frames"])
def test_items_are_found_in_any_shape_with_equal_rows_kept(office, tmp_path, shape):
    folder, (own, items), _ = office
    tables = [own, items] if shape == "frames" else saved(shape, own, items, tmp_path / "t")
    labels, table = read(tables, folder / "old")
    assert (table.items.rows, table.notes) == (as_items(items), [])
    places = {"frames": "file", "file": "file", "sheet": "sheet"}
    assert table.items.shape.place == places.get(shape, "flat")
    if shape != "alone":
        assert (len(labels), labels["bill11.txt", "Seller"]) == (24, ("Cobalt Works",))


def test_one_column_with_several_values_is_a_list(office):
    folder, (own, items), _ = office
    labels, table = read(own.merge(items[["File", "Item"]]), folder / "old")
    assert (table.items, labels["bill10.txt", "Item"]) == (None, ("Oak plank", "Brass hinge"))


def test_one_document_that_was_entered_twice_makes_no_items(office):
    folder, (own, _), _ = office
    twice = pd.concat([own, own[:1].assign(Number="INV-1", Seller="Dune")], ignore_index=True)
    assert read(twice, folder / "old")[1].items is None


def test_dashes_say_that_a_document_has_no_items_and_no_line_says_nothing(office):
    folder, (own, items), _ = office
    none = pd.DataFrame([["bill10.txt", "-", "-", "-"]], columns=items.columns)
    rows = read([own, pd.concat([none, items[5:]], ignore_index=True)], folder / "old")[
        1
    ].items.rows
    assert (rows["bill10.txt"], "bill11.txt" in rows) == ([], False)


@pytest.mark.parametrize("name", ["filled.xlsx", "filled.csv", "filled.jsonl"])
def test_score_gives_for_each_output_what_the_test_option_reported(office, learned, tmp_path, name):
    _, adapted, true = learned
    filled = fill(office, learned, tmp_path / name)
    scores = json.loads(run("score", true, filled, "--json").stdout)
    reported = adapted.test.set_index("field")["F1"]
    assert scores["items"]["rows_f1"] == reported["line items, whole rows"] == 100
    assert scores.get("f1") == reported.get("all fields")
    assert "line items   F1 100.0 over 7 whole rows" in run("score", true, filled).stdout


def test_items_come_back_in_their_shape(office, learned, tmp_path):
    book = openpyxl.load_workbook(fill(office, learned, tmp_path / "filled.xlsx"))
    sheet = book["Lines" if learned[0] == "sheet" else "Table"]
    own = ("Number", "Seller") if learned[0] == "flat" else ()
    header, first, *_ = sheet.values
    assert header == ("File", *own, "Item", "Qty", "Amount", "Confirmed")
    assert first[-4:] == ("Brass hinge", 4, 217.5, "no")
    assert "Brass hinge" in sheet[2][-2].comment.text
    fill(office, learned, tmp_path / "filled.csv")
    assert (tmp_path / "filled.items.csv").exists() == (learned[0] == "sheet")
    lines = fill(office, learned, tmp_path / "filled.jsonl").read_text().splitlines()
    rows = [line.get("row") for line in map(json.loads, lines) if line["field"] == "Item"]
    assert rows == [1, 2, 1, 2, 3, 4, 1]


def test_only_the_confirmed_documents_teach_their_items(office, learned, tmp_path):
    filled = fill(office, learned, tmp_path / "filled.csv")
    labels, table = read(filled, office[0] / "new")
    assert (labels, table.items) == ({}, None)
    assert read(learned[1].reader.extract(office[0] / "new"), office[0] / "new")[1].items is None

    path = tmp_path / "filled.items.csv" if learned[0] == "sheet" else filled
    frame = pd.read_csv(path, dtype=str)
    frame.loc[:2, "Confirmed"], frame.loc[0, "Qty"] = "yes", "40"  # and one of the next one's four
    frame.drop(index=1).to_csv(path, index=False)
    table = read(filled, office[0] / "new")[1]
    assert table.items.rows == {
        "bill31.txt": [{"Item": "Brass hinge", "Qty": "40", "Amount": "217.50"}]
    }
    assert "confirm all of its lines" in table.notes[-1]


@pytest.mark.parametrize("learned", ["flat"], indirect=True)
def test_an_invoices_own_cell_may_be_corrected_in_any_one_of_its_lines(office, learned, tmp_path):
    filled = fill(office, learned, tmp_path / "filled.csv")
    frame = pd.read_csv(filled, dtype=str)
    frame.loc[1, "Seller"] = "Dune"
    frame.to_csv(filled, index=False)
    assert read(filled, office[0] / "new")[0] == {("bill31.txt", "Seller"): ("Dune",)}


@pytest.mark.parametrize("learned", ["sheet"], indirect=True)
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_saving_in_libreoffice_changes_no_cell_and_confirms_none(office, learned, tmp_path, ending):
    filled = fill(office, learned, tmp_path / "filled.xlsx")
    profile = f"-env:UserInstallation={(office[0] / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        ending,
        "--outdir",
        tmp_path / "saved",
    ]
    subprocess.run([*command, filled], check=True, capture_output=True)
    again = tmp_path / "saved" / f"filled.{ending}"
    labels, table = read(again, office[0] / "new")
    assert (labels, table.items) == ({}, None)
    scores = score_tables(filled, again)
    assert scores["f1"] == scores["items"]["rows_f1"] == 100
    if ending == "xlsx":
        before, after = (
            [list(s.values) for s in openpyxl.load_workbook(p)] for p in (filled, again)
        )
        assert before == after


@pytest.mark.parametrize("learned", ["flat"], indirect=True)
def test_a_flat_register_gets_the_lines_of_its_new_documents(office, learned, tmp_path):
    own, items = office[2]
    own.merge(items).iloc[:6, ::-1].to_csv(register := tmp_path / "register.csv", index=False)
    options = "--model", learned[1].model, "--table", register, "--out", tmp_path / "new.csv"
    run("answer", "--documents", office[0] / "new", *options)
    assert list(csv.reader((tmp_path / "new.csv").read_text("utf-8-sig").splitlines())) == [
        ["Amount", "Qty", "Item", "Seller", "Number", "File", "Confirmed"],
        ["231.50", "2", "Sand paper", "Acme Tools", "INV-337", "bill33.txt", "no"],
    ]


def test_what_the_lines_repeat_gives_way_to_a_documents_own_row(office):
    folder, (own, items), _ = office
    labels, _ = read([own[:1].assign(Seller="Dune"), own.merge(items)], folder / "old")
    assert labels == read(own, folder / "old")[0] | {("bill10.txt", "Seller"): ("Dune",)}


def test_frames_with_a_test_and_an_empty_column_of_items_warn_of_no_file(office, tmp_path, caplog):
    folder, (own, items), new = office
    documents = [folder / "old", folder / "new"]
    adapted = adapt([own, items.assign(Tax="")], tmp_path, documents=documents, test=list(new))
    assert "without a row" not in caplog.text
    assert adapted.summary.endswith("On your 7 test line items, F1 is 100.0.")
