"""How far to move a reader's weights on RelationExtraction, when it will meet other relations too.

The training and validation questions ask for the same twelve relations, so validation alone
rewards a model that forgets every other kind of question.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from robust_qa.analysis.scores import METRICS
from robust_qa.finetuning.settings import Adaptation
from robust_qa.hub import locate_model
from robust_qa.model.checkpoint import load_model, load_tokenizer
from robust_qa.model.predict import predict
from robust_qa.model.settings import ReaderSettings
from robust_qa.model.training.finetune import finetune
from robust_qa.model.training.merge import blend_into, copy_of_weights
from robust_qa.questions.steps import read
from robust_qa.studies.corpus.layout import find_files, read_files
from robust_qa.studies.findings.scoring import under_each_rule
from robust_qa.task.examples import VALIDATION, Example
from robust_qa.task.settings import Decoding
from robust_qa.task.windows import cut_windows

# A question belongs to the first relation whose words it holds.
RELATIONS = {
    "chromosome": "chromos|gene ",
    "instrument": "instrument",
    "publisher": "publish",
    "river": "river|water|tributary|flow|lake|mouth",
    "brother": "brother",
    "death": "die|death|disease|kill|illness|medical",
    "team": "team|play for|club",
    "place": "place where|museum|gallery",
    "fiction": "fiction|show|character|work",
    "city": "city|headquarter|based",
    "end": "end|dissol|abolish|disband|cease|split",
    "start": "",
}
BLENDS, SEEDS = (0, 0.25, 0.5, 0.75, 1), range(3)


def relation_of(example: Example) -> str:
    question = example.question.lower()
    return next(name for name, words in RELATIONS.items() if re.search(words, question))


def halves(examples: list[Example]) -> Iterator[tuple[str, int, np.ndarray]]:
    """What the other half asks for, a seed, and the half to train on."""
    relations = [relation_of(example) for example in examples]
    validation = np.array([example.split == VALIDATION for example in examples])
    for seed in SEEDS:
        six = np.isin(relations, np.random.default_rng(seed).permutation(sorted(RELATIONS))[:6])
        for asked, half in {"other relations": six, "the same relations": validation}.items():
            yield from ((asked, seed, half), (asked, seed, ~half))


def held_out_answers(examples: list[Example], start: Path, prior: float) -> Iterator[pd.DataFrame]:
    tokenizer = load_tokenizer(start)
    decoding = Decoding(longest_answer=15, length_prior=prior, pool_texts=True)
    settings = ReaderSettings(decoding=decoding, reread=True)
    for asked, seed, half in halves(examples):
        training, held_out = ([examples[i] for i in np.flatnonzero(side)] for side in (half, ~half))
        model, recipe = load_model(start), replace(Adaptation().recipe, seed=seed)
        before = copy_of_weights(model)
        finetune(model, cut_windows(training, tokenizer, settings.windows, train=True), recipe)
        after, windows = copy_of_weights(model), cut_windows(held_out, tokenizer, settings.windows)
        for blend in BLENDS:
            blend_into(model, before, after, blend)
            logits = read(held_out, windows, partial(predict, model, fast=True), settings)
            run = {"variant": blend, "seed": seed, "split": asked}
            yield under_each_rule(held_out, windows, logits, {held_out[0].domain: settings}, **run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder in the course's layout")
    parser.add_argument("--model", default="distilbert/distilbert-base-uncased-distilled-squad")
    parser.add_argument("--prior", type=float, default=0.1, help="the length prior")
    options = parser.parse_args()

    files = find_files(options.corpus, ["oodomain_train", VALIDATION], ("relation_extraction",))
    answers = pd.concat(
        held_out_answers(read_files(files), locate_model(options.model), options.prior)
    ).rename(columns={"variant": "blend"})
    print(answers.pivot_table(list(METRICS), "blend", ["rule", "split"]).round(1).T.to_string())


if __name__ == "__main__":
    main()
