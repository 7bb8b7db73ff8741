"""Real servers on this machine's loopback, and a real reader to put behind them."""

import json
from contextlib import closing, contextmanager
from functools import cache
from http.client import HTTPConnection
from threading import Thread
from urllib.parse import urlsplit

from tiny import ROBERTA

from robust_qa.hf_pipeline import pipeline
from robust_qa.web.server import LOOPBACK, listen, server_of, url_of


@cache
def real_pipeline():
    return pipeline("question-answering", model=ROBERTA)


@contextmanager
def running(app):
    server, listener = server_of(app), listen(LOOPBACK, 0)
    url = url_of(listener)
    thread = Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()


def call(url, body=None, method=None, **headers):
    """The status, and the reply: parsed if it is JSON."""
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    headers = {"Content-Type": "application/json"} | {
        name.replace("_", "-"): value for name, value in headers.items()
    }
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
        connection.request(
            method or ("GET" if body is None else "POST"), address.path, data, headers
        )
        reply = connection.getresponse()
        is_json = reply.headers.get_content_type() == "application/json"
        return reply.status, json.load(reply) if is_json else reply.read()
