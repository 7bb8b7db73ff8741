import csv
import json
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from openpyxl import load_workbook
from printing import print_pdf

from robust_qa import Reader
from robust_qa.__main__ import main
from robust_qa.answering.document_outputs import write_document_answers
from robust_qa.answering.documents import DocumentAnswer, answer_documents
from robust_qa.documents import Document

BANK, RENT = "Which bank is the rent paid to?", "How much is the rent?"


@pytest.fixture(scope="module")
def reader():
    return Reader.load()


@pytest.fixture
def run(tmp_path, monkeypatch, reader):
    """The command, in a folder with two leases and a damaged file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Reader, "load", lambda *_, **__: reader)
    (tmp_path / "leases/old").mkdir(parents=True)
    print_pdf(
        tmp_path / "leases/loft.pdf",
        ["Lease of the north loft."],
        ["The rent is £640 a month. The tenant has", "to pay it by transfer to Harbour Savings"],
        ["Bank in Leith.", "Pets are not allowed."],
        footer="Page {page}",
    )
    (tmp_path / "leases/old/cellar.md").write_text("The rent is **90 euros**, paid to Fjord Bank.")
    (tmp_path / "leases/torn.pdf").write_bytes(b"%PDF-1.7\n")
    (tmp_path / "questions.txt").write_text(f"{BANK}\n{RENT}\n")
    return lambda *arguments: CliRunner().invoke(main, ["answer", *arguments])


def test_workbook_has_a_row_for_each_pair_and_a_grid(run):
    result = run("questions.txt", "--documents", "leases", "--out", "answers.xlsx")
    assert (result.exit_code, result.stdout) == (0, "answers.xlsx\n")
    assert "Documents read: 2 of 3. Answers found: 4 of 4." in result.stderr
    (header, *rows), grid = (list(sheet.values) for sheet in load_workbook("answers.xlsx"))
    first, *_, torn = (dict(zip(header, row, strict=True)) for row in rows)
    assert (len(rows), first["text"], first["page"]) == (6, "Harbour Savings Bank", 2)
    assert first["sentence"] == (
        "The tenant has to pay it by transfer to Harbour Savings Bank in Leith."
    )
    assert "damaged" in torn["reason"]
    assert grid == [
        ("document", BANK, RENT),
        ("loft.pdf", "Harbour Savings Bank", "£640 a month"),
        ("old/cellar.md", "Fjord Bank", "90 euros"),
        ("torn.pdf", "(unreadable)", "(unreadable)"),
    ]


def test_table_asks_each_question_of_its_own_document(run, tmp_path):
    (tmp_path / "asked.csv").write_text(f"Document;Question\ncellar;{RENT}\nloft.pdf;{BANK}\n")
    rows = map(json.loads, run("asked.csv", "--documents", "leases").stdout.splitlines())
    assert [(row["document"], row["page"], row["text"]) for row in rows] == [
        ("loft.pdf", 2, "Harbour Savings Bank"),
        ("old/cellar.md", None, "90 euros"),
    ]


def test_questions_and_earlier_answers_in_the_folder_are_no_documents(run):
    shutil.move("questions.txt", "leases/old")
    for _ in range(2):
        result = run(
            "leases/old/questions.txt", "--documents", "leases/old", "--out", "leases/old/a.csv"
        )
        assert "Documents read: 1 of 1." in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--documents", "leases"], "needs questions"),
        (["questions.txt", "--documents", "leases", "--top-k", "2"], "--top-k"),
        (["questions.txt", "--documents", "leases", "--out", "a.json"], ".html"),
        (["questions.txt", "--documents", ".", "--out", "kept.html"], "overwrite"),
        (["questions.txt", "--documents", "leases/torn.pdf", "--out", "new.html"], "damaged"),
        (["questions.txt", "--documents", "leases", "--out", "kept.html"], "did not write"),
    ],
)
def test_mistake_ends_with_its_cause_and_loses_nothing(run, tmp_path, arguments, cause):
    (tmp_path / "kept.html").write_text("<p>Kept")
    result = run(*arguments)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert (tmp_path / "kept.html").read_text() == "<p>Kept"


def test_long_document_is_searched_and_the_page_is_right(tmp_path, reader):
    pages = [
        [f"Shelf {page}-{n} of the archive holds maps." for n in range(40)] for page in range(20)
    ]
    pages[16][20] = "The vault was opened by Nora Quist."
    read = []
    counting = replace(reader, predict=lambda w: read.append(w.size.sum()) or reader.predict(w))
    path = print_pdf(tmp_path / "archive.pdf", *pages)
    (found,) = answer_documents(counting, "Who opened the vault?", path)
    assert (found.document, found.page, found.text) == ("archive.pdf", 17, "Nora Quist")
    assert sum(read) < 1600  # tokens, of about 9,000


def test_long_document_without_the_answer_says_so(tmp_path, reader):
    (tmp_path / "a.txt").write_text("".join(f"Shelf {n} holds maps of Leith. " for n in range(900)))
    (found,) = reader.answer_documents(RENT, tmp_path)
    assert (found.text, found.reason) == ("", "the document seems not to hold the answer")


def test_grid_tells_sure_answers_from_unsure_and_missing_ones(tmp_path):
    rows = [
        DocumentAnswer("Who?", "a", text="Ada", confidence=0.9),
        DocumentAnswer("When?", "a", text="May", confidence=0.04),
        DocumentAnswer("Why?", "a", confidence=0.9, reason="not there"),
    ]
    write_document_answers([(Document("a", tmp_path, ""), rows)], tmp_path / "a.xlsx")
    _, cells = load_workbook(tmp_path / "a.xlsx")["By document"].values
    assert cells == ("a", "Ada", "May (4% sure)", "(not found)")


HOSTILE = '=1+1 </div><script>document.title="run"</script><img src="a.png"> {{ 7*7 }} 😀 & more'


@pytest.fixture
def hostile(tmp_path):
    """Two answers that overlap, one of them across a page's start."""
    rows = [
        DocumentAnswer(f'{HOSTILE}"{end}', HOSTILE, 1, HOSTILE[start:end], start, end, 0.5)
        for start, end in [(0, 20), (11, 48)]
    ]
    return [(Document(HOSTILE, tmp_path, HOSTILE, (0, 30)), rows)]


def test_text_stays_text_in_spreadsheets(tmp_path, hostile):
    for name in ("a.xlsx", "a.csv"):
        write_document_answers(hostile, tmp_path / name)
    cells = [cell for sheet in load_workbook(tmp_path / "a.xlsx") for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["text"] == f"'{HOSTILE[:20]}"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_page_highlights_answers_in_place_and_runs_nothing(tmp_path, hostile):
    from playwright.sync_api import sync_playwright

    write_document_answers(hostile, path := tmp_path / "a.html")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(offline=True)
        page.goto(path.as_uri())
        assert page.locator("script, img").count() == 0
        assert page.locator(".text").text_content() == HOSTILE
        assert "".join(page.locator(".text mark").all_text_contents()) == HOSTILE[:48]
        page.locator("td a").last.click()
        assert page.locator(".text :target + mark").text_content() == HOSTILE[11:20]
