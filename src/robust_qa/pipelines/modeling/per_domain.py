"""A run with `adapt: true`: `adapt` makes one model for each domain, which answers that domain."""

import logging
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from robust_qa.model.settings import ReaderSettings
from robust_qa.pipelines.modeling.nodes import library_versions
from robust_qa.questions.steps import read
from robust_qa.studies.kinds import Finetuning
from robust_qa.task.examples import Example
from robust_qa.task.windows import Windows

log = logging.getLogger(__name__)


def adapt_and_predict(
    finetuning: Finetuning,
    start: Path,
    train_on: list[Example],
    examples: dict[str, list[Example]],
    predict_on: dict[str, Windows],
    run: str,
    fold_seed: int,
) -> dict[str, Any]:
    """Domains without training questions share a model of those that no other domain took.

    Files seldom have the same names in two splits. If none are left, the start answers.
    """
    from robust_qa.finetuning.starts import load_starts
    from robust_qa.model.checkpoint import load_model
    from robust_qa.model.predict import predict
    from robust_qa.questions.fit import learn_questions

    known = {example.domain for example in train_on}
    if strangers := finetuning.per_domain.fixed_blends.keys() - known:
        log.warning("fixed_blends names %s, but %s has no such domain.", min(strangers), run)
    began, fast = time.perf_counter(), finetuning.predicting.fast_prediction
    logits = {key: np.empty((w.slot_bounds[-1], 2), np.float32) for key, w in predict_on.items()}
    choices: dict[str, Any] = {}
    scored = dict.fromkeys(example.domain for part in examples.values() for example in part)
    teams = [([domain], {domain}) for domain in scored if domain in known]
    if others := [domain for domain in scored if domain not in known]:
        teams.append((others, known - scored.keys()))
    questions = 0
    for domains, teachers in teams:
        settings = finetuning.predicting.over(ReaderSettings())
        if labelled := [example for example in train_on if example.domain in teachers]:
            adaptation = finetuning.adaptation(str(start), fold_seed, min(teachers))
            fitted = learn_questions(labelled, load_starts(adaptation), adaptation)
            assert fitted.weights
            model, settings = fitted.weights.model(fitted.blend), fitted.settings
            choice = fitted.findings.choice
            chosen = {key: choice[key] for key in ("blend", "questions")} | choice["settings"]
            choices |= dict.fromkeys(domains, chosen)
            questions += choice["questions"]
        else:
            model = load_model(start)
        reading = partial(predict, model, name=f"{run} on {domains[0]}", fast=fast)
        for key, windows in predict_on.items():
            inside = np.array([e.domain in domains for e in examples[key]])[windows.example]
            logits[key][windows.slots_of(inside)] = read(
                examples[key], windows.subset(inside), reading, settings
            )
    history = {
        "choices": choices,
        "questions": questions,
        "seconds": round(time.perf_counter() - began, 1),
        "device": model.device.type,
        **library_versions(),
    }
    return {"logits": logits, "history": history}
