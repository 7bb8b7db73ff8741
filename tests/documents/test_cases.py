import json
from pathlib import Path

import pytest

from robust_qa import Reader, read_document

FOLDER = Path(__file__).parents[1] / "cases/documents"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def reader():
    return Reader.load(always_answer=True)


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_file_reads_as_it_is_seen(case):
    document = read_document(str(FOLDER / case["file"]))
    text = " ".join(document.text.split())
    assert [wanted for wanted in case["must_contain"] if wanted not in text] == []
    assert [unwanted for unwanted in case["must_not_contain"] if unwanted in text] == []
    assert " ".join(document.warnings) == case.get("warning", "")


@pytest.mark.parametrize("case", [c for c in CASES if c["answer"]], ids=lambda case: case["file"])
def test_default_model_finds_the_answer(reader, case):
    (found,) = reader.answer_documents(case["question"], FOLDER / case["file"])
    assert case["answer"] in found.text
