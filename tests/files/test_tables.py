import datetime

import pytest
from openpyxl import Workbook

from robust_qa.files.tables import read_sheets


def is_header(names):
    return "document" in [name.strip() for name in names]


@pytest.mark.parametrize(
    "text",
    [
        "document,Term\na.pdf,2 years\nb.pdf\n",
        "Leases, 2021\r\n\r\ndocument;Term\r\na.pdf;2 years\r\nb.pdf;\r\n\x1a",
        '```csv\ndocument, Term\na.pdf, "2 years"\nb.pdf, \n```',
        "document\tTerm\na.pdf\t2 years\n\ufeffDocument\tTerm\nb.pdf\t\n",
    ],
)
def test_table_as_people_save_it_gives_the_same_rows(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    (sheet,) = read_sheets(tmp_path / "t.csv", is_header)
    assert [row.cells for row in sheet.rows()] == [["a.pdf", "2 years"], ["b.pdf", ""]]


def test_workbook_keeps_stored_values_beside_their_text(tmp_path):
    book = Workbook()
    for row in [["Leases"], [], ["document", "Date", "Rent"], ["a", datetime.date(2021, 5, 3), 9]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    (sheet,) = read_sheets(tmp_path / "t.xlsx", is_header)
    (row,) = sheet.rows()
    assert (sheet.place(row), row.cells) == ("row 4 of sheet 'Sheet'", ["a", "2021-05-03", "9"])
    assert row.stored == {1: "2021-05-03", 2: "9"}
