"""Play a review from a true table, through the page's API: how many proposals need no change?

The player starts with the headings alone. It opens each document the moment that it has finished
the one before, so it never waits for a refit. It accepts what is right, and types the rest.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import pandas as pd
import psutil
import requests

from robust_qa import Reader
from robust_qa.hub import DEFAULT_MODEL
from robust_qa.model.fast_form import fast_form
from robust_qa.tables.blanks import values_of
from robust_qa.tables.grid import read_grid
from robust_qa.values import cell_counts, learn_kind
from robust_qa.web.review.app import review_app
from robust_qa.web.review.background import Background
from robust_qa.web.review.labels import LabelFile
from robust_qa.web.review.sources import from_file
from robust_qa.web.review.worklist import Worklist
from robust_qa.web.server import LOOPBACK, listen, server_of, url_of

DOCUMENTS, COUNTED_FROM = 30, 11
LARGE_FOLDER = 700


@contextmanager
def serving(background: Background) -> Iterator[str]:
    server, listener = server_of(review_app(background)), listen(LOOPBACK, 0)
    Thread(target=server.run, args=([listener],), daemon=True).start()
    stop = partial(setattr, server, "should_exit", True)
    with background.running(on_error=stop):
        yield url_of(listener)
    stop()


def request(url: str, method: str, path: str, body: dict | None = None) -> Any:
    reply = requests.request(method, f"{url}/api/{path}", json=body, timeout=600)
    reply.raise_for_status()
    return reply.json()


def play(url: str, truth: dict[str, dict[str, tuple[str, ...]]]) -> pd.DataFrame:
    """`truth` has each field's values by document."""
    kinds = {name: learn_kind(list(own.values()), [""] * len(own)) for name, own in truth.items()}
    call = partial(request, url)
    rows, key = [], ""
    for number in range(1, DOCUMENTS + 1):
        key = call("GET", f"next?after={key}")["key"]
        document = call("GET", f"documents/{key}")
        path = f"documents/{key}/{document['version']}/cells"
        first = call("GET", path)
        while call("GET", "progress")["busy"]:  # a person reads for longer than this takes
            time.sleep(0.5)
        for index, cell in enumerate(call("GET", path)):
            field, values = cell["question"], cell["proposal"]["values"]
            wanted = truth[field][document["name"]]
            counts = cell_counts(kinds[field], wanted, [value["value"] for value in values])
            right, ready = len(set(counts)) == 1, bool(first[index]["proposal"])
            if not right:
                values = call("POST", f"{path}/{index}/values", {"typed": "; ".join(wanted)})
            label = {"values": values, "as_proposed": right}
            call("PUT", f"{path}/{index}", {"label": label, "replaces": None})
            rows.append({"number": number, "field": field, "right": right, "ready": ready})
    return pd.DataFrame(rows)


def time_first_document(documents: Path) -> None:
    """From the command's start to the first text and page, in a large folder that is not cached."""
    with TemporaryDirectory() as name:
        (folder := Path(name, "documents")).mkdir()
        for number, file in zip(range(LARGE_FOLDER), cycle(documents.iterdir())):
            (folder / f"{number}{file.suffix}").symlink_to(file.resolve())
        (questions := Path(name, "questions.txt")).write_text("Who are the parties?")
        command = [sys.executable, "-m", "robust_qa", "review", questions, "--documents", folder]
        command += ["--labels", Path(name, "labels.jsonl"), "--port", "0", "--no-browser"]
        began, settings = time.monotonic(), os.environ | {"ROBUST_QA_NO_CACHE": "1"}
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as process:
            try:
                call = partial(request, process.stdout.readline().strip(), "GET")
                document = call(f"documents/{call('next')['key']}")
                if document["page_starts"]:
                    call(f"documents/{document['key']}/{document['version']}/pages/1")
                used = sum(sum(own.cpu_times()[:2]) for own in [process, *process.children()])
            finally:
                process.kill()
    print(f"first of {LARGE_FOLDER}: {time.monotonic() - began:.1f} s, {used:.1f} s of CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", help="NAME.csv, beside the folder NAME")
    parser.add_argument("--first", action="store_true", help="only time the first document")
    options = parser.parse_args()
    if options.first:
        time_first_document(options.tables[0].with_suffix(""))
        return

    reader = Reader.load(fast_form(DEFAULT_MODEL))
    for table in options.tables:
        grid = read_grid(table)
        truth = {
            field: {row.document: values_of(row.cells[field]) or () for row in grid.rows}
            for field in grid.fields
        }
        with TemporaryDirectory() as folder:
            headings, labels = Path(folder, "headings.csv"), Path(folder, "labels.jsonl")
            pd.DataFrame(columns=grid.headings).to_csv(headings, index=False)
            source = from_file(headings, [table.with_suffix("")], labels, {})
            background = Background(Worklist(source, LabelFile(labels)), lambda: reader)
            with serving(background) as url:
                cells = play(url, truth)
        counted = cells[cells["number"] >= COUNTED_FROM]
        by_five = cells.groupby((cells["number"] - 1) // 5)["right"].mean()
        by_field = counted.groupby("field", sort=False)["right"].mean()
        print(
            f"{table}: {counted['right'].sum()} of {len(counted)} proposals "
            f"({counted['right'].mean():.0%}) for documents {COUNTED_FROM} to {DOCUMENTS}\n"
            f"  by five documents: {', '.join(f'{share:.0%}' for share in by_five)}\n"
            f"  by field: {', '.join(f'{name} {share:.0%}' for name, share in by_field.items())}\n"
            f"  ready when opened: {counted['ready'].mean():.0%}; "
            f"longest refit: {max(background.refit_seconds):.1f} s of one core",
            flush=True,
        )


if __name__ == "__main__":
    main()
