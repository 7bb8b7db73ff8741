"""Find each labelled row in its document. Its values may stand in many places, as a 1 does."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from math import log

import numpy as np

from robust_qa.fields.items.tokens import TOKEN, Tokens
from robust_qa.fields.text import Words

Place = tuple[int, ...]  # a cell's tokens
Placed = dict[int, Place]  # a row's cells, by the number of their column
Item = Mapping[int, str]  # a row's labels likewise

_REACH = 200  # tokens between the cells of one row, or the lines of one cell
_MISSING = 16.0  # the cost of a cell that is not found near the others
_UNDER = 0.06  # of the width, between the starts of a cell's lines
_MOST_ANCHORS = 12


def located(documents: Sequence[tuple[Tokens, Sequence[Item]]]) -> list[list[Placed]]:
    """First by nearness alone. Then each cell goes where its column could stand in most rows."""
    finders = [_Finder(tokens, items) for tokens, items in documents]
    seen: Counter[tuple] = Counter()
    for finder in finders:
        for row, (anchor, _) in zip(finder.places, finder.rows(Counter()), strict=True):
            near = ((column, place) for column in row for place in _near(row[column], anchor))
            traits = {trait for cell in near for trait in finder.traits(*cell, anchor)}
            seen.update(traits | {trait[:1] for trait in traits})
    return [[placed for _, placed in finder.rows(seen)] for finder in finders]


def _near(places: list[Place], at: int) -> list[Place]:
    return places[bisect_left(places, (at - _REACH,)) : bisect_left(places, (at + _REACH,))]


class _Finder:
    def __init__(self, tokens: Tokens, items: Sequence[Item]) -> None:
        self.tokens, self.codes = tokens, _codes(tokens.words)
        self.index: dict[object, list[Place]] = defaultdict(list)  # by token, date or number
        for at, code in enumerate(self.codes):
            self.index[code].append((at,))
        for kind in set(tokens.kinds):
            mentions = tokens.text.mentions(kind)
            first, last = tokens.words.covering(mentions.places)
            for n in np.flatnonzero(tokens.words.starts[first] >= mentions.places[:, 0]):
                self.index[kind, mentions.meanings[int(n)]].append(
                    tuple(range(first[n], last[n] + 1))
                )
        places_of = cache(self._places_of)
        self.places = [
            {n: found for n, value in item.items() if value and (found := places_of(n, value))}
            for item in items
        ]
        self.commonness: Counter[int] = Counter()
        for row in self.places:
            self.commonness.update({column: len(found) for column, found in row.items()})

    def _places_of(self, column: int, value: str) -> list[Place]:
        kind, words = self.tokens.kinds[column], self.tokens.words
        written = list(self._written(_codes(Words.of(value, TOKEN))))
        meant = self.index[kind, kind.meaning_of_cell(value)]
        # A label such as "2 kg" may keep a unit that is no part of the number.
        if found := written or meant if value[-1].isalpha() else meant or written:
            return found
        first, last = words.covering(np.array(kind.places(value, words.text), int).reshape(-1, 2))
        return sorted(map(tuple, map(range, first, last + 1)))

    def _written(self, codes: list[int]) -> Iterator[Place]:
        """Word for word. A wrapped cell goes on under its start, behind other cells."""
        gap, left = self.tokens.gap, self.tokens.left
        for (start,) in self.index[codes[0]] if codes else ():
            ways: list[Place] = [(start,)]  # the best first
            for code in codes[1:]:
                ways = [
                    (*way, at)
                    for way in ways[:3]
                    for (at,) in _near(self.index[code], way[-1])
                    if (at == way[-1] + 1 and gap[at] != 2)
                    or (at > way[-1] and gap[at] > 1 and abs(left[at] - left[start]) < _UNDER)
                ]
            yield from ways[:1]

    def traits(self, column: int, place: Place, anchor: int) -> list[tuple]:
        """Each starts with the rows that should agree on it: a layout's, or the document's."""
        tokens, first, last = self.tokens, place[0], place[-1]
        layout, document = (column, tokens.table[anchor]), (column, self)
        lines, shape = tokens.line[first] - tokens.line[anchor], tokens.words.shape
        return [
            (layout, tokens.words.word[tokens.word_over[first]]),
            (layout, shape[first - 1], tokens.gap[first]),
            (document, lines, "right", round(50 * tokens.right[last])),
            (document, lines, "left", round(50 * tokens.left[first])),
        ]

    def rows(self, seen: Counter[tuple]) -> Iterator[tuple[int, Placed]]:
        """Each row gathers around its anchor: a place of its rarest value, after the row before."""
        taken: set[int] = set()
        anchor = 0
        for row in self.places:
            rarest = min(row, key=self.commonness.__getitem__, default=-1)
            free = [place for place in row.get(rarest, ()) if place[0] not in taken]
            free.sort(key=lambda place: place[0] < anchor)
            options = []
            for skipped, place in enumerate(free[:_MOST_ANCHORS]):
                cost, placed = self._gathered(row | {rarest: [place]}, place[0], taken, seen)
                options.append((cost + 2 * (place[0] < anchor) + 0.3 * skipped, place[0], placed))
            _, anchor, placed = min(options, default=(0, anchor, {}))
            taken.update(*placed.values())
            yield anchor, placed

    def _gathered(
        self, row: dict[int, list[Place]], anchor: int, taken: set[int], seen: Counter[tuple]
    ) -> tuple[float, Placed]:
        def cost(column: int, place: Place) -> float:
            lines = abs(self.tokens.line[place[0]] - self.tokens.line[anchor])
            apart = abs(place[0] - anchor) + place[-1] - place[0] - len(place)
            traits = self.traits(column, place, anchor) if seen else ()
            unlike = sum(log(1 + seen[trait[:1]] - seen[trait]) for trait in traits)
            return 0.01 * apart + log(1 + lines) + unlike

        total, placed = 0.0, Placed()
        for column in sorted(row):
            own = set().union(*placed.values())
            near = _near(row[column], anchor)
            free = [place for place in near if taken.isdisjoint(place) and own.isdisjoint(place)]
            least, place = min(((cost(column, at), at) for at in free), default=(_MISSING, ()))
            total += min(least, _MISSING)
            placed |= {column: place} if place else {}
        return total, placed


def _codes(words: Words) -> list[int]:
    return np.where(words.exact > 0, words.exact, words.word).tolist()
