"""How long filling a table takes a document, and in how much memory, beside plain questions.

The documents are copied as often as is needed. Nothing is cached. Start-up is
taken out by timing a few documents too.
"""

import argparse
import os
import shutil
import tempfile
from itertools import cycle
from pathlib import Path

from processes import run

_FEW = 2


def folder_of(documents: list[Path], count: int, parent: Path) -> Path:
    if not (folder := parent / str(count)).exists():
        folder.mkdir()
        for number, path in zip(range(count), cycle(documents)):
            shutil.copyfile(path, folder / f"{number}{path.suffix}")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="adapted to a table")
    parser.add_argument("documents", type=Path)
    parser.add_argument("--counts", type=int, nargs="+", default=[30, 1000])
    parser.add_argument("--questions", type=Path, help="to ask with --export, for comparison")
    parser.add_argument("--export", type=Path)
    parser.add_argument("--source", type=Path, help="the src folder of the release that asks them")
    options = parser.parse_args()
    os.environ["ROBUST_QA_NO_CACHE"] = "1"
    documents = sorted(options.documents.iterdir())
    contenders = {"filling": (["--model", options.model], None, options.counts)}
    if options.questions:
        words = [options.questions, "--model", options.export]
        contenders["questions"] = words, options.source, options.counts[:1]
    with tempfile.TemporaryDirectory() as scratch:
        for name, (words, source, counts) in contenders.items():
            start_up = 0.0
            for count in (_FEW, *counts):
                folder = folder_of(documents, count, Path(scratch))
                _, seconds, _, memory = run("answer", *words, "--documents", folder, source=source)
                if count == _FEW:
                    start_up = seconds
                else:
                    each = 1000 * (seconds - start_up) / (count - _FEW)
                    print(
                        f"{name}, {count} documents: {each:.0f} ms each, {memory:.2f} GB",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
