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
from robust_qa.documents import Document
from robust_qa.fields.model import Fields
from robust_qa.questions.document_outputs import write_document_answers
from robust_qa.questions.documents import DocumentAnswer, answer_documents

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


@pytest.mark.parametrize("outputs", [("a.csv", "a.csv"), ("a.html", "a.html", "b.xlsx", "c.csv")])
def test_questions_and_earlier_answers_in_the_folder_are_no_documents(run, outputs):
    shutil.move("questions.txt", "leases/old")
    for name in outputs:
        result = run(
            "leases/old/questions.txt", "--documents", "leases/old", "--out", f"leases/old/{name}"
        )
        assert "Documents read: 1 of 1." in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--documents", "leases"], "Give questions"),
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


@pytest.mark.parametrize(
    ("question", "most_unread"), [("Who opened the vault?", 0.9), ("Who unlocked a safe?", 0.5)]
)
def test_long_document_is_searched_until_the_answer_is_found(
    tmp_path, reader, question, most_unread
):
    """The second question shares no word with its answer, so the first windows miss it."""
    pages = [
        [f"Shelf {page}-{n} of the archive holds maps." for n in range(40)] for page in range(8)
    ]
    pages[6][20] = "The vault was opened by Nora Quist."
    (found,) = answer_documents(reader, question, print_pdf(tmp_path / "archive.pdf", *pages))
    assert (found.document, found.page, found.text) == ("archive.pdf", 7, "Nora Quist")
    assert most_unread - 0.5 <= found.unread < most_unread


def test_long_document_without_the_answer_says_so(tmp_path, reader):
    (tmp_path / "a.txt").write_text("".join(f"Shelf {n} holds maps of Leith. " for n in range(200)))
    (found,) = reader.answer_documents(RENT, tmp_path)
    assert (found.text, found.reason) == ("", "the document seems not to hold the answer")


def test_stopped_command_goes_on_from_the_documents_that_were_finished(run, monkeypatch):
    answer, asked = Reader.answer_examples, []

    def stopping_once(reader, examples, top_k=1):
        asked.append(examples[0].document)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return answer(reader, examples, top_k)

    monkeypatch.setattr(Reader, "answer_examples", stopping_once)
    command = "--question", "Which bank?", "--documents", "leases"
    stopped, resumed = run(*command), run(*command)
    assert (stopped.exit_code, resumed.exit_code) == (1, 0)
    assert asked == ["loft.pdf", "old/cellar.md", "old/cellar.md"]
    assert resumed.stdout.startswith(stopped.stdout.strip())
    assert "Harbour Savings Bank" in stopped.stdout


def test_finished_answers_are_not_those_of_another_model_or_setting(reader):
    other_weights = replace(reader, predict=lambda windows: reader.predict(windows) + 0.001)
    learned = replace(reader, fields=Fields({}, {}, ("Rent",)))
    readers = reader, replace(reader), other_weights, replace(reader, threshold=0.5), learned
    first, same, *others = (reader.key for reader in readers)
    assert first == same
    assert len({first, *others}) == 4


def test_lost_part_and_scan_are_named_beside_the_answers_in_every_output(run, tmp_path, cases):
    (folder := tmp_path / "mixed").mkdir()
    shutil.copy(cases / "documents/ocr_receipt.pdf", folder)
    (folder / "cut.pdf").write_bytes((tmp_path / "leases/loft.pdf").read_bytes()[:-7])
    for name in ("a.xlsx", "a.csv", "a.jsonl", "a.html"):
        result = run(
            "--question", "What was the total paid?", "--documents", "mixed", "--out", name
        )
        assert "Read only in part: 1." in result.stderr
    for name in ("a.csv", "a.jsonl", "a.html"):
        assert "damaged in part" in (tmp_path / name).read_text()
    cut, scan = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert (cut["scanned"], scan["scanned"], scan["warning"]) == (False, True, None)
    _, (_, cut), (_, scan) = load_workbook("a.xlsx")["By document"].values
    assert cut.endswith("file read in part)")
    assert scan == "17.60 (from a scan)"


@pytest.mark.parametrize(
    ("answer", "cell"),
    [
        ({"text": "Ada", "confidence": 0.9, "unread": 0.8}, "Ada"),
        ({"text": "May", "confidence": 0.04}, "May (4% sure)"),
        ({"confidence": 0.9, "reason": "none"}, "(not found)"),
        ({"confidence": 0.49, "reason": "none"}, "(not found, 49% sure)"),
        (
            {"confidence": 0.3, "reason": "none", "unread": 0.6},
            "(not found, 30% sure, 60% not searched)",
        ),
    ],
)
def test_grid_tells_sure_answers_from_unsure_and_missing_ones(tmp_path, answer, cell):
    results = [(Document("a", tmp_path, ""), [DocumentAnswer("Who?", "a", **answer)])]
    for name in ("a.xlsx", "a.html"):
        write_document_answers(results, tmp_path / name)
    assert load_workbook(tmp_path / "a.xlsx")["By document"]["B2"].value == cell
    assert answer.get("text") or f">{cell}<" in (tmp_path / "a.html").read_text()


def test_hebrew_that_starts_with_a_latin_name_runs_from_right_to_left(tmp_path):
    write_document_answers([(Document("a", tmp_path, "Acme היא השוכרת."), [])], tmp_path / "a.html")
    assert 'dir="rtl">Acme' in (tmp_path / "a.html").read_text(encoding="utf-8")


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

        long = "Maps.\n" * 400 + "Ada"
        rows = [DocumentAnswer("Who?", "a b#.pdf", 1, "Ada", len(long) - 3, len(long), 0.9)]
        write_document_answers([(Document("a", tmp_path / "a b#.pdf", long, (0,)), rows)] * 3, path)
        page.goto("about:blank")
        page.goto(path.as_uri())
        page.locator("td a").nth(1).click()
        heading, question = (page.locator(f"#d2 {tag}").bounding_box() for tag in ("header", "h3"))
        assert 0 <= heading["y"] < heading["y"] + heading["height"] <= question["y"] < 300
        link = page.locator("#d2 a", has_text="page 1").evaluate("link => link.href")
        assert link == f"{(tmp_path / 'a b#.pdf').as_uri()}#page=1"
        page.locator("#d2 a", has_text="Back").click()
        assert page.locator("tr:target").get_attribute("id") == "row2"
