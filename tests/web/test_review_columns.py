"""Judged columns, attachments and line items on the page, and a day's work from end to end."""

import csv
import json
import random
from collections import defaultdict
from email.message import EmailMessage
from textwrap import wrap

import openpyxl
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from printing import print_pdf
from reviews import (
    LEASES,
    Knowing,
    downloaded,
    drag,
    edges_of,
    get,
    highlighted,
    look,
    opened,
    press,
    proposed,
    question,
    ready,
    retype,
    reviewing,
    saved,
    until,
    values,
)
from servers import call

from robust_qa import Reader, adapt
from robust_qa.__main__ import main
from robust_qa.adaptation.inputs import read_labels
from robust_qa.files.tables import read_sheets
from robust_qa.finetuning.settings import Adaptation
from robust_qa.questions.labels import read_examples
from robust_qa.task.examples import Status
from robust_qa.web.review.labels import LabelFile
from robust_qa.web.review.sources import from_fields, from_file

QUICK = {"settings": Adaptation(without=("reader",)), "report": False}
PETS = {"Yes": "The tenant may keep a dog or a cat.", "No": "No animals are allowed in the flat."}
GOODS = ["Oak beams", "Nails", "Roof felt", "Wood glue", "Door hinges", "Sand", "Pine boards"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.jsonl"


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def flats(folder, count):
    folder.mkdir()
    rows = [["File", "Pets allowed?"]]
    for number in range(count):
        answer = "Yes" if number % 2 else "No"
        text = (
            f"Flat {number} is let.\nNo delay is a waiver.\n{PETS[answer]}\nA goldfish is welcome."
        )
        (folder / f"{number}.txt").write_text(text)
        rows.append([f"{number}.txt", answer])
    return rows


def test_a_judged_cell_has_buttons_and_saves_only_the_evidence_that_a_person_marks(
    tmp_path, path, visit
):
    table = write_rows(tmp_path / "table.csv", flats(tmp_path / "old", 12))
    reader = adapt(table, tmp_path / "out", documents=tmp_path / "old", **QUICK).reader
    source = from_fields(reader.fields, [tmp_path / "old/0.txt"], path)
    with reviewing(source, path, reader) as url:
        page = look(visit(f"{url}/#{source.items[0].key}"))
        assert page.locator(".choices button").all_text_contents() == ["1No", "2Yes"]
        assert page.inner_text("[aria-pressed=true] span") == "No"
        assert highlighted(page) == [PETS["No"]] == [page.inner_text("#fields ul small")]
        press(page, "Enter")
        assert saved(path) == {"Pets allowed?": []}

        press(page, "g")
        drag(page, *edges_of(page, "A goldfish is welcome."))
        press(page, "2", "Enter")
        (example,) = read_examples(path).examples
        assert (example.values, example.label.text) == (("Yes",), "A goldfish is welcome.")

        press(page, "n", "Enter")  # which starts "No" here, and does not mean "not here"
        assert values(page) == ["No"]


def test_a_first_no_is_not_placed_on_a_stray_word_and_the_next_gets_a_button(tmp_path, path, visit):
    table = write_rows(tmp_path / "table.csv", flats(tmp_path / "old", 6)[:1])
    source = from_file(table, [tmp_path / "old"], path, {})
    with reviewing(source, path, Knowing({"Pets allowed?": ["Flat"]})) as url:
        page = look(visit(url))
        retype(page, "No")
        press(page, "Enter")
        assert saved(path) == {"Pets allowed?": []}
        assert values(look(page)) == ["No"] and page.inner_text(".choices span") == "No"


def test_a_computed_cell_is_saved_without_the_words_of_the_column_that_it_follows_from(
    leases_model, path, visit
):
    reader = Reader.load(leases_model)
    source = from_fields(reader.fields, [LEASES / "old/alder.txt"], path)
    with reviewing(source, path, reader) as url:
        proposed(opened(url))
        page = look(visit(f"{url}/#{source.items[0].key}"))
        page.click("#fields h2:text('End')")
        assert values(page) == ["2024-04-28"] and "2022" in highlighted(page)[0]
        press(page, "Enter")
    assert saved(path) == {"End": []} and json.loads(path.read_text())["values"] == ["2024-04-28"]


def test_a_selected_name_takes_the_tables_spelling(tmp_path, path):
    (folder := tmp_path / "bills").mkdir()
    names = ["Tarn Timber", "Fell Stone", "Moss Glass"] * 4
    for number, name in enumerate(names):
        (folder / f"{number}.txt").write_text(f"From: {name}, Ltd.\nBill {number} is due.")
    rows = [[f"{number}.txt", f"{name} Ltd"] for number, name in enumerate(names)]
    table = write_rows(tmp_path / "table.csv", [["File", "Supplier"], *rows])
    reader = adapt(table, tmp_path / "out", documents=folder, **QUICK).reader
    with reviewing(from_fields(reader.fields, [folder / "0.txt"], path), path, reader) as url:
        proposed(cells := opened(url))
        (found,) = call(f"{cells}/0/values", {"text": "Tarn Timber, Ltd.", "start": 6})[1]
    assert found["value"] == "Tarn Timber Ltd"


def bills(folder, count, seed):
    """The rows of a table of their numbers, and those of their lines."""
    folder.mkdir()
    rng, own, lines = random.Random(seed), [["File", "Number"]], [["File", "Item", "Qty", "Amount"]]
    for number in range(count):
        items = [
            (goods, str(rng.randint(1, 12)), f"{rng.randint(100, 9000) / 100:.2f}")
            for goods in rng.sample(GOODS, rng.randint(3, 4))
        ]
        code, total = f"TT-{rng.randint(1000, 9999)}", sum(float(item[2]) for item in items)
        head = ["Tarn Timber", f"Invoice {code}", "", ("Description", "Qty", "Amount")]
        print_pdf(folder / f"{number}.pdf", [*head, *items, "", ("Total due", "", f"{total:.2f}")])
        own.append([f"{number}.pdf", code])
        lines += [[f"{number}.pdf", *item] for item in items]
    return own, lines


@pytest.fixture(scope="module")
def billing(tmp_path_factory):
    """The folder of a table with its items in a second file, and of the model that it gives."""
    folder = tmp_path_factory.mktemp("billing")
    own, lines = bills(folder / "old", 10, seed=0)
    tables = [write_rows(folder / "old.csv", own), write_rows(folder / "old.items.csv", lines)]
    return folder, adapt(tables, folder / "out", documents=folder / "old", **QUICK).reader


def shown_rows(page):
    rows = ready(page).locator("#items tbody tr").all()
    return [row.locator("td").all_text_contents() for row in rows]


def test_line_items_are_corrected_in_their_grid_and_reach_adapt_both_ways(
    billing, tmp_path, path, visit
):
    _, reader = billing
    _, (headings, *lines) = bills(new := tmp_path / "new", 2, seed=1)
    first = [line[1:] for line in lines if line[0] == "0.pdf"]
    source = from_fields(reader.fields, [new], path)
    (key,) = [item.key for item in source.items if item.name == "0.pdf"]
    with reviewing(source, path, reader) as url:
        proposed(opened(url, key))
        page = look(visit(f"{url}/#{key}"))
        page.click("#fields h2:text('Line items')")
        assert shown_rows(page) == first and highlighted(page) == first[0]

        press(page, "Space", "x", "Escape", "u", "ArrowRight")
        retype(page, "99")
        press(page, "a")
        drag(page, *edges_of(page, "Tarn Timber"))
        wanted = [first[0], [first[2][0], "99", first[2][2]], ["Tarn Timber", "", ""], *first[3:]]
        assert shown_rows(page) == wanted and not path.exists()
        assert page.locator("#items tr:has(td.decided)").count() == 1
        press(page, "Enter")
        files = downloaded(url, tmp_path / "out")

    wanted = {"0.pdf": [dict(zip(headings[1:], row, strict=True)) for row in wanted]}
    assert json.loads(path.read_text())["items"] == wanted["0.pdf"]
    (label,) = LabelFile(path).labels.values()
    assert [value.text for value in label.values[:3]] == first[0]
    assert files["table.items.csv"][0] == [*headings, "Confirmed"]
    assert {(row[0], row[-1]) for row in files["table.items.csv"][1:]} == {
        ("0.pdf", "yes"),
        ("1.pdf", "no"),
    }
    for labels, documents in [(path, None), (path, new), (tmp_path / "out/table.csv", new)]:
        examples, table = read_labels(labels, documents, {}, ())
        assert table.items.rows == wanted and table.items.shape.place == "file"
        assert bool(table.documents["0.pdf"].page_starts) == bool(documents)
        assert {example.question for example in examples} <= {"Number"}


def test_accepting_every_row_saves_them(billing, tmp_path, path, visit):
    _, (_, *lines) = bills(new := tmp_path / "new", 1, seed=2)
    source = from_fields(billing[1].fields, [new], path)
    with reviewing(source, path, billing[1]) as url:
        proposed(opened(url))
        page = look(visit(f"{url}/#{source.items[0].key}"))
        page.click("#fields h2:text('Line items')")
        press(page, *["Space"] * len(lines))
    line = json.loads(path.read_text())
    assert len(line["items"]) == len(lines) and line["review"]["as_proposed"]


def test_a_tables_line_items_are_decided_teach_the_proposals_and_come_back(
    billing, tmp_path, path, tiny_folder
):
    (folder, _), (_, (_, *lines)) = billing, bills(tmp_path / "new", 1, seed=3)
    new = (tmp_path / "new/0.pdf").rename(tmp_path / "new.pdf")
    source = from_file(folder / "old.csv", [folder / "old", new], path, {})
    with reviewing(source, path, Reader.load(tiny_folder), learns=True) as url:
        until(lambda: not get(f"{url}/api/progress")["busy"])
        assert get(f"{url}/api/progress")["decided"] == 20
        found = downloaded(url, tmp_path / "out")["table.items.csv"]
    own = list(csv.reader((folder / "old.items.csv").read_text().splitlines()))
    assert found[1:] == [[*row, "yes"] for row in own[1:]] + [
        ["new.pdf", *row[1:], "no"] for row in lines
    ]


@pytest.mark.parametrize("place", ["flat", "sheet"])
def test_line_items_come_back_in_their_shape_also_for_a_file_that_is_gone(tmp_path, path, place):
    own, lines = bills(folder := tmp_path / "old", 3, seed=4)
    (folder / "2.pdf").unlink()
    book, numbers = openpyxl.Workbook(), dict(own)
    flat = [[name, numbers[name], *rest] for name, *rest in lines]
    sheets = {"Sheet": flat} if place == "flat" else {"Sheet": own, "Goods": lines}
    for title, rows in sheets.items():
        sheet = book[title] if title in book else book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(table := tmp_path / "own.xlsx")
    with reviewing(from_file(table, [folder], path, {}), path, Knowing(defaultdict(list))) as url:
        until(lambda: get(f"{url}/api/grid")["counts"]["decided"] == 4)
        (tmp_path / "back.xlsx").write_bytes(get(f"{url}/api/table.xlsx"))
    back = read_sheets(tmp_path / "back.xlsx", lambda cells: "File" in cells)
    for sheet, (headings, *rows) in zip(back, sheets.values(), strict=False):
        assert sheet.header.cells == [*headings, "Confirmed"]
        assert [row.cells for row in sheet.rows()] == [[*row, "yes"] for row in rows]
    assert place == "flat" or back[1].name == "Goods"


def mailed(name, folder):
    """Each bundled lease as a PDF in an email, and the rows of their table."""
    folder.mkdir(exist_ok=True)
    with (LEASES / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        text = (LEASES / name / row["document"]).read_text()
        lines = [line for own in text.splitlines() for line in wrap(own, 85) or [""]]
        pdf, email = print_pdf(folder.with_name("lease.pdf"), lines).read_bytes(), EmailMessage()
        email["Subject"] = "Signed copy"
        email.set_content("Please file the attached.")
        email.add_attachment(pdf, "application", "pdf", filename="lease.pdf")
        row["document"] = row["document"].replace(".txt", ".eml")
        (folder / row["document"]).write_bytes(bytes(email))
    return [[row[heading] for heading in ("document", "Start", "Monthly rent")] for row in rows]


def test_from_a_register_and_emails_through_answer_and_review_to_a_download_for_adapt(
    tmp_path, path, visit
):
    inbox, headings = tmp_path / "inbox", ["File", "Start", "Monthly rent"]
    register = write_rows(tmp_path / "register.csv", [headings, *(old := mailed("old", inbox))])
    adapted = adapt(register, tmp_path / "first", documents=inbox, **QUICK)
    new = {name: dict(zip(headings[1:], row, strict=True)) for name, *row in mailed("new", inbox)}
    (inbox / "again.eml").write_bytes((inbox / old[0][0]).read_bytes())
    new["again.eml"] = dict(zip(headings[1:], old[0][1:], strict=True))
    before, filled = register.read_bytes(), tmp_path / "filled.xlsx"
    words = ["answer", "--documents", inbox, "--model", adapted.model, "--table", register]
    assert CliRunner().invoke(main, list(map(str, [*words, "--out", filled]))).exit_code == 0

    source, decided = from_file(filled, [inbox], path, {}), {}
    assert {item.name for item in source.items} == set(new)
    with reviewing(source, path, adapted.reader) as url:
        page = visit(url)
        while page.wait_for_selector("body[aria-busy=false]:not([data-view=waiting])"):
            if page.is_visible("#grid"):
                break
            name, field = look(page).text_content("#name"), question(page)
            if name == "again.eml":
                assert f"the same file as {old[0][0]}" in page.inner_text(".reason")
                assert "in lease.pdf" in page.inner_text("#fields > [aria-current=true]")
                assert page.inner_text("#page-count") == "of 1 · lease.pdf"
                expect(page.locator("#boxes .answer")).to_be_visible()
            if values(page) != [new[name][field]]:
                retype(page, new[name][field])
            decided[name, field] = (new[name][field],)
            press(page, "Enter")
        with page.expect_download() as download:
            page.click("text=Download workbook")
        download.value.save_as(checked := tmp_path / "downloads/table.xlsx")

    examples, _ = read_labels(checked, inbox, {}, ())
    labels = [example for example in examples if example.status != Status.UNLABELLED]
    assert {(e.document, e.question): e.values for e in labels} == decided
    assert 2 <= len(decided) < len(examples) == 2 * len(new) and register.read_bytes() == before
    again = adapt([register, checked], tmp_path / "second", documents=inbox, **QUICK)
    assert len(again.findings.held_out) == len(adapted.findings.held_out) + len(decided)
