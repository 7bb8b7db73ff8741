"""What the tagger knows of each token. Nothing here names a column or a layout."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from robust_qa.fields.items.layout import Layout, at_offset
from robust_qa.fields.linear import hashed, log_bucket
from robust_qa.fields.text import LETTERS, Text, Words
from robust_qa.values import Kind, NumberKind

# A minus is left to the parser, so that a credit looks like the amounts that were labelled.
TOKEN = re.compile(r"(\d+(?:[.,:/]\d+)*|[^\W\d_]+|(?!(?<!\S)[-−][$€£]?\d)[^\s|])")
_FINE = 400  # steps across a page
_NEARBY = 4  # numbers, among which a quantity, a price and their product stand


class Tokens(Layout):
    def __init__(self, text: Text, kinds: Sequence[Kind]) -> None:
        super().__init__(text.document, Words.of(text.text, TOKEN))
        self.text, self.kinds = text, kinds

    @cached_property
    def features(self) -> np.ndarray:
        """[tokens, features]: hashed, and with every digit as 0."""
        words, gap = self.words, self.gap
        word, shape, after = words.word, words.shape, at_offset(gap, 1)
        form = shape + gap.astype(np.uint64)
        features: list[tuple] = [("word", word), ("stem", words.stem * np.isin(shape, LETTERS))]
        features += [("gaps", gap, after), ("form", form, after), ("word and gap", word, gap)]
        for offset in (-3, -2, -1, 1, 2, 3):
            features.append((f"word {offset}", at_offset(word, offset)))
        for offsets in ((-1, 0), (0, 1), (-2, -1, 0), (-1, 0, 1), (0, 1, 2)):
            features.append((f"forms {offsets}", *(at_offset(form, n) for n in offsets)))
        features += self._of_units() + self._of_place(shape) + self._of_values()
        return np.stack([hashed(*feature)[0].astype(np.int32) for feature in features], axis=1)

    def _of_units(self) -> list[tuple]:
        """Of its word between spaces, its cell and its line, and of those before and after."""
        words, features = self.words, []
        is_letters, at = np.isin(words.shape, LETTERS), np.arange(len(words))
        for name, unit in (("run", self.run), ("cell", self.cell), ("line", self.line)):
            first = np.flatnonzero(np.diff(unit, prepend=-1))
            last = np.append(first[1:], len(words)) - 1
            letters, size = np.add.reduceat(is_letters, first), last - first + 1
            rough = words.shape[first] + 3 * words.shape[last]
            rough += (log_bucket(letters) + 16 * log_bucket(size - letters)).astype(np.uint64)
            exact, own = np.add.reduceat(words.word, first), rough[unit]
            for offset in (-2, -1, 0, 1, 2):
                features += [
                    (f"{name} {offset}", at_offset(rough, offset)[unit]),
                    (f"{name} {offset} and own", at_offset(rough, offset)[unit], words.shape),
                    (f"{name} {offset} opens", at_offset(words.word[first], offset)[unit]),
                ]
            features += [
                (f"{name} itself", exact[unit]),
                (f"{name} closes", words.word[last][unit]),
                (f"{name}s", at_offset(rough, -1)[unit], own, at_offset(rough, 1)[unit]),
                (f"{name} repeats", _repeats(rough)[unit], words.shape),
                (f"into {name}", log_bucket(at - first[unit], 2), words.shape),
                (f"rest of {name}", log_bucket(last[unit] - at, 2), words.shape),
            ]
        return features

    def _of_place(self, shape: np.ndarray) -> list[tuple]:
        word, over = self.words.word, self.word_over
        left, right = (50 * self.left).astype(int), (50 * self.right).astype(int)
        table, opens = self.table, np.flatnonzero(self.gap > 1)[self.cell]
        # Where many tokens start or end is the edge of a column, even if no gap shows it.
        edges = [_repeats((_FINE * side).round()) for side in (self.left, self.right)]
        room = (_FINE * (self.left - at_offset(self.right, -1))).round().clip(-2, 4) + 2
        return [
            ("over", word[over] * (over >= 0)),
            ("over and shape", word[over] * (over >= 0), shape),
            ("over two", word[over] * (over >= 0), at_offset(word, -1)[over] * (over > 0)),
            ("edges", *edges, self.gap),
            ("room", room, self.gap, edges[0]),
            ("next room", at_offset(room, 1), at_offset(self.gap, 1), at_offset(edges[0], 1)),
            ("cell's left", table, left[opens]),
            ("cell's left, anywhere", left[opens], self.gap[opens]),
            ("over cell", word[over[opens]] * (over >= 0), self.gap[opens]),
            ("cells before", self.column, shape),
            ("cells after", self.columns - self.column, shape),
            ("across", left // 5, shape),
            ("left", table, left),
            ("left and shape", table, left, shape),
            ("right and shape", table, right, shape),
        ]

    def _of_values(self) -> list[tuple]:
        features = []
        for number, kind in enumerate(self.kinds):
            first, last = self.words.covering(self.text.mentions(kind).places)
            role = np.zeros(len(self.words), int)
            role[last] += 2
            role[first] += 1
            features.append((f"value {number}", role, self.gap))
        first, last = self.words.covering(self.text.mentions(kind := self._number_kind).places)
        sizes, role = self.text.mentions(kind).sizes, np.zeros(len(self.words), int)
        role[first] = role[last] = _roles_in_products(sizes)
        negative = np.zeros(len(role), bool)
        negative[last] = sizes < 0
        return [
            *features,
            ("negative", negative),
            ("product", role),
            ("product and shape", role, self.words.shape),
        ]

    @property
    def _number_kind(self) -> Kind:
        return next((kind for kind in self.kinds[::-1] if kind.name == "number"), NumberKind())


def _repeats(values: np.ndarray) -> np.ndarray:
    _, same, counts = np.unique(values, return_inverse=True, return_counts=True)
    return log_bucket(counts[same])


def _roles_in_products(sizes: np.ndarray) -> np.ndarray:
    """Bits for: the smaller factor, the larger factor, and the product of two numbers before it."""
    roles = np.zeros(len(sizes), int)
    for far in range(2, _NEARBY + 1):
        for near in range(1, far):
            one, other = at_offset(sizes, -far), at_offset(sizes, -near)
            at = np.flatnonzero((abs(one * other - sizes) < 0.011) & (sizes > 1))
            roles[at - far] |= np.where(one[at] <= other[at], 1, 2)
            roles[at - near] |= np.where(one[at] <= other[at], 2, 1)
            roles[at] |= 4
    return roles
