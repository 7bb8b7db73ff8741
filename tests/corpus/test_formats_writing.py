import csv
import json

import pytest

from robust_qa.corpus.formats import read_examples
from robust_qa.corpus.formats.writing import (
    check_predictions_path,
    read_predictions,
    write_examples,
    write_predictions,
    write_submission,
)
from robust_qa.errors import UserError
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
    'a,"b"\r\nc\u2028',
    "Zoë 京都",
]
PREDICTIONS = {f"{number:03}": text for number, text in enumerate(TEXTS)} | {"=id": "x"}
ROWS = [
    {"id": id, "text": text, "start": -1, "alternatives": [{"text": "=2"}, {"text": "b"}]}
    for id, text in PREDICTIONS.items()
]


def test_clean_file_reads_back_to_the_same_examples(tmp_path):
    examples = [
        Example(
            "a", "Who?", " Ann Lee", (Answer("Lee", 5), Answer("Ann")), Status.ANSWERED, "Town"
        ),
        Example("b", "Why?", " Ann Lee", (), Status.UNANSWERABLE),
        Example("c", "How?", " Ann Lee", (), Status.UNLABELLED),
        Example("d", "Who?", " Ann Lee", (Answer("Bo"),), Status.UNLOCATED),
    ]
    write_examples(examples, tmp_path / "new" / "clean.jsonl")
    assert read_examples(tmp_path / "new" / "clean.jsonl").examples == examples


@pytest.mark.parametrize("suffix", [".json", ".jsonl", ".csv"])
@pytest.mark.parametrize("count", [0, 1, len(ROWS)])
def test_predictions_read_back_exactly(tmp_path, suffix, count):
    write_predictions(ROWS[:count], tmp_path / f"out{suffix}")
    assert read_predictions(tmp_path / f"out{suffix}") == dict(list(PREDICTIONS.items())[:count])


def test_json_predictions_are_squads_mapping(tmp_path):
    write_predictions(ROWS, tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == PREDICTIONS


def test_spreadsheet_would_run_no_cell_as_a_formula(tmp_path):
    write_predictions(ROWS[:1], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == (
        "\ufeffid,text,start,alternatives\r\n000,'=A1+B1,-1,'=2 | b\r\n"
    )


def test_submission_is_exact_and_sorted(tmp_path):
    write_submission(dict(reversed(PREDICTIONS.items())), path := tmp_path / "submission.csv")
    with path.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file))[:2] == [["Id", "Predicted"], ["000", "=A1+B1"]]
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
        check_predictions_path(tmp_path / name)


def test_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(TypeError):
        write_predictions([ROWS[0], {"id": "a", "text": object()}], path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
