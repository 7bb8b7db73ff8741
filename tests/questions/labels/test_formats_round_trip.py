"""The table from `answer` goes back into `check` and `adapt`."""

import csv
import json

import pytest
from openpyxl import load_workbook

from robust_qa.errors import UserError
from robust_qa.questions.labels import Kind, read_examples
from robust_qa.questions.labels.answers import write_answers
from robust_qa.questions.labels.inputs import read_with_rows
from robust_qa.questions.labels.predictions import read_predictions
from robust_qa.task.examples import Answer

PASSAGE = "- Ann rang Bo.\r\nThen Bo rang Ann."
QUESTIONS = [["Ticket", "Query", "text", "confidence"]] + [
    [f"00{n}", f"Who {n}?", PASSAGE, "high"] for n in range(5)
]
TABLES = pytest.mark.parametrize("name", ["answers.csv", "answers.xlsx"])


def save(rows, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def rows_of(path):
    if path.suffix == ".xlsx":
        return [["" if c is None else c for c in row] for row in load_workbook(path).active.values]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def answer(questions, out, **columns):
    """Every prediction is the passage's last word."""
    asked = read_with_rows([questions], columns, (), keep_rows=True)
    rows = [
        {
            "id": e.id,
            "text": e.context[-4:-1],
            "start": len(e.context) - 4,
            "end": len(e.context) - 1,
        }
        | {"confidence": 0.9, "reason": None}
        for e, _ in asked
    ]
    write_answers(asked, rows, out)
    return out


def edit(path, changes):
    rows = rows_of(path)
    book = load_workbook(path) if path.suffix == ".xlsx" else None
    for number, cells in changes.items():
        for name, value in cells.items():
            rows[number][rows[0].index(name)] = value
            if book:
                book.active.cell(number + 1, rows[0].index(name) + 1).value = value
    book.save(path) if book else save(rows, path)


@pytest.fixture
def questions(tmp_path):
    return save(QUESTIONS, tmp_path / "questions.csv")


@TABLES
def test_table_keeps_the_users_columns_and_holds_no_label(questions, name):
    out = answer(questions, questions.with_name(name))
    header, first, *_ = rows_of(out)
    assert " ".join(header) == (
        "id Ticket Query context input_confidence text start end confidence reason confirmed answer"
    )
    assert (first[1], first[4], first[5]) == ("000", "high", "Ann")
    assert read_examples(out).examples == read_examples(questions).examples


@TABLES
def test_only_confirmed_or_corrected_rows_become_labels(questions, name):
    out = answer(questions, questions.with_name(name))
    changes = [
        {"confirmed": "Yes"},
        {"answer": "Bo"},
        {"confirmed": "x", "text": ""},
        {"text": "Bo"},
    ]
    edit(out, dict(enumerate([*changes, {"confirmed": "no"}], 1)))
    contents = read_examples(out)
    assert [(e.status, e.label) for e in contents.examples] == [
        ("answered", Answer("Ann", 29)),
        ("answered", Answer("Bo", 11)),
        ("unanswerable", None),
        ("unlabelled", None),
        ("unlabelled", None),
    ]
    assert [n.id for n in contents.notes if n.kind is Kind.WITHHELD] == [contents.examples[3].id]
    again = answer(out, out.with_stem("again"))
    assert read_examples(again).examples == contents.examples


@pytest.mark.parametrize(
    "deleted", ["answer", "text", "confirmed answer", "start end confidence reason answer"]
)
def test_deleting_columns_makes_no_prediction_a_label(questions, deleted):
    columns = zip(*rows_of(answer(questions, questions.with_name("a.csv"))), strict=True)
    kept = [column for column in columns if column[0] not in deleted.split()]
    out = save(zip(*kept, strict=True), questions.with_name("b.csv"))
    assert {e.status for e in read_examples(out).examples} == {"unlabelled"}


@TABLES
def test_labels_survive_in_the_table_whatever_their_format(cases, tmp_path, name):
    for case in (
        "several_gold_answers.json",
        "empty_or_unanswerable.json",
        "csv_export_no_offsets.csv",
        "one_row_per_annotator.csv",
        "label_studio_unfinished.csv",
        "prodigy_spans.jsonl",
        "empty_context.jsonl",
    ):
        out = answer(cases / case, tmp_path / name)
        assert read_examples(out).examples == read_examples(cases / case).examples, case


def test_files_with_different_headers_share_one_table(tmp_path):
    (folder := tmp_path / "in").mkdir()
    save(
        [["qid", "Query", "Passage", "Answer"], ["1", "Who?", "Ann rang.", "Ann"]], folder / "a.csv"
    )
    row = {"id": "1", "question": "When?", "context": "In May.", "answers": {"text": ["May"]}}
    (folder / "b.jsonl").write_text(json.dumps(row))
    examples = read_examples(answer(folder, tmp_path / "out.csv")).examples
    assert [(e.id, e.question, e.label.text) for e in examples] == [
        ("a/1", "Who?", "Ann"),
        ("b/1", "When?", "May"),
    ]


def test_workbook_loses_nothing_of_a_long_passage_with_control_characters(tmp_path):
    passage = "page\x0c😀 _x0041_ \r\n" * 4000 + "It was Ann."
    questions = save([["id", "question", "context"], ["a", "Who?", passage]], tmp_path / "q.csv")
    out = answer(questions, tmp_path / "a.xlsx")
    header, row = rows_of(out)
    assert header[2:4] == ["context", "context [part 2]"]
    assert max(len(str(cell).encode("utf-16-le")) // 2 for cell in row) <= 32_767
    assert read_examples(out).examples[0].context == passage
    assert read_predictions(out) == {"a": "Ann"}


def test_predictions_without_passages_are_not_taken_for_questions(tmp_path):
    header = ["id", "question", "text", "start", "end", "confidence", "reason"]
    path = save([header, ["a", "Who?", "Ann", 0, 3, 0.9, ""]], tmp_path / "a.csv")
    with pytest.raises(UserError, match="predictions without their passages"):
        read_examples(path)


def test_annotators_confidence_does_not_make_a_table_of_predictions(tmp_path):
    rows = [["question", "text", "answer", "confidence", "reason"], ["Who?", "Ann.", "Ann", 5, ""]]
    assert read_examples(save(rows, tmp_path / "q.csv")).examples[0].label == Answer("Ann", 0)
