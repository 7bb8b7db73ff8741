import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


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
