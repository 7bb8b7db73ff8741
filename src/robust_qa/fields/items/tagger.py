"""Which tokens are the cells of which row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robust_qa.fields.items import chain
from robust_qa.fields.items.locating import Placed
from robust_qa.fields.items.tokens import Tokens
from robust_qa.fields.linear import TABLE

_WINDOW, _WINDOWS_AT_ONCE = 96, 12  # tokens, and windows
_STEPS = 400  # and up to twice as many for long documents
_RATE, _DAMPING = 0.04, 30  # a rare feature takes small steps
_DROPOUT = 0.6  # or the features of one layout would leave nothing to learn for the general ones


@dataclass(frozen=True)
class Tagger:
    features: np.ndarray  # those that were seen
    weights: np.ndarray  # [features + 1, states]; the last are zeros, for all others
    moves: np.ndarray  # [states, states]

    @cached_property
    def _rows(self) -> np.ndarray:
        rows = np.full(TABLE, -1, np.int32)
        rows[self.features] = np.arange(len(self.features))
        return rows

    def scores(self, tokens: Tokens) -> np.ndarray:
        """[tokens, states]."""
        scores = np.zeros((len(tokens.words), len(self.moves)), np.float32)
        for feature in tokens.features.T:
            scores += self.weights[self._rows[feature]]
        return scores

    def chances(self, scores: np.ndarray, column: int, leaning: float) -> np.ndarray:
        """[tokens, columns, roles], with the log odds of each cell in one column moved."""
        moves = self.moves.copy()
        moves[:, chain.state_of(column, 0) : chain.state_of(column, chain.INSIDE)] *= np.exp(
            leaning
        )
        return chain.by_column(chain.chances(scores[:, None], moves)[0][:, 0])


def states_of(rows: Sequence[Placed], length: int) -> np.ndarray:
    states = np.full(length, -1)
    for row in filter(None, rows):
        for column, place in row.items():
            states[list(place)] = chain.state_of(column, chain.INSIDE)
            states[place[0]] = chain.state_of(column, chain.OPENS_CELL)
        states[min(row.values())[0]] += chain.OPENS_ROW - chain.OPENS_CELL
    cells = np.flatnonzero(states >= 0)
    if not len(cells):
        return np.full(length, chain.BEFORE)
    at = np.arange(cells[0], length)
    last = cells[np.searchsorted(cells, at, "right") - 1]
    column = (states[last] - chain.OUTSIDE) // len(chain.ROLES)
    between = chain.state_of(column, np.where(at == last + 1, chain.JUST_PAST, chain.PAST))
    states[at] = np.where(at == last, states[at], between)
    states[: cells[0]], states[cells[-1] + 2 :] = chain.BEFORE, chain.AFTER
    return states


def _shared(columns: int) -> np.ndarray:
    """[traits, states]. States with a trait in common, such as their column, learn together."""
    own = np.eye(chain.state_of(columns, 0), dtype=np.float32)
    cells = chain.by_column(own)
    traits = [
        own[:, : chain.OUTSIDE],
        cells[:, :, chain.IN_CELL].sum(axis=2),
        cells[:, :, : chain.INSIDE].sum(axis=2),
        cells[:, :, chain.JUST_PAST],
        cells.sum(axis=1),
        cells[:, :, chain.IN_CELL].sum(axis=(1, 2))[:, None],
    ]
    return np.hstack(traits).T


def fit_tagger(documents: Sequence[tuple[Tokens, np.ndarray]], columns: int, seed: int) -> Tagger:
    """By AdaGrad on windows of the documents and their states, so that the time has a bound."""
    from scipy import sparse

    random, shared = np.random.default_rng(seed), _shared(columns)
    features = np.concatenate([tokens.features for tokens, _ in documents])
    states = np.concatenate([own for _, own in documents])
    weights, squares = np.zeros((2, TABLE, len(shared)), np.float32)
    one_hot = np.eye(shared.shape[1], dtype=np.float32)
    counts, move_squares = np.zeros((2, *one_hot.shape))
    np.add.at(counts, (np.roll(states, 1), states), 1)
    shares = (counts + 0.1) / (counts + 0.1).sum(axis=1, keepdims=True)
    moves = 0.7 * np.log(shares) - 3 * (counts == 0)  # the order that the labelled rows have
    steps = int(_STEPS * np.clip(len(states) / 20_000, 1, 2))
    middles = random.choice(len(states), (steps, _WINDOWS_AT_ONCE, 1), p=_attention(documents))
    for step, middle in enumerate(middles):
        windows = (middle + np.arange(_WINDOW) - _WINDOW // 2).T % len(states)
        right, numbers = one_hot[states[windows]], features[windows.ravel()]
        used = np.flatnonzero(np.bincount(numbers.ravel()))
        renumbered = np.empty(TABLE, np.int32)
        renumbered[used] = np.arange(len(used))
        kept = (random.random(numbers.size, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
        bounds = np.arange(len(numbers) + 1) * numbers.shape[1]
        matrix = sparse.csr_array((kept, renumbered[numbers.ravel()], bounds))
        scores = (matrix @ weights[used] @ shared).reshape(right.shape)
        scores[[0, -1]] = 60 * right[[0, -1]]  # a window's ends are known
        expected, expected_moves = chain.chances(scores, np.exp(moves))
        errors = (expected.astype(np.float32) - right).reshape(len(numbers), -1)
        slopes, rate = matrix.T @ (errors @ shared.T), _RATE * min(1, 2 - 2 * step / steps)
        squares[used] += slopes**2
        weights[used] -= rate * slopes / np.sqrt(squares[used] + _DAMPING)
        slopes = expected_moves - np.tensordot(right[:-1], right[1:], ([0, 1], [0, 1]))
        move_squares += slopes**2
        moves -= 5 * rate * slopes / np.sqrt(move_squares + 1)
    seen = np.flatnonzero(np.abs(weights).max(axis=1) > 0.003)
    table = np.vstack([weights[seen] @ shared, 0 * shared[0]])
    return Tagger(seen.astype(np.int32), table, np.exp(moves))


def _attention(documents: Sequence[tuple[Tokens, np.ndarray]]) -> np.ndarray:
    """Most windows lie around cells, and a long document gets fewer than its share."""
    shares = []
    for _, states in documents:
        in_cell = (states >= chain.OUTSIDE) & (
            (states - chain.OUTSIDE) % len(chain.ROLES) <= chain.INSIDE
        )
        shares.append(in_cell / np.sqrt(max(in_cell.sum(), 1)) + 0.25 / np.sqrt(len(states)))
    return np.concatenate(shares) / sum(map(np.sum, shares))
