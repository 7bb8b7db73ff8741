"""Bytes and open files, in the place of paths."""

from concurrent.futures import ThreadPoolExecutor
from io import BytesIO, StringIO

import pytest
from printing import print_pdf

from robust_qa.documents import read_document, read_documents, workers
from robust_qa.documents.office import _raise_digits
from robust_qa.errors import UserError

FILES = [
    "superscript.pdf",
    "danish_ferry.png",
    "breaks.docx",
    "key_policy.doc",
    "memo.rtf",
    "minutes.odt",
    "plans.pptx",
    "email_stocktake.eml",
    "visibility.html",
]


@pytest.mark.parametrize("name", FILES)
def test_format_is_told_from_the_content(cases, name):
    path = cases / "documents" / name
    assert read_document(path.read_bytes()).text == read_document(path).text


def test_paths_bytes_and_open_files_keep_their_order_and_get_names_of_their_own(tmp_path):
    path = print_pdf(tmp_path / "lease.pdf", ["Rent: 640"])
    with path.open("rb") as file:
        documents = list(read_documents([b"One", file, BytesIO(b"Two"), path]))
    assert [(document.name, document.text.strip()) for document in documents] == [
        ("document", "One"),
        ("lease.pdf", "Rent: 640"),
        ("document (2)", "Two"),
        ("lease (2).pdf", "Rent: 640"),
    ]


def test_bad_content_is_refused_under_its_name():
    (failure,) = read_documents({"bill.pdf": b"%PDF-1.7"})
    assert failure.message == "Cannot read bill.pdf: it is damaged or no PDF; get it again."
    for wrong in (StringIO("Rent"), 12, None):
        with pytest.raises(UserError, match='open in the mode "rb"'):
            read_document(wrong)


def test_threads_share_a_few_workers_and_leave_nothing_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBUST_QA_CACHE", str(tmp_path / "cache"))
    workers.dismiss_workers(keep=0)
    started, worker = [], workers.Worker
    monkeypatch.setattr(workers, "Worker", lambda threads: started.append(1) or worker(threads))
    with ThreadPoolExecutor(16) as pool:
        documents = pool.map(read_document, [b"<p>Rent %d" % number for number in range(64)])
    assert [document.text for document in documents] == [f"Rent {number}" for number in range(64)]
    assert len(started) <= min(workers.cores(), workers.MOST_WORKERS)
    assert not (tmp_path / "cache").exists()


def test_a_raised_digit_in_a_doc_does_not_join_its_number(cases):
    text = read_document(cases / "documents" / "raised_fee.doc").text
    assert text == "The fee is $450¹ a month, on the 5th.\nThe deposit is $900⁴⁷ in all."


def test_raised_digits_of_one_byte_stay_apart_too_but_only_after_a_number():
    stream = bytearray(b"$45014 m2")
    _raise_digits(stream, 4, 6)
    _raise_digits(stream, 8, 9)
    assert stream.decode("cp1252") == "$450¹^ m2"
