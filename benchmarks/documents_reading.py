"""Processor time to read a folder's PDFs and pictures, with nothing in the cache.

It includes the worker process, but not the imports. With --against, another checkout reads the
same files, in turns with this one.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

READ = """
import json, os, sys, psutil
from pathlib import Path
from robust_qa.documents import read_document, read_documents

def seconds():
    return sum(os.times()[:4]) + sum(sum(p.cpu_times()[:2]) for p in psutil.Process().children())

first, *files = map(Path, sys.argv[1:])
read_document(first)  # which pays for the imports
began = seconds()
read = read_documents({path.name: path for path in files})
pages = sum(len(getattr(document, "page_starts", ())) for document in read)
print(json.dumps([seconds() - began, pages]))
"""


def measure(checkout: Path, files: list[Path]) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as cache:
        settings = {"PYTHONPATH": str(checkout / "src"), "ROBUST_QA_CACHE": cache}
        command = [sys.executable, "-c", READ, *map(str, files)]
        return json.loads(subprocess.check_output(command, env=os.environ | settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--against", type=Path, help="a checkout of another release")
    parser.add_argument("--files", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    files = sorted(options.folder.iterdir())[: options.files]
    checkouts = [Path(__file__).parents[1], *filter(None, [options.against])]
    rounds = [[measure(one, files) for one in checkouts] for _ in range(options.rounds)]
    for checkout, results in zip(checkouts, zip(*rounds, strict=True), strict=True):
        milliseconds, pages = 1000 * median(seconds for seconds, _ in results), results[0][1]
        each = f"{milliseconds / (len(files) - 1):.1f} ms a file"
        print(f"{checkout}: {each}, {milliseconds / pages:.1f} ms a page")


if __name__ == "__main__":
    main()
