"""`robust-qa serve` under many clients, against `Reader.answer_batch` on the same questions.

The two take turns, so that a slow minute of the machine falls on both. The clients run on the
server's cores, and their work counts against it.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np

from robust_qa import Reader
from robust_qa.model.fast_form import fast_form
from robust_qa.questions.labels.inputs import read_inputs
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


def compare(reader: Reader, url: str, examples: Sequence[Example], clients: int) -> str:
    began = time.perf_counter()
    direct = reader.answer_batch([(e.question, e.context) for e in examples])
    between = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        served, seconds = zip(*pool.map(partial(ask, url), examples), strict=True)
    batch_rate, serve_rate = len(examples) / np.diff([began, between, time.perf_counter()])
    same = sum(best.text == text for (best,), text in zip(direct, served, strict=True))
    median, slow = np.percentile(seconds, [50, 99])
    return (
        f"answer_batch {batch_rate:.1f}/s, serve {serve_rate:.1f}/s "
        f"({serve_rate / batch_rate:.0%}); median wait {median:.2f} s, "
        f"99th percentile {slow:.2f} s; {same} of {len(examples)} answers the same"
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
    parser.add_argument("files", type=Path, nargs="+", help="questions with their passages")
    parser.add_argument("--questions", type=int, default=300, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clients", type=int, default=16)
    options = parser.parse_args()

    examples = [e for file in options.files for e in read_inputs([file], {}, ())]
    examples = sorted(examples, key=lambda e: shuffle_key(0, e.id))[: options.questions]
    reader = Reader.load(fast_form(options.model))
    command = [sys.executable, "-m", "robust_qa", "serve", "--model", options.model, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            print(f"/health on a kept connection: {1000 * round_trip(url):.1f} ms")
            compare(reader, url, examples[: options.clients], options.clients)  # to warm up
            for _ in range(options.rounds):
                print(compare(reader, url, examples, options.clients), flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
