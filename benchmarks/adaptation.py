"""`adapt` against its start and against plain finetuning, on questions that none of them has seen.

A domain is a folder with the files `train` and `test`, and perhaps `pool`; or two files, as in
`TRAIN,TEST`; or one file, which is cut by passage. Finished runs are kept, and the tables cover all
that are in the work folder, so domains can be run on different days.
"""

import argparse
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from abstention import on_other_passages

from robust_qa import Reader, adapt
from robust_qa.analysis.significance import difference
from robust_qa.analysis.verdicts import gain_in_words
from robust_qa.files.store.finished import Store
from robust_qa.finetuning.settings import DEFAULT_START, Adaptation
from robust_qa.hub import locate_model, read_architecture
from robust_qa.model.checkpoint import load_model
from robust_qa.model.memory import keep_freed_memory
from robust_qa.model.predict import predict
from robust_qa.model.training.finetune import finetune
from robust_qa.questions.labels.inputs import read_inputs
from robust_qa.questions.reliability import auroc
from robust_qa.task.examples import Example, Status, shuffle_key
from robust_qa.task.lengths import fitted_decoding
from robust_qa.task.metrics import score_answer
from robust_qa.task.settings import Decoding
from robust_qa.task.windows import cut_windows

LABELS, NEGATIVE_PAIRS = 128, 50
_MOST_OF_A_PASSAGE = 6  # questions, where a file is cut
Examples = Sequence[Example]


def untouched(starts: Sequence[str], training: Examples, folder: Path) -> Reader:
    return Reader.load(starts[0], always_answer=True)


def finetuned(starts: Sequence[str], training: Examples, folder: Path, epochs: int) -> Reader:
    """What a careful person does by hand: whole windows, and room for their longest answers."""
    reader, start = Reader.load(starts[0], always_answer=True), locate_model(starts[0])
    windows = cut_windows(training, reader.tokenizer, reader.settings.windows, train=True)
    rate = 5e-5 if read_architecture(start).blocks <= 6 else 3e-5
    model = load_model(start)
    finetune(model, windows, replace(Adaptation().recipe, epochs=epochs, learning_rate=rate))
    decoding = Decoding(longest_answer=fitted_decoding(windows).longest_answer)
    settings = replace(reader.settings, decoding=decoding)
    return replace(reader, predict=partial(predict, model, fast=True), settings=settings)


def adapted(starts: Sequence[str], training: Examples, folder: Path) -> Reader:
    return adapt(training, folder, model=starts).reader


SYSTEMS: dict[str, Callable[[Sequence[str], Examples, Path], Reader]] = {
    "untouched": untouched,
    "plain": partial(finetuned, epochs=2),
    "plain-6": partial(finetuned, epochs=6),
    "adapt": adapted,
}


def cut(examples: Examples) -> tuple[Examples, Examples]:
    """Answered questions to learn from, and those on other passages."""
    by_passage = defaultdict(list)
    for example in sorted(
        examples, key=lambda e: (shuffle_key(0, e.context), shuffle_key(0, e.id))
    ):
        if example.status == Status.ANSWERED:
            by_passage[example.context].append(example)
    kept = [e for asked in by_passage.values() for e in asked[:_MOST_OF_A_PASSAGE]]
    learned = {example.context for example in kept[:LABELS]}
    return kept[:LABELS], [example for example in kept if example.context not in learned]


def read_domain(domain: str, on: str) -> tuple[Examples, Examples]:
    paths = [Path(part) for part in domain.split(",")]
    if paths[0].is_dir():
        paths = [next(paths[0].glob(f"{part}*")) for part in ("train", on)]
    training, *unseen = (read_inputs([path], {}, ()) for path in paths)
    return (training, unseen[0]) if unseen else cut(training)


def measure(make: Callable[[], Reader], unseen: Examples, negative_pairs: int) -> dict:
    began = time.process_time()
    reader = make()
    minutes = (time.process_time() - began) / 60
    answers = [best for (best,) in reader.answer_examples(unseen)]
    wrong = reader.answer_examples(on_other_passages(unseen)[:negative_pairs])
    return {
        "minutes": minutes,
        "passage": [shuffle_key(0, example.context).hex() for example in unseen],
        "f1": [score_answer(e, best.text)[0] for e, best in zip(unseen, answers, strict=True)],
        "confidence": [best.confidence * bool(best.text) for best in answers],
        "refused": [not best.text for (best,) in wrong],
    }


def figures(run: dict, start: dict | None) -> dict[str, object]:
    f1, passages = np.array(run["f1"]), np.array(run["passage"])
    gain = start and difference(f1[None], np.array([start["f1"]]), passages, np.zeros(len(f1)))
    return {
        "F1": f1.mean(),
        "gain": gain_in_words(gain.gain, gain.low, gain.high) if gain else "",
        "AUROC": auroc(np.array(run["confidence"]), f1 >= 50),
        "refused, %": 100 * np.mean(run["refused"]) if run["refused"] else np.nan,
        "CPU minutes": run["minutes"],
    }


def report(store: Store) -> None:
    runs = {
        tuple(p.stem.split(" ")): store.load(p.stem) for p in sorted(store.folder.glob("*.json"))
    }
    rows = {key: figures(run, runs.get((*key[:-1], "untouched"))) for key, run in runs.items()}
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows))
    table.index.names = "questions", "start", "domain", "system"
    print(table.round(2).to_string(), end="\n\n")
    f1 = table["F1"].unstack("domain")
    print(f1.assign(mean=f1.mean(axis=1, skipna=False)).round(1).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the models and results")
    parser.add_argument("domains", nargs="*")
    parser.add_argument("--model", action="append", help="a start; only `adapt` takes several")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--on", choices=("pool", "test"), default="pool", help="design on pool")
    parser.add_argument("--most", type=int, default=400, help="questions to score")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("robust_qa.adaptation").setLevel(logging.INFO)
    keep_freed_memory()

    starts, store = options.model or [DEFAULT_START], Store(options.work / "scores")
    store.folder.mkdir(parents=True, exist_ok=True)
    label = "+".join(Path(start).name for start in starts)
    for domain in options.domains:
        training, unseen = read_domain(domain, options.on)
        title = Path(domain).stem.replace(" ", "_")
        unseen = unseen[:: max(len(unseen) // options.most, 1)][: options.most]
        for system in options.systems:
            name = f"{options.on}-{options.most} {label} {title} {system}"
            if store.load(name) is None:
                make = partial(SYSTEMS[system], starts, training, options.work / label / title)
                store.save(name, measure(make, unseen, NEGATIVE_PAIRS * (system == "adapt")))
    if not any(store.folder.glob("*.json")):
        parser.error(f"{options.work} holds no results yet; name a domain")
    report(store)


if __name__ == "__main__":
    main()
