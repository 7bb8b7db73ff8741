"""`answer --table` fills only what the user's own table lacks."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from robust_qa import adapt
from robust_qa.__main__ import main

SELLERS = "Acme Tools", "Birch Freight", "Cobalt Works"
REGISTER = "Owner,Total,File,Number\nJo,150,bill1.txt,INV-17\nJo,250,bill2.txt,INV-27\n"


def bill(folder, n, number=None):
    cells = {"Number": f"INV-{number or n}7", "Seller": SELLERS[n % 3], "Total": 100 * n + 50}
    Path(folder, f"bill{n}.txt").write_text("\n".join(f"{h}: {cell}" for h, cell in cells.items()))
    return {"File": f"bill{n}.txt", **cells}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bills")
    rows = [bill(folder, n) for n in range(10, 22)]
    return adapt(rows, tmp_path_factory.mktemp("out"), documents=folder).model


@pytest.fixture
def answer(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("inbox").mkdir()
    for n in (1, 2, 3):
        bill("inbox", n)

    def run(register, out="new.csv"):
        Path("register.csv").write_text(register)
        options = ["--model", str(model), "--table", "register.csv", "--out", out]
        result = CliRunner().invoke(main, ["answer", "--documents", "inbox", *options])
        assert Path("register.csv").read_text() == register
        return result.stderr, Path(out).exists() and Path(out).read_text("utf-8-sig").splitlines()

    return run


def test_only_new_documents_are_read_and_they_come_in_the_registers_columns(answer, caplog):
    Path("inbox/bill1.txt").write_bytes(b"")  # which would be named as unreadable
    _, lines = answer(REGISTER)
    assert lines == ["Owner,Total,File,Number,Confirmed", ",350,bill3.txt,INV-37,no"]
    assert "bill1" not in caplog.text and "no such column: Seller" in caplog.text


def test_a_new_column_is_filled_beside_each_row_of_the_register(answer):
    _, lines = answer("File,Total,Confirmed,seller\nbill2,250,,\ngone,9,,\nbill1,150,yes,\n")
    assert lines == [
        "File,Total,Confirmed,seller",
        "bill2.txt,,no,Cobalt Works",
        "gone,,no,",
        "bill1.txt,,no,Birch Freight",
        "bill3.txt,350,no,Acme Tools",
    ]


@pytest.mark.parametrize("rows", ["", "last year,7\n", "bill2,\n"])
def test_a_register_may_be_empty_or_about_other_documents_or_have_waiting_rows(answer, rows):
    _, lines = answer(f"File,Total\n{rows}")
    assert sorted(lines[1:]) == ["bill1.txt,150,no", "bill2.txt,250,no", "bill3.txt,350,no"]


def test_duplicates_are_named_and_marked(answer, caplog):
    shutil.copy("inbox/bill2.txt", "inbox/again.txt")
    bill("inbox", 4, number=1)
    answer(REGISTER)
    assert "again.txt: It is the same file as bill2.txt." in caplog.text
    assert "bill4.txt: It has the same Number as bill1.txt, INV-17." in caplog.text
    assert "bill3" not in caplog.text
    assert "bill4.txt,Total,450,yes" in Path("new.details.csv").read_text()


def test_it_says_so_when_nothing_is_lacking(answer):
    message, lines = answer(f"{REGISTER},350,bill3.txt,INV-37\n")
    assert (message, lines) == (
        "Nothing to fill: register.csv has all of these documents.\n",
        False,
    )


def test_the_register_is_refused_as_the_output(answer):
    assert "would overwrite an input" in answer(REGISTER, out="register.csv")[0]
