import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_exports_unasked(tmp_path_factory):
    """Commands use the full model, unless a test unsets this, and never the user's cache."""
    os.environ["ROBUST_QA_NO_EXPORT"] = "1"
    os.environ["ROBUST_QA_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def expected(cases):
    return json.loads((cases / "expected.json").read_text())


@pytest.fixture(scope="session")
def real_data():
    if "ROBUST_QA_TEST_DATA" not in os.environ:
        pytest.skip("ROBUST_QA_TEST_DATA does not name a folder of real data")
    return Path(os.environ["ROBUST_QA_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """A six-block DistilBERT that trains in a moment."""
    from tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny"), blocks=6)


@pytest.fixture(scope="session")
def leases_model(tmp_path_factory):
    """The folder of a model of the bundled leases, which has no reader."""
    from reviews import LEASES

    from robust_qa import adapt
    from robust_qa.finetuning.settings import Adaptation

    out, quick = tmp_path_factory.mktemp("leases_model"), Adaptation(without=("reader",))
    return adapt(
        LEASES / "old.csv", out, documents=LEASES / "old", settings=quick, report=False
    ).model


@pytest.fixture
def project(tmp_path, tiny_folder, monkeypatch):
    from projects import Project

    monkeypatch.chdir(tmp_path)
    return Project(tmp_path, tiny_folder)


@pytest.fixture(scope="session")
def sample_study(tmp_path_factory, tiny_folder):
    """The base study, finished with the tiny model. Tests only read it."""
    from projects import Project

    project = Project(tmp_path_factory.mktemp("sample"), tiny_folder)
    project.run(env="base", defaults={"learning_rate": 3e-3}, submit="all_six")
    return project


@pytest.fixture(scope="session")
def field_study(tmp_path_factory):
    """The folder of a project on the bundled leases, with a finished learning curve."""
    from projects import leases_project

    return leases_project(tmp_path_factory.mktemp("leases"))
