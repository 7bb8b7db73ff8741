"""Questions a second on a CPU, beside other ways to run the same model. The last line is JSON."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import peers
import torch
from contenders import timed
from processes import in_new_process, peak_gigabytes
from workload import machine

from robust_qa import Reader
from robust_qa.hub import DEFAULT_MODEL, locate_model
from robust_qa.labels.inputs import read_inputs
from robust_qa.labels.writing import write_examples
from robust_qa.locations import SAMPLE
from robust_qa.model.device import has_bf16
from robust_qa.model.export import export_int8
from robust_qa.task.examples import Example

SINGLES_A_TURN = 8


def write_exports(model: Path, folder: Path) -> None:
    (folder / "export").mkdir(parents=True, exist_ok=True)
    export_int8(model, folder / "export")
    peers.write_usual_exports(model, folder / "fp32.onnx", folder / "int8.onnx")


def float_readers(model: Path, folder: Path) -> dict[str, Reader]:
    ours = Reader.load(model, device="cpu")
    engines = {
        "transformers, fp32": peers.transformers(model, torch.float32),
        "ONNX Runtime, fp32": peers.onnx_runtime(folder / "fp32.onnx"),
    }
    if has_bf16(torch.device("cpu")):
        engines["transformers, bf16"] = peers.transformers(model, torch.bfloat16)
    if find_spec("openvino"):
        engines["OpenVINO"] = peers.openvino(folder / "fp32.onnx", torch.get_num_threads())
    return {"Reader": ours} | {name: replace(ours, predict=run) for name, run in engines.items()}


def int8_readers(folder: Path) -> dict[str, Reader]:
    ours = Reader.load(folder / "export")
    usual = replace(ours, predict=peers.onnx_runtime(folder / "int8.onnx"))
    return {"Reader, export": ours, "ONNX Runtime, int8": usual}


def rates(readers: dict[str, Reader], calls: Sequence[Sequence[Example]], a_turn: int) -> dict:
    """The readers take turns, so that a slow spell of the machine falls on all of them."""
    seconds = dict.fromkeys(readers, 0.0)
    for first in range(0, len(calls), a_turn):
        for name, reader in readers.items():
            for call in calls[first : first + a_turn]:
                seconds[name] += timed(partial(list, reader.answer_examples(call)))
    return {name: sum(map(len, calls)) / spent for name, spent in seconds.items()}


def race(readers: dict[str, Reader], examples: list[Example], singles: int, many: int) -> dict:
    """Print a table, and return how many times as fast the first reader is as each other."""
    rates(readers, [examples[-2:]], 1)  # to warm up
    columns = {
        "singly": rates(readers, [[example] for example in examples[:singles]], SINGLES_A_TURN),
        f"{len(examples[:many])} at once": rates(readers, [examples[:many]], 1),
    }
    print(f"\n{'questions a second':24}" + "".join(f"{title:>14}" for title in columns))
    for name in readers:
        print(f"{name:24}" + "".join(f"{column[name]:14.1f}" for column in columns.values()))
    ours, *others = readers
    return {
        f"{ours} against {name}, {title}": round(column[ours] / column[name], 2)
        for name in others
        for title, column in columns.items()
    }


def command(export: Path, *arguments: object) -> Callable[[], object]:
    line = [sys.executable, "-m", "robust_qa", "answer", "--model", export, *arguments]
    return partial(subprocess.run, list(map(str, line)), check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="questions; by default the sample's")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--exports", type=Path, help="a folder to keep the exports in, for reuse")
    options = parser.parse_args()

    files = options.files or [SAMPLE / "indomain_train", SAMPLE / "oodomain_train"]
    examples = [example for file in files for example in read_inputs([file], {}, ())]
    model = locate_model(options.model)
    drawn = random.Random(0).sample(examples, min(len(examples), 1000))
    examples = [replace(example, id=str(number)) for number, example in enumerate(drawn)]
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.exports or Path(scratch)
        if not (folder / "int8.onnx").exists():
            in_new_process(write_exports, model, folder)
        figures = race(float_readers(model, folder), examples, singles=48, many=64)
        figures |= race(int8_readers(folder), examples, singles=200, many=1000)

        write_examples(examples, questions := Path(scratch) / "questions.jsonl")
        export, first = folder / "export", examples[0]
        once = command(export, f"--question={first.question}", f"--context={first.context}")
        totals = {
            "command, questions a second": len(examples) / timed(command(export, questions)),
            "command, seconds to one answer": median(timed(once) for _ in range(5)),
            "export, MB": sum(file.stat().st_size for file in export.iterdir()) / 1e6,
            "this benchmark, peak GB": peak_gigabytes(),
        }
    print("", *(f"{name:38}{figure:14.2f}" for name, figure in totals.items()), "", sep="\n")
    print(json.dumps(figures | {name: round(figure, 2) for name, figure in totals.items()}))


if __name__ == "__main__":
    main()
