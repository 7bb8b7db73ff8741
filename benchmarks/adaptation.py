"""`robust-qa adapt` against plain finetuning, on questions that neither has seen.

Each domain keeps its results in a folder of its own, and the tables cover all that are there, so
domains can be run on different days.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import PreTrainedModel
from workload import BATCH_SIZE, FULL_LENGTH

from robust_qa import Reader
from robust_qa.analysis.adapted import auroc, calibration_error, reliability_table
from robust_qa.analysis.significance import difference
from robust_qa.analysis.verdicts import gain_in_words
from robust_qa.corpus.formats.writing import write_examples
from robust_qa.corpus.layout import domain_of, read_inputs
from robust_qa.corpus.split import lot
from robust_qa.folders import replacing
from robust_qa.hub import locate_model
from robust_qa.model.batches import make_batch
from robust_qa.model.checkpoint import load_model
from robust_qa.model.export import export_int8
from robust_qa.model.finetune import finetune
from robust_qa.model.predict import predict
from robust_qa.study.recipe import Recipe
from robust_qa.task.examples import Example
from robust_qa.task.metrics import score_answer
from robust_qa.task.shortlist import keep_windows, most_appealing
from robust_qa.task.windows import cut_windows

TRAINING_QUESTIONS = 128
TIMED_WINDOWS = 4 * BATCH_SIZE
PLAIN = Recipe(epochs=3, batch_size=8, warmup=0.1, schedule="linear", clip=1.0)
Examples = Sequence[Example]


def read(path: str) -> list[Example]:
    return read_inputs([Path(path)], {}, ())


def cut_by_passage(examples: Examples, unseen: int) -> tuple[Examples, Examples]:
    shuffled = sorted(examples, key=lambda example: lot(0, example.context))
    training = shuffled[:TRAINING_QUESTIONS]
    seen = {example.context for example in training}
    others = [example for example in examples if example.context not in seen]
    return training, sorted(others, key=lambda example: lot(0, example.id))[:unseen]


def plainly_finetuned(start: str, reader: Reader, training: Examples) -> Reader:
    """On one whole window that holds each answer: every window would take hours on papers."""
    windows = cut_windows(training, reader.tokenizer, PLAIN.windows, train=True)
    lots = np.random.default_rng(0).random(len(windows))
    holding = most_appealing(windows, np.where(windows.label[:, 0] > 0, lots, -np.inf), 1)
    model = load_model(locate_model(start))
    finetune(model, keep_windows(windows, holding), PLAIN)
    return with_model(reader, model)


def with_model(reader: Reader, model: PreTrainedModel) -> Reader:
    """In bf16 where the device has it, as the `fewshot` study predicts."""
    return replace(reader, predict=partial(predict, model, fast=True))


def answer_table(name: str, reader: Reader, examples: Examples) -> pd.DataFrame:
    rows = [
        (name, lot(0, example.context).hex(), *score_answer(example, best.text), best.confidence)
        for example, (best,) in zip(examples, reader.answer_examples(examples), strict=True)
    ]
    return pd.DataFrame(rows, columns=["system", "passage", "f1", "exact_match", "confidence"])


@torch.inference_mode()
def export_speedup(folder: Path, examples: Examples) -> float:
    """Over the stock model on batches that are padded to 384 tokens."""
    export, model = Reader.load(folder / "model-onnx"), load_model(folder / "model").eval()
    windows = cut_windows(examples, export.tokenizer, export.settings.windows)
    windows = keep_windows(windows, np.arange(len(windows)) < TIMED_WINDOWS)
    batch = make_batch(windows, np.arange(len(windows)), model.device)
    ids, mask = (
        torch.nn.functional.pad(batch.padded(values), (0, FULL_LENGTH - max(batch.lengths)))
        for values in (batch.token_ids, torch.ones_like(batch.token_ids))
    )
    began = time.perf_counter()
    export.predict(windows)
    between = time.perf_counter()
    for inputs in zip(ids.split(BATCH_SIZE), mask.split(BATCH_SIZE), strict=True):
        model(*inputs)
    return (time.perf_counter() - between) / (between - began)


def measure(start: str, training: Examples, unseen: Examples, folder: Path) -> None:
    write_examples(training, file := folder / "training.jsonl")
    began = time.perf_counter()
    options = "--out", folder, "--model", start
    subprocess.run([sys.executable, "-m", "robust_qa", "adapt", file, *options], check=True)
    minutes = (time.perf_counter() - began) / 60
    with replacing(folder / "model-onnx") as draft:
        export_int8(folder / "model", draft)
    untouched, adapted = Reader.load(start), Reader.load(folder / "model")
    # All read the same windows of a long document, so that the search is no part of a gain.
    search = adapted.settings.searched_windows
    searching = replace(untouched, settings=replace(untouched.settings, searched_windows=search))
    readers = {
        "start": with_model(searching, load_model(locate_model(start))),
        "plain": plainly_finetuned(start, searching, training),
        "adapt": with_model(adapted, load_model(folder / "model")),
        "export": Reader.load(folder / "model-onnx"),
    }
    answers = pd.concat(answer_table(name, reader, unseen) for name, reader in readers.items())
    answers.to_parquet(folder / "unseen.parquet")
    costs = {"minutes": minutes, "export speed-up": export_speedup(folder, unseen)}
    (folder / "costs.json").write_text(json.dumps(costs))


def gain(after: pd.Series, before: pd.Series, passages: pd.Series) -> str:
    runs = (scores.to_numpy(float)[None] for scores in (after, before))
    found = difference(*runs, passages.to_numpy(), np.zeros(len(passages)))
    return gain_in_words(found.gain, found.low, found.high)


def domain_figures(folder: Path) -> dict[str, object]:
    systems = dict(list(pd.read_parquet(folder / "unseen.parquet").groupby("system")))
    start = systems["start"]
    results = folder / "work/data/07_model_output/adapt"
    held_out = pd.read_parquet(results / "held_out.parquet")
    return {
        "unseen questions": len(start),
        "start F1": round(start["f1"].mean(), 1),
        **{n: gain(systems[n]["f1"], start["f1"], start["passage"]) for n in ("plain", "adapt")},
        "blend": json.loads((results / "choice.json").read_text())["blend"],
        "its own estimate": gain(held_out["f1"], held_out["before_f1"], held_out["passage"]),
        "export against adapt": gain(
            systems["export"]["f1"], systems["adapt"]["f1"], start["passage"]
        ),
        **{k: round(v, 1) for k, v in json.loads((folder / "costs.json").read_text()).items()},
    }


def report(work: Path) -> None:
    folders = sorted(path.parent for path in work.glob("*/costs.json"))
    print(pd.DataFrame({folder.name: domain_figures(folder) for folder in folders}).to_string())
    answers = pd.concat(pd.read_parquet(folder / "unseen.parquet") for folder in folders)
    adapted, export = (answers[answers["system"] == name] for name in ("adapt", "export"))
    confidence, right = adapted["confidence"].to_numpy(), adapted["exact_match"].to_numpy() > 0
    together = {
        "calibration_error": calibration_error(reliability_table(confidence, right)),
        "auroc": auroc(confidence, right),
        "export_loss": adapted["f1"].mean() - export["f1"].mean(),
    }
    print(json.dumps({name: value and round(value, 3) for name, value in together.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models and results")
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased-distilled-squad")
    repeatable = partial(parser.add_argument, nargs=2, action="append", default=[])
    repeatable("--pair", metavar=("TRAINING", "UNSEEN"), help="a domain in two files")
    repeatable("--cut", metavar=("FILE", "UNSEEN"), help="one file, and how many to score on")
    options = parser.parse_args()

    domains = {file: (read(file), read(unseen)) for file, unseen in options.pair}
    domains |= {file: cut_by_passage(read(file), int(count)) for file, count in options.cut}
    for file, (training, unseen) in domains.items():
        measure(options.model, training, unseen, options.work / domain_of(Path(file)))
    if not any(options.work.glob("*/costs.json")):
        parser.error(f"{options.work} holds no results yet; give --pair or --cut")
    report(options.work)


if __name__ == "__main__":
    main()
