"""A table of fields gives the same labels however an office keeps it."""

from datetime import date

import openpyxl
import pandas as pd
import pytest

from robust_qa.errors import UserError
from robust_qa.tables.reading import is_field_table, read_field_table
from robust_qa.task.examples import Status

CLEAN = "document,Date,Parties\nacme.txt,2014-12-11,Acme; Birch\nbirch.txt,,Birch\n"
LABELS = {
    ("acme.txt", "Date"): ("2014-12-11",),
    ("acme.txt", "Parties"): ("Acme", "Birch"),
    ("birch.txt", "Date"): (),
    ("birch.txt", "Parties"): ("Birch",),
}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "contracts").mkdir()
    (folder / "acme.txt").write_text("Made on 11 December 2014 by Acme and Birch.")
    (folder / "birch.txt").write_text("Made by Birch.")
    return folder


def read(folder, text):
    (path := folder.parent / "table.csv").write_text(text)
    return read_field_table(path, folder)


def labels(table):
    return {(e.document, e.question): e.values for e in table.examples if e.trainable}


def test_each_cell_is_an_example_of_its_document(folder):
    table = read(folder, CLEAN)
    assert labels(table) == LABELS
    assert [e.status for e in table.examples][1:3] == [Status.ANSWERED, Status.UNANSWERABLE]
    assert table.examples[2].context == "Made by Birch."
    assert (table.headings, table.notes) == (["document", "Date", "Parties"], [])


@pytest.mark.parametrize(
    "text",
    [
        f"Contracts\nExported by,Nora\n\n{CLEAN}",
        'Our NDAs;;\nDate;Vertrag;Parties\n2014-12-11;ACME;"Acme\nBirch"\nn/a;Birch;Birch\n',
        "\tDate\tParties\nC:\\contracts\\acme.TXT\t2014-12-11\tAcme;Birch;\nbirch\t-\t Birch \n",
        "File,Date,Parties\nacme.txt,2014-12-11,Acme\nacme.txt,,Birch\nbirch.txt,,Birch\n",
        "Scan,Date,Parties\ngone,2001-01-01,Cole\nacme,2014-12-11,Acme; Birch\nbirch,,Birch\n",
    ],
)
def test_office_habits_change_no_label(folder, text):
    assert labels(read(folder, text)) == LABELS


def test_a_workbook_a_frame_and_dicts_read_alike(folder):
    rows = [["acme", date(2014, 12, 11), "Acme\nBirch"], ["birch", None, "Birch"]]
    book = openpyxl.Workbook()
    for row in [["Register"], [], ["Contract", "Date", "Parties"], *rows]:
        book.active.append(row)
    book.active["B4"].number_format = "dd/mm/yyyy"  # 11/12/2014 alone would be in doubt
    book.create_sheet("Notes").append(["Ask Nora", "soon"])
    book.save(path := folder.parent / "table.xlsx")
    frame = pd.DataFrame(rows, columns=["Contract", "Date", "Parties"])
    frame["Date"] = pd.to_datetime(frame["Date"])
    for table in (path, frame, frame.set_index("Contract"), frame.to_dict("records")):
        assert labels(read_field_table(table, folder)) == LABELS


def test_numbered_files_are_found_without_their_zeros(folder):
    (folder / "007.txt").write_text("Order 12")
    table = read_field_table([{"Order": 12.0, "Scan": 7}], folder)
    assert labels(table) == {("007.txt", "Order"): ("12",)}
    assert (table.headings, table.document_heading) == (["Order", "Scan"], "Scan")


def test_whatever_is_left_out_is_named(folder, caplog):
    (folder / "extra.txt").write_text("No row.")
    (folder / "empty.txt").write_text("")
    table = read(folder, f"{CLEAN}gone.pdf,2001-01-01,Cole\nempty.txt,,Dune\n")
    assert labels(table) == LABELS
    assert table.notes[:2] == [
        "Rows without a file were left out (1): row 4 (gone.pdf).",
        "Files without a row were left out (1): extra.txt.",
    ]
    assert "empty.txt: it is empty" in table.notes[2]
    assert all(note in caplog.text for note in table.notes)


def test_a_part_filled_column_is_told_from_one_that_is_often_blank(folder):
    lines = ["document,Name,Begun,Rare,Later"]
    for n in range(20):
        (folder / f"n{n}.txt").write_text("Nora")
        cells = ["x" * (n < 9 and n != 4), "x" * (n in (2, 9, 13)), "x" * (n > 11)]
        lines.append(",".join([f"n{n}", "Nora", *cells]))
    table = read(folder, "\n".join(lines))
    found = labels(table)
    rows = {name: [n for n in range(20) if (f"n{n}.txt", name) in found] for name in table.headings}
    assert rows["Begun"] == list(range(9))
    assert rows["Rare"] == list(range(20))
    assert rows["Later"] == list(range(12, 20))
    assert "'Begun' is filled only from row 2 to row 10" in table.notes[1]


@pytest.mark.parametrize("owner", ["", "Jo Smith"])
def test_a_row_that_nobody_filled_in_is_unlabelled(folder, owner):
    table = read(folder, f"document,Date,Parties,Owner\nacme,?,Acme,Jo\nbirch,,,{owner}\n")
    assert {key for key in labels(table) if key[1] != "Owner"} == {("acme.txt", "Parties")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("Date,Parties\n2014-12-11,Cole\n", "needs a column of file names, such as 'acme.txt'"),
        ("acme.txt,2014-12-11\n", "no headings stand above it"),
        ("document,Date\n", "no rows under its headings"),
        ("document,Date,Date\nacme.txt,1,2\n", "two columns named 'Date'"),
        ("document,Date\nother.pdf,1\n", "no name under 'document' is among the documents"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(folder, text, message):
    with pytest.raises(UserError, match=message):
        read(folder, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLEAN, True),
        ("Title\nScan;Who signed?\na.pdf;Nora\n", True),
        ("document,Total\n041,5\n", True),
        ("question,document\nWho signed?,a.pdf\n", False),
        ("Frage,document\nWer?,a.pdf\n", False),
        ("question,context,answer\nWho?,Nora did.,Nora\n", False),
        ("Who signed?\nWhen, and where?\n", False),
        ('{"document": "a.pdf", "question": "Who?"}\n', False),
    ],
)
def test_a_table_of_fields_is_told_from_other_files(tmp_path, text, expected):
    (path := tmp_path / "file.csv").write_text(text)
    assert is_field_table(path) == expected


def test_a_cell_that_lost_its_format_is_restored(folder):
    table = read(folder, "document,Date,Fee,Order\nacme.txt,41984,1.25E+03,41985\n")
    assert list(labels(table).values()) == [("2014-12-11",), ("1250",), ("41985",)]
