"""A filled table is the user's own, and only what a person vouches for comes back as a label."""

import csv
import json
import shutil
from datetime import datetime

import openpyxl
import pytest

from robust_qa.errors import UserError
from robust_qa.tables.cells import Cell, Row, Value
from robust_qa.tables.reading import read_field_table
from robust_qa.tables.writing import write_table
from robust_qa.values import DateKind, Kind, NumberKind

HEADINGS = ["Date", "File", "Owner", "Total", "Parties"]
KINDS = {
    "Date": DateKind(),
    "Total": NumberKind(prefix="$", grouping=",", decimals=2),
    "Parties": Kind(),
}


def filled_rows():
    def row(name, *texts):
        cells = [
            Cell(
                name,
                field,
                tuple(Value(v, v, 3, 9, 2, f"It is {v}.") for v in text.split("; ") if v),
                0.5 if field == "Total" else 0.97,
                check=field == "Total",
                kind=KINDS[field],
            )
            for field, text in zip(KINDS, texts, strict=True)
        ]
        return Row("File", name, cells, HEADINGS)

    return [
        row("a.txt", "2020-04-03", "$1,250.00", "Acme; Birch"),
        row("b.txt", "", "$7.50", "=A1"),
    ]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "documents").mkdir()
    for name in "ab":
        (folder / f"{name}.txt").write_text("Acme and Birch owe $1,250.00 or $7.50.")
    return folder


def labels(table, folder):
    examples = read_field_table(table, folder).examples
    return {(e.document, e.question): e.values for e in examples if e.trainable}


def lines(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines(keepends=True)))


def test_a_csv_has_the_users_columns_and_its_details_beside_it(tmp_path):
    summary = write_table(iter(filled_rows()), tmp_path / "out.csv")
    assert lines(tmp_path / "out.csv") == [
        HEADINGS,
        ["2020-04-03", "a.txt", "", "$1,250.00", "Acme; Birch"],
        ["", "b.txt", "", "$7.50", "'=A1"],
    ]
    details = lines(tmp_path / "out.details.csv")
    assert details[2][:8] == [
        "a.txt",
        "Total",
        "$1,250.00",
        "yes",
        "",
        "0.5",
        "2",
        "It is $1,250.00.",
    ]
    assert "Cells to check: 2 of 6, marked in out.details.csv" in summary


def test_a_workbook_has_real_values_colours_and_notes(tmp_path):
    write_table(filled_rows(), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets[0]
    assert list(sheet.values)[:2] == [
        tuple(HEADINGS),
        (datetime(2020, 4, 3), "a.txt", None, 1250, "Acme; Birch"),
    ]
    assert [cell.coordinate for cell in sheet[2] if cell.fill.fill_type] == ["D2"]
    assert sheet["D2"].comment.text == "Check this: 50% sure.\nPage 2: “It is $1,250.00.”"
    assert (sheet["E3"].value, sheet["E3"].data_type) == ("=A1", "s")


def test_json_lines_have_each_values_place(tmp_path):
    write_table(filled_rows(), tmp_path / "out.jsonl")
    found = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert len(found) == 6
    assert (found[2]["document"], found[2]["field"]) == ("a.txt", "Parties")
    assert (found[2]["values"], found[2]["check"]) == (["Acme", "Birch"], False)
    assert [found[2]["spans"][1][key] for key in ("text", "page", "start")] == ["Birch", 2, 3]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_untouched_table_teaches_nothing_and_says_why(folder, name):
    write_table(filled_rows(), path := folder.parent / name)
    assert labels(path, folder) == {}
    (note,) = read_field_table(path, folder).notes
    assert "predictions (6)" in note
    assert "add a column `Confirmed`" in note


def test_a_workbook_keeps_its_changes_and_confirmations_wherever_it_goes(folder):
    write_table(filled_rows(), folder.parent / "out.xlsx")
    book = openpyxl.load_workbook(folder.parent / "out.xlsx")
    book["Table"]["A2"], book["Table"]["D2"] = None, 1205
    book["Table"]["E1"] = "Who signed"
    book["Details"]["E5"] = "yes"
    book["Details"]["C6"] = "$9.00"  # corrected in the wrong sheet
    (folder.parent / "elsewhere").mkdir()
    book.save(path := folder.parent / "elsewhere" / "mine.xlsx")
    assert labels(path, folder) == {
        ("a.txt", "Date"): (),
        ("a.txt", "Total"): ("$1,205.00",),
        ("b.txt", "Date"): (),
    }


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_copy_that_was_sorted_and_respelled_abroad_has_only_its_one_change(folder, name):
    write_table(filled_rows(), folder.parent / name)
    (path := folder.parent / "korrigiert.csv").write_text(
        "Date;File;Owner;Total;Parties\n;b.txt;;7,5;Cole\n"
        '03.04.2020;a.txt;;1.250,00;"Acme; Birch"\n'
    )
    assert labels(path, folder) == {("b.txt", "Parties"): ("Cole",)}


def test_a_confirmed_row_is_labelled_even_without_the_details(folder):
    write_table(filled_rows(), path := folder.parent / "out.csv")
    with path.open("r+", encoding="utf-8-sig", newline="") as file:
        marks = ["Confirmed", "", "Yes"]
        rows = [[*row, mark] for row, mark in zip(lines(path), marks, strict=True)]
        csv.writer(file).writerows(rows)
    (folder.parent / "elsewhere").mkdir()
    for table in (path, shutil.copy(path, folder.parent / "elsewhere")):
        found = labels(table, folder)
        assert {document for document, _ in found} == {"b.txt"}
        assert (found["b.txt", "Date"], found["b.txt", "Parties"]) == ((), ("=A1",))
        assert read_field_table(table, folder).headings == HEADINGS


def test_the_users_own_table_is_no_copy_however_well_it_agrees(folder):
    (own := folder.parent / "true.csv").write_text("File,Total\na.txt,1250\nb.txt,7.5\n")
    write_table(filled_rows(), folder.parent / "out.csv")
    assert len(labels(own, folder)) == 2


def test_extracted_rows_teach_only_what_was_changed(folder):
    rows = filled_rows()
    rows[1]["Total"] = "$8.00"
    assert labels(rows, folder) == {("b.txt", "Total"): ("$8.00",)}


def test_confirmations_in_the_details_are_not_overwritten(tmp_path):
    write_table(filled_rows(), tmp_path / "out.csv")
    details = tmp_path / "out.details.csv"
    details.write_bytes(details.read_bytes().replace(b"yes,,", b"yes,yes,"))
    with pytest.raises(UserError, match="has been changed"):
        write_table(filled_rows(), tmp_path / "out.csv")
