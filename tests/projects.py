"""Run studies as `kedro run` does, in a folder of their own and with a tiny model."""

import json
import shutil
from contextlib import chdir

import pandas as pd
import yaml
from click.testing import CliRunner
from kedro.framework.project import configure_project
from omegaconf import OmegaConf
from tiny import save_tiny_model

from robust_qa.__main__ import main
from robust_qa.locations import SAMPLE, SHIPPED
from robust_qa.studies.execution.session import StudySession

LEASES = SHIPPED / "examples/leases"
SMALL = {
    "seeds": 2,
    "corpus": {
        "path": str(SAMPLE),
        "subsample": {"indomain_train": 10, "oodomain_train": 3, "oodomain_val": 4},
    },
    "clusterings": {"topic": {"k": 2, "fit_on": ["indomain_train", "oodomain_train"]}},
    "defaults": {"epochs": 1, "train": ["oodomain_train"], "batch_size": 4, "learning_rate": 3e-3},
    "variants": {"first": {}, "second": {"reinit": 1}, "expert": {"cluster": "topic", "seeds": 1}},
    "run": ["first", "second"],
}
COURSE_NAMES = {
    "encyclopedia": "squad",
    "news": "newsqa",
    "support": "nat_questions",
    "stories": "duorc",
    "forum": "race",
    "records": "relation_extraction",
}


def merged(*trees):
    return OmegaConf.to_container(OmegaConf.merge(*trees))


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def leases_project(folder):
    """Its scored table, `true.csv`, has a slip, a value too many and a cell without a label."""
    true = pd.read_csv(LEASES / "new.csv", dtype=str)
    true.loc[0, "Monthly rent"], true.loc[2, "Start"] = "9999", "?"
    true.loc[1, "Parties"] += "; Nobody Ltd."
    true.to_csv(folder / "true.csv", index=False)
    tables = "--train", LEASES / "old.csv", "--evaluate", folder / "true.csv"
    documents = "--documents", LEASES / "old", "--documents", LEASES / "new"
    assert command("init", folder / "leases", *tables, *documents).exit_code == 0

    path = folder / "leases/conf/own/parameters.yml"
    sizes = {"subsample": [4, 8]}
    smaller = {
        "seeds": 2,
        "defaults": {"start": str(save_tiny_model(folder / "start", blocks=1)), "epochs": 1},
        "variants": {"words_curve": sizes, "reader_curve": sizes},
        "run": ["curve"],
    }
    path.write_text(yaml.safe_dump(merged(yaml.safe_load(path.read_text()), smaller)))
    with chdir(folder / "leases"):
        assert command("run", "--env", "own").exit_code == 0
    return folder / "leases"


class Project:
    shares_runs = False  # or a test that compares two studies would compare a run with its copy

    def __init__(self, folder, model):
        self.folder, self.model = folder, str(model)
        shutil.copytree(SHIPPED / "conf", folder / "conf", ignore=shutil.ignore_patterns("local"))
        self.configure()

    def configure(self, **parameters):
        """Write the study `small`: two variants by two seeds, and whatever is given."""
        tree = merged(SMALL, {"defaults": {"start": self.model}}, parameters)
        (self.folder / "conf/small").mkdir(exist_ok=True)
        (self.folder / "conf/small/parameters.yml").write_text(yaml.safe_dump(tree))

    def session(self, env="small", **parameters):
        configure_project("robust_qa", preserve_logging=True)
        parameters = merged({"defaults": {"start": self.model}}, parameters)
        return StudySession.create(
            self.folder, env=env, runtime_params=parameters, conf_source=str(self.folder / "conf")
        )

    def run(self, env="small", pipeline=None, options=None, **parameters):
        """Returns the names of the nodes that ran."""
        before = self._receipts()
        if not self.shares_runs:
            shutil.rmtree(self.folder / "data/09_receipts/.runs", ignore_errors=True)
        with self.session(env, **parameters) as session:
            session.run(pipeline_names=[pipeline] if pipeline else None, **options or {})
        return {path.stem for path, at in self._receipts().items() if before.get(path) != at}

    def trained(self, *args, **parameters):
        ran = self.run(*args, **parameters)
        return {name.removesuffix(".train") for name in ran if name.endswith(".train")}

    def _receipts(self):
        return {p: p.stat().st_mtime_ns for p in self.folder.glob("data/09_receipts/*/*.json")}

    def results(self, study="small"):
        return self.folder / "data/08_reporting" / study

    def scores(self, study="small"):
        return pd.read_csv(self.results(study) / "scores.csv")

    def logits(self, study="small"):
        folder = self.folder / "data/07_model_output" / study
        return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("logits.npz")}

    def history(self, run, study="small"):
        path = self.folder / "data/07_model_output" / study / run.replace(".", "/")
        return json.loads((path / "history.json").read_text())

    def corpus(self, names=None):
        """A copy of the sample to alter, with its domains renamed as in `names`."""
        for path in SAMPLE.glob("*/*"):
            target = (
                self.folder / "corpus" / path.parent.name / (names or {}).get(path.name, path.name)
            )
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
        return self.folder / "corpus"
