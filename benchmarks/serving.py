"""`robust-qa serve` under many clients, against the same work without a server.

For files of questions, that is `Reader.answer_batch`. For a folder of documents and /extract, it is
`Reader.fill`, which `answer` calls; neither has a cache, and neither's start is counted.
The two take turns, so that a slow minute of the machine falls on both. The clients run on the
server's cores, and their work counts against it.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import requests

from robust_qa import Reader
from robust_qa.documents import find_documents
from robust_qa.model.fast_form import fast_form
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.tables.writing import json_rows
from robust_qa.task.examples import Example, shuffle_key


def ask(url: str, example: Example) -> tuple[str, float]:
    """The answer, and the seconds that it took."""
    query = {
        "inputs": {"question": example.question, "context": example.context},
        "parameters": {"handle_impossible_answer": True},
    }
    began = time.perf_counter()
    request = Request(url, json.dumps(query).encode(), {"Content-Type": "application/json"})
    with urlopen(request) as reply:
        return json.load(reply)["answer"], time.perf_counter() - began


def upload(url: str, file: tuple[str, Path]) -> tuple[list, float]:
    """Each cell's values, and the seconds that they took."""
    (name, path), began = file, time.perf_counter()
    reply = requests.post(f"{url}/extract", files={"file": (name, path.read_bytes())}, timeout=600)
    return [
        cell["values"] for cell in reply.json()
    ] if reply.ok else [], time.perf_counter() - began


def answer_all(reader: Reader, examples: Sequence[Example]) -> list[str]:
    return [
        best.text for (best,) in reader.answer_batch([(e.question, e.context) for e in examples])
    ]


def fill_all(reader: Reader, files: Sequence[tuple[str, Path]]) -> list[list]:
    return [[cell["values"] for cell in json_rows(row)] for row in reader.fill(dict(files))]


def compare(alone: Callable, by_request: Callable, jobs: Sequence, clients: int) -> str:
    began = time.perf_counter()
    direct = alone(jobs)
    between = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        served, seconds = zip(*pool.map(by_request, jobs), strict=True)
    batch_rate, serve_rate = len(jobs) / np.diff([began, between, time.perf_counter()])
    same = sum(one == other for one, other in zip(direct, served, strict=True))
    median, slow = np.percentile(seconds, [50, 99])
    return (
        f"without a server {batch_rate:.1f}/s, serve {serve_rate:.1f}/s "
        f"({serve_rate / batch_rate:.0%}); median wait {median:.2f} s, "
        f"99th percentile {slow:.2f} s; {same} of {len(jobs)} replies the same"
    )


def round_trip(url: str) -> float:
    """The median seconds that the server adds to a request on a kept connection."""
    connection, seconds = HTTPConnection(url.removeprefix("http://")), []
    for _ in range(50):
        began = time.perf_counter()
        connection.request("GET", "/health")
        connection.getresponse().read()
        seconds.append(time.perf_counter() - began)
    connection.close()
    return float(np.median(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="an export, a folder or a hub id")
    parser.add_argument("files", type=Path, nargs="+", help="questions, or folders of documents")
    parser.add_argument("--requests", type=int, default=300, help="the most in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clients", type=int, default=16)
    options = parser.parse_args()

    os.environ["ROBUST_QA_NO_CACHE"] = "1"
    if options.files[0].is_dir():
        alone, by_request, jobs = fill_all, upload, list(find_documents(options.files).items())
    else:
        examples = [e for file in options.files for e in read_inputs([file], {}, ())]
        alone, by_request, jobs = (
            answer_all,
            ask,
            sorted(examples, key=lambda e: shuffle_key(0, e.id)),
        )
    reader = Reader.load(fast_form(options.model))
    command = [sys.executable, "-m", "robust_qa", "serve", "--model", options.model, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            print(f"/health on a kept connection: {1000 * round_trip(url):.1f} ms")
            both = partial(compare, partial(alone, reader), partial(by_request, url))
            both(jobs[: options.clients], options.clients)  # to warm up
            for _ in range(options.rounds):
                print(both(jobs[: options.requests], options.clients), flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
