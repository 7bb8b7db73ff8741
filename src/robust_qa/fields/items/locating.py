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

_REACH = 80  # tokens between the cells of one row, or the lines of one cell
_MISSING = 8.0  # the cost of a cell that is not found near the others
_BACKWARDS = 2.0  # and of a row that stands before the one that the table has above it
_MOST_ANCHORS = 20


def located(documents: Sequence[tuple[Tokens, Sequence[Item]]]) -> list[list[Placed]]:
    """First by nearness alone. Then each cell goes where its column most often could stand."""
    finders = [_Finder(tokens, items) for tokens, items in documents]
    usual: Counter[tuple] = Counter()
    anchors = [finder.rows(Counter()) for finder in finders]
    for finder, own in zip(finders, anchors, strict=True):
        for row, (anchor, _) in zip(finder.places, own, strict=True):
            near = ((column, place) for column in row for place in _near(row[column], anchor[1]))
            usual.update({trait for cell in near for trait in finder.traits(*cell, anchor)})
    return [[placed for _, placed in finder.rows(usual)] for finder in finders]


def _near(places: list[Place], at: int) -> list[Place]:
    return places[bisect_left(places, (at - _REACH,)) : bisect_left(places, (at + _REACH,))]


class _Finder:
    def __init__(self, tokens: Tokens, items: Sequence[Item]) -> None:
        self.tokens, self.by_word = tokens, defaultdict(list)
        self.codes = _codes(tokens.words)
        for at, code in enumerate(self.codes):
            self.by_word[code].append(at)
        self.by_meaning = defaultdict(list)
        for kind in set(tokens.kinds):
            mentions, (first, last) = tokens.text.mentions(kind), tokens.mentioned(kind)
            whole = tokens.words.starts[first] == mentions.places[:, 0]
            for n in np.flatnonzero(whole & (tokens.words.ends[last] == mentions.places[:, 1])):
                self.by_meaning[kind, mentions.meanings[n]].append(range(first[n], last[n] + 1))
        places_of = cache(self._places_of)
        self.places = [
            {column: found for column in item if (found := places_of(column, item[column]))}
            for item in items
        ]
        self.commonness: Counter[int] = Counter()
        for row in self.places:
            self.commonness.update({column: log(len(found)) for column, found in row.items()})

    def _places_of(self, column: int, value: str) -> list[Place]:
        if not value:
            return []
        kind, words, wanted = self.tokens.kinds[column], self.tokens.words, Words.of(value, TOKEN)
        if meant := self.by_meaning.get((kind, kind.meaning_of_cell(value))):
            # The label may keep a unit that is no part of the number.
            codes = _codes(wanted)
            whole = [
                at.start for at in meant if self.codes[at.start : at.start + len(codes)] == codes
            ]
            if whole and value[-1].isalpha():
                return [tuple(range(start, start + len(codes))) for start in whole]
            return list(map(tuple, meant))
        if found := list(self._written(wanted)):
            return found
        first, last = words.covering(np.array(kind.places(value, words.text), int).reshape(-1, 2))
        return sorted(map(tuple, map(range, first, last + 1)))

    def _written(self, wanted: Words) -> Iterator[Place]:
        """Word for word. A wrapped cell goes on in the next line, behind other cells."""
        codes, gap = _codes(wanted), self.tokens.gap
        for start in self.by_word[codes[0]] if codes else ():
            place = [start]
            for code in codes[1:]:
                ahead = range(place[-1] + 1, min(place[-1] + _REACH, len(gap)))
                fits = (n for n in ahead if self.codes[n] == code and (n == ahead[0] or gap[n] > 1))
                if (at := next(fits, None)) is None:
                    break
                place.append(at)
            else:
                yield tuple(place)

    def traits(self, column: int, place: Place, anchor: tuple[int, int]) -> list[tuple]:
        tokens, first, last = self.tokens, place[0], place[-1]
        over, shape = tokens.word_over[first], tokens.words.shape
        lines = tokens.line[first] - tokens.line[anchor[1]]
        return [
            (column, tokens.words.word[over] * (over >= 0), tokens.table[first]),
            (column, shape[first - 1], tokens.gap[first], *shape[last + 1 : last + 2]),
            (column, id(self), anchor[0], lines, round(100 * tokens.right[last])),
            (column, id(self), anchor[0], lines, round(100 * tokens.left[first])),
        ]

    def rows(self, usual: Counter[tuple]) -> list[tuple[tuple[int, int], Placed]]:
        """Each row gathers around a place of its rarest value: its anchor, a column and a token."""
        taken: set[int] = set()
        rows, previous = [], 0
        for row in self.places:
            rarest = min(row, key=self.commonness.__getitem__, default=-1)
            free = [place for place in row.get(rarest, ()) if place[0] not in taken]
            free.sort(key=lambda place: place[0] < previous)
            options = []
            for skipped, place in enumerate(free[:_MOST_ANCHORS]):
                anchor = rarest, place[0]
                cost, placed = self._gathered(row | {rarest: [place]}, anchor, taken, usual)
                cost += _BACKWARDS * (place[0] < previous) + 0.3 * skipped
                options.append((cost, anchor, placed))
            _, anchor, placed = min(options, default=(0, (rarest, previous), {}))
            rows.append((anchor, placed))
            taken.update(*placed.values())
            previous = anchor[1]
        return rows

    def _gathered(
        self, row: dict[int, list[Place]], anchor: tuple[int, int], taken: set[int], usual: Counter
    ) -> tuple[float, Placed]:
        line, total, placed = self.tokens.line, 0.0, {}

        def cost(column: int, place: Place) -> float:
            lines = abs(line[place[0]] - line[anchor[1]])
            apart = abs(place[0] - anchor[1]) + place[-1] - place[0] - len(place)
            liked = sum(log(1 + usual[trait]) for trait in self.traits(column, place, anchor))
            return 0.01 * apart + log(1 + lines) - liked

        for column in sorted(row, key=self.commonness.__getitem__):
            own = set().union(*placed.values())
            near = _near(row[column], anchor[1])
            free = [place for place in near if taken.isdisjoint(place) and own.isdisjoint(place)]
            least, place = min(((cost(column, at), at) for at in free), default=(_MISSING, ()))
            total += least
            if place:
                placed[column] = place
        return total, placed


def _codes(words: Words) -> list[int]:
    return np.where(words.exact > 0, words.exact, words.word).tolist()
