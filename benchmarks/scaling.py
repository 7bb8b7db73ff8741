"""Time and memory of every stage but training, at two sizes. The last line is JSON."""

import argparse
import io
import json
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import answer_table
from robust_qa.hub import locate_model
from robust_qa.locations import SAMPLE
from robust_qa.model.settings import ReaderSettings
from robust_qa.pipelines.reporting import nodes
from robust_qa.questions.labels import read_examples
from robust_qa.questions.labels.writing import write_examples
from robust_qa.studies.corpus.augment import synonym_copies
from robust_qa.studies.corpus.layout import find_files, read_files
from robust_qa.studies.mixing import mix
from robust_qa.studies.study import Comparison, Study
from robust_qa.task.examples import Example
from robust_qa.task.settings import Decoding, Windowing
from robust_qa.task.tokens import parse_tokenizer
from robust_qa.task.windows import cut_windows

QUESTIONS, SEEDS, VARIANTS, MEMBERS, SCORED = 15_000, 12, 6, 6, 382
MODEL = "distilbert/distilbert-base-cased-distilled-squad"
Work = Callable[[], object]


def questions(size: int) -> list[Example]:
    """The sample over and over, each time with other text, so that no cache can help."""
    sample = read_files(find_files(SAMPLE, ["indomain_train", "oodomain_train"], ()))

    def edition(number: int) -> list[Example]:
        passages = {e.context: f"{e.context} Edition {number}." for e in sample}
        return [replace(e, id=f"{e.id}-{number}", context=passages[e.context]) for e in sample]

    return list(islice((example for number in count() for example in edition(number)), size))


def cutter() -> Callable:
    tokenizer = parse_tokenizer((locate_model(MODEL) / "tokenizer.json").read_text("utf-8"))
    return lambda examples: cut_windows(examples, tokenizer, Windowing(), train=True)


def reading(scale: int, folder: Path) -> Work:
    write_examples(questions(scale * QUESTIONS), folder / "questions.jsonl")
    return lambda: read_examples(folder / "questions.jsonl")


def windowing(scale: int, _: Path) -> Work:
    examples, cut = questions(scale * QUESTIONS), cutter()
    return lambda: cut(examples)


def augmentation(scale: int, _: Path) -> Work:
    examples = questions(scale * QUESTIONS)
    synonym_copies(examples[:200], 1, 0.2, seed=1)  # loading WordNet would hide the growth
    return lambda: synonym_copies(examples, 1, 0.2, seed=0)


def ensembling(scale: int, _: Path) -> Work:
    examples = questions(scale * QUESTIONS)
    windows, generator = cutter()(examples), np.random.default_rng(0)
    members = [generator.random((windows.slot_bounds[-1], 2), np.float32) for _ in range(MEMBERS)]
    return lambda: answer_table(examples, windows, mix(windows, members), Decoding())


def reporting(scale: int, _: Path) -> Work:
    examples, generator = questions(SCORED), np.random.default_rng(0)
    windows, names = cutter()(examples), tuple(f"variant_{n}" for n in range(VARIANTS))
    logits = {"0": {"val": generator.random((windows.slot_bounds[-1], 2))}}
    run, _ = nodes.score_runs({"val": examples}, {"val": windows}, logits, {}, ReaderSettings(), "")
    seeds = range(scale * SEEDS)
    answers = [
        pd.concat(
            run.assign(variant=name, seed=s, f1=100 * generator.random(len(run))) for s in seeds
        )
        for name in names
    ]
    training = {
        name: {str(s): {"losses": generator.random(500).tolist()} for s in seeds} for name in names
    }
    comparison, study = Comparison(names, loss_curves=True), Study("bench", ("all",))

    def report() -> str:
        joined, scores, runs, losses = nodes.gather(answers, training)
        found = nodes.compare(joined, examples, comparison, "val", [])
        figures = {}
        for kind, figure in nodes.plot_comparison(
            scores, found["pairs"], comparison, "val", {}, losses
        ).items():
            figure.savefig(svg := io.StringIO(), format="svg")
            figures[f"all-{kind}"] = svg.getvalue()
        return nodes.write_report(
            study,
            {"all": comparison},
            examples,
            runs,
            dict.fromkeys(names, study.defaults),
            disagreements={"all": found.pop("disagreements")},
            tables={f"all-{kind}": table for kind, table in found.items()},
            figures=figures,
            ensembles=[],
            clusterings={},
        )

    report()  # importing the plots would hide the growth
    return report


def measure(stage: Callable[[int, Path], Work], scale: int) -> tuple[float, float]:
    """Seconds of the work, and the peak gigabytes of the whole process, inputs included."""
    with tempfile.TemporaryDirectory() as folder:
        work = stage(scale, Path(folder))
        began = time.perf_counter()
        work()
        seconds = time.perf_counter() - began
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main() -> None:
    stages = {s.__name__: s for s in (reading, windowing, augmentation, ensembling, reporting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stage", choices=stages, action="append", help="all by default")
    print(f"1x is {QUESTIONS:,} questions, or the scores of {VARIANTS * SEEDS} runs")
    print(f"{'':14}{'1x s':>8}{'10x s':>8}{'growth':>8}{'1x GB':>8}{'10x GB':>8}")
    results = {}
    for name in parser.parse_args().stage or stages:
        with ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
        ) as pool:
            (small, small_gb), (large, large_gb) = pool.map(measure, [stages[name]] * 2, [1, 10])
        figures = small, large, large / small, small_gb, large_gb
        print(f"{name:14}" + "".join(f"{figure:8.1f}" for figure in figures), flush=True)
        results[name] = {"growth": round(large / small, 1), "peak_gb": round(large_gb, 2)}
    print(json.dumps(results))


if __name__ == "__main__":
    main()
