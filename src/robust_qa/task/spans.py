"""From logits to the best spans of a passage."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robust_qa.task.examples import Example
from robust_qa.task.metrics import answer_words
from robust_qa.task.settings import Decoding
from robust_qa.task.windows import Windows
from robust_qa.task.words import cuts_a_word, is_punctuation


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    start: int
    end: int
    score: float  # start logit + end logit, less the length prior


@dataclass(frozen=True)
class NBest:
    spans: list[Span]  # distinct, best first
    # Of each one's text, wherever in the passage it stands. Under `overlap_confidence`, the first
    # is its expected F1.
    probabilities: list[float]
    no_answer_lead: float  # of [CLS] over the best span, in the window least sure of "not in here"
    windows: int = 1  # that were read
    unread: float = 0.0  # the share of the windows that were not


NO_SPAN = Span("", 0, 0, -np.inf)
UNREAD = 1e4  # the logit of [CLS] in a window that a search left out; finite, to be averaged
_PEERS = 20  # spans below these add next to nothing to a text's probability
_TEMPERATURE = 1.5  # a finetuned model is too sure of its best span
_SORTED_FIRST = 128  # of a window's thousands of spans; few callers look further


def _descending(values: np.ndarray) -> Iterator[int]:
    cut = max(len(values) - _SORTED_FIRST, 0)
    high = values >= np.partition(values, cut)[cut]
    for part in (high, ~high):
        places = np.flatnonzero(part & (values > -np.inf))
        yield from places[np.argsort(-values[places], kind="stable")].tolist()


def _broken(context: str, characters: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Which of a window's spans are no whole words, at the cost of one look at each token.

    Span (i, k) runs from token i to token `last[i, k]`.
    """
    starts, ends = characters.T.tolist()
    cuts = np.array([[cuts_a_word(context, at, at) for at in edges] for edges in (starts, ends)])
    wordy = [not is_punctuation(context[start:end]) for start, end in characters.tolist()]
    words_before = np.cumsum([0, *wordy])
    return cuts[0, :, None] | cuts[1, last] | (words_before[last + 1] == words_before[:-1, None])


def _window_spans(
    context: str, characters: np.ndarray, logits: np.ndarray, decoding: Decoding
) -> Iterator[Span]:
    """One window's allowed spans, best first, from its passage tokens' characters and logits."""
    shortest, longest = decoding.shortest_answer, min(decoding.longest_answer, len(logits))
    if shortest > longest:
        return
    visible = characters[:, :1] < characters[:, 1:]
    logits = np.where(visible, logits.astype(np.float64), -np.inf)
    ends = np.concatenate([logits[:, 1], np.full(longest - 1, -np.inf)])
    # Entry (i, k) starts at token i and has shortest + k tokens.
    scores = logits[:, :1] + sliding_window_view(ends, longest)[:, shortest - 1 :]
    scores -= decoding.length_prior * np.arange(shortest - 1, longest)

    def candidates() -> Iterator[int]:
        yield from islice(_descending(scores.ravel()), _SORTED_FIRST)
        # In a row of dots or one endless word, all the rest would be looked at and refused too.
        if decoding.whole_words:
            last = np.arange(len(scores))[:, None] + np.arange(shortest - 1, longest)
            scores[_broken(context, characters, last.clip(max=len(scores) - 1))] = -np.inf
        yield from _descending(scores.ravel())

    seen = set()  # a character may be several tokens
    for flat in candidates():
        token, extra = divmod(flat, scores.shape[1])
        start, end = int(characters[token, 0]), int(characters[token + shortest - 1 + extra, 1])
        text = context[start:end]
        broken = decoding.whole_words and (cuts_a_word(context, start, end) or is_punctuation(text))
        if not broken and (start, end) not in seen:
            seen.add((start, end))
            yield Span(text, start, end, float(scores[token, extra]))


def top_spans(
    context: str, index: int, windows: Windows, logits: np.ndarray, decoding: Decoding, count: int
) -> list[Span]:
    """The best distinct spans of one example. Overlapping windows offer the same one twice.

    Raw logits are compared across windows. A softmax per window would make the best guess of a
    window of filler look certain.
    """
    own = windows.of_example(index)
    if not own.size:
        return []
    bounds = windows.slot_bounds[own[0] : own[-1] + 2]
    # Between these edges lie a window's [CLS], its passage, the next window's [CLS], and so on.
    edges = (bounds[:-1, None] + [0, 1]).ravel() - bounds[0]
    peaks = np.maximum.reduceat(logits[bounds[0] : bounds[-1]], edges)[1::2]
    bonus = max(-decoding.length_prior, 0) * decoding.longest_answer
    ceilings = peaks.sum(axis=1, dtype=np.float64) + bonus
    best: list[Span] = []
    for rank in np.argsort(-ceilings, kind="stable"):
        if ceilings[rank] < -UNREAD or (len(best) == count and ceilings[rank] < best[-1].score):
            break
        first, size = windows.first[own[rank]], windows.size[own[rank]]
        characters = windows.passage_spans[first : first + size]
        passage_logits = logits[bounds[rank] + 1 : bounds[rank + 1]]
        best += islice(_window_spans(context, characters, passage_logits, decoding), count)
        distinct: dict[tuple[int, int], Span] = {}
        for span in sorted(best, key=lambda span: (-span.score, span.start, span.end)):
            distinct.setdefault((span.start, span.end), span)
        best = list(distinct.values())[:count]
    return best


def n_best(
    context: str, index: int, windows: Windows, logits: np.ndarray, decoding: Decoding, count: int
) -> NBest:
    spans = top_spans(context, index, windows, logits, decoding, max(count, _PEERS))
    if not spans:
        return NBest([], [], math.inf)
    weights = np.exp([span.score - spans[0].score for span in spans])
    weights /= weights[:_PEERS].sum()
    # Articles and symbols have no words in common with each other.
    texts = [" ".join(answer_words(span.text, exact_numbers=True)) or span.text for span in spans]
    pooled: dict[str, float] = defaultdict(float)
    for text, weight in zip(texts[:_PEERS], weights, strict=False):
        pooled[text] += weight
    shares = [float(pooled.get(text, weight)) for text, weight in zip(texts, weights, strict=True)]
    order = list(range(len(spans)))
    if decoding.pool_texts:
        order[:_PEERS] = sorted(order[:_PEERS], key=lambda rank: -shares[rank])
    if decoding.expected_f1 or decoding.overlap_confidence:
        expected = expected_f1(texts[:_PEERS], weights[:_PEERS] ** (1 / _TEMPERATURE))
        if decoding.expected_f1:
            best = max(order[:_PEERS], key=lambda rank: expected[rank])
            order.insert(0, order.pop(order.index(best)))
        if decoding.overlap_confidence:
            shares[order[0]] = float(expected[order[0]])
        shares = [min(share, shares[order[0]]) for share in shares]  # the answer stays the surest
    no_answer = logits[windows.slot_bounds[windows.of_example(index)]].sum(axis=1)
    return NBest(
        [spans[rank] for rank in order[:count]],
        [shares[rank] for rank in order[:count]],
        float(no_answer.min() - spans[0].score),
        int((no_answer < UNREAD).sum()),
        round(float((no_answer >= UNREAD).mean()), 3),
    )


def expected_f1(texts: Sequence[str], weights: np.ndarray) -> np.ndarray:
    """Each text's mean F1, if each of them is the label as often as its weight says."""
    bags = [Counter(text.split()) for text in texts]
    words = sorted({word for bag in bags for word in bag})
    counts = np.array([[bag[word] for word in words] for bag in bags])
    shared, sizes = np.minimum(counts[:, None], counts).sum(axis=2), counts.sum(axis=1)
    return (2 * shared / np.maximum(sizes[:, None] + sizes, 1)) @ weights / weights.sum()


def best_spans(
    examples: Sequence[Example], windows: Windows, logits: np.ndarray, decoding: Decoding
) -> list[Span]:
    """The first of `n_best` for each example, without its cost where nothing is ranked anew."""
    best, ranks_anew = [], decoding.pool_texts or decoding.expected_f1
    for index, example in enumerate(examples):
        search = example.context, index, windows, logits, decoding, 1
        spans = n_best(*search).spans if ranks_anew else top_spans(*search)
        best.append(spans[0] if spans else NO_SPAN)
    return best
