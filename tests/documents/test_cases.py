import json
from pathlib import Path

import pytest

from robust_qa import read_document

FOLDER = Path(__file__).parents[1] / "cases/documents"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_file_reads_as_it_is_seen(case):
    document = read_document(str(FOLDER / case["file"]))
    text = " ".join(document.text.split())
    assert [wanted for wanted in case["must_contain"] if wanted not in text] == []
    assert [unwanted for unwanted in case["must_not_contain"] if unwanted in text] == []
    assert document.warnings == ()
