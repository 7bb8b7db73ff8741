"""Learn a table with `adapt`, fill in another with `answer`, and score it, all by the commands.

A set is a folder with the documents `train/`, `pool/` and `test/`, and a table for each:
`train.csv` and so on. Design on `pool`. Finished models in the work folder are used again.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from robust_qa.tables.scoring import score_tables
from robust_qa.values import cell_counts, learn_kind


def run(*words: object, source: Path | None = None) -> tuple[str, float, float, float]:
    """A command's output, seconds, CPU seconds and peak GB. `source` is another tree's code."""
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    command = [sys.executable, "-m", "robust_qa", *map(str, words)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return (
        output,
        time.perf_counter() - began,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1e6,
    )


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False, index_col="document")


def scored(true_file: Path, lines: str, filled_file: Path) -> dict[str, float]:
    true, cells = read_table(true_file), pd.DataFrame(map(json.loads, lines.splitlines()))
    cells["text"] = cells["values"].map("; ".join)
    cells.pivot(index="document", columns="field", values="text").to_csv(filled_file)
    wanted = true.map(lambda cell: cell.split("; ") if cell else [])
    kinds = {field: learn_kind(wanted[field].tolist(), [""] * len(true)) for field in true}
    right = [
        len(set(cell_counts(kinds[cell.field], wanted[cell.field][cell.document], cell.values)))
        == 1
        for cell in cells[~cells["check"]].itertuples()
    ]
    return {
        "F1": score_tables(true_file, filled_file)["f1"],
        "no check, %": 100 * len(right) / len(cells),
        "of those right, %": 100 * pd.Series(right, dtype=float).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models and the filled tables")
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--on", choices=("pool", "test"), default="pool")
    parser.add_argument("--rows", type=int, default=32, help="of the table to learn from")
    parser.add_argument("--minutes", help="a budget for adapt")
    options = parser.parse_args()
    for folder in options.sets:
        out = options.work / f"{folder.name}-{options.rows}-{options.minutes or 'default'}"
        out.mkdir(parents=True, exist_ok=True)
        read_table(folder / "train.csv")[: options.rows].to_csv(table := out / "table.csv")
        budget = ["--minutes", options.minutes] if options.minutes else []
        said, seconds, cpu, memory = run(
            "adapt", table, "--documents", folder / "train", "--out", out, *budget
        )
        exact = [] if (out / "model-onnx").exists() else ["--no-export"]
        lines, *_ = run(
            "answer", "--documents", folder / options.on, "--model", out / "model", *exact
        )
        figures = scored(folder / f"{options.on}.csv", lines, out / f"{options.on}-filled.csv")
        figures |= {"minutes to adapt": seconds / 60, "CPU minutes": cpu / 60, "GB": memory}
        estimate = re.search(r"\((F1 .*?)\)", said)[1]
        words = ", ".join(f"{name} {value:.1f}" for name, value in figures.items())
        print(f"{out.name} on {options.on}: {words}; the report said {estimate}", flush=True)


if __name__ == "__main__":
    main()
