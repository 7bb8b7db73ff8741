"""A filled table is the user's own, and only what a person vouches for comes back as a label."""

import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from robust_qa.errors import UserError
from robust_qa.tables.cells import Cell, Row, Value
from robust_qa.tables.reading import read_field_table
from robust_qa.tables.writing import json_rows, write_table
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
        [*HEADINGS, "Confirmed"],
        ["2020-04-03", "a.txt", "", "$1,250.00", "Acme; Birch", "no"],
        ["", "b.txt", "", "$7.50", "'=A1", "no"],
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
        (*HEADINGS, "Confirmed"),
        (datetime(2020, 4, 3), "a.txt", None, 1250, "Acme; Birch", "no"),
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
    assert "put yes under `Confirmed`" in note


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


def test_a_csv_that_was_sorted_and_respelled_abroad_has_only_its_one_change(folder):
    write_table(filled_rows(), path := folder.parent / "out.csv")
    path.write_text(
        "Date;File;Owner;Total;Parties;Confirmed\n;b.txt;;7,5;Cole;no\n"
        '03.04.2020;a.txt;;1.250,00;"Acme; Birch";no\n'
    )
    assert labels(path, folder) == {("b.txt", "Parties"): ("Cole",)}


def edited(folder, **sheets):
    write_table(filled_rows(), path := folder.parent / "out.xlsx")
    book = openpyxl.load_workbook(path)
    for title, cells in sheets.items():
        for place, value in cells.items():
            book[title][place] = value
    book.save(path)
    return path


def test_a_value_that_was_corrected_and_confirmed_in_the_details_is_the_label(folder):
    path = edited(folder, Details={"C6": "$9.00", "E6": "yes"})
    assert labels(path, folder) == {("b.txt", "Total"): ("$9.00",)}


def test_a_swapped_day_another_currency_and_an_own_column_are_labels(folder):
    path = edited(folder, Table={"A2": "2020-03-04", "D2": "€1,250.00", "C3": "Jo"})
    assert list(labels(path, folder).values()) == [("2020-03-04",), ("€1,250.00",), ("Jo",)]


def test_hiding_decimals_corrects_nothing(folder):
    book = openpyxl.load_workbook(path := edited(folder))
    book["Table"]["D3"].number_format, book["Table"]["A2"].number_format = "0", "mmm-yy"
    book.save(path)
    assert labels(path, folder) == {}


@pytest.mark.parametrize("mark", ["Yes", ""])
@pytest.mark.parametrize("with_details", [True, False])
def test_yes_or_a_blank_makes_a_row_a_persons(folder, mark, with_details):
    write_table(filled_rows(), path := folder.parent / "out.csv")
    path.write_bytes(path.read_bytes().replace(b"A1,no", f"A1,{mark}".encode()))
    found = labels(path if with_details else path.rename(folder.parent / "alone.csv"), folder)
    assert {document for document, _ in found} == {"b.txt"}
    assert (found["b.txt", "Parties"], ("b.txt", "Owner") in found) == (("=A1",), False)


def test_predictions_stay_predictions_wherever_they_travel(folder):
    write_table(filled_rows(), path := folder.parent / "out.csv")
    alone = shutil.copy(path, folder.parent / "alone.csv")
    for table in (alone, pd.read_csv(path), pd.DataFrame(filled_rows()), filled_rows()):
        assert labels(table, folder) == {}
    (folder / "a.txt").rename(folder / "z.txt")
    path.write_bytes(path.read_bytes().replace(b"a.txt", b"z.txt"))
    assert labels(path, folder) == {}


@pytest.mark.parametrize("heading", ["Confirmed", ""])
def test_a_register_keeps_its_own_rows_and_not_those_that_were_pasted(folder, heading):
    (path := folder.parent / "register.csv").write_text(
        f"File,Total,Parties,{heading}\na.txt,1250,Acme,\nb.txt,7.5,Birch,no\n"
    )
    assert labels(path, folder) == {("a.txt", "Total"): ("1250",), ("a.txt", "Parties"): ("Acme",)}


def test_a_table_that_was_typed_later_is_the_users_however_well_it_agrees(folder):
    write_table(filled_rows(), folder.parent / "out.csv")
    (own := folder.parent / "true.csv").write_text("File,Total\na.txt,1250\nb.txt,7.5\n")
    assert len(labels(own, folder)) == 2


def test_writing_opens_no_other_table_in_the_folder(tmp_path, monkeypatch):
    write_table(filled_rows(), tmp_path / "monday.csv")
    opened, open_file = [], Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.append(p) or open_file(p, *a, **k))
    write_table(filled_rows(), tmp_path / "tuesday.csv")
    assert opened and not [path for path in opened if "monday" in path.name]


@pytest.mark.parametrize("name", ["filled.csv", "filled.xlsx"])
def test_a_table_that_release_0_5_filled_teaches_nothing(cases, folder, name):
    table = read_field_table(cases / "tables/0.5.0" / name, folder)
    assert not any(example.trainable for example in table.examples)
    assert "predictions (10)" in table.notes[0]


def test_a_table_that_release_0_5_filled_teaches_its_changes_and_its_rows_with_yes(cases, folder):
    book = openpyxl.load_workbook(cases / "tables/0.5.0/filled.xlsx")
    sheet = book["Table"]
    sheet["G1"], sheet["G3"], sheet["C2"], sheet["D2"] = "Confirmed", "yes", 1205, "99.00"
    book.save(path := folder.parent / "old.xlsx")
    found = labels(path, folder)
    assert [heading for name, heading in found if name == "a.txt"] == ["Total", "Balance"]
    assert len(found) == 2 + 5


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_huge_value_and_characters_that_xml_bans_come_back_whole(folder, name):
    text = "A\uffff" + "ab" * 20_000
    cell = Cell("a.txt", "Clause", (Value(text, text, sentence="So\uffff\x01\ud800."),))
    write_table(
        [Row("File", "a.txt", [replace(cell, confirmed=True)])], path := folder.parent / name
    )
    assert labels(path, folder) == {("a.txt", "Clause"): (text,)}


@pytest.mark.skipif(sys.platform != "linux", reason="the limit on a file's size is Linux's")
def test_a_full_disk_ends_in_one_sentence(tmp_path):
    script = """
import pathlib, resource
from robust_qa.tables.cells import Cell, Row
from robust_qa.tables.writing import json_rows, write_table
rows = [Row("File", f"{n}.txt", [Cell(f"{n}.txt", "Date")]) for n in range(200)]
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
try: write_table(rows, pathlib.Path("out.xlsx"))
except Exception as error: print(error)
"""
    run = subprocess.run(
        [sys.executable, "-Bc", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == (
        "Cannot write out.xlsx: file too large; choose another place.\n",
        "",
    )
    assert not list(tmp_path.iterdir())


def test_a_judged_value_has_no_span_and_an_attachment_is_named(tmp_path):
    attached = Value("7", "7", page=2, sentence="Pay 7.", attachment="bill.pdf")
    rows = [
        Row(
            "File",
            "a.eml",
            [Cell("a.eml", "Paid", (Value("No"),)), Cell("a.eml", "Sum", (attached,))],
        )
    ]
    assert [len(line["spans"]) for line in json_rows(rows[0])] == [0, 1]
    write_table(rows, tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book["Table"]["C2"].comment.text.endswith("bill.pdf, Page 2: “Pay 7.”")
    assert [cell.value for cell in book["Details"]["G"]] == ["Attachment", None, "bill.pdf"]


def test_a_field_named_confirmed_keeps_its_column(folder):
    row = Row("File", "a.txt", [Cell("a.txt", "Confirmed", (Value("2020-04-03"),))])
    assert list(row) == ["File", "Confirmed", "Confirmed (row)"]
    assert labels([dict(row)], folder) == {}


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
