import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from crates import EAGER
from openpyxl import load_workbook
from tiny import asked, save_tiny_model

from robust_qa import Reader, adapt, fit
from robust_qa.__main__ import main
from robust_qa.errors import UserError
from robust_qa.fields.copied import features
from robust_qa.fields.findings import f1_interval
from robust_qa.fields.fit import are_fields
from robust_qa.fields.linear import TABLE
from robust_qa.fields.reading import Splice
from robust_qa.fields.softmax import Case, Problem, value_choices
from robust_qa.fields.text import Words
from robust_qa.locations import SHIPPED
from robust_qa.model.speed import Speed

LEASES = SHIPPED / "examples/leases"
QUICK = replace(EAGER, recipe=replace(EAGER.recipe, epochs=1))


def table(name="old"):
    return pd.read_csv(LEASES / f"{name}.csv", dtype=str, keep_default_na=False)


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("start"), blocks=1)


@pytest.fixture(scope="module")
def adapted(tmp_path_factory, start):
    labels = table().assign(Owner=[f"Team {letter}" for letter in "ABCDEFGHIJKLMNOP"])
    labels.loc[3, "Monthly rent"] = "99999"  # a slip of the finger
    documents = [LEASES / "old", LEASES / "new"]
    out = tmp_path_factory.mktemp("leases")
    return adapt(
        labels,
        out,
        documents=documents,
        model=start,
        settings=QUICK,
        test=table("new").assign(Owner="Jo"),
    )


def test_new_documents_are_filled_in_the_tables_own_form(adapted):
    rows = adapted.reader.extract(LEASES / "new")
    assert rows == table("new").assign(Owner="", Confirmed="no").to_dict("records")
    (start,) = rows[0].cells["Start"].values
    assert start.text in start.sentence and start.text != start.value


def test_the_report_names_what_was_not_found_and_what_could_not_be_learned(adapted):
    page = adapted.report.read_text()
    assert adapted.summary.startswith("Use this model: on documents that it had not seen")
    assert "It could not learn: Owner." in adapted.summary
    assert "none of its 16 values stand in their documents" in page
    assert "99999" in page.partition("Values that are not in")[2].partition("<h2>")[0]
    assert adapted.estimate["after"] > 80 > adapted.estimate["before"]


def test_score_on_the_filled_table_gives_what_the_test_option_reported(adapted, tmp_path):
    filled = tmp_path / "filled.xlsx"
    run("answer", "--documents", LEASES / "new", "--model", adapted.model, "--out", filled)
    table("new").assign(Owner="Jo").to_csv(true := tmp_path / "true.csv", index=False)
    scored = json.loads(run("score", true, filled, "--json").stdout)
    assert scored["f1"] == adapted.test["F1"][0] < 100
    assert scored["fields"]["Owner"]["f1"] == 0


def test_a_document_of_another_kind_or_one_that_cannot_be_read_is_marked(adapted, tmp_path):
    (tmp_path / "menu.txt").write_text("Soup of the day costs $6. We opened on May 3, 1998.")
    (tmp_path / "torn.pdf").write_bytes(b"%PDF-1.4 and no more")
    lines = run("answer", "--documents", tmp_path, "--model", adapted.model).stdout.splitlines()
    cells = pd.DataFrame(map(json.loads, lines)).set_index(["document", "field"])
    assert cells.loc["torn.pdf", "check"].all()
    assert cells.loc["torn.pdf", "reason"].str.contains("torn.pdf").all()
    assert cells.loc["menu.txt", "check"].all()
    assert cells.loc["menu.txt", "reason"].str.contains("unlike those in your table").all()


def test_the_models_folder_holds_the_tables_names_but_no_other_text_and_no_pickle(adapted):
    for folder in (adapted.model, adapted.model.with_name("model-onnx")):
        with np.load(folder / "fields.npz", allow_pickle=False) as arrays:
            assert all(array.dtype.kind in "biuf" for array in arrays.values())
        assert "Birchmoor Freight Inc." in (folder / "fields.json").read_text()
        for path in folder.iterdir():
            assert not any(
                word in path.read_bytes() for word in (b"2022-04-29", b"April 29", b"Wharf R")
            )


def test_the_export_fills_the_same_table(adapted):
    export = Reader.load(adapted.model.with_name("model-onnx"))
    assert export.extract(LEASES / "new") == adapted.reader.extract(LEASES / "new")


def test_a_field_can_be_asked_as_a_question(adapted):
    text = (LEASES / "new/rookery.txt").read_text()
    best, other = adapted.reader.answer("monthly RENT", text, top_k=2)
    assert best.text == text[best.start : best.end] != other.text
    assert best.text.strip("$").replace(",", "").startswith(table("new")["Monthly rent"][1])
    assert adapted.reader.answer("Monthly rent", " ")[0].text == ""


def test_questions_that_repeat_are_learned_as_fields_and_others_are_not(start):
    def label(n, question):
        return asked(
            question, f"Crate {n} left pier {n + 7} and went to Town{n}.", f"Town{n}", str(n)
        )

    assert not are_fields([label(n, f"Where is crate {n}?") for n in range(12)])
    reader = fit([label(n, "Where to?") for n in range(12)], QUICK.starting_from([str(start)]))
    assert reader.answer("Where to?", "Crate 50 left pier 2 and went to Oslo.")[0].text == "Oslo"


def test_short_of_time_the_words_alone_are_used_and_the_report_says_so(
    tmp_path, start, monkeypatch
):
    monkeypatch.setattr("robust_qa.model.speed.measure_speed", lambda device: Speed("cpu", 1, 1, 1))
    monkeypatch.setattr("robust_qa.fields.fit.can_gain", lambda *learned: True)
    monkeypatch.setattr("robust_qa.fields.copied.finetuning.add_reader", None)
    result = adapt(LEASES / "old.csv", tmp_path, documents=LEASES / "old", model=start, minutes=1)
    assert result.estimate["after"] > 80
    assert "It holds no neural reader" in result.report.read_text()
    assert not (tmp_path / "model-onnx").exists()


def test_a_model_for_questions_does_not_inherit_the_fields_in_its_folder(adapted, tmp_path, start):
    shutil.copytree(adapted.model, tmp_path / "model")
    rows = [{"question": f"Who is {n}?", "context": f"Ada {n}", "answer": "Ada"} for n in range(8)]
    reader = adapt(rows, tmp_path, model=start, settings=QUICK, onnx=False).reader
    with pytest.raises(UserError, match="no fields of its own"):
        reader.extract(LEASES / "new")


def test_a_table_without_its_documents_or_with_too_few_rows_is_refused(tmp_path, start):
    assert "with --documents" in run("adapt", LEASES / "old.csv", "--out", tmp_path).stderr
    with pytest.raises(UserError, match="only 2 have labels"):
        adapt(table()[:2], tmp_path, documents=LEASES / "old", model=start)


def test_damaged_fields_are_named(adapted, tmp_path):
    folder = shutil.copytree(adapted.model, tmp_path / "model")
    (folder / "fields.npz").write_bytes(b"PK")
    with pytest.raises(UserError, match="is damaged or missing"):
        Reader.load(folder)


def test_fitting_scores_spans_as_serving_does_and_knows_its_gradient():
    words = Words.of("Paid to Nora Quist (cash)\nby Ada | 12")
    spans = features.text_spans(words, np.zeros(len(words)), np.zeros(len(words)), 3)
    right = (spans.places == [8, 18]).all(axis=1)
    problem = Problem([Case(spans, value_choices([right], ~right, 0, 1))] * 2)
    weights = np.random.default_rng(0).normal(0, 0.2, TABLE)
    scores, own = np.append(spans.scores(weights), weights[0]), weights[problem.used]
    loss, gradient = problem._loss(own, np.ones(2))
    assert loss / 2 == pytest.approx(np.logaddexp.reduce(scores) - scores[:-1][right][0], rel=1e-5)
    step = np.random.default_rng(1).normal(0, 1e-7, len(own))
    assert problem._loss(own + step, np.ones(2))[0] - loss == pytest.approx(
        gradient @ step, rel=1e-3
    )


def test_places_move_with_their_excerpts_into_the_readers_passage():
    splice = Splice("Who?", "Ada left. Much later, Bob came.", [(0, 9), (22, 31)])
    assert splice.passage == "Ada left. ... Bob came."
    assert splice.moved(np.array([[0, 3], [10, 14], [22, 25]])).tolist() == [
        [0, 3],
        [-1, -1],
        [14, 17],
    ]


def test_the_same_command_does_not_fill_a_finished_document_again(adapted, monkeypatch):
    command = "answer", "--documents", LEASES / "new", "--model", adapted.model
    first = run(*command).stdout
    monkeypatch.setattr("robust_qa.fields.model.Fields.fill", None)
    assert run(*command).stdout == first != ""


def test_a_corrected_workbook_teaches_only_what_a_person_changed(adapted, tmp_path, start):
    filled, documents = tmp_path / "filled.xlsx", [LEASES / "old", LEASES / "new"]
    run("answer", "--documents", LEASES / "new", "--model", adapted.model, "--out", filled)
    book = load_workbook(filled)
    book.worksheets[0]["B2"] = "Tobias Wren"
    book.save(filled)
    tables = [LEASES / "old.csv", filled]
    again = adapt(
        tables, tmp_path / "out", documents=documents, model=start, settings=QUICK, onnx=False
    )
    new = again.findings.held_out.set_index("document", drop=False).drop(table()["document"])
    assert new[["document", "field", "label"]].to_numpy().tolist() == [
        ["quillon.txt", "Parties", "Tobias Wren"]
    ]


def test_a_few_documents_without_an_error_do_not_prove_a_perfect_model():
    cells = pd.DataFrame({"unit": range(16), "matched": 4, "given": 4, "wanted": 4})
    assert f1_interval(cells) == pytest.approx((100, 94.3, 100), abs=0.1)
