"""Cut passages into overlapping windows that fit a model."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from robust_qa.task.examples import NOWHERE, Example, name_some
from robust_qa.task.settings import Windowing
from robust_qa.task.tokens import character_spans, covering_tokens, encode, pair_template

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Windows:
    """Every window of a list of examples. A passage's tokens are held once, however often asked.

    A window's *slots* are where an answer can start or end: slot 0 is [CLS], "not in here",
    and slot i is its i-th passage token. Logits are an array [all windows' slots, start | end].
    """

    template: np.ndarray  # see `pair_template`
    passage_tokens: np.ndarray  # all passages, end to end
    passage_spans: np.ndarray  # [passage tokens, 2]: characters within that passage
    question_tokens: np.ndarray  # all questions, end to end
    question_bounds: np.ndarray  # [examples + 1] into question_tokens
    example: np.ndarray  # [windows], ascending
    first: np.ndarray  # [windows] into passage_tokens
    size: np.ndarray  # [windows]: passage tokens held
    label: np.ndarray  # [windows, 2] slots, or [windows, n, 2] where several spans are right

    def __len__(self) -> int:
        return len(self.example)

    @property
    def example_count(self) -> int:
        return len(self.question_bounds) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """Tokens per window, with the question and the special ones."""
        special = self.template.shape[1] - 2
        return special + np.diff(self.question_bounds)[self.example] + self.size

    @cached_property
    def passage_offset(self) -> np.ndarray:
        """Where in each window its first passage token stands."""
        trailing = self.template.shape[1] - 1 - int(np.argmax(self.template[0] == -2))
        return self.lengths - self.size - trailing

    @cached_property
    def slot_bounds(self) -> np.ndarray:
        """[windows + 1] into logits."""
        return np.concatenate([[0], np.cumsum(self.size + 1, dtype=np.int64)])

    @cached_property
    def window_bounds(self) -> np.ndarray:
        """[examples + 1] into windows. An example with an empty passage has none."""
        return np.searchsorted(self.example, np.arange(self.example_count + 1))

    def of_example(self, example: int) -> np.ndarray:
        return np.arange(self.window_bounds[example], self.window_bounds[example + 1])

    def passage_slots(self, example: int) -> tuple[np.ndarray, np.ndarray]:
        """An example's slots without [CLS], and each one's place in `passage_tokens`."""
        rows = self.of_example(example)
        sizes = self.size[rows]
        within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        slots, places = self.slot_bounds[rows] + 1, self.first[rows]
        return np.repeat(slots, sizes) + within, np.repeat(places, sizes) + within

    def subset(self, kept: np.ndarray) -> "Windows":
        """Examples keep their numbers, and those that lose every window have none."""
        columns = "example", "first", "size", "label"
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    def slots_of(self, kept: np.ndarray) -> np.ndarray:
        """A mask over logits, from a mask over windows."""
        return np.repeat(kept, self.size + 1)

    def inputs(self, window: int) -> tuple[np.ndarray, np.ndarray]:
        """One window's token ids and token type ids."""
        example, first = self.example[window], self.first[window]
        marked = {
            -1: self.question_tokens[slice(*self.question_bounds[example : example + 2])],
            -2: self.passage_tokens[first : first + self.size[window]],
        }
        parts = [marked.get(token, [token]) for token in self.template[0].tolist()]
        return np.concatenate(parts), np.repeat(self.template[1], [len(part) for part in parts])


def spliced(windows: Windows, kept: Mapping[int, np.ndarray]) -> Windows:
    """One unlabelled window for each of some examples, from these places in `passage_tokens`."""
    places = np.concatenate([np.empty(0, int), *kept.values()])
    sizes = np.array([len(part) for part in kept.values()], np.int64)
    return replace(
        windows,
        passage_tokens=windows.passage_tokens[places],
        passage_spans=windows.passage_spans[places],
        example=np.array(list(kept), np.int64),
        first=np.cumsum(sizes) - sizes,
        size=sizes,
        label=np.zeros((len(kept), 2), np.int64),
    )


def window_starts(passage_length: int, room: int, overlap: int) -> list[int]:
    if passage_length == 0:
        return []
    return list(range(0, max(passage_length - overlap, 1), room - overlap))


def cut_windows(
    examples: Sequence[Example], tokenizer: Tokenizer, settings: Windowing, *, train: bool = False
) -> Windows:
    """With `train`, windows get labels and examples without a usable one get no windows."""
    template = pair_template(tokenizer)
    contexts = list(dict.fromkeys(example.context for example in examples))
    tokens, spans = [], {}
    for context, encoding in zip(contexts, encode(tokenizer, contexts), strict=True):
        tokens.append(np.array(encoding.ids, np.int32))
        spans[context] = character_spans(context, encoding)
    passage_first = dict(zip(contexts, np.cumsum([0, *map(len, tokens)]).tolist(), strict=False))

    questions, rows, cut_short, left_out = [], [], [], []
    encodings = encode(tokenizer, [example.question.strip() for example in examples])
    for index, (example, encoding) in enumerate(zip(examples, encodings, strict=True)):
        if len(encoding) > settings.question_length:
            cut_short.append(example.id)
        questions.append(np.array(encoding.ids[: settings.question_length], np.int32))
        room = settings.length - (template.shape[1] - 2) - len(questions[-1])
        cuts = _cut_example(example, spans[example.context], room, settings.overlap, train)
        if train and not cuts:
            left_out.append(example.id)
        rows += [(index, passage_first[example.context] + first, *rest) for first, *rest in cuts]

    if cut_short:
        log.warning(
            "Questions cut at %d tokens: %s", settings.question_length, name_some(cut_short)
        )
    if left_out:
        log.warning("Left out of training, as no window holds an answer: %s", name_some(left_out))
    table = np.array(rows, np.int64).reshape(-1, 5)
    return Windows(
        template=template,
        passage_tokens=np.concatenate([np.empty(0, np.int32), *tokens]),
        passage_spans=np.concatenate([np.empty((0, 2), np.int32), *spans.values()]),
        question_tokens=np.concatenate([np.empty(0, np.int32), *questions]),
        question_bounds=np.cumsum([0, *map(len, questions)]),
        example=table[:, 0],
        first=table[:, 1],
        size=table[:, 2],
        label=table[:, 3:],
    )


def _cut_example(
    example: Example, spans: np.ndarray, room: int, overlap: int, train: bool
) -> list[tuple[int, int, int, int]]:
    """First token, size, start slot and end slot of each of one example's windows."""
    if not (spans[:, 0] < spans[:, 1]).any() or (train and not example.trainable):
        return []
    starts = window_starts(len(spans), room, overlap)
    if not train or example.label is None:
        return [(first, min(room, len(spans) - first), 0, 0) for first in starts]

    located = [answer for answer in example.answers if answer.start != NOWHERE]
    covered = (covering_tokens(spans, answer.start, answer.end) for answer in located)
    answers = [tokens for tokens in covered if tokens and tokens[1] - tokens[0] < room]
    if not answers:
        return []
    low, high = answers[0]
    if not any(first <= low and high < first + room for first in starts):
        # An answer longer than the overlap can straddle every window, so it gets one of its own.
        starts.append(max(0, low - (room - (high - low + 1)) // 2))

    def label(first: int) -> tuple[int, int]:
        """The first accepted answer that this window holds whole, or else [CLS]."""
        slots = ((low - first + 1, high - first + 1) for low, high in answers)
        return next(((start, end) for start, end in slots if start >= 1 and end <= room), (0, 0))

    return [(first, min(room, len(spans) - first), *label(first)) for first in starts]


Predict = Callable[[Windows], np.ndarray]  # logits: [slots, start | end]
