"""A linear-chain conditional random field over a document's tokens."""

from typing import Any

import numpy as np

# A token is outside the items, or has one of these roles for one column.
BEFORE, AFTER, OUTSIDE = 0, 1, 2
OPENS_ROW, OPENS_CELL, INSIDE, JUST_PAST, PAST = ROLES = range(5)
IN_CELL = slice(OPENS_ROW, INSIDE + 1)


def state_of(column: Any, role: Any) -> Any:
    return OUTSIDE + column * len(ROLES) + role


def by_column(states: np.ndarray) -> np.ndarray:
    """[tokens, states] as [tokens, columns, roles]."""
    return states[:, OUTSIDE:].reshape(len(states), -1, len(ROLES))


def chances(scores: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each state at each token, and how often each move is expected: forward and backward.

    `scores` are [tokens, sequences, states], and `moves` are factors, not logarithms.
    """
    factors = np.exp((scores - scores.max(axis=2, keepdims=True)).clip(min=-60), dtype=float)
    forward, backward = np.empty_like(factors), np.ones_like(factors)
    reached = moves[AFTER] + 1e-9  # a window of a document may start in any state
    for at, factor in enumerate(factors):
        here = reached * factor
        forward[at] = here = here / here.sum(axis=1, keepdims=True)
        reached = here @ moves
    for at in range(len(factors) - 1, 0, -1):
        here = (backward[at] * factors[at]) @ moves.T
        backward[at - 1] = here / here.sum(axis=1, keepdims=True)
    backward *= forward
    backward /= backward.sum(axis=2, keepdims=True)
    sources, targets = forward[:-1].reshape(-1, len(moves)), backward[1:].reshape(-1, len(moves))
    return backward, moves * (sources.T @ (targets / (sources @ moves + 1e-200)))
