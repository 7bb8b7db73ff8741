"""Text to tokens, with the characters that each token stands for."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from tokenizers import Encoding, Tokenizer

from robust_qa.errors import UserError
from robust_qa.task.examples import encodable

# An Encoding holds a string per token, so only this many exist at a time.
_TEXTS_AT_ONCE = 512


def plain_tokenizer(serialised: str) -> Tokenizer:
    tokenizer = Tokenizer.from_str(serialised)
    tokenizer.no_truncation()  # a saved tokenizer remembers the settings of its last call
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # a literal "[SEP]" in a passage is text
    return tokenizer


def encode(tokenizer: Tokenizer, texts: Sequence[str]) -> Iterator[Encoding]:
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        chunk = [encodable(text) for text in texts[first : first + _TEXTS_AT_ONCE]]
        yield from tokenizer.encode_batch(chunk, add_special_tokens=False)


def character_spans(text: str, encoding: Encoding) -> np.ndarray:
    """Each token's [start, end) in `text`. A token of whitespace alone gets an empty span."""
    spans = np.fromiter(chain.from_iterable(encoding.offsets), np.int32).reshape(-1, 2)
    if text.isascii() and text.isprintable() and "  " not in text and text == text.strip():
        codes = np.frombuffer(text.encode(), np.uint8)
        # Some tokenizers count a word's leading space as part of it.
        spans[:, 0] += (spans[:, 0] < spans[:, 1]) & (codes.take(spans[:, 0], mode="clip") == 32)
        return spans
    next_starts = [*spans[1:, 0].tolist(), len(text)]
    for index, (start, end) in enumerate(spans.tolist()):
        while start < end and text[start].isspace():
            start += 1
        # Tokenizers that strip accents leave a trailing one outside every token.
        while start < end < next_starts[index] and unicodedata.combining(text[end]):
            end += 1
        spans[index] = start, end
    return spans


def pair_template(tokenizer: Tokenizer) -> np.ndarray:
    """How this tokenizer frames a pair: rows of token ids and type ids.

    The question's place is marked -1 and the passage's -2.
    """
    pair = tokenizer.encode("a", "a")
    marks: dict[int | None, int] = {0: -1, 1: -2}
    columns = [
        (marks.get(sequence, token), kind)
        for token, kind, sequence in zip(pair.ids, pair.type_ids, pair.sequence_ids, strict=True)
    ]
    # "a" may be more than one token; a mark stands once.
    columns = [c for i, c in enumerate(columns) if c[0] >= 0 or c != columns[i - 1]]
    if columns[0][0] < 0:
        raise UserError(
            "This model's tokenizer does not open a pair with a [CLS]-like token; "
            "choose a BERT-like model."
        )
    return np.array(columns, np.int32).T


def covering_tokens(spans: np.ndarray, start: int, end: int) -> tuple[int, int] | None:
    """The first and last token that overlap the characters [start, end)."""
    low = int(np.searchsorted(spans[:, 1], start, side="right"))
    high = int(np.searchsorted(spans[:, 0], end, side="left"))
    filled = low + np.flatnonzero(spans[low:high, 0] < spans[low:high, 1])
    return (int(filled[0]), int(filled[-1])) if filled.size else None
