"""Reading in other processes, within limits, and only once."""

import os
import shutil
import stat
import subprocess
import sys
import threading
import time

import psutil
import pytest
from printing import print_pdf

from robust_qa.documents import cache, find_documents, limits, read_document, read_documents
from robust_qa.documents.workers import Worker, dismiss_workers
from robust_qa.files.reading import MB, Unreadable


@pytest.fixture(autouse=True)
def kept(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ROBUST_QA_CACHE", str(root := tmp_path_factory.mktemp("cache")))
    return root / "documents"


def beside_good_files(bad, folder):
    shutil.copy(bad, folder / "b.pdf")
    for name in "ac":
        print_pdf(folder / f"{name}.pdf", [f"Lease {name}."])
    first, failure, last = read_documents(find_documents(folder))
    assert (first.text, last.text) == ("Lease a.\n", "Lease c.\n")
    return failure.message


def test_small_file_that_unpacks_to_a_huge_page_is_refused(cases, tmp_path):
    message = beside_good_files(cases / "documents/stream200_a85.pdf", tmp_path)
    assert "unpacked, it is over the limit of 64 MB" in message


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("SECONDS_FOR_FILE", 1.5, "given up after 2 seconds"), ("MOST_MEMORY", 150 * MB, "150 MB")],
)
def test_file_past_a_limit_is_given_up(cases, tmp_path, monkeypatch, limit, value, cause):
    dismiss_workers(keep=0)
    monkeypatch.setattr(limits, limit, value)
    assert cause in beside_good_files(cases / "documents/shared6x300.pdf", tmp_path)


def test_crash_of_a_worker_is_a_fault_of_its_file(cases):
    worker = Worker(1)
    threading.Timer(0.2, worker.process.kill).start()
    with pytest.raises(Unreadable, match="crashed"):
        worker.read((cases / "documents/shared6x300.pdf").read_bytes(), "a", {}, threading.Event())
    worker.stop()


def test_script_without_a_main_guard_runs_once_and_leaves_no_worker_when_killed(cases, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit")  # a user's file in the working folder
    (script := tmp_path / "scripts/read.py").parent.mkdir()
    files = str(print_pdf(tmp_path / "a.pdf", ["Lease."])), str(cases / "documents/shared6x300.pdf")
    script.write_text(
        "from robust_qa import read_document\n"
        f"for file in {files}: print(read_document(file).text, flush=True)"
    )
    with psutil.Popen([sys.executable, script], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"Lease."
        (worker,) = process.children()
        process.kill()
        assert not process.stdout.read().strip()
    for _ in range(200):
        if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    pytest.fail("The worker lives on.")


def test_content_is_read_once_under_any_name_and_again_once_changed(tmp_path, monkeypatch):
    first = read_document(path := print_pdf(tmp_path / "a.pdf", ["Rent: 640"]))
    with monkeypatch.context() as patch:
        patch.setattr("robust_qa.documents.files.read_in_worker", None)
        copy = read_document(shutil.copy(path, tmp_path / "b.pdf"))
    assert (copy.name, copy.text, copy.boxes.shape) == ("b.pdf", first.text, (10, 4))
    assert read_document(print_pdf(path, ["Rent: 900"])).text == "Rent: 900\n"


def test_cache_is_private_and_a_damaged_entry_is_made_anew(tmp_path, kept):
    read_document(path := print_pdf(tmp_path / "a.pdf", ["Rent: 640"]))
    assert stat.S_IMODE(kept.stat().st_mode) == 0o700
    (entry,) = kept.glob("*/*")
    entry.write_bytes(entry.read_bytes().replace(b"640", b"940"))
    assert read_document(path).text == "Rent: 640\n"


def test_cache_drops_what_is_old_and_then_what_was_used_longest_ago(kept, monkeypatch):
    for key, days in [("aa", 31), ("bb", 3), ("cc", 2), ("dd", 1)]:
        cache.store(key, bytes(96))
        os.utime(kept / key / key, (time.time() - days * 86_400,) * 2)
    cache.prune(kept)
    assert sorted(path.name for path in kept.glob("*/*")) == ["bb", "cc", "dd"]
    cache.load("bb")
    monkeypatch.setattr(cache, "MOST_BYTES", 200)
    cache.prune(kept)
    assert sorted(path.name for path in kept.glob("*/*")) == ["bb", "dd"]


def test_nothing_is_kept_when_the_cache_is_off(tmp_path, kept, monkeypatch):
    monkeypatch.setenv("ROBUST_QA_NO_CACHE", "1")
    assert read_document(print_pdf(tmp_path / "a.pdf", ["Lease."])).text == "Lease.\n"
    assert not kept.exists()
