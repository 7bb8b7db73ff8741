"""Compare a filled cell with the true one."""

from collections.abc import Sequence
from itertools import product

from robust_qa.values.kind import SPELLINGS, Kind


def cell_counts(kind: Kind, wanted: Sequence[str], given: Sequence[str]) -> tuple[int, int, int]:
    """How many values are right, given and wanted. The cell is right if all three are equal."""
    accepted = _distinct(kind, [value.split(SPELLINGS) for value in wanted])
    filled = _distinct(kind, [[value] for value in given])  # in which " | " is the document's
    found = sum(any(_agree(kind, value, other) for other in filled) for value in accepted)
    used = sum(any(_agree(kind, value, other) for other in accepted) for value in filled)
    return min(found, used), len(filled), len(accepted)


def _agree(kind: Kind, spellings: list[str], others: list[str]) -> bool:
    pairs = product(spellings, others)
    return any(kind.is_same(*(value.replace(SPELLINGS, " ") for value in pair)) for pair in pairs)


def _distinct(kind: Kind, values: list[list[str]]) -> list[list[str]]:
    kept: list[list[str]] = []
    for value in values:
        if not any(
            len(value) == len(other) and all(map(kind.is_same, value, other)) for other in kept
        ):
            kept.append(value)
    return kept
