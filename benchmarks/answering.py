"""Questions a second on a CPU: the commands' default, beside other ways to run the same model.

The last line is JSON.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import peers
import torch
from processes import in_new_process, peak_gigabytes
from workload import machine

from robust_qa import Reader
from robust_qa.hub import DEFAULT_MODEL, locate_model
from robust_qa.locations import SAMPLE
from robust_qa.model.device import has_bf16
from robust_qa.model.fast_form import fast_form
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.questions.labels.writing import write_examples
from robust_qa.task.examples import Example

DEFAULT, INT8_PEER = "the commands' default", "ONNX Runtime, int8"
CHUNK = 400  # characters, as fields are read
ROUNDS = 3  # for the two int8 readers, whose turns are brief
Clock = Callable[[], float]


def seconds(clock: Clock, work: Callable, *arguments: object) -> float:
    began = clock()
    work(*arguments)
    return clock() - began


def readers_of(model: Path, export: Path, folder: Path) -> dict[str, Reader]:
    full = Reader.load(model, device="cpu")
    engines = {
        INT8_PEER: peers.onnx_runtime(folder / "int8.onnx"),
        "ONNX Runtime, fp32": peers.onnx_runtime(folder / "fp32.onnx"),
        "transformers, fp32": peers.transformers(model, torch.float32),
    }
    if has_bf16(torch.device("cpu")):
        engines["transformers, bf16"] = peers.transformers(model, torch.bfloat16)
    if find_spec("openvino"):
        engines["OpenVINO"] = peers.openvino(folder / "fp32.onnx", torch.get_num_threads())
    ours = {DEFAULT: Reader.load(export), "with --no-export": full}
    return ours | {name: replace(full, predict=run) for name, run in engines.items()}


def rates(
    readers: dict[str, Reader], calls: Sequence[Sequence[Example]], clock: Clock
) -> dict[str, float]:
    """The readers take turns, so that a slow spell of the machine falls on all of them."""
    turns = [*readers, *[DEFAULT, INT8_PEER] * (ROUNDS - 1)]
    spent = dict.fromkeys(readers, 0.0)
    for first in range(0, len(calls), 8):
        for name in turns:
            for call in calls[first : first + 8]:
                spent[name] += seconds(clock, list, readers[name].answer_examples(call))
    return {name: turns.count(name) * sum(map(len, calls)) / spent[name] for name in readers}


def race(readers: dict[str, Reader], examples: list[Example], many: int, clock: Clock) -> dict:
    """Print a table, and return how many times as fast the default is as each other reader."""
    rates(readers, [examples[-2:]], clock)  # to warm up
    list(readers[DEFAULT].answer_examples(examples[:many]))  # it opens a session for batches
    chunks = [replace(e, context=e.context[:CHUNK]) for e in examples if len(e.context) > CHUNK]
    columns = {
        "one at a time": rates(readers, [[example] for example in examples[: many // 2]], clock),
        "in one call": rates(readers, [examples[:many]], clock),
        "short chunks": rates(readers, [chunks[:many]], clock),
    }
    print(f"\n{'questions a second':24}" + "".join(f"{title:>15}" for title in columns))
    for name in readers:
        print(f"{name:24}" + "".join(f"{column[name]:15.1f}" for column in columns.values()))
    return {
        f"against {name}, {title}": round(column[DEFAULT] / column[name], 2)
        for name in readers
        for title, column in columns.items()
        if name != DEFAULT
    }


def answer(model: str, *arguments: object) -> None:
    line = [sys.executable, "-m", "robust_qa", "answer", "--model", model]
    subprocess.run([*line, *map(str, arguments)], check=True, capture_output=True)


def cpu_time() -> float:
    return time.process_time() + os.times().children_user + os.times().children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="questions; by default the sample's")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--questions", type=int, default=96, help="in one call")
    parser.add_argument("--exports", type=Path, help="a folder to keep the peers' exports in")
    parser.add_argument(
        "--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1"
    )
    options = parser.parse_args()
    clock = cpu_time if options.cpu_time else time.perf_counter

    files = options.files or [SAMPLE / "indomain_train", SAMPLE / "oodomain_train"]
    examples = [example for file in files for example in read_inputs([file], {}, ())]
    drawn = random.Random(0).sample(examples, min(len(examples), 8 * options.questions))
    examples = [replace(example, id=str(number)) for number, example in enumerate(drawn)]
    model = locate_model(options.model)
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ROBUST_QA_CACHE"] = scratch
        os.environ.pop("ROBUST_QA_NO_EXPORT", None)
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        folder = options.exports or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "int8.onnx").exists():
            in_new_process(
                peers.write_usual_exports, model, folder / "fp32.onnx", folder / "int8.onnx"
            )
        exporting = seconds(clock, fast_form, model, "cpu")
        export = Path(fast_form(model, "cpu"))
        figures = race(readers_of(model, export, folder), examples, options.questions, clock)

        write_examples(examples, questions := Path(scratch) / "questions.jsonl")
        asked = f"--question={examples[0].question}", f"--context={examples[0].context}"
        whole_file = seconds(clock, answer, options.model, questions)
        totals = {
            f"answer, questions a second over {len(examples)}": len(examples) / whole_file,
            "answer, seconds for one question": median(
                seconds(clock, answer, options.model, *asked) for _ in range(3)
            ),
            "export, seconds": exporting,
            "export, MB": sum(file.stat().st_size for file in export.iterdir()) / 1e6,
            "this benchmark, peak GB": peak_gigabytes(),
        }
    print("", *(f"{name:39}{figure:15.2f}" for name, figure in totals.items()), "", sep="\n")
    print(json.dumps(figures | {name: round(figure, 2) for name, figure in totals.items()}))


if __name__ == "__main__":
    main()
