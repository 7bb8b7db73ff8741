import json
import shutil

import numpy as np
import pandas as pd
import pytest
from projects import LEASES, command

from robust_qa.analysis.scores import ALL, COUNTS, f1_by_seed, rows_of, value_f1
from robust_qa.analysis.significance import difference
from robust_qa.errors import UserError
from robust_qa.studies.corpus.field_tables import cells_of, read_tables, write_table
from robust_qa.studies.execution.config import StudyConfigLoader
from robust_qa.studies.findings.fields import measure_tables, scored
from robust_qa.tables.reading import FieldTable
from robust_qa.task.examples import Example, Status

RESULTS = "data/08_reporting/own"


def test_a_run_is_scored_as_score_scores_its_filled_table(field_study, tmp_path):
    run = {"variant": "reader_curve-subsample_8", "seed": 1}
    cells = rows_of(pd.read_parquet(field_study / RESULTS / "answers.parquet"), **run)
    cells.pivot(index="document", columns="field", values="text").to_csv(tmp_path / "filled.csv")
    tables = field_study.parent / "true.csv", tmp_path / "filled.csv"
    expected = json.loads(command("score", *tables, "--json").stdout)

    scores = rows_of(pd.read_csv(field_study / RESULTS / "scores.csv"), **run, domain=ALL).iloc[0]
    assert scores["questions"] == expected["cells"] == 23
    # A study gives yes or no a measure of its own.
    pd.read_csv(tables[0], dtype=str).drop(columns="Subletting").to_csv(
        values := tmp_path / "values.csv", index=False
    )
    of_values = json.loads(command("score", values, tables[1], "--json").stdout)
    assert scores["f1"] == pytest.approx(of_values["f1"])
    assert scores["exact_match"] == pytest.approx(expected["cells_right"])
    assert 50 < scores["f1"] < 100 and scores["f1"] != pytest.approx(cells["f1"].mean())


def test_the_curve_counts_documents_and_has_the_summarys_f1(field_study):
    curve, summary, fields = (
        pd.read_csv(field_study / RESULTS / f"tables/curve-{name}.csv")
        for name in ("curve", "summary", "fields")
    )
    assert curve["documents"].tolist() == [4, 8, 4, 8]
    assert curve["F1"].tolist() == pytest.approx(summary["F1"].tolist())
    assert fields["Monthly rent cells right"].max() == 75  # the slip cannot be found
    page = (field_study / RESULTS / "report.html").read_text()
    assert "23 cells of 4 documents" in page and ">EM<" not in page


def test_only_the_variant_with_the_reader_may_ask_it(field_study):
    variants = StudyConfigLoader(conf_source=str(field_study / "conf"), env="own").grid.variants
    words, reader = (variants[f"{name}_curve-subsample_4"].settings for name in ("words", "reader"))
    assert (words.adaptation("", 0).without, reader.adaptation("", 0).without) == (("reader",), ())


def test_a_run_that_was_stored_without_marks_is_scored_without_them(field_study):
    cells = pd.read_parquet(next(field_study.glob("data/07_model_output/own/*/*/cells.parquet")))
    true = read_tables({"evaluate/true": field_study.parent / "true.csv"}, [LEASES / "new"])
    now, earlier = (
        scored(true["evaluate/true"], own)[1].groupby("measure")["wanted"].sum()
        for own in (cells, cells.drop(columns=["check", "row", "table"]))
    )
    assert (earlier["F1"], earlier["no check"], now["no check"]) == (now["F1"], 0, 23)


def test_the_catalog_has_the_texts_and_the_places_of_the_labels(field_study):
    texts, places = (
        pd.read_parquet(field_study / f"data/02_intermediate/own/{name}.parquet")
        for name in ("document_texts", "located_labels")
    )
    text = texts.set_index("document")["text"]["alder.txt"]
    start = rows_of(places, document="alder.txt", field="Start").iloc[0]
    assert start["label"] == "2022-04-29" and "April" in text[start["start"] : start["end"]]
    copied = places[~places["field"].isin(["End", "Subletting"])]
    assert copied["label"][copied["start"].isna()].tolist() == ["9999"]


def test_plan_reuses_the_finished_runs_and_counts_the_cells_of_new_ones(field_study, monkeypatch):
    monkeypatch.chdir(field_study)
    plan = command("plan", "--env", "own", "--params", "seeds=3").stdout
    assert "4 runs to train and 8 to reuse" in plan
    assert plan.count(" 48 questions") == 2


def test_the_interval_is_that_of_resampling_documents():
    generator = np.random.default_rng(0)
    wanted = generator.integers(0, 4, (200, 3))  # documents by fields
    matched = generator.binomial(wanted, generator.uniform(0.3, 1, (200, 1)))
    counts = np.stack([matched, matched + generator.integers(0, 2, wanted.shape), wanted], axis=-1)
    f1 = f1_by_seed(pd.DataFrame(counts.reshape(-1, 3), columns=COUNTS).assign(seed=0))
    found = difference(f1, 0 * f1, np.arange(200).repeat(3), np.zeros(600))

    drawn = counts.sum(axis=1)[generator.integers(200, size=(4000, 200))].sum(axis=1)
    ends = value_f1(pd.DataFrame(drawn, columns=COUNTS)).quantile([0.025, 0.975])
    assert found.gain == pytest.approx(200 * matched.sum() / counts[..., 1:].sum())
    assert [found.low, found.high] == pytest.approx(ends.tolist(), abs=0.3)


def test_always_no_has_a_balanced_accuracy_of_50_and_stays_out_of_f1():
    true, filled = [], []
    for n, name in enumerate(["Ada", "Bo", "Cy", "Di"]):
        cells = {"Name": (name, name if n else "Ed"), "Mutual": ("No" if n else "Yes", "No")}
        for field, (right, given) in cells.items():
            label = {"document": f"{n}.txt", "values": (right,), "status": Status.ANSWERED}
            true.append(Example(f"{n} {field}", field, "", **label))
            filled.append((f"{n}.txt", field, [given], 0.9, n == 3))
    filled = pd.DataFrame(filled, columns=["document", "field", "values", "confidence", "check"])
    counts = scored(FieldTable.of(true), filled)[1].assign(variant="v", seed=0, domain="d")
    measures = measure_tables(counts, ["v"], {})["measures"].set_index("measure")["mean"]
    expected = {"F1": 75, "yes or no": 50, "no check": 75, "of those right": 100 * 4 / 6}
    assert measures.to_dict() == pytest.approx(expected)


def test_a_saved_table_gives_the_same_labels_with_blanks_of_both_kinds(tmp_path, caplog):
    table = pd.read_csv(LEASES / "old.csv", dtype=str)
    table.loc[6:, "Start"] = None  # nobody got to these, whereas some leases have no term
    table.to_excel(tmp_path / "old.xlsx", index=False)
    documents = [LEASES / "old", LEASES / "new"]
    cells = cells_of(tables := read_tables({"train/old": tmp_path / "old.xlsx"}, documents))
    assert {str(cell.status) for cell in cells} == {"answered", "unanswerable", "unlabelled"}
    assert "not in the study (4): quillon.txt" in caplog.text
    write_table(tables["train/old"], tmp_path / "saved.csv")
    assert cells_of(read_tables({"train/old": tmp_path / "saved.csv"}, [LEASES / "old"])) == cells


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("--train old.csv --evaluate new.csv", "with --documents"),
        ("--train old.csv --evaluate old.csv --documents old", "Take alder.txt, "),
        ("--train old.csv --evaluate new.csv --documents old", "name the folder that holds them"),
        ("--train old.csv --validation new.csv --evaluate new.csv --documents .", "to --train"),
        ("--documents old", "give both"),
    ],
)
def test_init_refuses_before_it_writes(words, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(LEASES)
    assert advice in command("init", tmp_path / "mine", *words.split()).stderr
    assert not (tmp_path / "mine").exists()


@pytest.mark.parametrize(
    ("parameters", "advice"),
    [
        ({"defaults": {"adapt": False}}, "with `adapt: true`"),
        ({"defaults": {"reread": True}}, "cannot have reread"),
        ({"variants": {"both": {"members": ["words"]}}, "run": ["both"]}, "must be one model"),
        ({"corpus": {"documents": []}}, "needs its reader"),
    ],
)
def test_keys_that_do_not_fit_the_data_are_refused(field_study, parameters, advice):
    source = str(field_study / "conf")
    with pytest.raises(UserError, match=advice):
        StudyConfigLoader(conf_source=source, env="own", runtime_params=parameters)["parameters"]


def test_the_adapt_study_makes_the_commands_model_of_a_table(project, field_study):
    start = field_study.parent / "start"
    table = pd.read_csv(LEASES / "old.csv", dtype=str)[:6].rename(columns={"document": "File"})
    table[["Start", "File", "Term"]].to_csv("leases.csv", index=False)
    documents = shutil.copytree(LEASES / "old", project.folder / "my leases")
    options = "--model", start, "--out", "command", "--no-export"
    assert command("adapt", "leases.csv", "--documents", documents, *options).exit_code == 0

    files = {"paths": "leases.csv", "documents": str(documents)}
    study = {"adapt": {"files": files, "out": "kedro"}, "defaults": {"start": str(start)}}
    project.run(env="adapt", **study)
    for name in ("model/model.safetensors", "model/fields.json", "report.html"):
        ours, theirs = ((project.folder / out / name).read_bytes() for out in ("kedro", "command"))
        assert ours.replace(bytes(project.folder / "kedro"), b"command") == theirs

    assert project.run(env="adapt", **study) == set()
    (documents / "alder.txt").write_text("Nora Quist rents it from April 29, 2022.")
    assert "data.read" in project.run(env="adapt", pipeline="data_engineering", **study)
