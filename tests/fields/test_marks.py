"""A cell without a mark is right, also on a document unlike the labelled ones."""

import shutil

import numpy as np
import pandas as pd
import pytest

from robust_qa import Reader, adapt
from robust_qa.fields.confidence import calibrations, check_below
from robust_qa.locations import SHIPPED
from robust_qa.tables.cells import Cell

LEASES = SHIPPED / "examples/leases"
SALTMARSH = (LEASES / "new/saltmarsh.txt").read_text()
COPIED = ["Parties", "Start", "Monthly rent", "Term"]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    table = pd.read_csv(LEASES / "old.csv", dtype=str, keep_default_na=False)
    out = tmp_path_factory.mktemp("leases")
    return adapt(table[["document", *COPIED]], out, documents=LEASES / "old").reader


@pytest.fixture
def cells_of(reader, tmp_path):
    def cells(text):
        (tmp_path / "lease.txt").write_text(text)
        return reader.extract(tmp_path / "lease.txt")[0].cells

    return cells


def test_bytes_and_open_files_fill_the_same_cells_as_their_path(reader):
    with (path := LEASES / "new/saltmarsh.txt").open("rb") as file:
        rows = reader.extract([path, path.read_bytes(), file])
    assert [row["Monthly rent"] for row in rows] == [rows[0]["Monthly rent"]] * 3
    assert rows[1].cells["Parties"].values == rows[0].cells["Parties"].values != ()


def test_ordinary_leases_need_no_check(reader):
    cells = [cell for row in reader.extract(LEASES / "new") for cell in row.cells.values()]
    assert len(cells) == 16 and not any(cell.check for cell in cells)


@pytest.mark.parametrize(
    ("name", "field", "right"),
    [
        ("date_noyear", "Start", ""),
        ("date_tbd", "Start", ""),
        ("date_blank", "Start", ""),
        ("per_year", "Monthly rent", None),
        ("per_week", "Monthly rent", None),
        ("yen", "Monthly rent", None),
        ("rent_ocr", "Monthly rent", "1700"),
        ("amended_rent", "Monthly rent", "1950"),
        ("amended_term", "Term", "5 years"),
        ("amended_party", "Parties", "Fenn Halloran; Harbour Paddles LLC"),
    ],
)
def test_an_odd_lease_is_right_or_marked_with_a_reason(reader, cases, name, field, right):
    cell = reader.extract(cases / f"leases/{name}.txt")[0].cells[field]
    assert cell.text == right or (cell.check and (cell.reason or not cell.text))


def test_a_date_follows_its_documents_order_and_a_term_has_both_its_parts(reader, cases):
    assert reader.extract(cases / "leases/date_ambig.txt")[0]["Start"].endswith("-04-03")
    assert reader.extract(cases / "leases/term_2_6.txt")[0]["Term"] in ("30 months", "2.5 years")


def test_a_later_line_that_changes_a_value_is_quoted_and_marks_no_other_cell(cells_of):
    cells = cells_of(SALTMARSH + "\nFrom the second quarter kindly remit $1,825 instead.")
    assert "kindly remit $1,825" in cells["Monthly rent"].reason
    assert [name for name, cell in cells.items() if cell.check] == ["Monthly rent"]


def test_a_value_far_outside_the_column_is_marked(cells_of):
    cell = cells_of(SALTMARSH.replace("$1,700", "$170,000"))["Monthly rent"]
    assert (cell.text, cell.check) == ("170000", True) and "far outside" in cell.reason


def test_two_leases_in_one_file_are_marked_throughout(cells_of):
    cells = cells_of(SALTMARSH + "\n\n" + (LEASES / "new/thistledown.txt").read_text())
    assert all(cell.check and "two documents" in cell.reason for cell in cells.values())


def test_a_lease_that_is_there_twice_is_one_document(cells_of):
    assert not any("two documents" in (c.reason or "") for c in cells_of(SALTMARSH * 2).values())


def test_each_columns_confidence_is_drawn_to_its_own_record():
    cells = [Cell("a.txt", "Any", confidence=0.8)] * 200
    right = [np.arange(200) < count for count in (196, 100)]
    good, bad = (line.confidence(0.8) for line in calibrations([cells, cells], right))
    assert good > 0.9 and bad == pytest.approx(0.5, abs=0.08)


def test_cells_are_marked_until_the_rest_should_be_95_percent_right():
    # The first five average 0.95.
    assert check_below(np.array([1, 1, 0.99, 0.9, 0.88, 0.8, 0.2])) == 0.88
    assert check_below(np.array([1.0] * 99 + [0.5])) > 0.5


def test_a_model_in_format_1_opens_whole(cases, tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    shutil.copytree(cases / "fields_format_1", folder, dirs_exist_ok=True)
    true = pd.read_csv(LEASES / "new.csv", dtype=str, keep_default_na=False)
    reader = Reader.load(folder)
    assert pd.DataFrame(reader.extract(LEASES / "new"))[COPIED].equals(true[COPIED])
    assert all(column.with_reader for column in reader.fields.columns.values())
