"""Text to tokens, with the characters that each token stands for."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Encoding, Tokenizer

from robust_qa.errors import UserError
from robust_qa.task.examples import encodable

# An Encoding costs hundreds of bytes a token, so only this many exist at a time, of pieces of text.
_TEXTS_AT_ONCE = 64
_PIECE, _MARGIN = 32_768, 256  # characters


@dataclass(frozen=True)
class Tokens:
    ids: np.ndarray
    offsets: np.ndarray  # [tokens, start | end], as the tokenizer counts them

    def __len__(self) -> int:
        return len(self.ids)


def parse_tokenizer(serialised: str) -> Tokenizer:
    tokenizer = Tokenizer.from_str(serialised)
    tokenizer.no_truncation()  # a saved tokenizer remembers the settings of its last call
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # a literal "[SEP]" in a passage is text
    return tokenizer


def encode(tokenizer: Tokenizer, texts: Sequence[str]) -> Iterator[Tokens]:
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        chunk = [encodable(text) for text in texts[first : first + _TEXTS_AT_ONCE]]
        heads = tokenizer.encode_batch([text[:_PIECE] for text in chunk], add_special_tokens=False)
        for text, head in zip(chunk, heads, strict=True):
            yield Tokens(*map(np.concatenate, zip(*_pieces(tokenizer, text, head), strict=True)))


def _pieces(
    tokenizer: Tokenizer, text: str, encoding: Encoding
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The ids and offsets of a text, given the encoding of its first piece.

    Words are tokenised one by one, so only those at a piece's edges can differ from the whole
    text's. Pieces therefore overlap, and are joined at a word that is far from the edges of both.
    """
    begin, done, end = 0, 0, _PIECE
    while True:
        ids = np.array(encoding.ids, np.int32)
        edges = np.fromiter(chain.from_iterable(encoding.offsets), np.int32)
        offsets = begin + edges.reshape(-1, 2)
        starts = offsets[:, 0]
        if end >= len(text):
            yield ids[starts >= done], offsets[starts >= done]
            return
        words = starts[np.flatnonzero(np.diff(np.array(encoding.word_ids))) + 1]
        joint = int(words[words <= end - _MARGIN].max(initial=0))
        if joint > done:
            kept = (done <= starts) & (starts < joint)
            yield ids[kept], offsets[kept]
            begin = int(words[words <= joint - _MARGIN].max(initial=begin))
            done, end = joint, joint + _PIECE
        else:  # one word fills the piece
            end += end - begin
        encoding = tokenizer.encode(text[begin:end], add_special_tokens=False)


def character_spans(text: str, tokens: Tokens) -> np.ndarray:
    """Each token's [start, end) in `text`. A token of whitespace alone gets an empty span."""
    spans = tokens.offsets.copy()
    starts, ends = spans.T
    next_starts = np.append(starts[1:], len(text))[: len(spans)]
    # Some tokenizers count a word's leading space as part of it.
    _advance(starts, ends, text, str.isspace)
    # Those that strip accents leave a trailing one outside every token.
    if not text.isascii():
        _advance(ends, np.where(starts < ends, next_starts, 0), text, unicodedata.combining)
    return spans


def _advance(
    places: np.ndarray, limits: np.ndarray, text: str, skipped: Callable[[str], object]
) -> None:
    """Move each place in `text` past the characters to skip, but not past its limit."""
    codes = np.frombuffer(encodable(text).encode("utf-32-le"), np.int32)
    to_skip = [ord(character) for character in set(text) if skipped(character)]
    skips = np.isin(codes, to_skip)
    run_ends = np.flatnonzero(skips & ~np.append(skips[1:], False)) + 1
    moving = np.flatnonzero(places < limits)
    moving = moving[skips[places[moving]]]
    past = run_ends[np.searchsorted(run_ends, places[moving], side="right")]
    places[moving] = np.minimum(past, limits[moving])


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
