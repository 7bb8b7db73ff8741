"""`score` compares two tables of fields by meaning."""

import json

import pytest
from click.testing import CliRunner

from robust_qa.commands.score import score
from robust_qa.tables.scoring import score_tables

TRUE = """document,Date,Parties,Term
a.pdf,2020-04-03,Acme | Acme Inc.; Birch,2 years
b.pdf,2020-05-27,Cole,
c.pdf,2021-01-01,Dune,1 year
"""


def scored(tmp_path, filled, *options, name="filled.csv"):
    (tmp_path / "true.csv").write_text(TRUE)
    (tmp_path / name).write_text(filled)
    arguments = [str(tmp_path / "true.csv"), str(tmp_path / name), *options]
    return CliRunner().invoke(score, arguments, catch_exceptions=False).stdout


def test_each_field_is_scored_and_what_is_missing_is_named(tmp_path):
    filled = 'File,parties,Date\nB,Cole; Eve,27/05/2020\nA,"ACME, INC",03/04/2020\n'
    assert scored(tmp_path, filled).splitlines() == [
        "all fields   F1  57.1   cells right  22.2% of 9",
        "Date         F1  80.0   cells right  66.7% of 3",
        "Parties      F1  57.1   cells right   0.0% of 3",
        "Term         F1   0.0   cells right   0.0% of 3",
        "Rows that filled.csv lacks, which count as wrong (1): c.pdf.",
        "Columns that filled.csv lacks, which count as wrong (1): Term.",
    ]


def test_json_lines_are_scored_too(tmp_path):
    terms = {"a.pdf": ["24 months"], "b.pdf": [], "c.pdf": ["3 years"]}
    lines = [json.dumps({"document": d, "field": "Term", "values": v}) for d, v in terms.items()]
    scores = json.loads(scored(tmp_path, "\n".join(lines), "--json", name="filled.jsonl"))
    assert scores["fields"]["Term"]["f1"] == 50
    assert scores["missing_columns"] == ["Date", "Parties"]


def test_the_true_table_may_have_bare_names_under_any_heading(tmp_path):
    (true := tmp_path / "true.csv").write_text("Total,Vertrag\n5,acme\n")
    (filled := tmp_path / "filled.csv").write_text("Total,Vertrag\n5.00,acme.pdf\n")
    assert "F1 100.0" in CliRunner().invoke(score, [str(true), str(filled)]).stdout


def test_predictions_that_name_their_source_are_no_table_of_fields(tmp_path):
    (gold := tmp_path / "gold.csv").write_text("id,question,context,answer\n1,Who?,Ann did.,Ann\n")
    (given := tmp_path / "given.csv").write_text("id,prediction,source\n1,Ann,a.pdf\n")
    assert "all questions" in CliRunner().invoke(score, [str(gold), str(given)]).stdout


def score_of(tmp_path, true, filled):
    (tmp_path / "true.csv").write_text(true)
    (tmp_path / "filled.csv").write_text(filled)
    return score_tables(tmp_path / "true.csv", tmp_path / "filled.csv")


PLAIN = "document,Start,Rent\na.pdf,2022-04-29,1550\nb.pdf,2022-03-31,4300\nc.pdf,2022-07-11,950\n"


@pytest.mark.parametrize(
    "variant",
    [
        PLAIN.replace("1550", "1.55E+03").replace("4300", "4.3E+03"),
        PLAIN.replace("2022-04-29", "44680")
        .replace("2022-03-31", "44651")
        .replace("2022-07-11", "44753"),
        PLAIN.replace("1550", "1.550").replace("4300", "4.300"),
        f"{PLAIN}Total,,6800\n",
    ],
    ids=["exponent", "date serial", "thousands points", "totals"],
)
def test_either_table_may_be_as_a_spreadsheet_saved_it(tmp_path, variant):
    assert (
        score_of(tmp_path, variant, PLAIN)["f1"] == score_of(tmp_path, PLAIN, variant)["f1"] == 100
    )
    assert score_of(tmp_path, variant, PLAIN.replace("4300", "4301"))["cells_right"] == 100 * 5 / 6


def test_a_bar_in_a_prediction_is_no_second_spelling(tmp_path):
    true, filled = (
        "document,Seller\na.pdf,Acme Tools\n",
        "document,Seller\na.pdf,Acme Tools | No. 4411\n",
    )
    assert score_of(tmp_path, true, filled)["f1"] == 0


def test_the_cells_without_a_mark_are_counted(tmp_path):
    terms = {"a.pdf": (["2 years"], False), "b.pdf": ([], True), "c.pdf": (["3 years"], False)}
    lines = [
        {"document": d, "field": "Term", "values": v, "check": c} for d, (v, c) in terms.items()
    ]
    output = scored(tmp_path, "\n".join(map(json.dumps, lines)), name="filled.jsonl")
    assert "Cells without a mark: 22.2%, of which 50.0% are right." in output


def test_line_items_are_scored_as_whole_rows_and_as_cells(tmp_path):
    true = "document,Item,Amount\na.pdf,Tea,2.50\na.pdf,Tea,2.50\na.pdf,Bun,4\nb.pdf,Jam,3\n"
    filled = "document,Item,Amount\na.pdf,Bun,5\na.pdf,tea,$2.5\nb.pdf,Jam,3\nb.pdf,Bag,\n"
    items = score_of(tmp_path, true, filled)["items"]
    assert (items["rows_f1"], items["cells_f1"]) == (200 * 2 / (4 + 4), 200 * 5 / (8 + 7))


def test_the_items_headings_may_differ_in_case_and_an_empty_column_is_not_scored(tmp_path):
    true = "document,ITEM,AMOUNT,Tax\na.pdf,Tea,2.50,\na.pdf,Bun,4,\n"
    filled = "document,Item,Amount,Tax\na.pdf,Tea,2.50,0.20\na.pdf,Bun,4,0.30\n"
    assert score_of(tmp_path, true, filled)["items"]["rows_f1"] == 100
