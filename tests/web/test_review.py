import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from textwrap import wrap
from threading import Event

import pypdfium2
import pytest
from click.testing import CliRunner
from crates import EAGER
from playwright.sync_api import expect
from printing import print_pdf
from reviews import (
    LEASES,
    Knowing,
    downloaded,
    get,
    look,
    opened,
    press,
    proposed,
    question,
    ready,
    retype,
    reviewing,
    type_in,
    until,
    values,
)
from servers import call
from tiny import save_tiny_model

from robust_qa import Reader, adapt
from robust_qa.__main__ import main
from robust_qa.documents import read_document
from robust_qa.fields import fit as learning
from robust_qa.fields.confidence import Calibration
from robust_qa.fields.familiar import Familiar
from robust_qa.files.tables import read_sheets
from robust_qa.finetuning.settings import Adaptation
from robust_qa.questions.labels import read_examples
from robust_qa.questions.steps import Prediction
from robust_qa.tables.reading import FieldTable, read_field_table
from robust_qa.task.examples import Example, Status
from robust_qa.web.review import worklist
from robust_qa.web.review.labels import Label, open_labels
from robust_qa.web.review.proposals import field_proposals
from robust_qa.web.review.sources import from_fields, from_file, from_passages

NOT_HERE = {"label": {}, "replaces": None}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.jsonl"


@pytest.fixture
def url(path):
    source = from_passages([Example(asked, asked, "Ann rang.") for asked in ("Who?", "When?")])
    with reviewing(source, path, Knowing({"Who?": ["Ann"], "When?": []})) as url:
        yield url


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("start"), blocks=1)


def leases(name="old"):
    with (LEASES / f"{name}.csv").open() as file:
        return {row["document"].partition(".")[0]: row for row in csv.DictReader(file)}


def table(path, *lines):
    (file := path.with_name("table.csv")).write_text("\n".join(lines))
    return file


def printed(name, folder):
    folder.mkdir()
    for file in (LEASES / name).iterdir():
        lines = [line for own in file.read_text().splitlines() for line in wrap(own, 85) or [""]]
        print_pdf(folder / f"{file.stem}.pdf", lines)
    return folder


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def test_from_pdfs_through_review_adapt_and_answer_to_a_checked_table(tmp_path, path, start, visit):
    old, new = (printed(name, tmp_path / name) for name in ("old", "new"))
    print_pdf(new / "unusual.pdf", ["Kiosk memo: keys handed over 3 May 2024, pitch fee 90."])
    rows = leases("new") | {"unusual": {"Start": "2024-05-03", "Monthly rent": "90"}}
    truth, fields = leases() | rows, ("Start", "Monthly rent")

    def correct(page):
        wanted = truth[look(page).text_content("#name").removesuffix(".pdf")][question(page)]
        if values(page) != [wanted]:
            retype(page, wanted)
        press(page, "Enter")

    source = from_file(table(path, "document,Start,Monthly rent"), [old], path, {})
    with reviewing(source, path, Reader.load(start), learns=True) as url:
        page = visit(url)
        for _ in range(6 * len(fields)):
            correct(page)
    quick = replace(EAGER, recipe=replace(EAGER.recipe, epochs=1))
    adapted = adapt(path, tmp_path / "out", model=start, settings=quick, onnx=False, report=False)
    assert "harder than most" not in adapted.summary
    filled = tmp_path / "filled.csv"
    assert (
        run("answer", "--documents", new, "--model", adapted.model, "--out", filled).exit_code == 0
    )
    with filled.with_suffix(".details.csv").open(encoding="utf-8-sig") as file:
        marked = {(row["Document"], row["Field"]) for row in csv.DictReader(file) if row["Check"]}
    assert ("unusual.pdf", "Start") in marked and len(marked) < 8

    reader, checked = adapted.reader, tmp_path / "checked.jsonl"
    with reviewing(from_fields(reader.fields, [new], checked), checked, reader) as url:
        page = visit(url)
        for _ in marked:
            correct(page)
        expect(ready(page).locator("#verdict")).to_have_text(
            "No doubtful cell is left", timeout=20_000
        )
        with page.expect_download() as download:
            page.click("text=Download workbook")
        download.value.save_as(workbook := tmp_path / "downloads/table.xlsx")

    found = read_sheets(workbook, lambda cells: "Start" in cells)[0].rows()
    assert [row.cells[:-1] for row in found] == [
        [f"{name}.pdf", *map(row.get, fields)] for name, row in rows.items()
    ]
    # Predictions are no labels, and those that were checked say why they were.
    for examples in (read_field_table(workbook, new).examples, read_examples(checked).examples):
        labels = [example for example in examples if example.status != Status.UNLABELLED]
        assert {(example.document, example.question) for example in labels} == marked
    assert all(example.chosen_by_doubt for example in labels)


def test_adapt_says_that_labels_chosen_by_doubt_are_harder_than_most():
    examples = read_field_table(list(leases().values())[:6], LEASES / "old").examples
    examples = [
        replace(e, chosen_by_doubt=e.document < "c") for e in examples if e.question == "Start"
    ]
    findings = learning.learn_table(
        FieldTable.of(examples), Adaptation(without=("reader",))
    ).findings
    assert (
        "2 of these 6 cells were labelled because a model was unsure" in findings.choice["summary"]
    )


def test_a_refit_holds_nothing_up_and_renews_only_what_is_not_on_show(path, start, monkeypatch):
    learn_table, may_end, truth = learning.learn_table, Event(), leases()

    def held(*arguments):
        assert may_end.wait(120)
        return learn_table(*arguments)

    def wanted(cells):
        document = get(cells.rsplit("/", 2)[0])
        return truth[document["name"].removesuffix(".txt")]["Monthly rent"]

    monkeypatch.setattr(learning, "learn_table", held)
    source = from_file(table(path, "document,Monthly rent"), [LEASES / "old"], path, {})
    with reviewing(source, path, Reader.load(start), learns=True) as url:
        for _ in range(8):
            type_in(cells := opened(url), 0, wanted(cells))
        on_show = proposed(cells := opened(url))
        assert get(f"{url}/api/progress")["learning"] and on_show != [[wanted(cells)]]
        may_end.set()
        until(lambda: not get(f"{url}/api/progress")["busy"])
        assert proposed(cells) == on_show
        following = opened(url, get(cells.rsplit("/", 2)[0])["after"])
        assert proposed(following) == [[wanted(following)]]


def test_a_tables_rows_count_as_decided_and_give_the_form_of_its_values(path):
    own = table(path, "File,Start", "alder.txt,29.04.2022", "cobalt.txt,11.07.2022")
    source = from_file(own, [LEASES / "old"], path, {})
    assert {item.name for item in source.items[-2:]} == {"alder.txt", "cobalt.txt"}
    with reviewing(source, path, Knowing({"What is the start?": []})) as url:
        proposed(cells := opened(url, source.items[-1].key))
        (value,) = get(cells)[0]["from_table"]["values"]
        selected = call(f"{cells}/0/values", {"text": value["text"], "start": value["start"]})[1]
        assert selected == [value] and value["text"] != value["value"]
        assert f"adapt {own} {path} --documents" in get(f"{url}/api/start")["command"]
    assert not path.exists()


def test_a_value_typed_over_another_does_not_keep_its_place(path):
    source = from_file(table(path, "document,Tenant"), [LEASES / "old/alder.txt"], path, {})
    with reviewing(source, path, Knowing({"What is the tenant?": []})) as url:
        draft = {"text": "COMMERCIAL", "start": 0, "typed": "Nora Quist; Zed Ltd"}
        found = call(f"{opened(url)}/0/values", draft)[1]
    assert [value["text"] for value in found] == ["Nora Quist", ""]


@pytest.mark.parametrize(
    ("field", "over", "typed", "value", "words"),
    [
        ("Term", "two (2) years", "5 years", "5 years", ""),
        ("Start", "", "5th of March 2023", "05.03.2023", "March 5, 2023"),
        ("Start", "", "04.03.2023", "04.03.2023", ""),
        ("Start", "March 5, 2023", "2023-03-05", "2023-03-05", "March 5, 2023"),
        ("Start", "", "on signing", "on signing", ""),
    ],
)
def test_a_typed_value_takes_its_columns_form_and_only_words_that_say_it(
    tmp_path, path, field, over, typed, value, words
):
    (folder := tmp_path / "leases").mkdir()
    for name in "abcd":
        (folder / f"{name}.txt").write_text(text := f"{name}: two (2) years from March 5, 2023.")
    own = table(path, f"File,{field}", "a.txt,05.03.2023" if field == "Start" else "a.txt,2 years")
    source = from_file(own, [folder], path, {})
    with reviewing(source, path, Knowing({f"What is the {field.lower()}?": []})) as url:
        proposed(opened(url, source.items[-1].key))
        draft = {"value": over, "text": over, "start": text.index(over), "typed": typed}
        (found,) = call(f"{opened(url)}/0/values", draft)[1]
        assert (found["value"], found["text"]) == (value, words)
        if field == "Start":
            for day in ("2023-02-30", "31.04.2023", "30 February 2023", "2023-13-13"):
                assert call(f"{opened(url)}/0/values", {"typed": day})[0] == 422


def test_the_download_keeps_the_users_rows_and_cells_and_confirms_no_proposal(tmp_path, path):
    (folder := tmp_path / "logs").mkdir()
    for name in ("own", "half", "new", "owned"):
        (folder / f"{name}.txt").write_text(f"Ann rang on Friday about the {name} lease.")
    (folder / "damaged.pdf").write_bytes(b"%PDF-1.4")
    rows = ["own.txt,Ann,n/a,Zed", "gone.pdf,Bob,Monday,", "damaged.pdf,Cy,,Zed", "owned.txt,,,Zed"]
    own = table(path, "File,Who,When,Owner", *rows)
    answers = {
        "What is the who?": ["Ann"],
        "What is the when?": ["Friday"],
        "What is the owner?": [],
    }
    source = from_file(own, [folder], path, {})
    with reviewing(source, path, Knowing(answers)) as url:
        (key,) = [item.key for item in source.items if item.name == "half.txt"]
        type_in(opened(url, key), 0, "Ann")
        found = downloaded(url, tmp_path / "out")["table.csv"]
    assert [",".join(row) for row in found] == [
        "File,Who,When,Owner,Confirmed",
        *(f"{row},yes" for row in rows[:3]),
        "owned.txt,Ann,Friday,Zed,no",
        "half.txt,Ann,Friday,,no",
        "new.txt,Ann,Friday,,no",
    ]
    examples = read_field_table(tmp_path / "out/table.csv", folder).examples
    labelled = {e.id for e in examples if e.status != Status.UNLABELLED and e.document != "own.txt"}
    assert labelled == {"owned.txt: Owner", "half.txt: Who"}


def test_what_a_reader_that_is_not_finetuned_says_is_always_to_be_checked(leases_model, start):
    reader = replace(Reader.load(start), fields=Reader.load(leases_model).fields)
    document = read_document(b"Rent 40 or 50, from 3 May 2020 or 4 June 2021, Ann, Bob.", "a.txt")
    # Nothing else marks a cell here: every confidence will do, and no document is unfamiliar.
    unsure = dict.fromkeys(reader.fields.columns, Calibration(intercept=-9))
    fields = replace(reader.fields, calibrations=unsure, check_below=0.0, familiar=Familiar())
    reader = replace(reader, fields=fields)
    by_words = field_proposals(reader, document, is_adapted=True)
    read = field_proposals(reader, document, is_adapted=False)
    assert not all(cell.check for cell in by_words) and all(cell.check for cell in read)


@pytest.mark.parametrize(("other", "wanted"), [("Ann", ["Ann"]), ("-", [])])
def test_not_here_is_not_proposed_where_every_label_has_a_value(tmp_path, path, other, wanted):
    class Abstaining(Knowing):
        def answer_examples(self, examples, top_k=1):
            for found in super().answer_examples(examples):
                yield [Prediction("", 0, 0, 0.9, "none"), *found]

    (folder := tmp_path / "logs").mkdir()
    for name in "abc":
        (folder / f"{name}.txt").write_text(f"Ann rang {name}.")
    source = from_file(table(path, "File,Who?", "a.txt,Ann", f"b.txt,{other}"), [folder], path, {})
    with reviewing(source, path, Abstaining({"Who?": ["Ann"]})) as url:
        assert proposed(opened(url)) == [wanted]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_sideways_page_is_shown_upright(tmp_path, path, rotation):
    pdf = pypdfium2.PdfDocument(print_pdf(file := tmp_path / "a.pdf", ["Ann rang."]).read_bytes())
    pdf[0].set_rotation(rotation)
    pdf.save(file)
    with reviewing(
        from_file(table(path, "Who?"), [file], path, {}), path, Knowing({"Who?": []})
    ) as url:
        first = get(opened(url).replace("cells", "pages/1"))["characters"][0]["box"]
    assert first[:2] == pytest.approx([40 / 600, 72 / 800], abs=0.01)


def test_the_first_document_is_shown_before_the_others_are_read(path, monkeypatch):
    source = from_file(table(path, "Who?"), [LEASES / "old"], path, {})
    shown = Event()

    def slow(file, name):
        assert name == source.items[0].name or shown.wait(120)
        return read_document(file, name)

    worklist._read.cache_clear()
    monkeypatch.setattr(worklist, "read_document", slow)
    with reviewing(source, path, Knowing({"Who?": []})) as url:
        assert get(opened(url))[0]["question"] == "Who?"
        assert get(f"{url}/api/progress")["cells"] == 16
        shown.set()


def test_a_replaced_pdf_is_neither_shown_nor_labelled_beside_its_old_text(tmp_path, path):
    pdf = print_pdf(tmp_path / "log.pdf", ["Ann rang."])
    source = from_file(table(path, "Who?"), [pdf], path, {})
    with reviewing(source, path, Knowing({"Who?": ["Ann", "Robert"]})) as url:
        assert proposed(cells := opened(url)) == [["Ann"]]
        print_pdf(pdf, ["Robert rang."])
        assert call(cells.replace("cells", "pages/1"))[0] == 409
        assert call(f"{cells}/0", NOT_HERE, "PUT")[0] == 409
        assert proposed(opened(url)) == [["Robert"]]


def test_the_count_follows_a_labels_file_that_is_moved_and_put_back(url, path):
    call(f"{opened(url)}/0", NOT_HERE, "PUT")
    cells, moved = opened(url), path.rename(path.with_name("moved.jsonl"))
    assert get(f"{url}/api/progress")["decided"] == 0
    status, reply = call(f"{cells}/0", NOT_HERE, "PUT")
    assert status == 409 and "was moved or changed, and now holds 0 labels" in reply["error"]
    moved.rename(path)
    assert get(f"{url}/api/progress")["decided"] == 1


def test_choices_differ_in_more_than_articles_and_punctuation_but_numbers_keep_theirs(path):
    for texts, distinct in [
        (["the vault.", "vault", "The vault!", "Yes"], ["the vault.", "Yes"]),
        (["1.5%", "15%", "-15"], ["1.5%", "15%", "-15"]),
    ]:
        source = from_passages([Example("1", "What?", " ".join(texts))])
        with reviewing(source, path, Knowing({"What?": texts})) as url:
            proposed(cells := opened(url))
            assert [own["text"] for own in get(cells)[0]["proposal"]["choices"]] == distinct


def test_other_sites_and_host_names_are_refused(url, path):
    cells = opened(url)
    for headers, status in [
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "cross-site"}, 403),
        ({"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "document"}, 403),
        ({"Host": "other.invalid"}, 400),
    ]:
        assert call(cells, **headers)[0] == status
        assert call(f"{cells}/0", NOT_HERE, "PUT", **headers)[0] == status
    assert not path.exists()
    assert call(url, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")[0] == 200


def test_no_file_but_the_pages_own_is_served(url, path):
    path.write_text("")
    for name in ("../app.py", "..%2Fapp.py", path, "api/documents/.."):
        assert call(f"{url}/{name}")[0] == 404


def test_a_label_that_is_not_one_span_in_its_place_is_refused(url, path):
    cells = opened(url)
    for text, start in [("Ann", 1), (".", -1), (" ", 3), ("", -1)]:
        label = {"values": [{"value": text or "typed", "text": text, "start": start}]}
        assert call(f"{cells}/0", {"label": label, "replaces": None}, "PUT")[0] == 422
    assert not path.exists()


@contextmanager
def killed_afterwards(*arguments):
    command = [sys.executable, "-m", "robust_qa", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def test_a_killed_command_has_lost_nothing(path, start):
    asked = table(path, "question,context", "Who?,Ann rang.", "When?,At noon.")
    with killed_afterwards(
        "review", asked, "--labels", path, "--model", start, "--no-browser"
    ) as url:
        assert url.startswith("http://127.0.0.1:")
        call(f"{opened(url)}/0", NOT_HERE, "PUT")
    with open_labels(path) as file:
        assert list(file.labels.values()) == [Label()]


def test_the_command_ends_in_one_sentence_without_fields_or_with_a_broken_model(path, start):
    options = "--labels", path, "--model", start, "--no-browser", "--port", 0
    refused = run("review", "--documents", LEASES / "old", *options)
    assert refused.exit_code == 1 and "no fields of its own" in refused.stderr
    asked = table(path, "question,context", "Who?,Ann rang.")
    with ThreadPoolExecutor(1) as thread:  # the browser's driver has this thread's event loop
        refused = thread.submit(run, "review", asked, *options, "--device", "abacus").result()
    assert refused.exit_code == 1 and "abacus" in refused.stderr.splitlines()[-1]
