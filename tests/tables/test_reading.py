"""A table of fields gives the same labels however an office keeps it."""

from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from robust_qa.errors import UserError
from robust_qa.tables.grid import split_cell
from robust_qa.tables.reading import is_field_table, read_field_table, read_field_tables
from robust_qa.task.examples import Status
from robust_qa.values import Kind

CLEAN = "document,Date,Parties\nacme.txt,2014-12-11,Acme; Birch\nbirch.txt,,Birch\n"
LABELS = {
    ("acme.txt", "Date"): ("2014-12-11",),
    ("acme.txt", "Parties"): ("Acme", "Birch"),
    ("birch.txt", "Date"): (),
    ("birch.txt", "Parties"): ("Birch",),
}
LEASES = Path(__file__).parents[2] / "examples/leases"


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
        cells = ["A" * (n < 9 and n != 4), "A" * (n in (2, 9, 13)), "A" * (n > 11)]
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


def test_a_share_that_lost_its_percent_sign_is_restored(folder):
    (folder / "acme.txt").write_text("Interest is 4.5%, and the fee 0.25 an hour.")
    table = read(folder, "document,Interest,Fee\nacme.txt,0.045,0.25\n")
    assert list(labels(table).values()) == [("4.5%",), ("0.25",)]


@pytest.mark.parametrize(
    "name",
    [
        *(f"merged_same_value.{ending}" for ending in ("xlsx", "xls", "ods")),
        *(f"hidden_sheet.{ending}" for ending in ("xlsx", "xls", "ods")),
        *(
            f"{name}.xlsx"
            for name in ("merged_rows", "two_headers_merged", "date_mmm_yy", "totals")
        ),
    ],
)
def test_a_workbook_teaches_what_the_plain_table_does(cases, name):
    copied = pd.read_csv(LEASES / "old.csv", dtype=str).drop(columns=["End", "Subletting"])
    plain, table = (
        read_field_table(own, LEASES / "old") for own in (copied, cases / "tables" / name)
    )
    assert (labels(table), table.headings, table.items) == (labels(plain), plain.headings, None)
    assert ("Hidden sheets were skipped: old draft." in table.notes) == ("hidden" in name)


def test_hidden_decimals_are_read(cases):
    table = read_field_table(cases / "tables/rounded_display.xlsx", LEASES / "old")
    assert labels(table)["alder.txt", "Monthly rent"] == ("1,550.49",)


def test_a_typed_month_is_a_month_and_a_formula_may_give_a_blank(cases, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"QX{name}77 runs from June 2021.")
    found = labels(read_field_table(cases / "tables/as_excel_stores.xlsx", tmp_path))
    cells = [found["b.txt", heading] for heading in ("Start", "Rent", "Guarantor")]
    assert cells == [("June 2021",), ("$99.5",), ()]


def test_headings_in_two_rows_are_joined_where_they_would_clash(folder):
    text = "document,Date,Buyer,,Seller\n,,Name,Town,Name\nacme.txt,2014-12-11,Acme,Leith,Birch\n"
    assert read(folder, text).headings == ["document", "Date", "Buyer Name", "Town", "Seller Name"]


@pytest.mark.parametrize("names", [[3, 1, 2, 2], [3, 1, 90, 91], ["03", "01", "02", "04"]])
def test_row_numbers_are_not_taken_for_the_names_of_numbered_files(tmp_path, names):
    for number in range(1, 5):
        (tmp_path / f"0{number}.txt").write_text("Nora")
    rows = [{"No.": n, "Scan": name, "Name": "Nora"} for n, name in enumerate(names, 1)]
    assert read_field_table(rows, tmp_path).document_heading == "Scan"


def test_a_column_that_is_filled_here_and_there_teaches_no_blanks():
    frame = pd.read_csv(LEASES / "old.csv", dtype=str)
    frame.loc[~frame.index.isin([0, 5, 10, 15]), "Monthly rent"] = None
    table = read_field_table(frame, LEASES / "old")
    rents = [values for (_, heading), values in labels(table).items() if heading == "Monthly rent"]
    assert len(rents) == 4 and all(rents)
    assert "'Monthly rent' is mostly blank though its documents hold such values" in table.notes[0]


def test_a_value_that_few_documents_have_teaches_its_blanks(tmp_path):
    rows = [
        {"document": f"{n}.txt", "Rent": 900 + n, "Fee": 50 * (n % 4 == 1) or ""} for n in range(12)
    ]
    for row in rows:
        fee = f" A late payment costs ${row['Fee']}." if row["Fee"] else ""
        (tmp_path / row["document"]).write_text(f"The rent is ${row['Rent']}.{fee}")
    assert len(labels(read_field_table(rows, tmp_path))) == 24


@pytest.mark.parametrize("columns", [["Signed"], ["Name", "Town", "Signed"]])
def test_each_blank_in_a_column_of_ticks_says_no(tmp_path, columns):
    rows = [
        {"document": f"{n}.txt", "Name": "Nora", "Town": "Leith", "Signed": ""} for n in range(20)
    ]
    rows[:5] = [row | {"Name": "", "Town": "", "Signed": "x"} for row in rows[:5]]
    for row in rows:
        (tmp_path / row["document"]).write_text("Nora of Leith")
    table = read_field_table(pd.DataFrame(rows)[["document", *columns]], tmp_path)
    found = [values for (_, heading), values in labels(table).items() if heading == "Signed"]
    assert found == [("x",)] * 5 + [()] * 15


def test_a_row_with_nothing_but_a_no_was_gone_through(folder):
    table = read(folder, "document,Date,Term,Mutual\nacme,2014-12-11,1 year,TRUE\nbirch,,,FALSE\n")
    assert (labels(table)["birch.txt", "Date"], table.notes) == ((), [])


CLAUSE = "The laws of Ohio govern this lease; provided that its courts may apply their own rules."


@pytest.mark.parametrize(
    ("cell", "count"),
    [
        (CLAUSE, 1),
        (f"a boy; {'a very tall man and ' * 4}his dog", 2),
        (f"{CLAUSE}; {CLAUSE.replace('Ohio', 'Iowa')}", 2),
        ("; ".join(f"{name} Tools and Sons of Leith Inc." for name in "ABCDEFG"), 7),
        ("a man with a gun | a man with a large gun | the man who came with a gun; a boy", 2),
    ],
)
def test_a_semicolon_parts_values_but_not_a_clause(cell, count):
    assert len(split_cell(cell)) == count


def test_a_clause_is_written_with_its_semicolon_and_a_name_without():
    assert [Kind().written(text) for text in (CLAUSE, "Acme; Ltd")] == [CLAUSE, "Acme, Ltd"]


def test_a_column_named_confirmed_that_holds_dates_is_a_field(folder):
    table = read(folder, "document,Confirmed\nacme.txt,2014-12-11\n")
    assert labels(table) == {("acme.txt", "Confirmed"): ("2014-12-11",)}


def test_two_tables_do_not_warn_of_each_others_files(folder):
    tables = [
        [{"document": "acme", "Parties": "Acme"}],
        [{"document": "birch", "Parties": "Birch"}],
    ]
    assert [table.notes for table in read_field_tables(tables, folder)] == [[], []]
