"""The time and memory that learning a table takes, and filling it in, by the commands.

A set is a folder with `train.csv`, its documents `train/`, and other documents in `pool/`. Nothing
is cached, and filling includes the start-up and reading the files.
"""

import argparse
import os
import tempfile
from pathlib import Path

from processes import run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    os.environ["ROBUST_QA_NO_CACHE"] = "1"
    for folder in parser.parse_args().sets:
        with tempfile.TemporaryDirectory() as out:
            learning = "adapt", folder / "train.csv", "--documents", folder / "train", "--out", out
            _, _, learning_seconds, learning_memory = run(*learning)
            filling = "answer", "--documents", folder / "pool", "--model", Path(out, "model")
            _, _, seconds, memory = run(*filling)
        each = 1000 * seconds / len(list((folder / "pool").iterdir()))
        print(
            f"{folder.name}: learning {learning_seconds:.0f} CPU s, {learning_memory:.1f} GB; "
            f"filling {each:.0f} CPU ms a document, {memory:.1f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main()
