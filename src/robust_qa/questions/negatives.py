"""Questions asked of the wrong passage. They show a reader when to abstain, and cost no label."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from robust_qa.task.examples import Example, Status, shuffle_key
from robust_qa.task.metrics import answer_words

_SHARE, _MOST = 0.4, 128  # of the labelled questions, and in all
_TRIES = 20  # passages for each question


def negative_count(labelled: int) -> int:
    return min(round(_SHARE * labelled), _MOST)


def negative_pairs(
    examples: Sequence[Example], folds: Sequence[int], seed: int
) -> Iterator[tuple[Example, int]]:
    """Each with its fold. The passage is of the question's fold, so that it stays held out."""
    passages, answered_in = defaultdict(list), defaultdict(set)
    order = sorted(range(len(examples)), key=lambda index: shuffle_key(seed, examples[index].id))
    for index in order:
        example = examples[index]
        passages[folds[index], example.domain].append(example.context)
        if example.answers:
            answered_in[tuple(answer_words(example.question))].add(example.context)

    wanted = negative_count(len(examples))
    for turn, index in enumerate(order):
        example, others = examples[index], passages[folds[index], examples[index].domain]
        # A question that several passages answer may well be answered by the next one too.
        if not example.answers or len(answered_in[tuple(answer_words(example.question))]) > 1:
            continue
        texts = [answer.text.casefold() for answer in example.answers]
        for passage in (others[(turn + step) % len(others)] for step in range(_TRIES)):
            folded = passage.casefold()
            if passage != example.context and not any(text in folded for text in texts):
                asked = replace(example, context=passage, answers=(), status=Status.UNANSWERABLE)
                yield asked, folds[index]
                wanted -= 1
                break
        if not wanted:
            return
