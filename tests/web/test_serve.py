import asyncio
import json
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from threading import Event
from urllib.parse import urlsplit

import pytest
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError
from servers import call, real_pipeline, running

from robust_qa.errors import UserError
from robust_qa.hf_pipeline import Parameters
from robust_qa.web import batching, server
from robust_qa.web.serve import serving_app
from robust_qa.web.server import LARGEST_BODY, LOOPBACK, listen

WHO, VAULT = "Who opened the vault?", "🔑\r\nNora Quist opened the vault on Friday."
INPUTS = {"question": WHO, "context": VAULT}


@pytest.fixture(scope="module")
def url():
    with running(serving_app(real_pipeline())) as url:
        yield url


class Held:
    """The real pipeline, whose model waits until it is released."""

    def __init__(self):
        self.entered, self.released, self.batches = Event(), Event(), []
        qa = real_pipeline()
        self.pipeline = replace(qa, reader=replace(qa.reader, predict=self.predict))

    def predict(self, windows):
        self.batches.append(windows.example_count)
        self.entered.set()
        assert self.released.wait(60)
        return real_pipeline().reader.predict(windows)


def test_hugging_faces_client_gets_its_answers(url):
    client = InferenceClient(url, token="none")
    best = client.question_answering(WHO, VAULT)
    assert (best.answer, best.start, best.end) == ("Nora Quist", 3, 13)
    several = client.question_answering(WHO, VAULT, top_k=3, align_to_words=True, doc_stride=64)
    assert len(several) == 3 and several[0].answer == "Nora Quist"
    absent = "What colour is the ferry?", "Nora Quist opened the vault on Friday."
    assert client.question_answering(*absent, handle_impossible_answer=True).answer == ""
    with pytest.raises(HfHubHTTPError, match="this model reads 512"):
        client.question_answering(WHO, VAULT, max_seq_len=9000)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"inputs": {"question": WHO}}, "inputs.context: Field required."),
        ({"inputs": INPUTS, "parameters": {"top_k": "many"}}, "parameters.top_k: "),
        ({"inputs": INPUTS, "parameters": {"top_k": 101}}, "at most 100"),
        ({"inputs": INPUTS, "parameters": {"topk": 3}}, "no `topk`; it takes top_k"),
        ({"inputs": INPUTS | {"top_k": 3}}, "Move `top_k`"),
        ({"inputs": INPUTS, "top_k": 3}, "top_k: Extra inputs"),
        (b'{"inputs": nonsense}', "Mend the body's JSON: expecting value at character 11."),
        (b"[]", "Send a JSON object"),
    ],
)
def test_a_bad_request_gets_one_sentence(url, body, message):
    status, reply = call(url, body)
    assert status == 422 and message in reply["error"]


def test_the_header_is_blamed_only_where_it_is_wrong(url):
    _, reply = call(url, {"inputs": INPUTS}, Content_Type="application/x-www-form-urlencoded")
    assert reply == {"error": "Send the header Content-Type: application/json."}


def test_null_stands_for_a_parameter_that_is_left_out(url):
    for parameters in (None, {"top_k": None, "handle_impossible_answer": None}):
        assert call(url, {"inputs": INPUTS, "parameters": parameters})[1]["answer"] == "Nora Quist"


def test_half_an_emoji_keeps_its_place(url):
    _, found = call(url, {"inputs": {"question": WHO, "context": "\ud83d" + VAULT[1:]}})
    assert (found["start"], found["end"]) == (3, 13)


def test_half_an_emoji_inside_the_answer_is_sent_back_as_a_replacement(url, cases):
    status, found = call(url, (cases / "lone_surrogate_request.json").read_bytes())
    assert (status, found["answer"]) == (200, "Nora \ufffd Quist")


def begun(url, body, withheld=0):
    """A connection on which a request has been sent, but for some of its last bytes."""
    address, data = urlsplit(url), json.dumps(body).encode()
    head = f"POST / HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {len(data)}\r\n"
    connection = socket.create_connection((address.hostname, address.port), timeout=60)
    connection.sendall(f"{head}Content-Type: application/json\r\n\r\n".encode())
    connection.sendall(data[: len(data) - withheld])
    return connection


def test_a_body_that_stalls_gets_408_and_is_hung_up_on(url, monkeypatch):
    monkeypatch.setattr(server, "SECONDS_FOR_BODY", 0.05)
    with begun(url, {"inputs": INPUTS}, withheld=5) as connection:
        assert connection.makefile("rb").read().startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("before", [b"", b"GET /health HTTP/1.1\r\nHost: here\r\n\r\n"])
def test_a_connection_that_never_finishes_its_headers_is_hung_up_on(url, monkeypatch, before):
    monkeypatch.setattr(server, "SECONDS_FOR_HEADERS", 1)
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        connection.sendall(before)
        assert not before or connection.recv(12) == b"HTTP/1.1 200"
        with pytest.raises(ConnectionError):
            for byte in b"POST / HTTP/1.1\r\nHost: " + 600 * b"a":
                connection.sendall(bytes([byte]))
                time.sleep(0.05)


def test_a_slow_answer_is_not_taken_for_slow_headers(monkeypatch):
    monkeypatch.setattr(server, "SECONDS_FOR_HEADERS", 0.5)
    held = Held()
    with running(serving_app(held.pipeline)) as url, ThreadPoolExecutor(1) as client:
        reply = client.submit(call, url, {"inputs": INPUTS})
        held.entered.wait(60)
        time.sleep(0.6)
        held.released.set()
        assert reply.result()[0] == 200


def test_a_request_whose_client_has_gone_never_reaches_the_model(monkeypatch):
    held, submitted, dropped, submit = Held(), Event(), Event(), batching.Batcher.submit

    def watched(*arguments):
        reply = submit(*arguments)
        reply.add_done_callback(lambda reply: reply.cancelled() and dropped.set())
        submitted.set()
        return reply

    with running(serving_app(held.pipeline)) as url, ThreadPoolExecutor(1) as client:
        first = client.submit(call, url, {"inputs": INPUTS})
        held.entered.wait(60)
        monkeypatch.setattr(batching.Batcher, "submit", watched)
        with begun(url, {"inputs": INPUTS}):
            submitted.wait(60)
        was_dropped = dropped.wait(20)
        held.released.set()
        assert was_dropped and first.result()[0] == call(url, {"inputs": INPUTS})[0] == 200
    assert held.batches == [1, 1]


def test_a_long_passage_is_put_down_once_nobody_waits_for_it(monkeypatch):
    monkeypatch.setattr(batching, "_WINDOWS_BETWEEN_CHECKS", 1)
    held = Held()
    batcher = batching.Batcher(held.pipeline)
    five_windows = batcher.submit(WHO, "It rained. " * 50, Parameters(max_seq_len=64))
    held.entered.wait(60)
    five_windows.cancel()
    held.released.set()
    assert batcher.submit(WHO, VAULT, Parameters()).result()["answer"] == "Nora Quist"
    assert len(held.batches) == 2


def test_sigterm_ends_the_server_although_a_client_stalls(tiny_folder):
    code = "import robust_qa.web.server as s, robust_qa.__main__ as m; s.SECONDS_TO_STOP /= 10"
    options = "serve", "--model", tiny_folder, "--port", "0"
    command = [sys.executable, "-c", f"{code}; m.main()", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url = process.stdout.readline().decode().strip()
            with begun(url, {"inputs": INPUTS}, withheld=5) as stalled:
                assert call(url, {"inputs": INPUTS})[0] == 200
                process.terminate()
                assert b"Traceback" not in process.communicate(timeout=60)[1]
                assert stalled.recv(12) == b"HTTP/1.1 503"  # and not the 408 that comes later
        finally:
            process.kill()
    assert process.returncode == -signal.SIGTERM


def test_replies_are_not_held_back_for_an_acknowledgement_under_plain_asyncio():
    async def no_delay(listener):
        accepted = asyncio.Queue()
        async with await asyncio.start_server(lambda _, w: accepted.put_nowait(w), sock=listener):
            with socket.create_connection(listener.getsockname()):
                writer = await accepted.get()
                option = socket.IPPROTO_TCP, socket.TCP_NODELAY
                is_set = writer.get_extra_info("socket").getsockopt(*option)
                writer.close()
                return is_set

    assert asyncio.run(no_delay(listen(LOOPBACK, 0)))


def test_a_large_body_gets_413_whether_or_not_it_states_its_length(url):
    body = json.dumps({"inputs": INPUTS}).encode().ljust(LARGEST_BODY)
    assert call(url, body)[0] == 200
    assert call(url, body + b" ")[0] == 413
    assert call(url, iter([body, b" "]))[0] == 413


def test_overload_gets_503_while_the_model_is_still_busy(monkeypatch):
    monkeypatch.setattr(batching, "MOST_WAITING", 2)
    held = Held()
    with running(serving_app(held.pipeline)) as url, ThreadPoolExecutor(4) as clients:
        first = clients.submit(call, url, {"inputs": INPUTS})
        held.entered.wait(60)
        others = [clients.submit(call, url, {"inputs": INPUTS}) for _ in range(3)]
        refused, _ = next(as_completed(others)).result()
        health = call(f"{url}/health")
        held.released.set()
        assert (refused, health) == (503, (200, {"status": "ok"}))
        assert sorted(one.result()[0] for one in [first, *others]) == [200, 200, 200, 503]


def test_waiting_requests_share_a_batch_and_a_bad_one_fails_alone():
    held, usual = Held(), Parameters()
    batcher = batching.Batcher(held.pipeline)
    batcher.submit(WHO, VAULT, usual)
    held.entered.wait(60)
    who = batcher.submit(WHO, VAULT, usual)
    bad = batcher.submit(WHO, VAULT, Parameters(top_k=0))
    when = batcher.submit("When was it opened?", VAULT, usual)
    held.released.set()
    assert [who.result()["answer"], when.result()["answer"]] == ["Nora Quist", "Friday"]
    assert isinstance(bad.exception(), UserError)
    assert held.batches == [1, 2]


def test_a_taken_port_is_named():
    with listen(LOOPBACK, 0) as taken, pytest.raises(UserError, match="already in use"):
        listen(*taken.getsockname())


def test_the_printed_address_opens_docs_that_answer_their_example_without_a_network(url, visit):
    page = visit(url)
    page.click(".opblock-post .opblock-summary-control >> nth=0")
    assert "max_answer_len\tThe longest answer" in page.inner_text(".opblock-description table")
    page.click("text=Try it out")
    page.click("text=Execute")
    assert '"Nora Quist"' in page.inner_text(".live-responses-table .microlight")


def test_serving_imports_nothing_that_the_small_install_lacks():
    code = "import sys, robust_qa.__main__, robust_qa.web.serve; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fastapi" in loaded
    assert {"torch", "transformers", "pandas", "kedro", "scipy"}.isdisjoint(loaded)
