import gzip
import hashlib
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from robust_qa.errors import UserError
from robust_qa.questions.labels import read_examples
from robust_qa.studies.corpus.mrqa import MrqaFile, download, files_for, rebuild_splits
from robust_qa.task.examples import Answer

CONTENT = b"a line of data\n" * 1000
FIRST, SECOND = (
    MrqaFile(name, "race", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))
    for name in ("dev/First.jsonl.gz", "dev/Second.jsonl.gz")
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.body, server.requested = 200, CONTENT, []
        server.url = f"http://127.0.0.1:{server.server_port}/v2"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def write_mrqa(path, context, qas):
    lines = [{"header": {}}, {"context": context, "qas": qas}]
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    return path


def question(qid, text, spans, asked="Where?", also=()):
    detected = [{"text": text, "char_spans": spans}]
    return {"qid": qid, "question": asked, "answers": [text, *also], "detected_answers": detected}


def test_a_file_is_listed_once_for_all_its_splits():
    files = files_for(["oodomain_train", "oodomain_test", "indomain_val"], ["race", "squad"])
    assert [file.name for file in files] == ["dev/SQuAD.jsonl.gz", "dev/RACE.jsonl.gz"]
    assert len(files_for(iter(["indomain_train"]))) == 3


def test_an_unknown_split_or_domain_is_answered_with_the_known_ones():
    with pytest.raises(UserError, match=r"'test'.*oodomain_test"):
        files_for(["test"])
    with pytest.raises(UserError, match=r"'RACE'.*race, relation_extraction"):
        files_for(["oodomain_test"], ["RACE"])


def test_a_file_is_downloaded_once_and_nothing_goes_to_standard_output(server, tmp_path, capsys):
    for _ in range(2):
        assert download([FIRST], tmp_path, server.url) == {FIRST.name: tmp_path / FIRST.name}
    assert (tmp_path / FIRST.name).read_bytes() == CONTENT
    assert server.requested == ["/v2/dev/First.jsonl.gz"]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (200, CONTENT[:100], "First.jsonl.gz"),
        (200, CONTENT.upper(), "wrong checksum"),
        (404, CONTENT, "Could not download"),
    ],
    ids=["cut", "corrupt", "missing"],
)
def test_a_bad_download_leaves_no_file(server, tmp_path, status, body, message):
    server.status, server.body = status, body
    with pytest.raises(UserError, match=message):
        download([FIRST], tmp_path, server.url)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_damaged_file_is_downloaded_again(server, tmp_path):
    path = download([FIRST], tmp_path, server.url)[FIRST.name]
    path.write_bytes(CONTENT[:100])
    download([FIRST], tmp_path, server.url)
    assert path.read_bytes() == CONTENT


def test_without_a_server_the_message_says_what_to_fetch_and_where_to_put_it(server, tmp_path):
    download([FIRST], tmp_path, server.url)
    server.shutdown()
    server.server_close()
    assert download([FIRST], tmp_path, server.url)
    with pytest.raises(UserError) as error:
        download([FIRST, SECOND], tmp_path, server.url)
    assert all(part in str(error.value) for part in (SECOND.name, server.url, str(tmp_path)))
    assert FIRST.name not in str(error.value)


def test_a_folder_that_cannot_be_written_is_named(server, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(UserError, match=r"Could not write .*taken"):
        download([FIRST], tmp_path / "taken", server.url)


def test_an_out_of_domain_file_is_cut_into_three_labelled_splits(tmp_path):
    qas = [question(f"q{n}", "Oslo", [[3, 6]], asked=f"Where {n}?") for n in range(260)]
    path = write_mrqa(tmp_path / "race.jsonl.gz", "In Oslo.", qas)
    examples = rebuild_splits({"dev/RACE.jsonl.gz": path})
    assert [example.split for example in examples] == (
        ["oodomain_train"] * 127 + ["oodomain_val"] * 128 + ["oodomain_test"] * 5
    )
    assert (examples[-1].domain, examples[-1].id) == ("race", "q259")
    assert examples[-1].label == Answer("Oslo", 3)


def test_id_text_answers_and_title_are_as_in_the_course(tmp_path):
    context = "\nAt\u00a0Ada\u2019s inn. " + "Then home. " * 4 + "Ada\u2019s inn"
    qa = question("q", "Ada\u2019s inn", [[4, 12], [59, 67]], "Who\u2019s there?", also=["a pub"])
    path = write_mrqa(tmp_path / "squad.jsonl.gz", context, [qa | {"id": "squad-1"}])
    (example,) = rebuild_splits({"dev/SQuAD.jsonl.gz": path})
    assert (example.split, example.domain, example.id) == ("indomain_val", "squad", "q")
    assert example.question == "Who's there?"
    assert example.title == example.context[:50] == "\nAt Ada's inn. " + "Then home. " * 3 + "Th"
    assert example.answers == (Answer("Ada's inn", 4),)


@pytest.mark.parametrize("domain", ["duorc", "relation_extraction"])
def test_the_rebuilt_splits_are_the_courses(real_data, domain):
    (file,) = files_for(["oodomain_test"], [domain])
    rebuilt = rebuild_splits({file.name: real_data / "mrqa" / file.name.removeprefix("dev/")})
    for split in ("oodomain_train", "oodomain_val", "oodomain_test"):
        ours = [example for example in rebuilt if example.split == split]
        course = read_examples(real_data / "robustqa" / split / domain).examples
        assert {e.id: (e.question, e.context) for e in ours} == {
            e.id: (e.question, e.context) for e in course
        }
        assert all(example.answers for example in ours)
