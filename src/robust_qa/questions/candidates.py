"""Have each candidate answer questions that it has not learned from, as a `Reader` would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_qa.finetuning.settings import Adaptation
from robust_qa.finetuning.starts import Finetuned, Start
from robust_qa.model.settings import ReaderSettings
from robust_qa.progress import without_warnings
from robust_qa.questions.folds import Questions
from robust_qa.questions.steps import decode, read, windows_to_read
from robust_qa.task.examples import Example
from robust_qa.task.excerpts import excerpts
from robust_qa.task.lengths import fitted_decoding
from robust_qa.task.search import fitted_search
from robust_qa.task.spans import NBest
from robust_qa.task.windows import Windows, cut_windows

_CLEARLY_ABSENT = 8.0  # logits by which "no answer" leads


@dataclass(frozen=True)
class Candidate:
    start: Start
    blend: float | None  # how far the weights move; None is the start just as it loads
    training: Windows  # from all questions, for the model that will be saved
    settings: ReaderSettings  # all but confidence and abstention, which are fitted to `found`
    found: list[NBest]  # for each question, by the model of a fold that did not learn from it

    def in_words(self) -> str:
        if self.blend is None:
            return "the starting model"
        if self.blend in (0, 1):
            return "fully finetuned" if self.blend else "the starting weights, with fitted lengths"
        return f"finetuned, keeping {self.blend:.0%} of the change"


def cross_validate(start: Start, questions: Questions, settings: Adaptation) -> list[Candidate]:
    """A candidate for each blend, and last the untouched start."""
    examples, untouched = questions.examples, Finetuned(start)
    with without_warnings():
        windows = windows_to_read(examples, start.tokenizer, start.settings)
    logits = read(examples, windows, untouched.predictor(), start.settings)
    before = list(decode(examples, windows, logits, start.settings))
    del untouched  # and its model

    # On answerable questions alone, finetuning would wear away the start's skill of abstaining.
    refused = np.array([found.no_answer_lead > _CLEARLY_ABSENT for found in before])
    labelled = cut_windows(examples, start.tokenizer, start.settings.windows, train=True)
    kept = ~questions.negative | refused
    training = excerpts(examples, labelled.subset(kept[labelled.example]), windows, logits)

    found = {blend: list(before) for blend in settings.blends}
    for fold in np.unique(questions.folds):
        others, held_out = questions.folds != fold, np.flatnonzero(questions.folds == fold)
        learned = training.subset(others[training.example])
        known = [examples[index] for index in np.flatnonzero(others)]
        fitted = _fitted_settings(start, known, learned, settings)
        model, asked = Finetuned(start, learned, f"fold {fold}"), [examples[i] for i in held_out]
        with without_warnings():
            windows = windows_to_read(asked, start.tokenizer, fitted)
        for blend in settings.blends:
            logits = read(asked, windows, model.predictor(blend), fitted)
            for index, best in zip(held_out, decode(asked, windows, logits, fitted), strict=True):
                found[blend][index] = best

    fitted = _fitted_settings(start, examples, training, settings)
    candidates = [Candidate(start, blend, training, fitted, found[blend]) for blend in found]
    return [*candidates, Candidate(start, None, training, start.settings, before)]


def _fitted_settings(
    start: Start, examples: Sequence[Example], training: Windows, settings: Adaptation
) -> ReaderSettings:
    """Room for the labels' lengths, and a search that reaches them in the windows to be served."""
    decoding = replace(fitted_decoding(training), length_prior=settings.fixed_prior)
    fitted = replace(start.settings, decoding=decoding)
    if settings.predicting.searched_windows:
        return fitted
    with without_warnings():
        windows = windows_to_read(examples, start.tokenizer, fitted)
    search = fitted_search(examples, windows, otherwise=fitted.searched_windows)
    return replace(fitted, searched_windows=search)
