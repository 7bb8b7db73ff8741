"""`score` compares two tables of fields by meaning."""

import json

from click.testing import CliRunner

from robust_qa.commands.score import score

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
