"""What `answer --out` may replace, and how its rows are scored."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from openpyxl import load_workbook

from robust_qa.__main__ import main
from robust_qa.questions.steps import Prediction

PASSAGES, DOCUMENTS = ["questions.csv"], ["--question", "Who?", "--documents", "notes"]
OUTPUTS = [(PASSAGES, f"out.{ending}") for ending in ("xlsx", "csv", "jsonl", "json")]
OUTPUTS += [(DOCUMENTS, f"out.{ending}") for ending in ("xlsx", "csv", "jsonl", "html")]


class FirstWord:
    key = None

    def answer_examples(self, examples, top_k=1):
        for example in examples:
            word = example.context.split()[0]
            yield [Prediction(word, 0, len(word), 0.9)]


def run(*arguments):
    return CliRunner().invoke(main, arguments)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("robust_qa.commands.answer._reader", lambda *_, **__: FirstWord())
    Path("questions.csv").write_text("question,context,answer\nWho?,Ann rang.,Ann\n")
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("Ann rang.")
    Path("notes/b.txt").write_text("Then Bo rang.")


@pytest.mark.parametrize(("arguments", "out"), OUTPUTS)
def test_output_is_replaced_until_somebody_changes_it(arguments, out):
    for _ in range(2):
        assert run("answer", *arguments, "--out", out).exit_code == 0
    if out.endswith("xlsx"):
        book = load_workbook(out)
        book.active["B2"] = "corrected"
        book.save(out)
    else:
        Path(out).write_bytes(Path(out).read_bytes().replace(b"Ann", b"Eve"))
    corrected = Path(out).read_bytes()
    assert "changed since" in run("answer", *arguments, "--out", out).stderr
    assert Path(out).read_bytes() == corrected


@pytest.mark.parametrize("arguments", [PASSAGES, DOCUMENTS])
def test_labels_are_refused_as_an_output_before_a_model_is_loaded(arguments, monkeypatch):
    run("check", "questions.csv", "--out", "labels.jsonl")
    monkeypatch.setattr("robust_qa.commands.answer._reader", lambda *_: pytest.fail("loaded"))
    assert "did not write" in run("answer", *arguments, "--out", "labels.jsonl").stderr


def labelled(key):
    rows = [("a.txt", "Ann rang.", "Ann"), ("B", "Then Bo rang.", "Bo")]
    return json.dumps([{key: d, "question": "Who?", "context": c, "answer": a} for d, c, a in rows])


@pytest.mark.parametrize("out", ["out.xlsx", "out.csv", "out.jsonl"])
@pytest.mark.parametrize(
    "gold",
    [labelled("document"), labelled("title"), "question,document,answer\nWho?,a,Ann\nWho?,b,Bo\n"],
    ids=["document", "title", "no passages"],
)
def test_answers_from_documents_are_scored_by_document_and_question(gold, out):
    Path("gold").write_text(gold)
    run("answer", *DOCUMENTS, "--question", "When?", "--out", out)
    scores = json.loads(run("score", "gold", out, "--json").stdout)
    assert (scores["f1"], scores["missing_predictions"], scores["unknown_predictions"]) == (
        50,
        0,
        2,
    )
