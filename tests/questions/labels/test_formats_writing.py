import csv
import json

import pytest
from openpyxl import load_workbook

from robust_qa.errors import UserError
from robust_qa.files.output import check_output_path
from robust_qa.files.spreadsheets import write_workbook
from robust_qa.questions.labels import read_examples
from robust_qa.questions.labels.answers import ANSWER_SUFFIXES, write_answers
from robust_qa.questions.labels.predictions import read_predictions
from robust_qa.questions.labels.writing import write_examples
from robust_qa.task.examples import Answer, Example, Status

TEXTS = [
    "=A1+B1",
    "'=quoted",
    "'tis",
    "-5",
    " @me",
    "",
    "0450",
    "NA",
    "#N/A",
    "bell\x07 _x000D_",
    'a,"b"\r\nc\u2028',
    "Zoë 京都",
]
PREDICTIONS = {f"{number:03}": text for number, text in enumerate(TEXTS)} | {"=id": "x"}
ROWS = [
    {"id": id, "text": text, "start": -1, "alternatives": [{"text": "=2"}, {"text": "b"}]}
    for id, text in PREDICTIONS.items()
]


def write_predictions(rows, path):
    write_answers([(Example(row["id"], "Who?", "- Ann"), []) for row in rows], rows, path)


def test_clean_file_reads_back_to_the_same_examples(tmp_path):
    examples = [
        Example(
            "a", "Who?", " Ann Lee", (Answer("Lee", 5), Answer("Ann")), Status.ANSWERED, "Town"
        ),
        Example("b", "Why?", " Ann Lee", (), Status.UNANSWERABLE),
        Example("c", "How?", " Ann Lee", (), Status.UNLABELLED),
        Example("d", "Who?", " Ann Lee", (Answer("Bo"),), Status.UNLOCATED),
        Example(
            "e",
            "Name",
            "Ann",
            (Answer("Ann", 0),),
            Status.ANSWERED,
            document="a.pdf",
            values=("ANN", "BO"),
        ),
        Example("f", "Term", "12", (), Status.UNLOCATED, document="b.pdf", values=("1 year",)),
        Example("g", "Fee", "Part 2", (Answer("2"),), Status.UNLOCATED, values=("2",)),
    ]
    write_examples(examples, tmp_path / "new" / "clean.jsonl")
    assert read_examples(tmp_path / "new" / "clean.jsonl").examples == examples
    first = json.loads((tmp_path / "new" / "clean.jsonl").read_text().splitlines()[0])
    assert list(first) == ["id", "title", "question", "context", "answers", "status"]


@pytest.mark.parametrize("suffix", ANSWER_SUFFIXES)
@pytest.mark.parametrize("count", [1, len(ROWS)])
def test_predictions_read_back_exactly(tmp_path, suffix, count):
    write_predictions(ROWS[:count], tmp_path / f"out{suffix}")
    assert read_predictions(tmp_path / f"out{suffix}") == dict(list(PREDICTIONS.items())[:count])


def test_json_predictions_are_squads_mapping(tmp_path):
    write_predictions(ROWS, tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == PREDICTIONS


def test_spreadsheet_would_run_no_cell_as_a_formula(tmp_path):
    write_predictions(ROWS[:1], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == (
        "\ufeffid,question,context,text,start,alternatives,confirmed,answer\r\n"
        "000,Who?,'- Ann,'=A1+B1,-1,'=2 | b,,\r\n"
    )


def test_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    write_workbook(
        {"A": (["=h", "b", "c", "d"], [["=1+1", "#N/A", 0.5, 10**18]])}, tmp_path / "o.xlsx"
    )
    header, row = load_workbook(tmp_path / "o.xlsx")["A"].rows
    assert [(cell.value, cell.data_type) for cell in (header[0], *row)] == [
        ("=h", "s"),
        ("=1+1", "s"),
        ("#N/A", "s"),
        (0.5, "n"),
        (str(10**18), "s"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Run of 3 May\n\nid;text\na;Ann, Bo\n",
        '"Predictions, v2"\r\nQuestion ID\tPrediction\r\n\t\r\na\tAnn, Bo\r\n',
        'sep=|\nId|Predicted\na|"Ann, Bo"\nId|Predicted\n',
        '```csv\nid,text\na,"Ann, Bo"\n```',
        'id, text\na, "Ann, Bo"\n',
    ],
)
def test_predictions_may_have_title_rows_and_any_separator(tmp_path, content):
    (tmp_path / "p.csv").write_bytes(content.encode())
    assert read_predictions(tmp_path / "p.csv") == {"a": "Ann, Bo"}


def test_submission_is_read_without_unescaping(tmp_path):
    with (path := tmp_path / "submission.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Id", "Predicted"), *PREDICTIONS.items()])
    assert read_predictions(path) == PREDICTIONS


def test_two_predictions_for_one_id_are_refused(tmp_path):
    (tmp_path / "out.csv").write_text("Id,Predicted\na,Ann\na,Bo\n")
    with pytest.raises(UserError, match="row 3 gives the id 'a' a second prediction"):
        read_predictions(tmp_path / "out.csv")


def test_questions_are_not_taken_for_predictions(cases):
    with pytest.raises(UserError, match="integer_ids"):
        read_predictions(cases / "integer_ids.json")


@pytest.mark.parametrize("name", ["out.txt", "folder.csv", "file/out.csv"])
def test_bad_destination_is_refused_before_the_work(tmp_path, name):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Cannot write"):
        check_output_path(tmp_path / name, [".csv"])


def test_table_too_wide_for_excel_goes_on_in_a_second_sheet(tmp_path):
    header = ["document", *range(1, 16_386)]
    write_workbook({"Grid": (header, [])}, tmp_path / "o.xlsx")
    first, second = load_workbook(tmp_path / "o.xlsx", read_only=True)
    assert next(first.values) == tuple(header[:16_384])
    assert (second.title, next(second.values)) == ("Grid 2", ("document", 16_384, 16_385))
