"""The small install: a Python that sees only what serving/pyproject.toml asks for."""

import json
import os
import subprocess
import sys
import tomllib
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement
from printing import print_pdf
from reviews import get, opened, proposed, type_in

from robust_qa.model.export import export_int8

ROOT = Path(__file__).parents[2]
ASKED = "Who opened it?", "The vault was opened by Nora Quist."


def dependencies(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"]


def installed_by(requirements):
    found, pending = {}, list(requirements)
    while pending:
        wanted = Requirement(pending.pop())
        if wanted.name not in found and (
            not wanted.marker or wanted.marker.evaluate({"extra": ""})
        ):
            found[wanted.name] = distribution(wanted.name)
            pending += found[wanted.name].requires or []
    return found


@pytest.fixture(scope="module")
def small_python(tmp_path_factory):
    """`make test-serving` names a real one. Otherwise it is made of links."""
    if real := os.environ.get("ROBUST_QA_SMALL_PYTHON"):
        return partial(started, [Path(real).absolute()], "")
    packages = tmp_path_factory.mktemp("packages")
    (packages / "robust_qa").symlink_to(ROOT / "src/robust_qa")
    for package in installed_by(dependencies(ROOT / "serving")).values():
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(package.locate_file(name))
    return partial(started, [sys.executable, "-S"], packages)


def started(python, packages, *arguments):
    return subprocess.Popen(
        [*python, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(packages)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.fixture(scope="module")
def export(tiny_folder, tmp_path_factory):
    export_int8(tiny_folder, folder := tmp_path_factory.mktemp("export"))
    return folder


def test_it_asks_for_the_versions_that_the_whole_product_does_and_for_no_torch():
    assert set(dependencies(ROOT / "serving")) < set(dependencies(ROOT))
    assert not {"torch", "transformers", "kedro"} & set(
        installed_by(dependencies(ROOT / "serving"))
    )


def test_it_answers_a_file_with_an_export(small_python, export, tmp_path):
    (tmp_path / "asked.csv").write_text("question,context\n" + ",".join(ASKED))
    out, errors = small_python(
        "-m", "robust_qa", "answer", tmp_path / "asked.csv", "--model", export
    ).communicate()
    assert errors == ""
    found = json.loads(out)
    assert found["text"] == ASKED[1][found["start"] : found["end"]] != ""


def test_it_reads_and_shows_pdfs_reads_word_and_says_what_it_lacks(small_python, cases):
    program = """
import sys
from pathlib import Path
from robust_qa.documents import read_documents
from robust_qa.documents.page_images import page_image
pdf, word, *rest = read_documents({name: Path(name) for name in sys.argv[1:]})
print(pdf.warnings, page_image(pdf, 1, 90).height, word.text, *(f.message for f in rest), sep="\\n")
"""
    names = "partly_scanned.pdf", "field_merge.docx", "memo.rtf", "scanned_with_stamp.pdf"
    out, _ = small_python("-c", program, *(cases / "documents" / n for n in names)).communicate()
    partly, height, word, *refusals = out.splitlines()
    assert (height, word) == ("90", "This agreement is made with Dunlin Press for one year.")
    assert ["the full install" in line for line in (partly, *refusals)] == [True] * 3


def test_it_serves_an_export(small_python, export):
    with small_python("-m", "robust_qa", "serve", "--model", export, "--port", 0) as server:
        try:
            asked = {"inputs": dict(zip(("question", "context"), ASKED, strict=True))}
            found = requests.post(server.stdout.readline().strip(), json=asked, timeout=60).json()
        finally:
            server.kill()
    assert found["answer"] == ASKED[1][found["start"] : found["end"]] != ""


def test_it_serves_the_cells_of_an_uploaded_pdf(small_python, leases_model, tmp_path):
    pdf = print_pdf(tmp_path / "a.pdf", ["The tenant pays a monthly rent of $1,250."])
    with small_python("-m", "robust_qa", "serve", "--model", leases_model, "--port", 0) as server:
        try:
            url, files = server.stdout.readline().strip(), {"file": ("a.pdf", pdf.read_bytes())}
            cells = requests.post(f"{url}/extract", files=files, timeout=60).json()
        finally:
            server.kill()
    assert {cell["field"]: cell["values"] for cell in cells}["Monthly rent"] == ["1250"]


def test_it_reviews_a_pdf_and_says_that_it_cannot_learn(small_python, export, tmp_path):
    (questions := tmp_path / "questions.txt").write_text(ASKED[0])
    pdf, labels = print_pdf(tmp_path / "log.pdf", [ASKED[1]]), tmp_path / "labels.jsonl"
    options = "--documents", pdf, "--labels", labels, "--model", export, "--port", 0, "--no-browser"
    with small_python("-m", "robust_qa", "review", questions, *options) as server:
        try:
            url = server.stdout.readline().strip()
            cells = opened(url)
            assert b"review.js" in get(url) and len(proposed(cells)) == 1
            assert get(cells.replace("cells", "pages/1"))["image"].startswith("data:image/png")
            type_in(cells, 0, "Nora Quist")
            assert get(f"{url}/api/progress")["cannot_learn"]
            assert get(f"{url}/api/table.xlsx").startswith(b"PK")
        finally:
            server.kill()
    assert json.loads(labels.read_bytes())["answers"]["text"] == ["Nora Quist"]


def test_it_refuses_a_full_model_in_one_sentence(small_python, tiny_folder):
    arguments = "answer", "--model", tiny_folder, "--question", ASKED[0], "--context", ASKED[1]
    (line,) = small_python("-m", "robust_qa", *arguments).communicate()[1].splitlines()
    assert "make one with `robust-qa export`" in line


def test_onnx_runtime_is_told_to_send_no_telemetry_before_it_is_imported(
    small_python, export, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # where Python finds this stand-in first
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    Path("onnxruntime.py").write_text("import os; print(os.getenv('ORT_DISABLE_TELEMETRY'))")
    program = f"from robust_qa import Reader; Reader.load({str(export)!r})"
    assert small_python("-c", program).communicate()[0] == "1\n"
