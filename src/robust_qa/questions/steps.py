"""The steps from a question to its answers. Studies store the logits between the last two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from robust_qa.model.settings import ReaderSettings
from robust_qa.task.examples import Example
from robust_qa.task.rereading import reread
from robust_qa.task.search import LAST_TURN, reading_turns
from robust_qa.task.spans import UNREAD, NBest, n_best
from robust_qa.task.windows import Predict, Windows, cut_windows

_CLEARLY_PRESENT = -2.0  # logits by which "no answer" trails the best span, for a search to stop


@dataclass(frozen=True)
class Prediction:
    """`context[start:end] == text`. Where the reader gives no answer, `reason` says why."""

    text: str
    start: int
    end: int
    confidence: float
    reason: str | None = None
    unread: float = 0.0  # the share of a long passage that the search left out


def windows_to_read(
    examples: Sequence[Example], tokenizer: Tokenizer, settings: ReaderSettings
) -> Windows:
    return cut_windows(examples, tokenizer, settings.windows.holding(settings.decoding))


def read(
    examples: Sequence[Example], windows: Windows, predict: Predict, settings: ReaderSettings
) -> np.ndarray:
    """Logits for all of `windows`. Those that a search left unread hold no answer."""
    logits = np.full((windows.slot_bounds[-1], 2), -UNREAD, np.float32)
    logits[windows.slot_bounds[:-1]] = UNREAD
    turns = reading_turns(examples, windows, settings.searched_windows)
    seen, answered = np.zeros(len(windows), bool), np.zeros(windows.example_count, bool)
    for turn in range(LAST_TURN + 1):
        due = (turns == turn) & ~answered[windows.example]
        if not due.any():
            break
        logits[windows.slots_of(due)] = predict(windows.subset(due))
        seen |= due
        for index in np.unique(windows.example[(turns == turn + 1)]).tolist():
            answered[index] = _holds_an_answer(examples[index], index, windows, logits, settings)
    if settings.reread:
        slots = windows.slots_of(seen)
        logits[slots] = reread(examples, windows.subset(seen), logits[slots], predict)
    return logits


def _holds_an_answer(
    example: Example, index: int, windows: Windows, logits: np.ndarray, settings: ReaderSettings
) -> bool:
    """By the model's own measure, so that fitting its confidence cannot change what it reads."""
    found = n_best(example.context, index, windows, logits, settings.decoding, 1)
    return found.no_answer_lead < _CLEARLY_PRESENT


def decode(
    examples: Sequence[Example],
    windows: Windows,
    logits: np.ndarray,
    settings: ReaderSettings,
    top_k: int = 1,
) -> Iterator[NBest]:
    for index, example in enumerate(examples):
        yield n_best(example.context, index, windows, logits, settings.decoding, top_k)


def decide(
    example: Example, found: NBest, settings: ReaderSettings, threshold: float = 0.0
) -> list[Prediction]:
    """The spans with their confidence, behind an abstention if there is a reason for one."""
    if not example.question.strip():
        return [Prediction("", 0, 0, 0.0, "the question is empty")]
    if not found.spans:
        return [Prediction("", 0, 0, 0.0, "the passage is empty or shorter than any answer")]
    lead, margin, unread = found.no_answer_lead, settings.no_answer_margin, found.unread
    spans = [
        Prediction(span.text, span.start, span.end, settings.confidence(share, lead), None, unread)
        for span, share in zip(found.spans, found.probabilities, strict=True)
    ]
    if margin is not None and lead + settings.allowance(found.windows) > margin:
        reason = "the passage seems not to hold the answer"
    elif spans[0].confidence < threshold:
        reason = "no answer reaches the threshold"
    else:
        return spans
    if unread:
        reason = f"no answer was found in the {1 - unread:.0%} of the passage that was read"
    # Whatever the reason, the confidence is the chance that no answer is the right answer. What
    # stayed unread may hold one.
    return [Prediction("", 0, 0, settings.absence(lead) * (1 - unread), reason, unread), *spans]
