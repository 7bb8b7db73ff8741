"""`kedro run --env tables`, on two small sets."""

import json
import shutil
from contextlib import chdir

import pandas as pd
import pytest
from projects import LEASES, Project, command

from robust_qa.analysis.scores import rows_of
from robust_qa.errors import UserError
from robust_qa.finetuning.settings import TABLE_PARTS, Adaptation
from robust_qa.locations import SHIPPED
from robust_qa.studies.execution.config import StudyConfigLoader

GOODS = "Bolts", "Hinges", "Rope", "Paint", "Nails", "Glue", "Wire"


def write_orders(folder, split, numbers):
    """Every split numbers its files from 0. An order in four is urgent."""
    (folder / split).mkdir(parents=True)
    orders, items = [], []
    for place, n in enumerate(numbers):
        name, urgent = f"{place}.txt", n % 4 == 0
        lines = [(GOODS[(n + k) % 7], f"{11 * n + k + 3}.50") for k in range(2 + n % 2)]
        text = [f"Order number {7000 + n}", "Urgent: send today." if urgent else "No hurry."]
        text += ["Article   Price", *(f"{good}   {price}" for good, price in lines), "Thank you"]
        (folder / split / name).write_text("\n".join(text))
        orders.append((name, 7000 + n, "Yes" if urgent else "No"))
        items += [(name, *line) for line in lines]
    for ending, rows, headings in (
        ("", orders, ["document", "Number", "Urgent"]),
        ("-items", items, ["document", "Article", "Price"]),
    ):
        pd.DataFrame(rows, columns=headings).to_csv(folder / f"{split}{ending}.csv", index=False)


@pytest.fixture(scope="module")
def sets(tmp_path_factory, tiny_folder):
    project = Project(tmp_path_factory.mktemp("sets"), tiny_folder)
    folder = project.folder / "sets"
    shutil.copytree(LEASES, folder / "leases")
    for split, first in {"train": 0, "pool": 8, "test": 16}.items():
        write_orders(folder / "orders", split, range(first, first + 8))
    project.keys = {"corpus": {"path": str(folder)}, "seeds": 2, "run": ["no_reader"]}
    with chdir(project.folder):
        project.run("tables", **project.keys)
    return project


def grid_of(**keys):
    return StudyConfigLoader(
        conf_source=str(SHIPPED / "conf"), env="tables", runtime_params=keys
    ).grid


def test_the_study_has_adapts_settings_and_a_variant_without_each_part():
    grid = grid_of()
    assert "leases" in grid.study.corpus.domains
    first, *others = (v.settings.adaptation(v.model, 0) for v in grid.variants.values())
    assert first == Adaptation()
    assert [settings.without for settings in others] == [(part,) for part in TABLE_PARTS]


def test_later_seeds_draw_as_many_from_train_and_pool_but_never_from_the_scored_part(sets):
    def drawn(seed):
        path = (
            f"data/03_primary/tables/train_orders{f'-or-pool-seed_{seed}' if seed else ''}.parquet"
        )
        return pd.read_parquet(sets.folder / path).drop_duplicates("context")["split"].tolist()

    assert drawn(0) == ["train"] * 8
    assert (len(drawn(1)), set(drawn(1))) == (8, {"train", "pool"})
    assert sets.history("no_reader.seed_1-orders", "tables")["documents"] == 8
    on_pool = grid_of(**sets.keys, evaluate=["pool"])
    assert on_pool.corpus_request.splits == ("pool", "train")
    assert not any(run.train.questions.redraw_from for run in on_pool.runs)


def test_a_run_fills_the_table_that_adapt_and_answer_do_and_scores_it_as_score_does(sets, tmp_path):
    orders = sets.folder / "sets/orders"
    tables = orders / "train.csv", orders / "train-items.csv"
    command("adapt", *tables, "--documents", orders / "train", "--out", tmp_path)
    theirs, model = tmp_path / "filled.csv", tmp_path / "model"
    command("answer", "--documents", orders / "test", "--model", model, "--out", theirs)
    run = sets.folder / "data/07_model_output/tables/no_reader/seed_0-orders"
    for name in ("filled.csv", "filled.items.csv"):
        assert (run / name).read_text() == (tmp_path / name).read_text()

    scores, items = (
        json.loads(command("score", orders / name, theirs, "--json").stdout)
        for name in ("test.csv", "test-items.csv")
    )
    counts = pd.read_parquet(run.parent / "measures.parquet")
    sums = rows_of(counts, domain="orders", seed=0).groupby("measure")[["matched", "wanted"]].sum()
    ours = 100 * sums["matched"] / sums["wanted"]
    assert ours["F1"] == pytest.approx(scores["fields"]["Number"]["f1"])
    assert ours["no check"] == pytest.approx(scores["unmarked"])
    assert ours["item rows"] == pytest.approx(items["items"]["rows_f1"])
    assert ours["item cells"] == pytest.approx(items["items"]["cells_f1"])


def test_the_report_has_each_sets_measures_with_intervals_and_its_cpu_time(sets):
    measures = pd.read_csv(sets.results("tables") / "tables/variants-measures.csv")
    by_set = measures.groupby("set")["measure"].agg(set)
    assert by_set["leases"] - {"of those right"} == {"F1", "yes or no", "no check"}
    assert {"yes or no", "item rows", "item cells"} < by_set["orders"]
    assert (measures["low"] < measures["high"]).all()
    assert measures["mean"].between(measures["low"], measures["high"]).all()
    runs = pd.read_csv(sets.results("tables") / "runs.csv")
    assert len(runs) == 4 and (runs["cpu_learning"] > 0).all()
    assert "<h3>orders</h3>" in (sets.results("tables") / "report.html").read_text()


def test_a_change_to_one_set_trains_only_that_set_again(sets, monkeypatch):
    monkeypatch.chdir(sets.folder)
    keys = sets.keys | {"seeds": 1, "name": "again"}
    sets.run("tables", **keys | {"corpus": keys["corpus"] | {"domains": ["orders"]}})
    assert sets.trained("tables", **keys) == {"no_reader.seed_0-leases"}


def test_init_keeps_a_tables_line_items_and_asks_where_others_belong(sets, tmp_path):
    orders, more = sets.folder / "sets/orders", tmp_path / "more"
    (more / "docs").mkdir(parents=True)
    for file in (orders / "test").iterdir():
        shutil.copy(file, more / f"docs/new{file.name}")
    pd.read_csv(orders / "test.csv").assign(document=lambda t: "new" + t["document"]).to_csv(
        more / "new.csv", index=False
    )
    rest = "--evaluate", more / "new.csv", "--documents", orders / "train"
    rest += "--documents", more / "docs"
    command("init", tmp_path / "mine", "--train", *orders.glob("train*.csv"), *rest)
    saved = pd.read_csv(tmp_path / "mine/data/01_raw/own/train/train-items.csv")
    assert saved.equals(pd.read_csv(orders / "train-items.csv"))
    lines = shutil.copy(orders / "train-items.csv", tmp_path / "lines.csv")
    refused = command("init", tmp_path / "other", "--train", orders / "train.csv", lines, *rest)
    assert "go beside it" in refused.stderr


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"corpus": {"domains": ["lease"]}}, "there is no .*lease/train.csv"),
        ({"corpus": {"path": "nowhere"}}, "there is no .*nowhere/<set>/train.csv"),
        ({"evaluate": ["train"]}, "which it learns from"),
        ({"evaluate": ["test/leases"]}, "choose the sets with corpus.domains"),
        ({"defaults": {"without": ["raeder"]}}, "without takes reader"),
    ],
)
def test_keys_that_do_not_fit_the_sets_are_refused(keys, advice):
    with pytest.raises(UserError, match=advice):
        grid_of(**keys)
