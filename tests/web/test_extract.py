"""`POST /extract`."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import requests
from click.testing import CliRunner
from printing import print_pdf
from reviews import LEASES, opened, proposed
from servers import call, real_pipeline, running

from robust_qa.__main__ import main
from robust_qa.documents import limits
from robust_qa.hf_pipeline import pipeline
from robust_qa.web import batching, serve
from robust_qa.web.serve import serving_app
from robust_qa.web.server import LARGEST_BODY

LEASE = min((LEASES / "new").iterdir())


@pytest.fixture(scope="module")
def url(leases_model):
    with running(serving_app(pipeline(model=leases_model))) as url:
        yield url


def upload(url, content, name="lease.txt"):
    return requests.post(f"{url}/extract", files={"file": (name, content)}, timeout=60)


def answered(file, model):
    result = CliRunner().invoke(main, ["answer", "--documents", str(file), "--model", str(model)])
    return list(map(json.loads, result.stdout.splitlines()))


def test_a_file_gives_the_lines_that_answer_prints(url, leases_model, tmp_path):
    pdf = print_pdf(tmp_path / "Miete Köln.pdf", LEASE.read_text().splitlines())
    cells = upload(url, pdf.read_bytes(), pdf.name).json()
    assert cells == answered(pdf, leases_model)
    assert {cell["document"] for cell in cells} == {pdf.name} and cells[0]["spans"][0]["page"] == 1


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [(b"%PDF-1.4", "a.pdf", "damaged"), (b"", "a.pdf", "empty"), (b"\0\1\2", "a.bin", "format")],
)
def test_a_bad_file_gets_one_sentence_with_its_name(url, content, name, cause):
    reply = upload(url, content, name)
    assert reply.status_code == 422 and name in reply.text and cause in reply.json()["error"]


def test_a_file_that_is_given_up_does_not_end_the_server(url, monkeypatch, tmp_path):
    pdf = print_pdf(tmp_path / "a.pdf", *[["A line of text."] * 50] * 300).read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MOST_MEMORY", 1)
        assert "memory" in upload(url, pdf, "a.pdf").json()["error"]
    assert upload(url, print_pdf(tmp_path / "b.pdf", ["Rent: 4"]).read_bytes(), "b.pdf").ok


def test_a_slow_file_holds_up_no_other_and_too_many_get_503(url, monkeypatch):
    entered, released, read = Event(), Event(), batching.read_document

    def slow(file, name):
        if name == "slow.txt":
            entered.set()
            released.wait(60)
        return read(file, name)

    monkeypatch.setattr(batching, "read_document", slow)
    with ThreadPoolExecutor(1) as client:
        first = client.submit(upload, url, b"Rent: 4", "slow.txt")
        entered.wait(60)
        other = upload(url, b"Rent: 5")
        monkeypatch.setattr(batching, "MOST_WAITING", 1)
        refused, is_waiting = upload(url, b"Rent: 6"), not first.done()
        released.set()
        assert is_waiting and (other.status_code, refused.status_code) == (200, 503)
        assert first.result().ok


def test_anything_but_one_file_is_told_how_to_send_it(url):
    two = [("file", ("a.txt", b"a")), ("file", ("b.txt", b"b"))]
    for body in ({"data": b"%PDF"}, {"json": {}}, {"data": {"file": "a.pdf"}}, {"files": two}):
        reply = requests.post(f"{url}/extract", timeout=60, **body)
        assert reply.status_code == 422 and "curl -F file=@" in reply.json()["error"]


def test_an_upload_has_a_limit_of_its_own(leases_model, monkeypatch, tmp_path):
    monkeypatch.setattr(serve, "LARGEST_UPLOAD", 2 * LARGEST_BODY)
    pdf = print_pdf(tmp_path / "a.pdf", ["Rent: 4"]).read_bytes()
    with running(serving_app(pipeline(model=leases_model))) as url:
        assert upload(url, pdf.ljust(LARGEST_BODY + 1), "a.pdf").ok
        assert call(f"{url}/extract", b"", Content_Length=str(2 * LARGEST_BODY + 1))[0] == 413


def test_a_model_without_fields_says_which_to_serve():
    with running(serving_app(real_pipeline())) as url:
        assert "made from a table" in upload(url, b"Rent: 4").json()["error"]


@pytest.mark.parametrize("command", ["serve", "review"])
def test_a_model_without_a_reader_needs_no_torch(leases_model, tmp_path, command):
    (table := tmp_path / "table.csv").write_text("document,Start,Paid on")
    words = [command, "--model", leases_model, "--port", "0"]
    if command == "review":
        words += [table, "--documents", LEASE, "--labels", tmp_path / "a.jsonl", "--no-browser"]
    program = (
        "import sys, robust_qa.__main__ as m\ntry: m.main()\nfinally: print('torch' in sys.modules)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program, *words], stdout=subprocess.PIPE
    ) as process:
        try:
            url = process.stdout.readline().decode().strip()
            if command == "review":
                assert list(map(len, proposed(opened(url)))) == [1, 0]
            else:
                assert upload(url, LEASE.read_bytes()).ok
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b"False\n"
        finally:
            process.kill()
